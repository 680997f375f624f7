//! A lock that costs its usual thread no atomic instruction, each of which would also wait for
//! that thread's writes to shared memory to land.
//!
//! The first thread to take the mutex many times in a row becomes the *favourite*, for good. While
//! the lock is *biased*, the favourite raises `inside` and then looks at `biased`. Another thread
//! takes the mutex, lowers `biased`, has the kernel put a barrier into every running thread, and
//! then looks at `inside`. That barrier stands in for the favourite's fence, so at least one of the
//! two sees the other's write.
//!
//! What the favourite did reaches the next holder through `inside`. What others did reaches the
//! favourite through the mutex, which it takes before it has the bias again.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::compiler_fence;

use super::sync::{self, AtomicBool, AtomicUsize, RawMutex, STREAK, this_thread};

/// How the lock is held.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Hold {
    Bias,
    Mutex,
}

pub(super) struct BiasedLock<T> {
    /// The favourite while the lock is biased, otherwise 0. Written under the mutex.
    biased: AtomicUsize,
    /// Whether the favourite holds the lock by its bias. Only it writes this.
    inside: AtomicBool,
    /// Whether the kernel is ready to make barriers.
    enabled: AtomicBool,
    /// The thread that never becomes the favourite, or 0.
    modest: AtomicUsize,
    mutex: RawMutex,
    /// Under the mutex: the favourite or 0, the thread that came last, and how often in a row.
    record: UnsafeCell<(usize, usize, usize)>,
    value: UnsafeCell<T>,
}

// SAFETY: as for a mutex; the module's comment says why it excludes.
unsafe impl<T: Send> Sync for BiasedLock<T> {}

impl<T> BiasedLock<T> {
    pub fn new(value: T) -> Self {
        BiasedLock {
            biased: AtomicUsize::new(0),
            inside: AtomicBool::new(false),
            enabled: AtomicBool::new(false),
            modest: AtomicUsize::new(0),
            mutex: RawMutex::default(),
            record: (0, 0, 0).into(),
            value: value.into(),
        }
    }

    /// Allows a bias, if the kernel does. It blocks for some milliseconds.
    pub fn enable(&self) {
        self.enabled.store(sync::allow_heavy_fences(), Release);
    }

    /// Keeps this thread from becoming the favourite, which no other could be afterwards.
    pub fn forgo_bias(&self) {
        self.modest.store(this_thread(), Relaxed);
    }

    #[inline(always)]
    pub fn lock(&self) -> Hold {
        let me = this_thread();
        if self.biased.load(Relaxed) == me && !self.inside.load(Relaxed) {
            self.inside.store(true, Relaxed);
            sync::light_fence();
            // Only this thread sets the bias, under the mutex, so it has seen all that others did.
            if self.biased.load(Relaxed) == me {
                compiler_fence(SeqCst);
                return Hold::Bias;
            }
            self.inside.store(false, Release);
        }
        self.lock_mutex();
        Hold::Mutex
    }

    #[inline(never)]
    fn lock_mutex(&self) {
        self.mutex.lock();
        if self.biased.load(Relaxed) != 0 {
            self.biased.store(0, SeqCst);
            sync::heavy_fence();
            while self.inside.load(Acquire) {
                sync::yield_now();
            }
        }
    }

    /// # Safety
    /// This thread holds the mutex.
    #[inline(never)]
    unsafe fn unlock_mutex(&self) {
        let me = this_thread();
        // SAFETY: the mutex is held.
        let (favourite, last, streak) = unsafe { &mut *self.record.get() };
        *streak = if std::mem::replace(last, me) == me { *streak + 1 } else { 0 };
        if *streak >= STREAK
            && (*favourite == 0 || *favourite == me)
            && self.enabled.load(Acquire)
            && self.modest.load(Relaxed) != me
        {
            *favourite = me;
            self.biased.store(me, Relaxed);
        }
        // SAFETY: by this function's contract.
        unsafe { self.mutex.unlock() };
    }

    /// # Safety
    /// This thread holds the lock as `hold` says, and has no reference into it.
    #[inline(always)]
    pub unsafe fn unlock(&self, hold: Hold) {
        match hold {
            Hold::Bias => self.inside.store(false, Release),
            // SAFETY: by this function's contract.
            Hold::Mutex => unsafe { self.unlock_mutex() },
        }
    }

    /// The value, which only the lock's holder may use.
    #[inline(always)]
    pub fn value(&self) -> *mut T {
        self.value.get()
    }
}

#[cfg(not(loom))]
#[test]
fn no_update_is_lost_while_the_bias_comes_and_goes() {
    let lock = BiasedLock::new(0u64);
    lock.enable();
    let add = || {
        let hold = lock.lock();
        // SAFETY: the lock is held. The pause between the read and the write invites a race.
        unsafe {
            let seen = lock.value().read_volatile();
            std::hint::spin_loop();
            lock.value().write_volatile(seen + 1);
            lock.unlock(hold);
        }
        hold
    };
    let (mut turns, mut biased) = (0, 0);
    std::thread::scope(|threads| {
        let pause = || std::thread::sleep(std::time::Duration::from_micros(200));
        let intruder = threads.spawn(move || (0..500).for_each(|_| (pause(), add()).0));
        while !intruder.is_finished() {
            turns += 1;
            biased += u64::from(add() == Hold::Bias);
        }
    });
    assert!(biased > 0 || !lock.enabled.load(Relaxed));
    assert_eq!(lock.value.into_inner(), turns + 500);
}
