//! Barriers: no rank leaves before every rank has entered.

mod dissemination;
pub(crate) mod tree;
mod two_level;

use crate::{Algorithm, inter};

pub(crate) const ALL: &[Algorithm] = &[
    dissemination::BINARY,
    dissemination::RADIX_4,
    dissemination::DIRECT,
    tree::STAR,
    tree::KNOMIAL,
    two_level::TWO_LEVEL,
    inter::DIRECT,
    inter::LEADERS,
];
