//! A lock that costs nothing in a program whose threads take turns at MPI.

use std::cell::UnsafeCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

static CONCURRENT: AtomicBool = AtomicBool::new(true);

/// Whether several threads may be inside MPI calls at once.
#[inline]
pub fn concurrent() -> bool {
    CONCURRENT.load(Relaxed)
}

/// Notes the program's promise, made in `MPI_Init`, that only one thread at a time is.
pub fn take_turns() {
    CONCURRENT.store(false, Relaxed);
}

pub struct Guarded<T> {
    lock: Mutex<()>,
    value: UnsafeCell<T>,
}

// SAFETY: `with` lets in one thread at a time.
unsafe impl<T: Send> Sync for Guarded<T> {}

impl<T> Guarded<T> {
    #[inline]
    pub const fn new(value: T) -> Self {
        Guarded { lock: Mutex::new(()), value: UnsafeCell::new(value) }
    }

    /// Runs `work` on the value.
    ///
    /// # Safety
    /// `work` does not come back here, and `shared` is true if another thread can be here.
    #[inline(always)]
    pub unsafe fn with<R>(&self, shared: bool, work: impl FnOnce(&mut T) -> R) -> R {
        let _locked = shared.then(|| self.lock.lock());
        // SAFETY: by this function's contract.
        work(unsafe { &mut *self.value.get() })
    }
}
