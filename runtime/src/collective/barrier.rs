//! Barriers.

use std::panic::Location;

use super::forms::note;
use crate::comm::{Ordered, Shape};
use crate::raw::Collective;
use crate::{Call, Comm, Persistent, Request, Result};

const SHAPE: Shape = Shape::new("MPI_Barrier", 0);

impl Comm {
    /// Waits until every rank has called it. MPI's name is `MPI_Barrier`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the communicator on every rank.
    #[inline(always)]
    #[track_caller]
    pub fn barrier(&self) -> Call<impl Future<Output = Result<()>> + Send> {
        let site = Location::caller();
        // SAFETY: it has no buffers.
        Call(Ordered::new(self, SHAPE, unsafe {
            self.perform_then(Collective::barrier(), site, drop)
        }))
    }

    /// Starts a barrier. MPI's name is `MPI_Ibarrier`.
    ///
    /// # Cancel safety
    /// It runs to its end even if the request is dropped.
    #[track_caller]
    pub fn ibarrier(&self) -> Request<()> {
        // SAFETY: it has no buffers.
        unsafe {
            self.launch_ordered(SHAPE, Ok(Collective::barrier()), (), |(), done| done.map(drop))
        }
    }

    #[doc = note!(persistent barrier "MPI_Barrier")]
    pub fn barrier_init(&self) -> Persistent<()> {
        // SAFETY: it has no buffers.
        unsafe { Persistent::new(self, SHAPE, Ok(Collective::barrier()), ()) }
    }
}
