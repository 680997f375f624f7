//! All that the ring and the bell know of memory. `tests/loom` swaps this file for a model.
//!
//! Who may touch what in a ring:
//! 1. It has one writer and one reader.
//! 2. The lines of a frame are the writer's until it stores the frame's word with `Release`.
//! 3. They are the reader's from its `Acquire` load of that word until it publishes, with
//!    `Release`, a position past them.

pub use std::sync::atomic::{AtomicU32, AtomicU64, fence};
use std::{slice, sync::Arc};

use memmap2::MmapRaw;

use super::ring::{LINE, WORD};

/// Keeps a much-written word clear of its neighbours, which processors fetch in pairs of lines.
pub const APART: usize = 2 * LINE;

/// The memory of one ring: the reader's position, then the lines.
pub struct Lines {
    first: *mut u8,
    _mapping: Arc<MmapRaw>,
}

// SAFETY: the pointer leads into the mapping, which is kept alive and belongs to no thread.
unsafe impl Send for Lines {}

impl Lines {
    /// The bytes that a ring of `lines`, overhang included, takes up.
    pub const fn footprint(lines: usize) -> usize {
        APART + (lines * LINE).next_multiple_of(APART)
    }

    pub fn new(mapping: &Arc<MmapRaw>, offset: usize, lines: usize) -> Lines {
        assert!(offset.is_multiple_of(APART) && offset + Self::footprint(lines) <= mapping.len());
        let first = mapping.as_mut_ptr().wrapping_add(offset + APART);
        Lines { first, _mapping: Arc::clone(mapping) }
    }

    /// How many lines the reader has left behind.
    #[inline]
    pub fn position(&self) -> &AtomicU64 {
        // SAFETY: `new` checked that it is mapped and aligned, and it is only used atomically.
        unsafe { AtomicU64::from_ptr(self.first.sub(APART).cast()) }
    }

    /// Asks for `line` to be brought into this core's cache, with `WRITE` ready to be written.
    #[inline(always)]
    pub fn prefetch<const WRITE: bool>(&self, line: usize) {
        rankwise_memory::prefetch::<WRITE>(self.first.wrapping_add(line * LINE));
    }

    /// The first word of `line`.
    ///
    /// # Safety
    /// The line exists and holds no payload of an unread frame.
    #[inline]
    pub unsafe fn word(&self, line: usize) -> &AtomicU64 {
        // SAFETY: lines are aligned, and the caller rules out plain accesses at the same time.
        unsafe { AtomicU64::from_ptr(self.first.add(line * LINE).cast()) }
    }

    /// The `len` bytes after the first word of `line`.
    ///
    /// # Safety
    /// They exist, and are the caller's by rule 3 for as long as the result lives.
    #[inline]
    pub unsafe fn body(&self, line: usize, len: usize) -> &[u8] {
        // SAFETY: as the caller promises.
        unsafe { slice::from_raw_parts(self.first.add(line * LINE + WORD), len) }
    }

    /// The `len` bytes after the first word of `line`.
    ///
    /// # Safety
    /// They exist, and are the caller's by rule 2 for as long as the result lives.
    #[inline]
    pub unsafe fn body_mut(&mut self, line: usize, len: usize) -> &mut [u8] {
        // SAFETY: as the caller promises.
        unsafe { slice::from_raw_parts_mut(self.first.add(line * LINE + WORD), len) }
    }
}
