//! A device buffer's packed bytes, passing through chunks: read ahead and written behind, so that
//! the device copies one chunk while the host works on another.
//!
//! Every `unsafe fn` here has one rule: its range is inside the buffer, whose device memory may be
//! read, and written too if anything has been or is being unpacked.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::chunk::{CHUNK, Chunk};
use super::{Device, DeviceError, Direction, Rows};
use crate::RawBuffer;

/// The most chunks that a buffer reads from, or fills, at once: a collective has one or two for
/// each peer that it is talking to.
const STREAMS: usize = 64;
/// The most uploads that a buffer leaves running.
const BEHIND: usize = 2;

type Outcome<T = ()> = Result<T, DeviceError>;

/// A range of packed bytes in a chunk.
struct Window {
    range: Range<usize>,
    chunk: Chunk,
}

impl Window {
    fn overlaps(&self, range: &Range<usize>) -> bool {
        self.range.start < range.end && range.start < self.range.end
    }
}

/// Each queue has its oldest window first.
#[derive(Default)]
struct Windows {
    reading: VecDeque<Window>,
    /// No two of them overlap.
    filling: VecDeque<Window>,
    uploading: VecDeque<Window>,
}

/// The device shape of a [`RawBuffer`].
pub(crate) struct Staged {
    /// The same bytes as if the device's addresses were the host's. It is never packed.
    pub map: RawBuffer,
    pub device: Arc<dyn Device>,
    /// A failure is for good, and after it the device is left alone.
    state: Mutex<Outcome<Windows>>,
}

impl Staged {
    pub fn new(map: RawBuffer, device: Arc<dyn Device>, health: Outcome) -> Staged {
        Staged { map, device, state: Mutex::new(health.map(|()| Windows::default())) }
    }

    fn with<T>(&self, work: impl FnOnce(&mut Windows) -> Outcome<T>) -> Outcome<T> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let result = work(state.as_mut().map_err(|error| error.clone())?);
        result.inspect_err(|error| *state = Err(error.clone()))
    }

    pub fn health(&self) -> Outcome {
        self.with(|_| Ok(()))
    }

    /// Brings the first bytes of a range that is not empty to the host, and says how many.
    pub unsafe fn fetch(&self, range: Range<usize>) -> Outcome<usize> {
        self.with(|windows| {
            // SAFETY: the module's rule.
            let at = unsafe { self.read_ahead(windows, &range) }?;
            let window = &mut windows.reading[at];
            window.chunk.bytes()?;
            Ok(window.range.end.min(range.end) - range.start)
        })
    }

    /// Fills `len` bytes at `into`, with zeros if the device fails.
    pub unsafe fn pack(&self, offset: usize, into: *mut u8, len: usize) {
        let mut rest = offset..offset + len;
        let packed = self.with(|windows| {
            while !rest.is_empty() {
                // SAFETY: the module's rule.
                let at = unsafe { self.read_ahead(windows, &rest) }?;
                let Window { range, chunk } = &mut windows.reading[at];
                let end = range.end.min(rest.end);
                let bytes = &chunk.bytes()?[rest.start - range.start..end - range.start];
                // SAFETY: this is the piece's place among the caller's `len` bytes.
                unsafe { into.add(rest.start - offset).copy_from(bytes.as_ptr(), bytes.len()) };
                if end == range.end {
                    windows.reading.remove(at);
                }
                rest.start = end;
            }
            Ok(())
        });
        if packed.is_err() {
            // SAFETY: the caller's bytes.
            unsafe { into.write_bytes(0, len) };
        }
    }

    /// Starts downloading the first two windows of a range, and gives the first one's index.
    unsafe fn read_ahead(&self, windows: &mut Windows, range: &Range<usize>) -> Outcome<usize> {
        let holding = |windows: &Windows, at| {
            windows.reading.iter().position(|window: &Window| window.range.contains(&at))
        };
        if holding(windows, range.start).is_none() {
            windows.reading.drain(..windows.reading.len().saturating_sub(STREAMS - 1));
        }
        let mut start = range.start;
        for _ in 0..2 {
            start = match holding(windows, start) {
                _ if start >= range.end => break,
                Some(at) => windows.reading[at].range.end,
                // SAFETY: the module's rule.
                None => unsafe { self.download(windows, start..range.end.min(start + CHUNK)) }?,
            };
        }
        Ok(holding(windows, range.start).expect("the range is not empty"))
    }

    /// Starts reading a window, and gives its end.
    unsafe fn download(&self, windows: &mut Windows, range: Range<usize>) -> Outcome<usize> {
        // SAFETY: the module's rule.
        unsafe { self.upload_where(windows, |window| window.overlaps(&range)) }?;
        // What a failed upload has left on the device must not be passed on.
        for window in windows.uploading.iter_mut().filter(|window| window.overlaps(&range)) {
            window.chunk.bytes()?;
        }
        let (end, mut chunk) = (range.end, Chunk::take(&*self.device)?);
        // SAFETY: the module's rule, and the range fits a chunk.
        unsafe { chunk.start(&*self.device, Direction::Download, &self.rows(&range)) }?;
        windows.reading.push_back(Window { range, chunk });
        Ok(end)
    }

    fn rows(&self, range: &Range<usize>) -> Vec<Rows> {
        Rows::of(&self.map, range.clone())
    }

    /// Takes bytes in, and uploads the chunks that they fill. A failure waits for `settle`.
    pub unsafe fn unpack(&self, mut offset: usize, mut from: &[u8]) {
        let range = offset..offset + from.len();
        let _ = self.with(|windows| {
            windows.reading.retain(|window| !window.overlaps(&range));
            // SAFETY: the module's rule.
            unsafe { self.upload_where(windows, |window| window.overlaps(&range)) }?;
            while !from.is_empty() {
                let open = windows.filling.iter().position(|window| window.range.end == offset);
                let mut window = match open.and_then(|at| windows.filling.remove(at)) {
                    Some(window) => window,
                    None => Window { range: offset..offset, chunk: Chunk::take(&*self.device)? },
                };
                let room = &mut window.chunk.bytes()?[window.range.len()..];
                let (piece, rest) = from.split_at(room.len().min(from.len()));
                room[..piece.len()].copy_from_slice(piece);
                (offset, from) = (offset + piece.len(), rest);
                window.range.end = offset;
                windows.filling.push_back(window);
                let mut crowded = windows.filling.len() > STREAMS;
                let due =
                    |window: &Window| std::mem::take(&mut crowded) || window.range.len() == CHUNK;
                // SAFETY: the module's rule.
                unsafe { self.upload_where(windows, due) }?;
            }
            Ok(())
        });
    }

    /// Starts uploading the windows that are `due`.
    unsafe fn upload_where(
        &self,
        windows: &mut Windows,
        mut due: impl FnMut(&Window) -> bool,
    ) -> Outcome {
        while let Some(at) = windows.filling.iter().position(&mut due) {
            let Window { range, mut chunk } = windows.filling.remove(at).expect("it was found");
            self.map.mend_bools(range.start, &mut chunk.bytes()?[..range.len()]);
            // SAFETY: the module's rule, and the range fits a chunk.
            unsafe { chunk.start(&*self.device, Direction::Upload, &self.rows(&range)) }?;
            windows.uploading.push_back(Window { range, chunk });
            if windows.uploading.len() > BEHIND {
                windows.uploading.pop_front().expect("there are several").chunk.bytes()?;
            }
        }
        Ok(())
    }

    /// Writes all that was unpacked, and forgets what was read ahead.
    pub unsafe fn settle(&self) -> Outcome {
        self.with(|windows| {
            // SAFETY: the module's rule.
            unsafe { self.upload_where(windows, |_| true) }?;
            windows.reading.clear();
            windows.uploading.drain(..).try_for_each(|mut window| window.chunk.bytes().map(drop))
        })
    }

    /// Waits for the copies that have started, and starts no more.
    pub fn abandon(&self) {
        let _ = self.with(|windows| Ok(std::mem::take(windows)));
    }
}

impl fmt::Debug for Staged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.map.fmt(f)
    }
}
