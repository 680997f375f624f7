//! Memory that the program gets from the library: shared buffers, which travel with one copy.

use std::alloc::{Allocator, Layout};
use std::collections::BTreeMap;
use std::ptr::NonNull;

use parking_lot::Mutex;
use rankwise::SharedAllocator;

use crate::abi;
use crate::errors::{Outcome, fail};
use crate::pointer::{Address, Ptr, natural};

/// Enough for any vector instruction.
const MIN_ALIGNMENT: usize = 64;

/// What `MPI_Alloc_mem` has given out, by address.
static ALLOCATIONS: Mutex<BTreeMap<usize, Allocation>> = Mutex::new(BTreeMap::new());

pub struct Allocation {
    pub address: Address,
    layout: Layout,
    allocator: SharedAllocator,
}

impl Allocation {
    /// `None` if there is no memory for `len` bytes.
    pub fn new(len: usize, hints: abi::Info) -> Outcome<Option<Allocation>> {
        let parse = |text: Vec<u8>| str::from_utf8(&text).ok()?.trim().parse::<usize>().ok();
        let alignment = hints.hint("mpi_minimum_memory_alignment")?.and_then(parse);
        let alignment = alignment.filter(|it| it.is_power_of_two()).unwrap_or(0).max(MIN_ALIGNMENT);
        let allocator = abi::COMM_WORLD.comm()?.shared_allocator();
        Ok(Layout::from_size_align(len.max(1), alignment).ok().and_then(|layout| {
            let address = Ptr::to(allocator.allocate(layout).ok()?.cast().as_ptr());
            Some(Allocation { address, layout, allocator })
        }))
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the block is this allocator's, and the program has given it back.
        unsafe {
            self.allocator
                .deallocate(NonNull::new_unchecked(self.address.raw().cast()), self.layout)
        }
    }
}

pub fn alloc_mem(size: i64, hints: abi::Info, base: Address) -> Outcome {
    let base = base.cast::<Address>().checked()?;
    let allocation = Allocation::new(natural("the size", size)?, hints)?;
    let allocation = allocation.ok_or_else(|| fail!(ERR_NO_MEM, "cannot allocate {size} bytes"))?;
    base.write(allocation.address)?;
    ALLOCATIONS.lock().insert(allocation.address.raw().addr(), allocation);
    Ok(())
}

pub fn free_mem(base: Address) -> Outcome {
    let allocation = ALLOCATIONS.lock().remove(&base.raw().addr());
    match allocation.is_some() || base.raw().is_null() {
        true => Ok(()),
        false => {
            Err(fail!(ERR_BASE, "{:p} is not from MPI_Alloc_mem, or is freed already", base.raw()))
        }
    }
}
