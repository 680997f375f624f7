//! Which frames to one peer are written at once, and which are held to share a write.
//!
//! A burst is the frames between two flushes or pauses. Only its first is written at once, since
//! the program may compute next while the peer waits.

use std::time::{Duration, Instant};

/// A pause this long ends a burst: the program is computing between its sends.
const PAUSE: Duration = Duration::from_micros(20);

#[derive(Default)]
pub struct Burst {
    /// When the write or copy of the last frame ended.
    last_frame: Option<Instant>,
}

impl Burst {
    /// Whether a frame that is sent at `now` is the first of a burst.
    #[inline]
    pub fn starts_at(&self, now: Instant) -> bool {
        self.last_frame.is_none_or(|last| now - last > PAUSE)
    }

    #[inline]
    pub fn record_frame(&mut self, now: Instant) {
        self.last_frame = Some(now);
    }

    #[inline]
    pub fn end(&mut self) {
        self.last_frame = None;
    }
}

#[test]
fn a_pause_or_a_flush_starts_a_new_burst() {
    let (mut burst, start) = (Burst::default(), Instant::now());
    assert!(burst.starts_at(start));
    burst.record_frame(start);
    assert!(!burst.starts_at(start + PAUSE / 2) && burst.starts_at(start + PAUSE * 2));
    burst.end();
    assert!(burst.starts_at(start));
}
