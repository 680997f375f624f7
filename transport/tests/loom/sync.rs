//! Stands in for `src/shm/sync.rs`: the same interface, with every access shown to loom.

use std::sync::atomic::Ordering::Relaxed;
use std::{cell::UnsafeCell, ops::Range, rc::Rc, slice};

pub use loom::sync::atomic::{AtomicU32, AtomicU64, fence};

use crate::ring::{LINE, WORD};

struct Memory {
    position: AtomicU64,
    words: Vec<AtomicU64>,
    /// One for each line, so that loom sees the plain accesses to it.
    guards: Vec<loom::cell::UnsafeCell<()>>,
    bytes: Vec<UnsafeCell<u64>>,
    /// What payload looks like where it covers the first word of a line.
    decoy: u64,
}

/// loom runs its threads one at a time on one real thread, so `Rc` serves.
#[derive(Clone)]
pub struct Lines(Rc<Memory>);

impl Lines {
    pub fn new(lines: usize, decoy: u64) -> Lines {
        Lines(Rc::new(Memory {
            position: AtomicU64::new(0),
            words: (0..lines).map(|_| AtomicU64::new(0)).collect(),
            guards: (0..lines).map(|_| loom::cell::UnsafeCell::new(())).collect(),
            bytes: (0..lines * LINE / WORD).map(|_| UnsafeCell::new(0)).collect(),
            decoy,
        }))
    }

    pub fn prefetch<const WRITE: bool>(&self, _line: usize) {}

    pub fn position(&self) -> &AtomicU64 {
        &self.0.position
    }

    pub unsafe fn word(&self, line: usize) -> &AtomicU64 {
        &self.0.words[line]
    }

    fn span(&self, line: usize, len: usize) -> (Range<usize>, *mut u8) {
        let start = UnsafeCell::raw_get(self.0.bytes.as_ptr()).cast::<u8>();
        (line..line + (WORD + len).div_ceil(LINE), start.wrapping_add(line * LINE + WORD))
    }

    pub unsafe fn body(&self, line: usize, len: usize) -> &[u8] {
        let (lines, start) = self.span(line, len);
        self.0.guards[lines.clone()].iter().for_each(|guard| guard.with(|_| ()));
        for word in &self.0.words[lines][1..] {
            assert_eq!(word.load(Relaxed), self.0.decoy, "unread payload was overwritten");
        }
        // SAFETY: the lines exist, and loom has found no writer.
        unsafe { slice::from_raw_parts(start, len) }
    }

    pub unsafe fn body_mut(&mut self, line: usize, len: usize) -> &mut [u8] {
        let (lines, start) = self.span(line, len);
        self.0.guards[lines.clone()].iter().for_each(|guard| guard.with_mut(|_| ()));
        self.0.words[lines][1..].iter().for_each(|word| word.store(self.0.decoy, Relaxed));
        // SAFETY: the lines exist, and loom has found no other user.
        unsafe { slice::from_raw_parts_mut(start, len) }
    }
}
