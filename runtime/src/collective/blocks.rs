//! Where each rank's block lies in the buffer of a `v` or `w` collective.

use rankwise_datatype::{Datatype, Layout, RawBuffer};
use smallvec::SmallVec;

use super::buffers::{elements, invalid};
use crate::error::Fallible;
use crate::raw::Kind;

/// How a buffer divides into one block for each rank. Everything is counted in elements.
///
/// `Displaced` and `Layouts` need a buffer whose elements lie side by side, as a slice's do.
#[derive(Debug, Clone, Copy)]
pub enum Blocks<'a> {
    /// Blocks of these lengths, which fill the buffer in rank order.
    Counts(&'a [usize]),
    /// Blocks anywhere in the buffer. The rest of it is left alone.
    Displaced {
        /// Each block's length.
        counts: &'a [usize],
        /// Each block's first element.
        displacements: &'a [usize],
    },
    /// For each block, an element, and a layout whose displacement 0 is at that element.
    Layouts(&'a [(usize, Layout)]),
}

/// What a `v` collective takes for its counts: a borrowed slice, array or `Vec` of them, or
/// [`Blocks`].
pub trait IntoBlocks {
    /// The same, as an enum.
    fn blocks(&self) -> Blocks<'_>;
}

impl IntoBlocks for Blocks<'_> {
    fn blocks(&self) -> Blocks<'_> {
        *self
    }
}

impl IntoBlocks for [usize] {
    fn blocks(&self) -> Blocks<'_> {
        Blocks::Counts(self)
    }
}

impl<const N: usize> IntoBlocks for [usize; N] {
    fn blocks(&self) -> Blocks<'_> {
        Blocks::Counts(self)
    }
}

impl IntoBlocks for Vec<usize> {
    fn blocks(&self) -> Blocks<'_> {
        Blocks::Counts(self)
    }
}

impl IntoBlocks for [(usize, Layout)] {
    fn blocks(&self) -> Blocks<'_> {
        Blocks::Layouts(self)
    }
}

impl<B: IntoBlocks + ?Sized> IntoBlocks for &B {
    fn blocks(&self) -> Blocks<'_> {
        B::blocks(self)
    }
}

impl Blocks<'_> {
    /// Narrows `buffer` to its blocks, side by side, and gives each one's packed bytes.
    pub(super) fn select<T: Datatype>(
        self,
        kind: Kind,
        buffer: &mut RawBuffer,
    ) -> Fallible<Vec<usize>> {
        let parts: Result<SmallVec<_, 8>, _> = match self {
            Blocks::Counts(counts) => {
                let total = counts.iter().fold(0, |sum: usize, &count| sum.saturating_add(count));
                if total.saturating_mul(T::PACKED) != buffer.len() {
                    let has = elements::<T>(buffer);
                    let problem = format!(
                        "the counts add up to {total}, but their buffer has {has} element(s)"
                    );
                    return Err(invalid(kind, problem));
                }
                return Ok(counts.iter().map(|count| count * T::PACKED).collect());
            }
            Blocks::Displaced { counts, displacements } if counts.len() != displacements.len() => {
                let (counts, displacements) = (counts.len(), displacements.len());
                let problem = format!("{counts} counts come with {displacements} displacements");
                return Err(invalid(kind, problem));
            }
            Blocks::Displaced { counts, displacements } => {
                let block = |(&first, &count)| buffer.run_of::<T>(first, count);
                displacements.iter().zip(counts).map(block).collect()
            }
            Blocks::Layouts(layouts) => {
                layouts.iter().map(|(first, layout)| buffer.view_of::<T>(*first, layout)).collect()
            }
        };
        let parts = parts.map_err(|error| invalid(kind, error))?;
        *buffer = RawBuffer::concat(&parts);
        Ok(parts.iter().map(RawBuffer::len).collect())
    }

    /// Like [`select`](Self::select), for blocks that are written.
    pub(super) fn select_mut<T: Datatype>(
        self,
        kind: Kind,
        buffer: &mut RawBuffer,
    ) -> Fallible<Vec<usize>> {
        let bytes = self.select::<T>(kind, buffer)?;
        if let Blocks::Displaced { counts, displacements } = self {
            let mut order: SmallVec<_, 16> =
                (0..counts.len()).filter(|&at| counts[at] > 0).collect();
            order.sort_unstable_by_key(|&at| displacements[at]);
            let overlap = |&&[a, b]: &&[usize; 2]| displacements[b] - displacements[a] < counts[a];
            if let Some([a, b]) = order.array_windows().find(overlap) {
                return Err(invalid(kind, format!("the output's blocks {a} and {b} overlap")));
            }
        }
        Ok(bytes)
    }
}
