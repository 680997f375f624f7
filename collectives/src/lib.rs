//! Collective algorithms as schedules, and the choice among them, for rankwise.
//!
//! A [`Selector`] turns a [`Call`] on a [`Team`] into the [`Schedule`] of one rank. A
//! [`Planner`] keeps the same steps as a [`Plan`] without lengths, which serves calls of any size.
//! Nothing here does I/O.
//!
//! Each collective has a folder, and each of its [`algorithms`] a file there.

#![forbid(unsafe_code)]

mod algorithm;
mod build;
mod call;
mod plan;
mod schedule;
mod select;

mod allgather;
mod allreduce;
mod alltoall;
mod barrier;
mod bcast;
mod gather;
mod inter;
mod neighbour;
mod reduce;
mod reduce_scatter;
mod scan;
mod scatter;

pub use algorithm::{Algorithm, Cost, Needs, Scale, algorithms};
pub use call::{Call, Counts, Kind, Neighbours, Root, Team};
pub use plan::{Plan, PlanId, Planner, Region, Sizes};
pub use schedule::{Buffer, Operand, Schedule, Span, Step};
pub use select::{Rule, SelectError, Selector, Table, Topology};
