//! Direct reduce-scatter: one round, in which each rank sends every block to its owner.
//!
//! An owner combines all p pieces in one pass, with no scratch, in the order of reduction.

use crate::build::*;

pub const DIRECT: Algorithm =
    Algorithm::new("direct", cost!(|p, n| 1, (p - 1) * n), |b| super::whole(b, run));

pub fn run(b: &mut Builder, group: &Group, blocks: &Partition, input: Span, into: Span) {
    group.others().for_each(|member| b.send(blocks.block(input, member), group.peer(member)));
    b.reduce_from(group.peers(), blocks.block(input, group.me), into);
}
