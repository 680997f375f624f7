//! The heap as an allocator for `Vec`.

use std::alloc::{AllocError, Allocator, Global, Layout};
use std::fmt;
use std::ptr::NonNull;
use std::sync::Arc;

use super::SharedHeap;

/// Allocates memory that the other ranks of this host can read.
///
/// Where that is not possible, as under a low `ulimit -v` or in a forked child, it allocates
/// ordinary memory, which every call accepts too.
#[derive(Clone)]
pub struct SharedAllocator(Arc<SharedHeap>);

impl SharedAllocator {
    /// An allocator in this rank's region of `heap`.
    pub fn new(heap: Arc<SharedHeap>) -> SharedAllocator {
        SharedAllocator(heap)
    }

    fn allocate_block(&self, layout: Layout, is_zeroed: bool) -> Result<NonNull<[u8]>, AllocError> {
        match self.0.allocate(layout, is_zeroed) {
            Some(address) => Ok(NonNull::slice_from_raw_parts(address, layout.size())),
            None if is_zeroed => Global.allocate_zeroed(layout),
            None => Global.allocate(layout),
        }
    }
}

// SAFETY: a block stays valid until it is deallocated, since each clone keeps the heap mapped.
unsafe impl Allocator for SharedAllocator {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        self.allocate_block(layout, false)
    }

    fn allocate_zeroed(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        self.allocate_block(layout, true)
    }

    unsafe fn deallocate(&self, address: NonNull<u8>, layout: Layout) {
        // SAFETY: by this function's contract, the block is the heap's or else the global allocator's.
        unsafe {
            if layout.size() == 0 || !self.0.deallocate(address, layout) {
                Global.deallocate(address, layout);
            }
        }
    }
}

impl fmt::Debug for SharedAllocator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SharedAllocator")
    }
}
