//! Broadcast by scatter and allgather: 1 + ceil(log2 p) rounds, n bytes from each rank.
//!
//! The root gives a slice to each other rank, and those exchange them. For large messages on a
//! network, where a tree would send the whole message several times from one rank.

use crate::allgather;
use crate::build::*;

pub const SCATTER_ALLGATHER: Algorithm =
    Algorithm::new("scatter_allgather", cost!(|p, n| log(2, p) + 1, n), |b| {
        run(b, &b.world(), b.root(), Span::output(Size::BYTES));
    });

pub fn run(b: &mut Builder, group: &Group, root: usize, data: Span) {
    let root = group.peer(root);
    let takers = || group.peers().filter(|&peer| peer != root);
    let slices = b.slices(data, group.size - 1);
    if let Some(takers) = Group::of(takers(), b.team.rank) {
        let mine = slices.block(data, takers.me);
        b.recv(root, mine);
        b.wait();
        allgather::bruck::run(b, &takers, 2, &slices, mine, data);
    } else {
        takers().enumerate().for_each(|(slice, peer)| b.send(slices.block(data, slice), peer));
    }
}
