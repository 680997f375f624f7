//! Allreduces.

mod halving_doubling;
mod host_subtrees;
pub(crate) mod recursive_doubling;
mod ring;
mod scatter_allgather;
mod tree;
mod two_level;
mod two_level_large;

use crate::{Algorithm, inter};

pub(crate) const ALL: &[Algorithm] = &[
    recursive_doubling::BINARY,
    recursive_doubling::RADIX_4,
    recursive_doubling::DIRECT,
    tree::STAR,
    tree::KNOMIAL,
    scatter_allgather::WHOLE,
    scatter_allgather::SEGMENTED,
    halving_doubling::HALVING_DOUBLING,
    ring::RING,
    two_level::TWO_LEVEL,
    two_level_large::TWO_LEVEL_LARGE,
    host_subtrees::HOST_SUBTREES,
    inter::DIRECT,
    inter::LEADERS,
];
