//! The bytes of a file that one rank accesses.
//!
//! An *offset* counts the bytes of the file, and a *position* only those of the view.

use std::ops::Range;
use std::sync::Arc;

use rankwise::{Error, Layout, Result};

/// The size limit of a file on Linux.
pub(crate) const MAX_OFFSET: u64 = i64::MAX as u64;

/// `count` blocks of `len` bytes that start `stride` bytes apart. Neither number is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Strip {
    pub offset: u64,
    pub len: u64,
    pub stride: u64,
    pub count: u64,
}

impl Strip {
    pub fn from_block(offset: u64, len: u64) -> Strip {
        Strip { offset, len, stride: len, count: 1 }
    }

    pub fn get_size(self) -> u64 {
        self.len * self.count
    }

    /// The offset after its last byte.
    pub fn get_end(self) -> u64 {
        self.offset + (self.count - 1) * self.stride + self.len
    }

    pub fn iter_blocks(self) -> impl Iterator<Item = Range<u64>> {
        let starts = (0..self.count).map(move |index| self.offset + index * self.stride);
        starts.map(move |start| start..start + self.len)
    }

    /// Appends `next` if the result is still one strip.
    fn try_extend(&mut self, next: Strip) -> bool {
        let distance = next.offset.wrapping_sub(self.offset);
        let stride = if self.count == 1 { distance } else { self.stride };
        if next.count > 1 || next.offset < self.get_end() {
            return false;
        } else if self.count == 1 && distance == self.len {
            *self = Strip::from_block(self.offset, self.len + next.len);
        } else if next.len == self.len && self.count.checked_mul(stride) == Some(distance) {
            (self.stride, self.count) = (stride, self.count + 1);
        } else {
            return false;
        }
        true
    }
}

/// The bytes of a file that a rank reads and writes: copies of a [`Layout`], one extent apart, from
/// a displacement on. The default is the whole file. MPI's name is *view*.
///
/// Cloning is cheap. It takes memory for each irregular block, or each row of regular blocks.
#[derive(Clone, Debug)]
pub struct FileView(Arc<Tile>);

/// The first copy of the layout.
#[derive(Debug)]
struct Tile {
    /// Each with the position of its first byte.
    strips: Vec<(u64, Strip)>,
    size: u64,
    extent: u64,
    /// From the lowest offset to after the highest.
    span: Range<u64>,
    /// Whether every block starts at or after the end of the block before it.
    is_sorted: bool,
}

impl Default for FileView {
    fn default() -> FileView {
        FileView::from_strips(vec![Strip::from_block(0, 1)], 1)
    }
}

impl FileView {
    /// Copies of `layout`, of which the first has its displacement 0 at byte `displacement`.
    ///
    /// Blocks that overlap or go backwards are allowed, but are accessed one by one.
    pub fn new(displacement: u64, layout: &Layout) -> Result<FileView> {
        let start = i128::from(displacement) + layout.true_lb() as i128;
        let end = start + layout.true_extent() as i128;
        if start < 0 || end > MAX_OFFSET.into() || layout.extent() < 0 {
            return Err(Error::InvalidArgument(format!(
                "a file view needs offsets in 0..2^63 and an extent of at least 0, \
                 but has offsets {start}..{end} and extent {}",
                layout.extent()
            )));
        }
        let mut strips: Vec<Strip> = Vec::new();
        let mut push = |strip: Strip| {
            if !strips.last_mut().is_some_and(|last| last.try_extend(strip)) {
                strips.push(strip);
            }
        };
        for (offset, len, stride, count) in layout.strips() {
            let (offset, len) = (displacement.wrapping_add_signed(offset as i64), len as u64);
            match u64::try_from(stride) {
                Ok(stride) if count > 1 => push(Strip { offset, len, stride, count: count as u64 }),
                _ => (0..count as i64).for_each(|index| {
                    push(Strip::from_block(offset.wrapping_add_signed(index * stride as i64), len))
                }),
            }
        }
        Ok(FileView::from_strips(strips, layout.extent() as u64))
    }

    fn from_strips(mut strips: Vec<Strip>, mut extent: u64) -> FileView {
        // Copies that continue one strip become a single copy, which fills the file.
        if let [strip] = &mut strips[..] {
            let stride = if strip.count == 1 { extent } else { strip.stride };
            if stride >= strip.len && strip.count.checked_mul(stride) == Some(extent) {
                let count = (MAX_OFFSET - strip.offset - strip.len) / stride + 1;
                *strip = match stride == strip.len {
                    true => Strip::from_block(strip.offset, count * stride),
                    false => Strip { stride, count, ..*strip },
                };
                extent = MAX_OFFSET;
            }
        }
        let is_sorted = strips.iter().all(|strip| strip.stride >= strip.len)
            && strips.array_windows().all(|[first, second]| first.get_end() <= second.offset);
        let span = find_span(strips.iter().copied());
        let mut size = 0;
        let add_position = |strip: Strip| {
            size += strip.get_size();
            (size - strip.get_size(), strip)
        };
        let strips = strips.into_iter().map(add_position).collect();
        FileView(Arc::new(Tile { strips, size, extent, span, is_sorted }))
    }

    /// The offset in the file of the view's byte at `position`, if the view has such a byte.
    pub fn find_offset(&self, position: u64) -> Option<u64> {
        self.select(position, 1).map(|selection| selection.get_start())
    }

    /// How many of the view's bytes come before its first byte at or after `offset`. For a file's
    /// size, that is the position of the end of the file.
    pub fn find_position(&self, offset: u64) -> u64 {
        let Tile { strips, size, extent, span, .. } = &*self.0;
        // The first copy that reaches the offset.
        let tile_index = match offset.checked_sub(span.end) {
            None => 0,
            Some(beyond) => beyond.checked_div(*extent).map_or(1, |index| index + 1),
        };
        let offset = offset.saturating_sub(tile_index.saturating_mul(*extent));
        let found = strips.iter().find(|(_, strip)| strip.get_end() > offset);
        let inside =
            found.map_or(*size, |&(start, strip)| start + count_bytes_before(strip, offset));
        tile_index.saturating_mul(*size).saturating_add(inside)
    }

    /// The `len` bytes from `position` on, unless they run past the view or the largest offset.
    pub(crate) fn select(&self, position: u64, len: usize) -> Option<Selection<'_>> {
        let (tile, end) = (&*self.0, position.checked_add(len as u64)?);
        if len > 0 {
            let last_origin = (end - 1).checked_div(tile.size)?.checked_mul(tile.extent)?;
            last_origin.checked_add(tile.span.end).filter(|&end| end <= MAX_OFFSET)?;
        }
        Some(Selection { tile, start: position, end })
    }
}

/// The bytes of `strip` before its first byte at or after `offset`, which is below its end.
fn count_bytes_before(strip: Strip, offset: u64) -> u64 {
    let distance = offset.saturating_sub(strip.offset);
    if distance < strip.len {
        return distance;
    }
    let block_count = (distance - strip.len) / strip.stride + 1;
    block_count * strip.len + distance.saturating_sub(block_count * strip.stride)
}

/// From the lowest offset of `strips` to after the highest; empty if there are none.
pub(crate) fn find_span(strips: impl Iterator<Item = Strip>) -> Range<u64> {
    let spans = strips.map(|strip| strip.offset..strip.get_end());
    spans.reduce(|all, span| all.start.min(span.start)..all.end.max(span.end)).unwrap_or(0..0)
}

/// A range of positions of a view, all of which have valid offsets.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    tile: &'a Tile,
    pub start: u64,
    pub end: u64,
}

impl<'a> Selection<'a> {
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// The offset of its first byte. It is not empty.
    pub fn get_start(self) -> u64 {
        self.get_first_strip().offset
    }

    /// The offset after its last byte. It is not empty.
    pub fn get_end(self) -> u64 {
        Selection { start: self.end - 1, ..self }.get_start() + 1
    }

    /// Whether offsets increase with positions. It is not empty.
    pub fn is_sorted(self) -> bool {
        let Tile { size, extent, span, is_sorted, .. } = self.tile;
        *is_sorted
            && (span.end - span.start <= *extent || self.start / size == (self.end - 1) / size)
    }

    /// Whether it is sorted, and has blocks of fewer than `block_len` bytes on average.
    pub fn is_fragmented(self, block_len: usize) -> bool {
        if self.is_empty() || !self.is_sorted() {
            return false;
        }
        let (max_block_count, mut block_count) = ((self.len() / block_len) as u64, 0);
        self.get_end() - self.get_start() > self.len() as u64
            && self.iter_strips().any(|strip| {
                block_count += strip.count;
                block_count > max_block_count
            })
    }

    /// Removes and returns its first `len` bytes, or all if it is shorter.
    pub fn take_front(&mut self, len: usize) -> Selection<'a> {
        let front = Selection { end: self.start + len.min(self.len()) as u64, ..*self };
        self.start = front.end;
        front
    }

    /// Removes and returns the bytes before `offset`. It is sorted.
    pub fn take_before(&mut self, offset: u64) -> Selection<'a> {
        if self.is_empty() || offset <= self.get_start() {
            return self.take_front(0);
        }
        let Tile { strips, size, extent, span, .. } = self.tile;
        let tile_index = (offset - span.start).checked_div(*extent).unwrap_or(0);
        let tile_index = tile_index.clamp(self.start / size, (self.end - 1) / size);
        let offset = offset - tile_index * extent;
        let found = strips.get(strips.partition_point(|(_, strip)| strip.get_end() <= offset));
        let inside =
            found.map_or(*size, |&(start, strip)| start + count_bytes_before(strip, offset));
        self.take_front(((tile_index * size).saturating_add(inside) - self.start) as usize)
    }

    /// Its bytes in the order of their positions.
    pub fn iter_strips(mut self) -> impl Iterator<Item = Strip> + use<'a> {
        std::iter::from_fn(move || {
            let strip = (!self.is_empty()).then(|| self.get_first_strip())?;
            self.start += strip.get_size();
            Some(strip)
        })
    }

    fn get_first_strip(self) -> Strip {
        let Tile { strips, size, extent, .. } = self.tile;
        let (tile_index, inside) = (self.start / size, self.start % size);
        let (start, strip) = strips[strips.partition_point(|(start, _)| *start <= inside) - 1];
        let (block_index, skipped) = ((inside - start) / strip.len, (inside - start) % strip.len);
        let offset = tile_index * extent + strip.offset + block_index * strip.stride + skipped;
        match (strip.count - block_index).min(self.len() as u64 / strip.len) {
            count @ 2.. if skipped == 0 => Strip { offset, count, ..strip },
            _ => Strip::from_block(offset, (strip.len - skipped).min(self.len() as u64)),
        }
    }
}
