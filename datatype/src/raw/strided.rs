//! A buffer's shape as plain numbers, by which another process can reach the same memory.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{RawBuffer, Shape};
use crate::{Layout, Primitive};

/// Evenly spaced blocks of one length, in packing order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct StridedBlocks {
    /// Where the first block starts.
    pub address: usize,
    /// The bytes of one block.
    pub width: usize,
    /// How many blocks there are.
    pub count: usize,
    /// The bytes from the start of one block to the start of the next.
    pub stride: isize,
}

impl StridedBlocks {
    /// The addresses from its lowest byte to its highest. `None` if it is empty or wraps around.
    #[inline]
    pub fn get_bounds(&self) -> Option<Range<usize>> {
        let distance = self.stride.checked_mul(self.count.checked_sub(1)?.try_into().ok()?)?;
        let last = self.address.checked_add_signed(distance)?;
        let bounds = self.address.min(last)..self.address.max(last).checked_add(self.width)?;
        (self.width > 0).then_some(bounds)
    }

    fn to_buffer(self) -> Option<RawBuffer> {
        let first = std::ptr::with_exposed_provenance_mut(self.address);
        if self.count == 1 {
            return Some(RawBuffer::dense(first, self.width, Primitive::Byte));
        }
        let byte = Layout::primitive(Primitive::Byte);
        RawBuffer::new(first, 1, &Layout::hvector(self.count, self.width, self.stride, &byte).ok()?)
            .ok()
    }
}

impl RawBuffer {
    /// The untyped bytes of `parts` side by side. `None` if they are more than a buffer can hold.
    pub fn from_strided(parts: &[StridedBlocks]) -> Option<RawBuffer> {
        if let [only] = parts {
            return only.to_buffer();
        }
        let buffers: Vec<_> = parts.iter().map(|part| part.to_buffer()).collect::<Option<_>>()?;
        buffers.iter().try_fold(0isize, |sum, it| sum.checked_add_unsigned(it.len()))?;
        Some(RawBuffer::concat(&buffers))
    }

    /// The first run of memory of a packed range, as (address, bytes). The range is inside the
    /// buffer and not empty. On a device the run is empty.
    #[inline]
    pub fn find_run(&self, offset: usize, len: usize) -> (usize, usize) {
        if self.primitive().is_some() {
            return (self.base.wrapping_add(offset), len);
        }
        let (start, len, _) = self.run_at(offset, len);
        (start.addr(), len)
    }

    /// The memory of a packed `range` of a buffer that is not on a device. The blocks of a vector
    /// take constant time, however many they are.
    pub fn iter_strided(&self, mut range: Range<usize>) -> impl Iterator<Item = StridedBlocks> {
        assert!(range.end <= self.len && !self.is_on_device());
        std::iter::from_fn(move || {
            let (address, width) =
                (!range.is_empty()).then(|| self.find_run(range.start, range.len()))?;
            let mut blocks = StridedBlocks { address, width, count: 1, stride: 0 };
            range.start += width;
            while !range.is_empty() {
                let (next, next_width) = self.find_run(range.start, range.len());
                let distance = next.wrapping_sub(address) as isize;
                if blocks.count == 1 {
                    blocks.stride = distance;
                }
                if next_width != width
                    || Some(distance) != blocks.stride.checked_mul(blocks.count as isize)
                {
                    break;
                }
                let repeats = self.count_repeats(range.start, width, blocks.stride as usize);
                let count = (1 + repeats).min(range.len() / width);
                blocks.count += count;
                range.start += count * width;
            }
            Some(blocks)
        })
    }

    /// For a buffer from [`new`](Self::new) or [`dense`](Self::dense) whose addresses are
    /// displacements: those from its lowest byte to its highest.
    ///
    /// # Panics
    /// If it is a concatenation, or on a device.
    #[inline]
    pub fn get_displacements(&self) -> Range<i128> {
        let base = self.base as isize as i128;
        match &*self.shape {
            Shape::Dense(_) => base..base + self.len as i128,
            Shape::Tiled(layout) => {
                let last = (self.len / layout.size() - 1) as i128 * layout.extent() as i128;
                let first = base + layout.true_lb() as i128;
                first + last.min(0)..first + last.max(0) + layout.true_extent() as i128
            }
            Shape::Parts(_) | Shape::Device(_) => {
                panic!("a buffer of several parts has no displacements")
            }
        }
    }

    /// The same shape, `distance` bytes further on.
    ///
    /// # Panics
    /// As [`get_displacements`](Self::get_displacements).
    #[inline]
    pub fn shift(&self, distance: usize) -> RawBuffer {
        assert!(matches!(*self.shape, Shape::Dense(_) | Shape::Tiled(_)));
        RawBuffer { base: self.base.wrapping_add(distance), ..self.clone() }
    }
}

#[test]
fn every_range_keeps_its_addresses_as_strided_blocks() {
    let column = Layout::vector(5, 1, 2, &Layout::of::<u16>()).unwrap();
    let irregular =
        Layout::indexed(&[(1, 9), (2, 4), (1, 0), (1, 0)], &Layout::of::<u16>()).unwrap();
    let backwards = Layout::vector(4, 2, -3, &Layout::of::<u8>()).unwrap();
    for layout in [Layout::vector(2, 1, 3, &column).unwrap(), irregular, backwards] {
        let buffer = RawBuffer::new(std::ptr::without_provenance_mut(1000), 3, &layout).unwrap();
        let list_addresses = |buffer: &RawBuffer, range: Range<usize>| {
            Vec::from_iter(range.map(|at| buffer.find_run(at, 1).0))
        };
        for end in 1..=buffer.len() {
            for start in 0..end {
                let copy =
                    RawBuffer::from_strided(&Vec::from_iter(buffer.iter_strided(start..end)))
                        .unwrap();
                assert_eq!(
                    list_addresses(&copy, 0..copy.len()),
                    list_addresses(&buffer, start..end)
                );
            }
        }
        let all = list_addresses(&buffer, 0..buffer.len());
        let bounds = *all.iter().min().unwrap() as i128..*all.iter().max().unwrap() as i128 + 1;
        assert_eq!(buffer.get_displacements(), bounds);
    }
}
