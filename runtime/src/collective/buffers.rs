//! The buffers of a call, as an operation's description gets them.

use std::marker::PhantomData;

use rankwise_datatype::{Buffer, BufferMut, Datatype, RawBuffer};

use super::root::Role;
use crate::error::{Error, Fallible};
use crate::raw::{Collective, Kind};

/// Untyped memory that holds `T`s. A call in place has only an output.
pub(super) struct Buffers<T> {
    pub input: RawBuffer,
    pub output: RawBuffer,
    pub in_place: bool,
    element: PhantomData<T>,
}

impl<T: Datatype> Buffers<T> {
    #[inline(always)]
    pub fn new(input: RawBuffer, output: RawBuffer) -> Self {
        Buffers { input, output, in_place: false, element: PhantomData }
    }

    #[inline(always)]
    pub fn pair<I, O>(input: &I, output: &mut O) -> Self
    where
        I: Buffer<Element = T> + ?Sized,
        O: BufferMut<Element = T> + ?Sized,
    {
        Buffers::new(input.raw(), output.raw_mut())
    }

    #[inline]
    pub fn overwritten<B: BufferMut<Element = T> + ?Sized>(data: &mut B) -> Self {
        Buffers { in_place: true, ..Buffers::new(RawBuffer::empty(), data.raw_mut()) }
    }

    /// The buffer that holds what this rank gives.
    #[inline]
    pub fn source(&self) -> &RawBuffer {
        if self.in_place { &self.output } else { &self.input }
    }

    /// Those that `role` uses when data flows to the root.
    #[inline(always)]
    pub fn towards_root(mut self, role: Role) -> Self {
        if self.in_place && !role.leads {
            std::mem::swap(&mut self.input, &mut self.output);
        }
        self.in_place &= role.leads && role.follows;
        self.keep(role.follows, role.leads)
    }

    /// Those that `role` uses when data flows from the root.
    #[inline(always)]
    pub fn away_from_root(mut self, role: Role) -> Self {
        if self.in_place && role.leads {
            std::mem::swap(&mut self.input, &mut self.output);
        }
        self.in_place &= role.leads && role.follows;
        self.keep(role.leads, role.follows)
    }

    #[inline(always)]
    fn keep(self, input: bool, output: bool) -> Self {
        let keep = |buffer, used| if used { buffer } else { RawBuffer::empty() };
        Buffers { input: keep(self.input, input), output: keep(self.output, output), ..self }
    }

    /// A call on these buffers. [`Shape::bytes`](crate::raw::Shape::bytes) explains `bytes`.
    #[inline(always)]
    pub fn call(self, kind: Kind, bytes: usize) -> Collective {
        Collective::new(kind, bytes).input(self.input).output(self.output).in_place(self.in_place)
    }
}

/// How many `T`s a buffer holds.
#[inline]
pub(super) fn elements<T: Datatype>(buffer: &RawBuffer) -> usize {
    buffer.len() / T::PACKED.max(1)
}

/// The bytes of each of `blocks` equal blocks of whole elements.
#[inline]
pub(super) fn equal_block<T: Datatype>(
    kind: Kind,
    buffer: &RawBuffer,
    blocks: usize,
) -> Fallible<usize> {
    let count = elements::<T>(buffer);
    let each = count.checked_div(blocks).unwrap_or(0);
    if each * blocks != count {
        let hint = if count == 1 { " (an array is one element: pass a slice of it)" } else { "" };
        let problem = format_args!("{count} element(s) do not make {blocks} equal blocks{hint}");
        return Err(invalid(kind, problem));
    }
    Ok(each * T::PACKED)
}

#[cold]
pub(super) fn invalid(kind: Kind, problem: impl std::fmt::Display) -> Box<Error> {
    Box::new(Error::InvalidArgument(format!("{}: {problem}", kind.name())))
}
