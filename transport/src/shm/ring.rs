//! A ring of cache lines from one writer to one reader. Rules 1 to 3 are in `sync.rs`.
//!
//! A frame is a word, the header and the inline payload. The word is stored last and lies in the
//! same line as the header, so a small frame costs one transfer between caches. A frame that
//! starts near the end runs on into an overhang, and the lines that it would have wrapped onto
//! are skipped, so payload is always in one piece.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sync::Lines;

pub const LINE: usize = 64;
pub const WORD: usize = size_of::<u64>();
const HEADER: usize = size_of::<[u64; 5]>();

pub const OVERWRITTEN: &str = "a rank of this host has overwritten the job's shared memory";

/// How many lines a frame with `inline` bytes of payload takes.
#[inline]
pub const fn lines_for(inline: usize) -> usize {
    (WORD + HEADER + inline).div_ceil(LINE)
}

/// A cell that holds a frame's payload.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub index: u16,
    /// It is in the pool of the ring's reader, not in the writer's.
    pub readers: bool,
    /// The reader keeps it, for a frame that goes the other way.
    pub is_reply: bool,
}

/// What a frame's word says about its payload.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label {
    pub len: u32,
    /// Where the payload is, if it is not inline.
    pub cell: Option<Cell>,
}

impl Label {
    #[inline]
    fn inline(self) -> usize {
        if self.cell.is_some() { 0 } else { self.len as usize }
    }

    #[inline]
    fn word(self, stamp: u8) -> u64 {
        let cell = self.cell.map_or(0, |Cell { index, readers, is_reply }| {
            u64::from(index) << 16 | u64::from(readers) << 10 | u64::from(is_reply) << 9 | 1 << 8
        });
        u64::from(self.len) << 32 | cell | u64::from(stamp)
    }

    #[inline]
    fn of(word: u64) -> Label {
        let bit = |at: u32| word & 1 << at != 0;
        let cell = Cell { index: (word >> 16) as u16, readers: bit(10), is_reply: bit(9) };
        Label { len: (word >> 32) as u32, cell: bit(8).then_some(cell) }
    }
}

/// The stamp of a frame at `position`, in a ring of `lap` lines.
#[inline(always)]
pub fn get_stamp(position: u64, lap: u64) -> u8 {
    1 + u8::from(position & lap != 0)
}

/// One end's place in a ring.
struct Cursor {
    memory: Lines,
    /// Lines in a lap: a power of two.
    lap: u64,
    /// Lines passed since the start.
    at: u64,
    /// The line at that position.
    here: usize,
    /// Never zero, and different in successive laps. Each lap restamps or clears every word
    /// that the reader will look at, so older stamps are never seen.
    stamp: u8,
}

impl Cursor {
    fn new(memory: Lines, lap: usize) -> Cursor {
        Cursor { memory, lap: lap as u64, at: 0, here: 0, stamp: 1 }
    }

    #[inline]
    fn line(&self, position: u64) -> usize {
        (position & (self.lap - 1)) as usize
    }

    #[inline(always)]
    fn move_to(&mut self, at: u64) {
        (self.at, self.here, self.stamp) = (at, self.line(at), get_stamp(at, self.lap));
    }
}

/// The writing end.
pub struct Writer {
    cursor: Cursor,
    /// The reader's position when last looked at; never ahead of the true one.
    read: u64,
    /// A bit for each line whose first word holds payload, or a stamp from a skipped lap.
    stale: Box<[u64]>,
}

impl Writer {
    /// # Safety
    /// `memory` starts zeroed and has no other writer. It has `lap` lines, a power of two, and an
    /// overhang for the longest frame that will be pushed, which is shorter than a lap.
    pub unsafe fn new(memory: Lines, lap: usize) -> Writer {
        let stale = vec![0; lap.div_ceil(64)].into();
        Writer { cursor: Cursor::new(memory, lap), read: 0, stale }
    }

    /// The position after the last frame pushed.
    pub fn written(&self) -> u64 {
        self.cursor.at
    }

    /// Fetches the reader's position.
    #[inline]
    pub fn reload(&mut self) -> u64 {
        self.read = self.cursor.memory.position().load(Acquire);
        self.read
    }

    /// Whether a frame with `inline` bytes fits. Looks at the reader's line only when short.
    #[inline(always)]
    pub fn has_room(&mut self, inline: usize) -> bool {
        let end = self.cursor.at + lines_for(inline) as u64;
        end - self.read <= self.cursor.lap || end - self.reload() <= self.cursor.lap
    }

    /// Writes a frame, for which [`has_room`](Self::has_room) has said yes.
    #[inline(always)]
    pub fn push(&mut self, label: Label, header: &[u64; 5], fill: impl FnOnce(&mut [u8])) {
        let (at, lines) = (self.cursor.at, lines_for(label.inline()));
        let end = at + lines as u64;
        assert!(end - self.read <= self.cursor.lap, "no room in the ring");
        let (line, next) = (self.cursor.here, self.cursor.line(end));

        // SAFETY: the reader has passed these lines, as just checked, and cannot enter them yet.
        let body = unsafe { self.cursor.memory.body_mut(line, HEADER + label.inline()) };
        let (front, payload) = body.split_first_chunk_mut::<HEADER>().expect("it has a header");
        fill(payload);
        for (word, bytes) in front.as_chunks_mut::<WORD>().0.iter_mut().enumerate() {
            *bytes = header[word].to_ne_bytes();
        }

        // Clearing always would take the line that the reader polls next away from it.
        if self.stale[next / 64] & 1 << (next % 64) != 0 {
            self.stale[next / 64] &= !(1 << (next % 64));
            // SAFETY: unread frames begin here at the earliest, and a frame's first line is
            // never marked, so this line has been read.
            unsafe { self.cursor.memory.word(next) }.store(0, Relaxed);
        }
        // SAFETY: the first line of a frame holds no payload in its word.
        unsafe { self.cursor.memory.word(line) }.store(label.word(self.cursor.stamp), Release);
        self.cursor.move_to(end);
        if lines > 1 {
            self.mark_stale(at + 1, end);
        }
        // Not the next line, which the reader is polling.
        if end + 1 - self.read < self.cursor.lap {
            self.cursor.memory.prefetch::<true>(self.cursor.line(end + 1));
        }
    }

    #[inline]
    fn mark_stale(&mut self, mut from: u64, to: u64) {
        while from < to {
            let line = self.cursor.line(from) as u64;
            let run = (to - from).min(64 - line % 64).min(self.cursor.lap - line);
            self.stale[line as usize / 64] |= u64::MAX >> (64 - run) << (line % 64);
            from += run;
        }
    }
}

/// A frame as it lies in the ring.
pub struct Entry<'a> {
    pub label: Label,
    pub header: &'a [u64; 5],
    pub inline: &'a [u8],
}

/// The reading end.
pub struct Reader {
    cursor: Cursor,
    /// The longest inline payload.
    longest: usize,
}

impl Reader {
    /// # Safety
    /// `memory` has no other reader, and is written only by a [`Writer`] with the same `lap`. It
    /// has an overhang for a frame with `longest` bytes of inline payload.
    pub unsafe fn new(memory: Lines, lap: usize, longest: usize) -> Reader {
        Reader { cursor: Cursor::new(memory, lap), longest }
    }

    /// The label of the oldest frame. One load.
    #[inline(always)]
    pub fn label(&self) -> Option<Label> {
        // SAFETY: a frame begins at the reader's position, or will.
        let word = unsafe { self.cursor.memory.word(self.cursor.here) }.load(Acquire);
        (word as u8 == self.cursor.stamp).then(|| Label::of(word))
    }

    /// Fetches the line after a frame of one line, while its cell is being read.
    #[inline(always)]
    pub fn fetch_next(&self) {
        self.cursor.memory.prefetch::<false>(self.cursor.line(self.cursor.at + 1));
    }

    /// The oldest frame.
    #[inline(always)]
    pub fn front(&self) -> Option<Entry<'_>> {
        let label = self.label()?;
        // A stray write in one process must not make another read beyond the ring.
        assert!(label.inline() <= self.longest, "{OVERWRITTEN}");
        // SAFETY: the bytes exist, as just checked; rule 3, until `pop`, which ends this borrow.
        let body = unsafe { self.cursor.memory.body(self.cursor.here, HEADER + label.inline()) };
        let (header, inline) = body.split_at(HEADER);
        // SAFETY: a header starts one word into a line, so it is aligned; any bytes are valid.
        Some(Entry { label, header: unsafe { &*header.as_ptr().cast() }, inline })
    }

    /// Drops the oldest frame, without looking at the line after it, and says whether a writer
    /// that sleeps for room should hear of it. That costs a fence, so it is said for cells and
    /// each quarter of a lap: a writer is short of lines only while more than that is unread.
    ///
    /// # Safety
    /// `label` is that frame's.
    #[inline(always)]
    pub unsafe fn pop(&mut self, label: Label) -> bool {
        let before = self.cursor.at;
        self.cursor.move_to(before + lines_for(label.inline()) as u64);
        self.cursor.memory.position().store(self.cursor.at, Release);
        label.cell.is_some() || before ^ self.cursor.at >= self.cursor.lap / 4
    }
}
