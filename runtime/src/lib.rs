//! An MPI runtime in pure Rust.
//!
//! ```
//! use rankwise::{Comm, Result, op::Sum};
//!
//! #[rankwise::main]
//! async fn main(comm: Comm) -> Result<()> {
//!     let total: usize = comm.allreduce(&comm.rank(), Sum).await?;
//!     assert_eq!(total, comm.size() * (comm.size() - 1) / 2);
//!     Ok(())
//! }
//! ```
//!
//! Start it with `mpirun-rs -n 8 ./app`; with no launcher it is a job of one rank. Every
//! operation is a method of [`Comm`]. Plain calls borrow their buffers and are lazy futures;
//! `i` calls own their buffers, start at once, and advance while the program computes.

mod collective;
mod comm;
mod departure;
mod engine;
mod error;
mod group;
mod init;
pub mod observe;
mod p2p;
mod progress;
pub mod raw;
mod request;
mod session;
mod shared;
pub mod sim;
mod status;
#[cfg(feature = "test")]
pub mod testing;
mod window;

pub use collective::{Blocks, IntoBlocks, Persistent, Ragged, Root};
pub use comm::{Comm, Edge, Graph, Grid, Program, Topology, Weights, dims_create};
pub use error::{Error, Result, WindowFault};
pub use group::{Group, Likeness};
pub use init::init;
pub use p2p::{Any, Destination, MAX_TAG, Message, Origin, Scope, Source, TagFilter};
pub use progress::block_on;
pub use rankwise_collectives as collectives;
pub use rankwise_datatype as datatype;
pub use rankwise_datatype::{
    Buffer, BufferMut, Datatype, Layout, Loc, OwnedBuffer, View, ViewMut, op,
};
#[cfg(feature = "test")]
pub use rankwise_macros::test;
pub use rankwise_macros::{Datatype, main};
pub use request::{Call, Failed, Request};
pub use shared::{Shared, SharedAllocator};
pub use status::Status;
pub use window::{Epoch, LocalPart, Position, Window};

#[doc(hidden)]
#[path = "entry.rs"]
pub mod __private;
