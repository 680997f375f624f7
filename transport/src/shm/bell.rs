//! The word by which a rank says that it sleeps.
//!
//! The sleeper writes the word, fences, and looks at the rings. A waker writes to the rings,
//! fences, and looks at the word. Of two such fences one comes first, so at least one of the
//! two sees what the other wrote, and no wake-up is lost.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::sync::{AtomicU32, fence};

/// What a rank sleeps for, and what a peer has done for it: a set of these bits.
pub type Events = u32;
/// A frame has come. Set for as long as the rank sleeps.
pub const FRAME: Events = 1;
/// A frame has been consumed.
pub const ROOM: Events = 2;
/// No event: the owner waits on the word as a futex, not on its socket.
pub const FUTEX: Events = 4;

/// How a sleeping rank is woken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WakeMethod {
    Socket,
    Futex,
}

#[derive(Default)]
#[repr(transparent)]
pub struct Bell(AtomicU32);

impl Bell {
    /// Asks to be woken for `events`. The caller then looks for them once more.
    pub fn await_events(&self, events: Events) {
        self.0.fetch_or(events, Relaxed);
        fence(SeqCst);
    }

    /// How the caller must wake the owner for `events`, if at all. Of many callers, one must. Without
    /// [`Published`] it may overlook an owner that is just falling asleep.
    #[inline]
    pub fn take_request(&self, events: Events) -> Option<WakeMethod> {
        if self.0.load(Relaxed) & events == 0 {
            return None;
        }
        match self.0.swap(0, Relaxed) {
            0 => None,
            request if request & FUTEX != 0 => Some(WakeMethod::Futex),
            _ => Some(WakeMethod::Socket),
        }
    }

    /// Calls `futex_wait` with the word and its expected value, unless a waker has cleared it.
    pub fn wait(&self, futex_wait: impl FnOnce(&AtomicU32, u32)) {
        if let expected @ 1.. = self.0.load(Relaxed) {
            futex_wait(&self.0, expected);
        }
    }

    /// The word, for a futex wake.
    pub fn as_futex(&self) -> &AtomicU32 {
        &self.0
    }

    /// Asks to be left alone.
    pub fn clear(&self) {
        self.0.swap(0, Relaxed);
    }
}

/// Proof that the caller's writes to rings are ordered before its looks at bells.
pub struct Published(());

impl Published {
    #[inline]
    pub fn now() -> Published {
        fence(SeqCst);
        Published(())
    }

    /// [`Bell::take_request`], overlooking nobody.
    #[inline]
    pub fn must_wake(&self, bell: &Bell, events: Events) -> Option<WakeMethod> {
        bell.take_request(events)
    }
}
