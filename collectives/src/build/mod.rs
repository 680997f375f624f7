//! What algorithms are made of.
//!
//! Most algorithms are a function of a [`Group`] and some spans, so that others can run them on
//! a part of the team or of the data. Such a function expects its input to be ready, and may
//! leave its last stage open: whoever goes on with its buffers waits first.
//!
//! Lengths are symbolic [`Size`]s, so an algorithm cannot branch on them and its plan serves all.

mod builder;
mod compiler;
mod group;
mod partition;
mod size;
mod span;
mod tree;
mod units;

pub(crate) use crate::algorithm::{Algorithm, Needs, cost, log};
pub(crate) use crate::schedule::Operand;
pub(crate) use builder::Builder;
pub(crate) use group::Group;
pub(crate) use partition::Partition;
pub(crate) use size::Size;
pub(crate) use span::Span;
pub(crate) use tree::{FLAT, Tree};
pub(crate) use units::Units;
