//! Reductions to a root, which alone has an output.

mod by_allreduce;
mod halving_gather;
mod pipeline;
mod scatter_gather;
pub(crate) mod tree;
mod two_level;

use crate::build::*;
use crate::inter;

pub(crate) const ALL: &[Algorithm] = &[
    tree::BINOMIAL,
    tree::KNOMIAL,
    tree::DIRECT,
    scatter_gather::SCATTER_GATHER,
    halving_gather::HALVING_GATHER,
    pipeline::PIPELINE,
    two_level::TWO_LEVEL,
    by_allreduce::BY_ALLREDUCE,
    inter::DIRECT,
    inter::LEADERS,
];

/// This rank's input, and its output if it is the root.
fn buffers(b: &Builder) -> (Span, Option<Span>) {
    let (input, output) = b.vectors();
    if b.team.rank == b.root() { (input, Some(output)) } else { (Span::input(input.len), None) }
}
