//! The straight-line program that computes a plan's offsets from a call.

use super::{Sizes, Term};
use crate::Call;

/// One of the two lists of a call's [`Counts`](crate::Counts).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Send,
    Recv,
}

/// Appends values to a [`Sizes`]. Its terms refer to earlier values only.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Instruction {
    /// The end of each block. If the side has no counts, every block has [`Call::bytes`].
    PrefixSums {
        side: Side,
        block_count: usize,
    },
    /// Cuts [`Call::bytes`] evenly into segments of whole elements, of about `max_bytes` at most.
    /// The values are the current segment's offset, its length, and the largest length.
    Segment {
        max_bytes: usize,
    },
    /// The number of whole elements in some bytes.
    ElementCount(Term),
    /// The bytes of `fraction / 2^64` of some elements, rounded down to whole elements.
    Fraction {
        element_count: Term,
        fraction: u64,
    },
    Sum(Term, Term),
    Max(Term, Term),
}

impl Instruction {
    /// The start of slice `index` of `slice_count` even slices, for `index < slice_count`.
    ///
    /// The multiplication equals `element_count * index / slice_count` whenever
    /// `element_count * slice_count < 2^64`. Beyond that, slices still cover the elements in order.
    pub fn slice_boundary(element_count: Term, index: usize, slice_count: usize) -> Instruction {
        let fraction = ((index as u128) << 64).div_ceil(slice_count as u128) as u64;
        Instruction::Fraction { element_count, fraction }
    }

    /// How many values it appends.
    pub fn count_values(self) -> usize {
        match self {
            Instruction::PrefixSums { block_count, .. } => block_count,
            Instruction::Segment { .. } => 3,
            _ => 1,
        }
    }
}

/// Replaces the values of `sizes` with those of `call`, at the segment `sizes.segment_index`.
pub(super) fn run_program(program: &[Instruction], call: &Call, sizes: &mut Sizes) {
    let element = call.element.max(1);
    sizes.values.clear();
    for instruction in program {
        let value = match *instruction {
            Instruction::PrefixSums { side, block_count } => {
                append_prefix_sums(call, side, block_count, &mut sizes.values);
                continue;
            }
            Instruction::Segment { max_bytes } => {
                append_segment(call.bytes, element, max_bytes, sizes);
                continue;
            }
            Instruction::ElementCount(bytes) => count_elements(sizes.evaluate(bytes), element),
            Instruction::Fraction { element_count, fraction } => {
                let product = sizes.evaluate(element_count) as u128 * u128::from(fraction);
                (product >> 64) as usize * element
            }
            Instruction::Sum(a, b) => sizes.evaluate(a).wrapping_add(sizes.evaluate(b)),
            Instruction::Max(a, b) => sizes.evaluate(a).max(sizes.evaluate(b)),
        };
        sizes.values.push(value);
    }
}

fn count_elements(bytes: usize, element: usize) -> usize {
    if element.is_power_of_two() { bytes >> element.trailing_zeros() } else { bytes / element }
}

fn append_prefix_sums(call: &Call, side: Side, block_count: usize, values: &mut Vec<usize>) {
    let counts = call.counts.as_deref().map_or(&[][..], |counts| match side {
        Side::Send => &counts.send,
        Side::Recv => &counts.recv,
    });
    if counts.is_empty() {
        return values.extend((0..block_count).map(|block| (block + 1) * call.bytes));
    }
    let mut end = 0;
    values.extend(counts[..block_count].iter().map(|count| {
        end += count;
        end
    }));
}

fn append_segment(bytes: usize, element: usize, max_bytes: usize, sizes: &mut Sizes) {
    if bytes <= max_bytes {
        return sizes.values.extend([0, bytes, bytes]);
    }
    let (element_count, segment_count) =
        (count_elements(bytes, element), bytes.div_ceil(max_bytes));
    let (quotient, remainder) = (element_count / segment_count, element_count % segment_count);
    let [start, end] = [sizes.segment_index, sizes.segment_index + 1]
        .map(|index| (quotient * index + remainder * index / segment_count) * element);
    sizes.segment_count = segment_count;
    sizes.values.extend([start, end - start, element_count.div_ceil(segment_count) * element]);
}
