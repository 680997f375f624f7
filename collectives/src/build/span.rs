//! Spans of symbolic size, which algorithms work with.

use super::Size;
use crate::Buffer;

/// A [`Span`](crate::Span) for every call. Equal spans are the same bytes in every call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Span {
    pub buffer: Buffer,
    pub offset: Size,
    pub len: Size,
}

impl Span {
    /// The payload of a message that only signals.
    pub const EMPTY: Span = Span { buffer: Buffer::Scratch, offset: Size::ZERO, len: Size::ZERO };

    pub fn input(len: Size) -> Span {
        Span { buffer: Buffer::Input, offset: Size::ZERO, len }
    }

    pub fn output(len: Size) -> Span {
        Span { buffer: Buffer::Output, offset: Size::ZERO, len }
    }

    /// `len` bytes, from `offset` bytes into this span.
    pub fn part(self, offset: Size, len: Size) -> Span {
        Span { buffer: self.buffer, offset: self.offset + offset, len }
    }
}
