//! Collectives between two groups through their first ranks, with a tree of radix 8 in each.
//!
//! One message crosses in each direction. A reduce-scatter has no other way, as neither group
//! knows the counts of the other.

use crate::build::*;
use crate::{Kind, Root, barrier, bcast, reduce, reduce_scatter, scatter};

const RADIX: usize = 8;

const fn leaders(cost: [crate::Cost; 2]) -> Algorithm {
    Algorithm::new("inter_leaders", cost, plan).needing(Needs::TWO_GROUPS)
}

pub const LEADERS: Algorithm = leaders(cost!(|p, n| 2 * log(8, p) + 1, (7 * log(8, p) + 1) * n));
/// The same algorithm, with its cost in terms of one block.
pub const SCATTERING: Algorithm =
    leaders(cost!(|p, n| 2 * log(8, p) + 1, (7 * log(8, p) + 1) * p * n));

fn plan(b: &mut Builder) {
    let (world, bytes) = (b.world(), Size::BYTES);
    let (input, output, other) = (Span::input(bytes), Span::output(bytes), world.size);
    let leads = world.me == 0;
    match (b.call.kind, b.call.root) {
        (Kind::Barrier, _) => barrier::tree::around(b, &world, RADIX, |b| {
            b.send(Span::EMPTY, other);
            b.recv(other, Span::EMPTY);
        }),
        (Kind::Bcast | Kind::Reduce, Root::None) => {}
        (Kind::Bcast, Root::Here) => b.send(output, other),
        (Kind::Reduce, Root::Here) => b.recv(other, output),
        (Kind::Bcast, Root::Rank(root)) => {
            take(b, other + root, output);
            bcast::tree::run(b, &world, RADIX, 0, output);
        }
        (Kind::Reduce, Root::Rank(root)) => give(b, input, other + root),
        (Kind::Allreduce, _) => {
            give(b, input, other);
            take(b, other, output);
            bcast::tree::run(b, &world, RADIX, 0, output);
        }
        _ => {
            let (blocks, input, output) = reduce_scatter::buffers(b);
            let theirs = b.scratch(if leads { input.len } else { Size::ZERO });
            give(b, input, other);
            take(b, other, theirs);
            scatter::tree::run(b, &world, RADIX, 0, &blocks, theirs, output);
        }
    }
}

/// Reduces this group's inputs, and has the leader send the result to `peer`.
fn give(b: &mut Builder, input: Span, peer: usize) {
    let total = reduce::tree::run(b, &b.world(), RADIX, 0, input, None);
    b.multicast(total, (b.team.rank == 0).then_some(peer));
}

/// Has the leader receive from `peer`.
fn take(b: &mut Builder, peer: usize, into: Span) {
    if b.team.rank == 0 {
        b.recv(peer, into);
    }
    b.wait();
}
