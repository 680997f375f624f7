//! Scatters. Only the root has an input, and only it knows the counts of a ragged call.

pub(crate) mod tree;

use crate::{Algorithm, inter};

pub(crate) const ALL: &[Algorithm] = &[tree::DIRECT, tree::BINOMIAL, tree::KNOMIAL, inter::DIRECT];
pub(crate) const RAGGED: &[Algorithm] = &[tree::DIRECT, inter::DIRECT];
