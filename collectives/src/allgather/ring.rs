//! Ring allgather: p - 1 rounds, one block in each.
//!
//! Only neighbours talk, so with consecutive ranks on each host a block enters each host once.
//! For large blocks on a network.

use crate::build::*;

pub const RING: Algorithm =
    Algorithm::new("ring", cost!(|p, n| p - 1, (p - 1) * n), |b| super::whole(b, run));

pub fn run(b: &mut Builder, group: &Group, blocks: &Partition, mine: Span, all: Span) {
    let mut newest = mine;
    for distance in 1..group.size {
        b.wait();
        b.send(newest, group.peer(group.above(1)));
        newest = blocks.block(all, group.below(distance));
        b.recv(group.peer(group.below(1)), newest);
    }
    b.copy(mine, blocks.block(all, group.me));
}
