//! Chain scan: p - 1 messages, one after another, each of up to log2 p vectors.
//!
//! A rank passes on the totals of the complete subtrees so far, as a binary counter carries.
//! The fewest messages, for where each costs a system call on a busy core.

use crate::build::*;

pub const CHAIN: Algorithm = Algorithm::new("chain", cost!(|p, n| p - 1, log(2, p) * n), plan);

fn plan(b: &mut Builder) {
    let ((input, output), rank) = (b.vectors(), b.team.rank);
    let (before, after) = (rank.count_ones() as usize, (rank + 1).count_ones() as usize);
    let slots = Partition::uniform(input.len, before + 1);
    let totals = b.scratch(slots.total());
    let leftwards = |range: std::ops::Range<usize>| range.rev().map(|i| slots.block(totals, i));
    if rank > 0 {
        b.recv(rank - 1, slots.run(totals, 0..before));
    }
    // Carrying overwrites totals that an exscan needs, so that goes first.
    let own = slots.block(totals, before);
    b.copy(input, own);
    if !super::inclusive(b) {
        super::fold(b, leftwards(0..before), output);
    }
    for slot in (after - 1..before).rev() {
        let pair = [slot, slot + 1].map(|slot| slots.block(totals, slot));
        b.wait();
        b.reduce(pair.map(Operand::Local), pair[0]);
    }
    if rank + 1 < b.team.size {
        b.wait();
        b.send(slots.run(totals, 0..after), rank + 1);
    }
    if super::inclusive(b) {
        super::fold(b, leftwards(0..after), output);
    }
}
