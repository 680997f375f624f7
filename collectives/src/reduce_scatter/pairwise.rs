//! Pairwise reduce-scatter: an alltoall with 8 partners a round, then one local reduction.
//!
//! It keeps the order of reduction with few messages in flight, at the price of p n of scratch.

use crate::alltoall::pairwise::{self, WINDOW};
use crate::build::*;

pub const PAIRWISE: Algorithm =
    Algorithm::new("pairwise", cost!(|p, n| p.div_ceil(8), (p - 1) * n), |b| super::whole(b, run));

fn run(b: &mut Builder, group: &Group, blocks: &Partition, input: Span, into: Span) {
    let pieces = b.scratch(group.size * into.len);
    let out = |to| blocks.block(input, to);
    let piece = |i| if i == group.me { out(i) } else { pieces.part(i * into.len, into.len) };
    pairwise::run(b, group, WINDOW, out, piece);
    b.wait();
    b.reduce((0..group.size).map(piece).map(Operand::Local), into);
}
