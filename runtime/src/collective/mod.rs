//! Typed collective calls.
//!
//! Each operation is described once, by a function from [`Buffers`](buffers::Buffers) to a raw
//! [`Collective`](crate::raw::Collective). The macros of [`forms`] derive its calls from that, and
//! [`counted`] puts an exchange of counts in front of it.

mod allgather;
mod alltoall;
mod barrier;
mod bcast;
mod blocks;
mod buffers;
mod counted;
mod forms;
mod gather;
mod neighbor;
mod persistent;
mod ragged;
mod reduce;
mod reduce_scatter;
mod root;
mod scatter;
mod value;
mod value_reduce;

pub use blocks::{Blocks, IntoBlocks};
pub use persistent::Persistent;
pub use ragged::Ragged;
pub use root::Root;
