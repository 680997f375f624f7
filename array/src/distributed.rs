//! An array whose local part lies in any buffer.

use std::fmt;
use std::sync::Arc;

use rankwise::{Buffer, BufferMut, Call, Comm, Datatype, Result};

use crate::cache::Cache;
use crate::plan::{Memory, Task};
use crate::{Distribution, OperandMut, require};

/// This rank's part of a distributed array, in a buffer of type `B`. The usual kind is a
/// [`GlobalArray`](crate::GlobalArray).
///
/// All ranks of the communicator make an array together, though that sends no message. Its clones
/// share its cache of plans.
#[derive(Clone)]
pub struct Distributed<B: Buffer> {
    pub(crate) comm: Comm,
    pub(crate) cache: Arc<Cache>,
    pub(crate) distribution: Distribution,
    pub(crate) buffer: B,
    /// Room for what a move between overlapping sections sends.
    spare: Vec<B::Element>,
}

impl<B: Buffer> Distributed<B> {
    /// An array of which `buffer` holds what this rank [stores](Distribution::stored_len).
    pub fn from_buffer(comm: &Comm, distribution: &Distribution, buffer: B) -> Result<Self> {
        distribution.check_fits(comm, size_of::<B::Element>())?;
        let (rank, bytes, packed) = (comm.rank(), buffer.raw().len(), B::Element::PACKED);
        let len = distribution.stored_len(rank);
        require!(
            bytes == len * packed,
            "rank {rank} stores {len} elements of the array, but its buffer has {}",
            bytes / packed
        );
        let (cache, distribution) = (Arc::default(), distribution.clone());
        Ok(Distributed { comm: comm.clone(), cache, distribution, buffer, spare: Vec::new() })
    }

    /// The ranks that the array belongs to, whether or not they hold any of it.
    pub fn comm(&self) -> &Comm {
        &self.comm
    }

    /// Its shape, and where its elements lie.
    pub fn distribution(&self) -> &Distribution {
        &self.distribution
    }

    /// What this rank stores.
    pub fn buffer(&self) -> &B {
        &self.buffer
    }

    /// What this rank stores. A move fails the communicator if the length has been changed.
    pub fn buffer_mut(&mut self) -> &mut B {
        &mut self.buffer
    }

    /// Gives up the array for what this rank stores.
    pub fn into_buffer(self) -> B {
        self.buffer
    }
}

impl<B: BufferMut> Distributed<B> {
    /// Fills every ghost cell, corners too, with the element that it mirrors. Those beyond an edge
    /// that is not periodic keep their values.
    ///
    /// It is collective, but after the first call a rank waits for its neighbours only.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the communicator.
    #[track_caller]
    pub fn exchange_halo(&mut self) -> Call<impl Future<Output = Result<()>>> {
        Call::collective(self.comm().clone(), "exchange_halo", async move {
            self.run_within(Task::Halo(self.distribution.clone())).await
        })
    }

    pub(crate) async fn run_within(&mut self, task: Task) -> Result<()> {
        self.renew_comm();
        self.cache.run(&self.comm, task, Memory::within(&mut self.buffer, &mut self.spare)).await
    }
}

impl<B: Buffer + fmt::Debug> fmt::Debug for Distributed<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Distributed");
        fields.field("distribution", &self.distribution).field("buffer", &self.buffer).finish()
    }
}
