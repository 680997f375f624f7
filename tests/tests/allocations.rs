//! What the typed collectives allocate. It replaces the allocator, so it is a program of its own.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use rankwise::op::Sum;
use rankwise::{Comm, Result};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it is the system's allocator, and a counter that allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's layout.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got it from the system.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// What this thread allocates in a call that it has made before.
fn allocations(mut call: impl FnMut() -> Result<()>) -> usize {
    (0..3).for_each(|_| call().unwrap());
    let before = ALLOCATIONS.get();
    call().unwrap();
    ALLOCATIONS.get() - before
}

// With more ranks, the count would depend on whether a peer's message comes early.
#[rankwise::test(ranks = 1)]
async fn calls_on_given_buffers_allocate_nothing(comm: Comm) {
    let (input, mut output) = (vec![1.0; 8], vec![0.0; 8]);
    assert_eq!(allocations(|| comm.allreduce(&input, Sum).wait().map(drop)), 1);
    assert_eq!(allocations(|| comm.allreduce(&1.0, Sum).wait().map(drop)), 0);
    assert_eq!(allocations(|| comm.allreduce_into(&input, &mut output, Sum).wait()), 0);
    assert_eq!(allocations(|| comm.reduce_in_place(&mut output, Sum, 0).wait()), 0);
    assert_eq!(allocations(|| comm.bcast(&mut output, 0).wait()), 0);
    assert_eq!(allocations(|| comm.gather_into(&input, &mut output, 0).wait()), 0);
    assert_eq!(allocations(|| comm.alltoall_into(&input, &mut output).wait()), 0);

    let mut persistent = comm.alltoallv_init(input, output, [8], [8]);
    assert_eq!(allocations(|| persistent.start().and_then(|()| persistent.finish().wait())), 0);
}
