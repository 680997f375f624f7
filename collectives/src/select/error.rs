//! What can be wrong with a forced algorithm or a tuning table.

use super::Table;
use crate::{Kind, algorithms};

/// Why settings for selection were refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SelectError {
    /// An item in the list of forced algorithms has no `=`.
    #[error("{0:?} is not of the form COLLECTIVE=ALGORITHM, as in allreduce=ring")]
    NotAPair(String),
    /// No collective has this name.
    #[error("{0:?} is not a collective; the known ones are {known}", known = Kind::ALL.map(Kind::name).join(", "))]
    UnknownCollective(String),
    /// The collective has no algorithm of this name.
    #[error("{} has no algorithm {name:?}; the known ones are {}", kind.name(), names(*kind))]
    UnknownAlgorithm {
        /// The collective.
        kind: Kind,
        /// The name given.
        name: String,
    },
    /// A rule could never match.
    #[error("{0}")]
    DeadRule(String),
    /// A tuning table of this many bytes is over the limit.
    #[error("the tuning table has {0} bytes; the limit is {limit}", limit = Table::MAX_BYTES)]
    TooLarge(usize),
    /// Something is wrong at one place in a tuning table.
    #[error("tuning table line {line}: {problem}")]
    Table {
        /// The line, from 1. For a rule as a whole, that of its heading.
        line: usize,
        /// What is wrong there.
        problem: String,
    },
}

fn names(kind: Kind) -> String {
    algorithms(kind).iter().map(|algorithm| algorithm.name).collect::<Vec<_>>().join(", ")
}
