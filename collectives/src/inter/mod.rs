//! Collectives between two groups: what one group gives, the other gets.

mod direct;
mod leaders;

pub(crate) use direct::DIRECT;
pub(crate) use leaders::{LEADERS, SCATTERING};
