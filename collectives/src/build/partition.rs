//! The division of a span into consecutive blocks.

use std::ops::Range;

use super::{Size, Span};

/// Where each block of a span starts.
pub(crate) enum Partition {
    /// `parts` blocks of one size.
    Uniform { block: Size, parts: usize },
    /// The offset of each block, and then the total.
    Ragged(Vec<Size>),
}

impl Partition {
    pub fn uniform(block: Size, parts: usize) -> Self {
        Partition::Uniform { block, parts }
    }

    pub fn ragged(lengths: impl IntoIterator<Item = Size>) -> Self {
        let mut end = Size::ZERO;
        Partition::from_ends(lengths.into_iter().map(|len| {
            end += len;
            end
        }))
    }

    pub fn from_ends(ends: impl Iterator<Item = Size>) -> Self {
        Partition::Ragged(std::iter::once(Size::ZERO).chain(ends).collect())
    }

    fn parts(&self) -> usize {
        match self {
            Partition::Uniform { parts, .. } => *parts,
            Partition::Ragged(starts) => starts.len() - 1,
        }
    }

    pub fn total(&self) -> Size {
        self.bytes(0..self.parts())
    }

    /// The bytes of some consecutive blocks.
    pub fn bytes(&self, blocks: Range<usize>) -> Size {
        match self {
            Partition::Uniform { block, .. } => blocks.len() * *block,
            Partition::Ragged(starts) => starts[blocks.end] - starts[blocks.start],
        }
    }

    pub fn len(&self, block: usize) -> Size {
        self.bytes(block..block + 1)
    }

    pub fn block(&self, whole: Span, block: usize) -> Span {
        self.run(whole, block..block + 1)
    }

    /// Some consecutive blocks of `whole`.
    pub fn run(&self, whole: Span, blocks: Range<usize>) -> Span {
        self.within(whole, 0, blocks)
    }

    /// Some consecutive blocks of a span that begins with block `first`.
    pub fn within(&self, held: Span, first: usize, blocks: Range<usize>) -> Span {
        held.part(self.bytes(first..blocks.start), self.bytes(blocks))
    }
}
