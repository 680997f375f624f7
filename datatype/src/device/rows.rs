//! Gathers a layout's blocks into few two-dimensional copies, since each costs microseconds.

use std::ops::Range;

use crate::RawBuffer;

/// How many of the latest copies a block may join: the fields of a struct take turns.
const OPEN: usize = 8;
/// CUDA states its largest pitch as a C `int`.
const MAX_PITCH: usize = i32::MAX as usize;

/// `count` rows of `width` bytes, on a device and in a chunk. No pitch is less than the width,
/// or more than `i32::MAX`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rows {
    /// Where the first row is on the device.
    pub address: usize,
    /// Bytes from one row to the next on the device.
    pub pitch: usize,
    /// Where the first row is in the chunk.
    pub offset: usize,
    /// Bytes from one row to the next in the chunk.
    pub step: usize,
    /// Bytes in a row.
    pub width: usize,
    /// How many rows there are.
    pub count: usize,
}

impl Rows {
    /// Takes on another row, if it lies where the next would.
    fn extend(&mut self, address: usize, offset: usize, width: usize) -> bool {
        let (distance, step) = (address.wrapping_sub(self.address), offset - self.offset);
        let follows = width == self.width
            && match self.count {
                1 => (width..=MAX_PITCH).contains(&distance),
                count => (distance, step) == (count * self.pitch, count * self.step),
            };
        if follows && self.count == 1 {
            (self.pitch, self.step) = (distance, step);
        }
        self.count += usize::from(follows);
        follows
    }

    /// The copies between a packed range of `map` and a chunk. The blocks of a vector take
    /// constant time, however many they are.
    pub(super) fn of(map: &RawBuffer, range: Range<usize>) -> Vec<Rows> {
        let (mut all, mut offset) = (Vec::<Rows>::new(), 0);
        while offset < range.len() {
            let (start, remaining) = (range.start + offset, range.len() - offset);
            let (address, width) = map.find_run(start, remaining);
            let mut open = all.iter_mut().rev().take(OPEN);
            let mut count = 1;
            match open.find_map(|rows| rows.extend(address, offset, width).then_some(rows)) {
                Some(rows) if rows.step == width => {
                    count += map.count_repeats(start, width, rows.pitch).min(remaining / width - 1);
                    rows.count += count - 1;
                }
                Some(_) => {}
                None => all.push(Rows { address, pitch: width, offset, step: width, width, count }),
            }
            offset += count * width;
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use std::ptr::without_provenance_mut;

    use super::*;
    use crate::{Layout, Primitive};

    /// The copies of runs of (address, bytes).
    fn get_rows(runs: impl IntoIterator<Item = (usize, usize)>) -> Vec<Rows> {
        let to_buffer = |(address, len)| {
            RawBuffer::dense(without_provenance_mut(address), len, Primitive::Byte)
        };
        let map = RawBuffer::concat(&Vec::from_iter(runs.into_iter().map(to_buffer)));
        Rows::of(&map, 0..map.len())
    }

    #[test]
    fn a_vectors_blocks_are_not_visited_one_by_one() {
        let count = 1 << 40;
        let column = Layout::vector(count, 1, 3, &Layout::of::<u32>()).unwrap();
        let map = RawBuffer::new(without_provenance_mut(1000), 1, &column).unwrap();
        assert_eq!(
            Rows::of(&map, 0..map.len()),
            [Rows { address: 1000, pitch: 12, offset: 0, step: 4, width: 4, count }]
        );
    }

    #[test]
    fn every_range_of_nested_vectors_maps_each_byte_to_its_address() {
        let column = Layout::vector(5, 1, 2, &Layout::of::<u16>()).unwrap();
        let planes = Layout::vector(2, 1, 3, &column).unwrap();
        let parts = [(1000, 2, &planes), (2000, 1, &column), (2020, 1, &column)].map(
            |(address, count, layout)| {
                RawBuffer::new(without_provenance_mut(address), count, layout).unwrap()
            },
        );
        let map = RawBuffer::concat(&parts);
        for end in 1..=map.len() {
            for start in 0..end {
                let mut actual = Vec::new();
                for rows in Rows::of(&map, start..end) {
                    for row in 0..rows.count {
                        let (offset, address) =
                            (rows.offset + row * rows.step, rows.address + row * rows.pitch);
                        actual.extend((0..rows.width).map(|byte| (offset + byte, address + byte)));
                    }
                }
                actual.sort();
                let expected = (start..end).map(|at| (at - start, map.find_run(at, 1).0));
                assert_eq!(actual, Vec::from_iter(expected), "{start}..{end}");
            }
        }
    }

    #[test]
    fn each_field_of_an_array_of_structs_is_one_copy() {
        let fields = (0..100).flat_map(|n| [(1000 + 32 * n, 2), (1008 + 32 * n, 12)]);
        let first = Rows { address: 1000, pitch: 32, offset: 0, step: 14, width: 2, count: 100 };
        assert_eq!(
            get_rows(fields),
            [first, Rows { address: 1008, offset: 2, width: 12, ..first }]
        );
    }

    #[test]
    fn rows_that_go_backwards_overlap_or_lie_far_apart_are_copied_singly() {
        for second in [992, 1004, 1001 + MAX_PITCH] {
            assert_eq!(get_rows([(1000, 8), (second, 8)]).len(), 2);
        }
    }
}
