//! Stands in for `runtime/src/progress/sync.rs`.
//!
//! membarrier(2) orders its caller against a compiler barrier in another thread as two full fences
//! would, so each is a full fence here. The lock's light fences are all in one thread, so the model
//! gains no order between two of them.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use loom::sync::atomic::fence;
pub use loom::sync::atomic::{AtomicBool, AtomicUsize};
use loom::sync::{Mutex, MutexGuard};
pub use loom::thread::yield_now;

/// A thread earns the bias with its first turn.
pub const STREAK: usize = 0;

pub fn this_thread() -> usize {
    static NEXT: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(1);
    loom::thread_local!(static MARK: usize = NEXT.fetch_add(1, Relaxed));
    MARK.with(|mark| *mark)
}

pub fn allow_heavy_fences() -> bool {
    true
}

pub fn light_fence() {
    fence(SeqCst);
}

pub fn heavy_fence() {
    fence(SeqCst);
}

impl Default for RawMutex {
    fn default() -> RawMutex {
        RawMutex { held: Cell::new(None), mutex: Box::leak(Box::new(Mutex::new(()))) }
    }
}

pub struct RawMutex {
    held: Cell<Option<MutexGuard<'static, ()>>>,
    mutex: &'static Mutex<()>,
}

impl RawMutex {
    pub fn lock(&self) {
        self.held.set(Some(self.mutex.lock().unwrap()));
    }

    pub unsafe fn unlock(&self) {
        drop(self.held.take());
    }
}
