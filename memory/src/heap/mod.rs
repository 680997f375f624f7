//! Memory that the other ranks of a host can reach.
//!
//! One sparse, nameless file holds a region for each rank. A rank allocates only in its own region,
//! with private bookkeeping, and maps a region when it first needs it.

mod allocator;
mod blocks;
mod chunks;
mod file;
mod fork;
#[cfg(test)]
mod tests;

use std::alloc::Layout;
use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

pub use allocator::SharedAllocator;
use blocks::Blocks;
pub use chunks::{ChunkQueue, End};
pub use file::HeapFile;
use file::Mapping;

/// The start of each region, which holds its [`ChunkQueue`].
const RESERVED_BYTES: usize = 128;

/// One rank's region, as this process has mapped it. It is valid while its [`SharedHeap`] lives.
#[derive(Debug, Clone, Copy)]
pub struct Region {
    /// An exposed address.
    base: usize,
    len: usize,
}

impl Region {
    /// The address of `len` bytes at `offset`, if they lie within the region.
    #[inline]
    pub fn get_address(self, offset: usize, len: usize) -> Option<*mut u8> {
        let is_inside = len <= self.len.checked_sub(offset)?;
        is_inside.then(|| std::ptr::with_exposed_provenance_mut(self.base + offset))
    }

    /// The inverse of [`get_address`](Self::get_address).
    #[inline]
    pub fn get_offset(self, address: usize, len: usize) -> Option<usize> {
        let offset = address.checked_sub(self.base)?;
        self.get_address(offset, len).map(|_| offset)
    }
}

/// One rank's access to the regions of its host.
pub struct SharedHeap {
    file: HeapFile,
    own_index: usize,
    /// Whether it is the heap of this process, rather than that of one simulated rank.
    is_process_wide: bool,
    /// `None` if mapping has failed.
    own: OnceLock<Option<Mapping>>,
    others: Mutex<BTreeMap<usize, Option<Mapping>>>,
    blocks: Mutex<Blocks>,
}

impl SharedHeap {
    /// The heap of the rank that has region `own_index`. If it `is_process_wide`, a forked child
    /// gets a private view of that region; otherwise it gets none.
    pub fn new(file: HeapFile, own_index: usize, is_process_wide: bool) -> Arc<SharedHeap> {
        let blocks = Mutex::new(Blocks::new(RESERVED_BYTES..file.region_len()));
        let (own, others) = Default::default();
        Arc::new(SharedHeap { file, own_index, is_process_wide, own, others, blocks })
    }

    /// This rank's region, if it has been mapped.
    #[inline]
    pub fn get_own_region(&self) -> Option<Region> {
        self.own.get()?.as_ref().map(Mapping::region)
    }

    /// The region with this `index`, unless it cannot be mapped.
    pub fn map_region(self: &Arc<Self>, index: usize) -> Option<Region> {
        if index != self.own_index {
            let mut others = self.others.lock();
            return others
                .entry(index)
                .or_insert_with(|| self.file.map(index))
                .as_ref()
                .map(Mapping::region);
        }
        self.own.get_or_init(|| {
            if self.is_process_wide {
                fork::register_heap(self);
            }
            self.file.map(index)
        });
        self.get_own_region()
    }

    /// The queue by which the owner of `region`, one of this heap's, shares out a copy.
    pub fn get_chunk_queue(&self, region: Region) -> &ChunkQueue {
        // SAFETY: a region starts with an aligned, reserved atomic, and is mapped while `self` lives.
        unsafe { &*std::ptr::with_exposed_provenance(region.base) }
    }

    /// `None` if the region is full or cannot be mapped.
    fn allocate(self: &Arc<Self>, layout: Layout, is_zeroed: bool) -> Option<NonNull<u8>> {
        if layout.size() == 0 || fork::is_forked_child() {
            return None;
        }
        let region = self.map_region(self.own_index)?;
        let (offset, is_dirty) = self.blocks.lock().allocate(layout)?;
        let address = NonNull::new(region.get_address(offset, layout.size())?)?;
        if is_zeroed && is_dirty {
            // SAFETY: the block has just been allocated.
            unsafe { address.write_bytes(0, layout.size()) };
        }
        Some(address)
    }

    /// Returns false if `address` is not in this rank's region.
    ///
    /// # Safety
    /// If it is, it was allocated with `layout` and is not used again.
    unsafe fn deallocate(&self, address: NonNull<u8>, layout: Layout) -> bool {
        let Some(mapping) = self.own.get().and_then(Option::as_ref) else { return false };
        let Some(offset) = mapping.region().get_offset(address.addr().get(), layout.size()) else {
            return false;
        };
        if !fork::is_forked_child() {
            // SAFETY: only free ranges are cleared.
            self.blocks.lock().deallocate(offset, layout, |range| unsafe { mapping.clear(range) });
        }
        true
    }
}
