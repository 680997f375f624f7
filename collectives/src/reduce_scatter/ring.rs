//! Ring reduce-scatter: p - 1 rounds, one block in each.
//!
//! Only neighbours talk. Each block starts at a different rank, so the operator must be exact.

use crate::build::*;

pub const RING: Algorithm =
    Algorithm::new("ring", cost!(|p, n| p - 1, (p - 1) * n), |b| super::whole(b, run))
        .needing(Needs::EXACT);

pub fn run(b: &mut Builder, group: &Group, blocks: &Partition, input: Span, into: Span) {
    let (left, right) = (group.peer(group.below(1)), group.peer(group.above(1)));
    let largest = b.find_max((0..group.size).map(|block| blocks.len(block)));
    let spare = [b.scratch(largest), b.scratch(largest)];
    let mut partial = blocks.block(input, group.below(1));
    for distance in 2..=group.size {
        let own = blocks.block(input, group.below(distance));
        b.send(partial, right);
        partial = if distance == group.size {
            into
        } else {
            spare[distance % 2].part(Size::ZERO, own.len)
        };
        b.reduce([Operand::Peer(left), Operand::Local(own)], partial);
        b.wait();
    }
    b.copy(partial, into);
    b.wait();
}
