//! Which parts of a region are free: best fit with coalescing, behind a cache of recent blocks.
//!
//! Free ranges read as zeros, and their whole pages take no memory. Cached blocks keep both their
//! contents and their pages, so that allocating and freeing in a loop causes no page faults.

use std::alloc::Layout;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use rustix::param::page_size;

/// Blocks do not share cache lines.
const MIN_BLOCK: usize = 64;
const MAX_CACHED_BLOCKS: usize = 64;
const MAX_CACHED_BYTES: usize = 16 << 20;

pub(super) struct Blocks {
    /// The free ranges: their ends by their starts, and as (length, start).
    by_start: BTreeMap<usize, usize>,
    by_len: BTreeSet<(usize, usize)>,
    /// Oldest first.
    cached: VecDeque<Range<usize>>,
    cached_bytes: usize,
}

/// The length and alignment of the block for `layout`. There are four lengths for each power of
/// two, and a block of a page or more is whole pages.
fn get_block_shape(layout: Layout) -> Option<(usize, usize)> {
    let unit = if layout.size() > page_size() / 2 { page_size() } else { MIN_BLOCK };
    let len = layout
        .size()
        .checked_next_multiple_of(unit.max(1 << layout.size().ilog2().saturating_sub(2)))?;
    // A region is mapped at a multiple of the page size only.
    (layout.align() <= page_size()).then_some((len, layout.align().max(unit)))
}

impl Blocks {
    pub fn new(free: Range<usize>) -> Blocks {
        let (by_start, by_len, cached) = Default::default();
        let mut blocks = Blocks { by_start, by_len, cached, cached_bytes: 0 };
        blocks.insert_free(free);
        blocks
    }

    fn insert_free(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.by_start.insert(range.start, range.end);
            self.by_len.insert((range.len(), range.start));
        }
    }

    fn remove_free(&mut self, start: usize) -> Option<Range<usize>> {
        let end = self.by_start.remove(&start)?;
        self.by_len.remove(&(end - start, start));
        Some(start..end)
    }

    /// The offset of a block for `layout`, which is not empty, and whether it has old contents.
    pub fn allocate(&mut self, layout: Layout) -> Option<(usize, bool)> {
        let (len, alignment) = get_block_shape(layout)?;
        let is_match =
            |block: &Range<usize>| block.len() == len && block.start.is_multiple_of(alignment);
        if let Some(index) = self.cached.iter().rposition(is_match) {
            self.cached_bytes -= len;
            return self.cached.remove(index).map(|block| (block.start, true));
        }
        let find_fit = |min_len| {
            let &(free_len, start) = self.by_len.range((min_len, 0)..).next()?;
            (start.next_multiple_of(alignment) + len <= start + free_len).then_some(start)
        };
        let start = find_fit(len).or_else(|| find_fit(len.checked_add(alignment)?))?;
        let (free, offset) = (self.remove_free(start)?, start.next_multiple_of(alignment));
        self.insert_free(free.start..offset);
        self.insert_free(offset + len..free.end);
        Some((offset, false))
    }

    /// Frees a block. `clear` is called with the ranges that must become zeros.
    pub fn deallocate(
        &mut self,
        offset: usize,
        layout: Layout,
        mut clear: impl FnMut(Range<usize>),
    ) {
        let (len, _) = get_block_shape(layout).expect("the block was allocated");
        if len > MAX_CACHED_BYTES {
            return self.release(offset..offset + len, &mut clear);
        }
        self.cached.push_back(offset..offset + len);
        self.cached_bytes += len;
        while (self.cached.len() > MAX_CACHED_BLOCKS || self.cached_bytes > MAX_CACHED_BYTES)
            && let Some(oldest) = self.cached.pop_front()
        {
            self.cached_bytes -= oldest.len();
            self.release(oldest, &mut clear);
        }
    }

    fn release(&mut self, block: Range<usize>, clear: &mut impl FnMut(Range<usize>)) {
        let before = self.by_start.range(..block.start).next_back();
        let start =
            before.filter(|&(_, &end)| end == block.start).map_or(block.start, |(&start, _)| start);
        self.remove_free(start);
        let end = self.remove_free(block.end).map_or(block.end, |after| after.end);
        self.insert_free(start..end);

        let round_down = |offset: usize| offset / page_size() * page_size();
        let round_up = |offset: usize| offset.next_multiple_of(page_size());
        let pages =
            round_down(block.start).max(round_up(start))..round_up(block.end).min(round_down(end));
        if pages.start > block.start || pages.end < block.end {
            clear(block);
        }
        if !pages.is_empty() {
            clear(pages);
        }
    }
}
