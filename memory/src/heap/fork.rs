//! What a forked child sees of its parent's region: a view that it can change only for itself.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use super::SharedHeap;

static PROCESS_HEAP: OnceLock<Arc<SharedHeap>> = OnceLock::new();
static IS_FORKED_CHILD: AtomicBool = AtomicBool::new(false);

#[inline]
pub(super) fn is_forked_child() -> bool {
    IS_FORKED_CHILD.load(Relaxed)
}

pub(super) fn register_heap(heap: &Arc<SharedHeap>) {
    if PROCESS_HEAP.set(heap.clone()).is_ok() {
        // SAFETY: the handler takes no lock and allocates nothing.
        unsafe { libc::pthread_atfork(None, None, Some(handle_fork_in_child)) };
    }
}

extern "C" fn handle_fork_in_child() {
    IS_FORKED_CHILD.store(true, Relaxed);
    if let Some(heap) = PROCESS_HEAP.get()
        && let Some(region) = heap.get_own_region()
    {
        heap.file.map_privately(heap.own_index, region);
    }
}
