//! Direct allgather: one round, in which each rank multicasts its block.
//!
//! On shared memory a block is written once and read by all, which is the least work at any size.

use crate::build::*;

pub const DIRECT: Algorithm =
    Algorithm::new("direct", cost!(|p, n| 1, (p - 1) * n), |b| super::whole(b, run));

pub fn run(b: &mut Builder, group: &Group, blocks: &Partition, mine: Span, all: Span) {
    b.multicast(mine, group.others().map(|member| group.peer(member)));
    group.others().for_each(|member| b.recv(group.peer(member), blocks.block(all, member)));
    b.copy(mine, blocks.block(all, group.me));
}
