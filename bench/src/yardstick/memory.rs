//! Where the buffers of a case lie.

use std::alloc::{AllocError, Allocator, Global, Layout};
use std::ptr::NonNull;

use rankwise::SharedAllocator;

/// Elements in a page, at whose start the borrowed buffers lie.
const PAGE: usize = 4096 / size_of::<f64>();

/// Ordinary memory, or with `--alloc-mem` shared buffers. One type for both keeps one copy of
/// each case's code.
#[derive(Clone, Default)]
pub struct Memory(pub Option<SharedAllocator>);

// SAFETY: each block goes back to the allocator that it came from, which a clone shares.
unsafe impl Allocator for Memory {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        self.0.as_ref().map_or_else(|| Global.allocate(layout), |shared| shared.allocate(layout))
    }

    unsafe fn deallocate(&self, address: NonNull<u8>, layout: Layout) {
        // SAFETY: by this function's contract.
        unsafe {
            match &self.0 {
                Some(shared) => shared.deallocate(address, layout),
                None => Global.deallocate(address, layout),
            }
        }
    }
}

pub type Vector = Vec<f64, Memory>;

/// Moves a vector out, to give it to an `i` call.
#[inline]
pub fn take_vector(vector: &mut Vector) -> Vector {
    std::mem::replace(vector, Vec::new_in(Memory::default()))
}

/// Elements that start at `first` of a vector.
pub struct Storage {
    pub vector: Vector,
    pub first: usize,
}

impl Storage {
    /// An `i` call takes the whole vector, so only one that is borrowed can be page-aligned.
    pub fn new(memory: &Memory, len: usize, is_owned: bool) -> Storage {
        let mut vector = Vec::new_in(memory.clone());
        vector.resize(if is_owned { len } else { len + PAGE }, 0.0);
        let first =
            if is_owned { 0 } else { vector.as_ptr().align_offset(PAGE * size_of::<f64>()) };
        Storage { vector, first }
    }

    #[inline]
    pub fn elements(&mut self) -> &mut [f64] {
        &mut self.vector[self.first..]
    }
}
