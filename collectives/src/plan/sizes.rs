//! The offsets and lengths of one call, and the references to them that a plan holds.

use crate::{Buffer, Span};

/// A constant multiple of one value of a [`Sizes`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Term {
    /// An index into the computed values, or [`Term::BYTES_INDEX`].
    pub index: u32,
    pub factor: i32,
}

impl Term {
    /// Refers to [`Call::bytes`](crate::Call::bytes). It is beyond every computed value, so the
    /// bounds check selects it.
    pub const BYTES_INDEX: u32 = u32::MAX;
    pub const ZERO: Term = Term { index: Term::BYTES_INDEX, factor: 0 };
}

/// A span whose bounds are indexes into the [`Sizes`] of one call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Region {
    /// Which buffer.
    pub buffer: Buffer,
    pub(crate) start: Term,
    /// Unlike a length, the end of a block is a value that the next block needs anyway.
    pub(crate) end: Term,
}

/// The offsets and lengths of one call, as [`Plan::bind`](crate::Plan::bind) computes them.
///
/// One instance serves any sequence of plans and calls, and keeps its storage.
#[derive(Debug, Clone, Default)]
pub struct Sizes {
    pub(super) bytes: usize,
    pub(super) scratch: usize,
    pub(super) segment_index: usize,
    /// 0 unless the call has several segments.
    pub(super) segment_count: usize,
    /// The results of the plan's program. Stale, and unused, if the plan has no program.
    pub(super) values: Vec<usize>,
}

impl Sizes {
    /// The span of `region`, which must belong to the plan that was bound last.
    #[inline]
    pub fn resolve(&self, region: Region) -> Span {
        let offset = self.evaluate(region.start);
        Span { buffer: region.buffer, offset, len: self.evaluate(region.end) - offset }
    }

    /// The size of [`Buffer::Scratch`] for the whole call.
    #[inline]
    pub fn scratch(&self) -> usize {
        self.scratch
    }

    /// Whether the plan's steps run again after this segment.
    pub fn has_next_segment(&self) -> bool {
        self.segment_index + 1 < self.segment_count
    }

    /// Wraps, because a term or a partial sum may be negative while every complete size is not.
    #[inline]
    pub(super) fn evaluate(&self, term: Term) -> usize {
        let value = self.values.get(term.index as usize).unwrap_or(&self.bytes);
        value.wrapping_mul(term.factor as usize)
    }
}
