//! Buffers that the other ranks of a host can read in place.

use std::alloc::{Allocator, Layout};

use rankwise_datatype::Datatype;
pub use rankwise_memory::SharedAllocator;

use crate::{Comm, Error, Result};

/// A `Vec` in memory that the other ranks of its host have mapped too, from
/// [`Comm::alloc_shared`].
///
/// A large message from it is copied once instead of twice, and a reduction reads it where it
/// lies. Between hosts, and for small messages, it is ordinary memory. Only this rank's own calls
/// change it.
pub type Shared<T> = Vec<T, SharedAllocator>;

impl Comm {
    /// A [`Shared`] buffer of `len` zeros. It is not collective, and works on every communicator.
    /// MPI's name is `MPI_Alloc_mem`.
    pub fn alloc_shared<T: Datatype>(&self, len: usize) -> Result<Shared<T>> {
        let allocator = self.shared_allocator();
        let block = Layout::array::<T>(len).ok().and_then(|it| allocator.allocate_zeroed(it).ok());
        let block = block.ok_or_else(|| Error::AllocationFailed {
            rank: self.session().job.rank as usize,
            bytes: len.saturating_mul(size_of::<T>()),
        })?;
        // SAFETY: the block is this allocator's, for `len` elements, and zeros are a valid `Datatype`.
        Ok(unsafe { Vec::from_raw_parts_in(block.cast().as_ptr(), len, len, allocator) })
    }

    /// The allocator of [`Shared`] buffers, for `Vec::new_in` and `Vec::with_capacity_in`.
    pub fn shared_allocator(&self) -> SharedAllocator {
        SharedAllocator::new(self.core().lock_for_poll().peers().get_heap().clone())
    }
}
