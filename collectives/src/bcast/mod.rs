//! Broadcasts. The message is in the output on every rank, and the root's is never written.

mod pipeline;
mod scatter_allgather;
pub(crate) mod tree;
mod two_level;

use crate::{Algorithm, inter};

pub(crate) const ALL: &[Algorithm] = &[
    tree::BINOMIAL,
    tree::KNOMIAL,
    tree::DIRECT,
    scatter_allgather::SCATTER_ALLGATHER,
    pipeline::PIPELINE,
    two_level::SMALL,
    two_level::LARGE,
    inter::DIRECT,
    inter::LEADERS,
];
