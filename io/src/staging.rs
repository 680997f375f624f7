//! A copy in memory of a range of the file, into which many small blocks are merged.

use std::ops::Range;

use rankwise::datatype::{Primitive, RawBuffer};
use rankwise::{Layout, Result};

use crate::raw::Direction;
use crate::storage::{Extent, Storage};
use crate::view::{Strip, find_span};

/// A gap of up to this many bytes is read with the blocks around it, which is faster than another
/// system call.
const MAX_READ_GAP: u64 = 8 << 10;

/// The memory of one transfer. A file keeps it for the next, which then has no page faults.
#[derive(Default)]
pub struct Scratch {
    pub staging: Staging,
    /// Packed bytes of a program's buffer that is scattered, on a device, or only borrowed.
    pub packed: Vec<u8>,
}

/// Makes `buffer` at least `len` bytes long, and returns those. Their values are arbitrary.
pub fn reserve_bytes(buffer: &mut Vec<u8>, len: usize) -> RawBuffer {
    if buffer.len() < len {
        *buffer = vec![0; len];
    }
    RawBuffer::dense(buffer.as_mut_ptr(), len, Primitive::Byte)
}

#[derive(Default)]
pub struct Staging {
    bytes: Vec<u8>,
    /// The offsets that `bytes` starts with.
    span: Range<u64>,
}

impl Staging {
    /// Makes it cover `strips`. The other methods take only strips that it covers.
    pub fn cover(&mut self, strips: &[Strip]) {
        self.span = find_span(strips.iter().copied());
        reserve_bytes(&mut self.bytes, (self.span.end - self.span.start) as usize);
    }

    /// The memory of `strips`, which is valid until the next call of `cover`.
    pub fn select(&mut self, strips: &[Strip]) -> Result<RawBuffer> {
        let byte = Layout::primitive(Primitive::Byte);
        let create_field = |&Strip { offset, len, stride, count }: &Strip| {
            let index = (offset - self.span.start) as isize;
            Ok(match count {
                1 => (len as usize, index, byte.clone()),
                _ => (
                    1,
                    index,
                    Layout::hvector(count as usize, len as usize, stride as isize, &byte)?,
                ),
            })
        };
        if strips.is_empty() {
            return Ok(RawBuffer::empty());
        }
        let fields = strips.iter().map(create_field).collect::<Result<Vec<_>>>()?;
        Ok(RawBuffer::new(self.bytes.as_mut_ptr(), 1, &Layout::structure(&fields)?)?)
    }

    /// Reads `strips`, which were inside the file when the call began, and small gaps between them.
    pub async fn read(&mut self, storage: &Storage, strips: &[Strip]) -> Result<()> {
        let mut ranges = Vec::new();
        for strip in strips {
            match strip.stride - strip.len <= MAX_READ_GAP {
                true => ranges.push(strip.offset..strip.get_end()),
                false => ranges.extend(strip.iter_blocks()),
            }
        }
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, merged| {
            let is_near = next.start <= merged.end + MAX_READ_GAP;
            merged.end = if is_near { merged.end.max(next.end) } else { merged.end };
            is_near
        });
        self.transfer(storage, Direction::Read, ranges).await
    }

    /// Writes exactly the bytes of `strips`. Reading and rewriting the gaps would undo what
    /// others write there meanwhile.
    pub async fn write(&mut self, storage: &Storage, strips: &[Strip]) -> Result<()> {
        self.transfer(storage, Direction::Write, find_union(strips, &self.span)).await
    }

    async fn transfer(
        &mut self,
        storage: &Storage,
        direction: Direction,
        ranges: Vec<Range<u64>>,
    ) -> Result<()> {
        let create_extent = |Range { start, end }| Extent {
            offset: start,
            index: (start - self.span.start) as usize,
            len: (end - start) as usize,
        };
        let extents: Vec<_> = ranges.into_iter().map(create_extent).collect();
        let expected: usize = extents.iter().map(|extent| extent.len).sum();
        if expected > 0
            && storage.transfer_buffer(direction, &mut self.bytes, extents).await? < expected
        {
            return Err(storage.subject.create_error("read", "it was truncated during the call"));
        }
        Ok(())
    }
}

/// The longest ranges that `strips` cover together, in ascending order. `span` contains them all.
fn find_union(strips: &[Strip], span: &Range<u64>) -> Vec<Range<u64>> {
    // One bit for each unit, which is the largest power of two that divides every boundary.
    let collect_bits =
        |bits, strip: &Strip| bits | (strip.offset - span.start) | strip.len | strip.stride;
    let shift = strips.iter().fold(1 << 62, collect_bits).trailing_zeros();
    let mut words = vec![0u64; ((span.end - span.start) >> shift) as usize / 64 + 1];
    for block in strips.iter().flat_map(|strip| strip.iter_blocks()) {
        let (mut bit, end) =
            ((block.start - span.start) >> shift, (block.end - span.start) >> shift);
        while bit < end {
            let bit_count = (64 - bit % 64).min(end - bit);
            words[bit as usize / 64] |= u64::MAX >> (64 - bit_count) << (bit % 64);
            bit += bit_count;
        }
    }
    // A boundary is a bit that differs from the one before it. The last bit is never set.
    let (mut boundaries, mut carry) = (Vec::new(), 0);
    for (index, word) in words.into_iter().enumerate() {
        let mut changes = word ^ (word << 1 | carry);
        carry = word >> 63;
        while changes != 0 {
            let bit = index as u64 * 64 + u64::from(changes.trailing_zeros());
            boundaries.push(span.start + (bit << shift));
            changes &= changes - 1;
        }
    }
    boundaries.as_chunks().0.iter().map(|&[start, end]| start..end).collect()
}
