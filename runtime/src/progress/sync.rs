//! All that the lock knows of threads and the kernel. `transport/tests/loom` swaps this file for a
//! model.

pub use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};
pub use std::thread::yield_now;

use parking_lot::Mutex;
use parking_lot::lock_api::GuardNoSend;
use rustix::io::Errno;
use rustix::thread::{MembarrierCommand, membarrier};

/// Turns in a row that earn the bias. Taking it away costs about as much as they could save.
pub const STREAK: usize = 256;

/// A mutex without a guard object.
#[derive(Default)]
pub struct RawMutex(Mutex<()>);

impl RawMutex {
    pub fn lock(&self) {
        std::mem::forget(self.0.lock());
    }

    /// # Safety
    /// This thread holds the mutex.
    pub unsafe fn unlock(&self) {
        // SAFETY: by this function's contract, and `lock` forgot its guard.
        unsafe { self.0.force_unlock(GuardNoSend::new()) }
    }
}

/// A number that no other running thread has. A later thread may get it, with the memory that it
/// is the address of, and so comes after all that this one did.
#[inline(always)]
pub fn this_thread() -> usize {
    // In a shared library, the address of a thread-local costs a call.
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the ELF ABI for thread-locals keeps the thread's own pointer at this address.
    unsafe {
        let pointer;
        std::arch::asm!("mov {}, fs:0", out(reg) pointer, options(nostack, readonly, preserves_flags));
        pointer
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        thread_local!(static MARK: u8 = const { 0 });
        MARK.with(|mark| std::ptr::from_ref(mark).addr())
    }
}

/// Asks the kernel for heavy fences, and tries one, since a filter may allow only the asking.
/// A forked child inherits the kernel's consent.
pub fn allow_heavy_fences() -> bool {
    membarrier(MembarrierCommand::RegisterPrivateExpedited)
        .and_then(|()| membarrier(MembarrierCommand::PrivateExpedited))
        .is_ok()
}

/// A full fence as far as a [`heavy_fence`] is concerned, and no instruction.
#[inline(always)]
pub fn light_fence() {
    compiler_fence(SeqCst);
}

/// Has the kernel put a full fence into every running thread of the process.
pub fn heavy_fence() {
    loop {
        match membarrier(MembarrierCommand::PrivateExpedited) {
            Ok(()) => return,
            Err(Errno::NOMEM) => yield_now(),
            // Without the fence nothing would be safe, and unwinding would run more code.
            Err(error) => {
                eprintln!("rankwise: the kernel has stopped allowing membarrier: {error}");
                std::process::abort();
            }
        }
    }
}
