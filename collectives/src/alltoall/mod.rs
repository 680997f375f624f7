//! Alltoalls. In a ragged call a rank knows only its own counts, so nothing can be forwarded.

mod bruck;
pub(crate) mod pairwise;
mod star;
mod two_level;

use crate::{Algorithm, inter};

pub(crate) const ALL: &[Algorithm] = &[
    pairwise::PAIRWISE,
    pairwise::DIRECT,
    bruck::BRUCK,
    star::STAR,
    two_level::TWO_LEVEL,
    inter::DIRECT,
];
pub(crate) const RAGGED: &[Algorithm] =
    &[pairwise::PAIRWISE, pairwise::DIRECT, pairwise::SPARSE, inter::DIRECT];
