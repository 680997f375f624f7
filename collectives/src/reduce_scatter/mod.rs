//! Reduce-scatters. Every rank knows every count, so each algorithm serves ragged calls too.

pub(crate) mod direct;
pub(crate) mod halving;
mod pairwise;
pub(crate) mod ring;
mod tree;

use crate::build::*;
use crate::inter;

pub(crate) const ALL: &[Algorithm] = &[
    halving::HALVING,
    direct::DIRECT,
    pairwise::PAIRWISE,
    ring::RING,
    tree::STAR,
    tree::KNOMIAL,
    inter::SCATTERING,
];

/// The blocks of the call, the input, and this rank's output.
pub(crate) fn buffers(b: &mut Builder) -> (Partition, Span, Span) {
    let blocks = b.received(b.team.size);
    let (input, output) = (b.input(blocks.total()), Span::output(blocks.len(b.team.rank)));
    (blocks, input, output)
}

/// Runs on the call an algorithm whose result must be this rank's block of the input or lie
/// apart from the input. In place the result belongs on other blocks, and gets there by a copy
/// from scratch, since programs expect the rest of their buffer to stay as it was.
fn whole(b: &mut Builder, run: fn(&mut Builder, &Group, &Partition, Span, Span)) {
    let (blocks, input, output) = buffers(b);
    let moves = b.call.in_place && blocks.block(input, b.team.rank) != output;
    let into = if moves { b.scratch(output.len) } else { output };
    run(b, &b.world(), &blocks, input, into);
    b.deliver(into, output);
}
