//! Runs a plan as one alltoallw, straight from the source's memory into the target's.

#![expect(unsafe_code, reason = "a plan's layouts apply to untyped buffers")]

use std::marker::PhantomData;

use rankwise::datatype::{RawBuffer, zeroed_vec};
use rankwise::raw::{Collective, Kind, SequenceNumbers};
use rankwise::{Buffer, BufferMut, Comm, Datatype, Layout, Result};

use super::Transfer;
use crate::require;

/// The borrowed buffers of a run.
pub(crate) struct Memory<'a, T> {
    target: RawBuffer,
    /// `None` if the target is also the source.
    source: Option<RawBuffer>,
    /// If it is, where overlapping data is copied to, so that a repeated move reuses the memory.
    spare: Option<&'a mut Vec<T>>,
    borrowed: PhantomData<&'a mut [T]>,
}

impl<'a, T: Datatype> Memory<'a, T> {
    pub fn between(
        target: &'a mut (impl BufferMut<Element = T> + ?Sized),
        source: &'a (impl Buffer<Element = T> + ?Sized),
    ) -> Self {
        let (target, source) = (target.raw_mut(), Some(source.raw()));
        Memory { target, source, spare: None, borrowed: PhantomData }
    }

    pub fn within(both: &'a mut impl BufferMut<Element = T>, spare: &'a mut Vec<T>) -> Self {
        Memory { target: both.raw_mut(), source: None, spare: Some(spare), borrowed: PhantomData }
    }
}

/// Copies a buffer of whole elements into `copy`, and gives the copy's memory.
///
/// # Safety
/// `buffer` may be read, and is not in `copy`.
unsafe fn copied<T: Datatype>(buffer: &RawBuffer, copy: &mut Vec<T>) -> Result<RawBuffer> {
    let len = buffer.len() / T::PACKED;
    if copy.len() < len {
        *copy = zeroed_vec(len);
    }
    let copy = copy[..len].raw_mut();
    // SAFETY: by this function's contract, and the two are equally long.
    unsafe { RawBuffer::copy(buffer, 0, &copy, 0, copy.len()) }?;
    Ok(copy)
}

/// What `layout` selects among a buffer's elements. Those that are not a slice, as in a strided
/// view, are first copied into `copy`.
///
/// # Safety
/// As for [`copied`].
unsafe fn select<T: Datatype>(
    buffer: &RawBuffer,
    layout: &Layout,
    copy: &mut Vec<T>,
) -> Result<RawBuffer> {
    match buffer.select::<T>(layout) {
        Some(selected) => Ok(selected),
        None if layout.size() == 0 => Ok(RawBuffer::empty()),
        None => {
            // SAFETY: by this function's contract.
            unsafe { copied(buffer, copy) }?;
            Ok(RawBuffer::new(copy.as_mut_ptr().cast(), 1, layout)?)
        }
    }
}

impl Transfer {
    /// The cells that are read and those that are written, which have none in common. They lie in
    /// `memory`, or in `copies` of its source and target.
    fn cells<T: Datatype>(
        &self,
        rank: usize,
        memory: &mut Memory<'_, T>,
        [source_copy, target_copy]: &mut [Vec<T>; 2],
    ) -> Result<[RawBuffer; 2]> {
        let (source, target) = (memory.source.as_ref().unwrap_or(&memory.target), &memory.target);
        for ((role, buffer), len) in
            [("source", source), ("target", target)].into_iter().zip(self.lens)
        {
            require!(
                buffer.len() == len * T::PACKED,
                "gmove: rank {rank} stores {len} elements of the {role}, but its buffer has {}",
                buffer.len() / T::PACKED
            );
        }
        let written = self.spread.as_ref().unwrap_or(&self.writes);
        // SAFETY: the buffers are borrowed, and as long as the layouts were planned for.
        unsafe {
            let mut read = select(source, &self.reads, source_copy)?;
            if let Some(spare) =
                memory.spare.take().filter(|_| self.may_overlap && !read.is_empty())
            {
                read = copied(&read, spare)?;
            }
            Ok([read, select(target, written, target_copy)?])
        }
    }

    /// Runs with the number that is left in `sequences`, or else at the communicator's next.
    pub async fn run<T: Datatype>(
        &self,
        comm: &Comm,
        mut sequences: Option<SequenceNumbers>,
        mut memory: Memory<'_, T>,
    ) -> Result<()> {
        let mut copies = [Vec::new(), Vec::new()];
        // A place that is dropped fails the communicator, so that no rank waits for this one.
        let leave = |_: &_| drop(sequences.take().unwrap_or_else(|| comm.reserve("gmove", 1)));
        let [read, written] =
            self.cells(comm.rank(), &mut memory, &mut copies).inspect_err(leave)?;
        let mut element = self.spread.as_ref().map(|_| zeroed_vec::<T>(1));
        let output = element.as_mut().map_or_else(|| written.clone(), BufferMut::raw_mut);

        let mut exchange = Collective::new(Kind::Alltoallv, 0).counts(self.counts.clone()).sparse();
        if let Some(sequences) = &mut sequences {
            exchange = exchange.at(sequences.take());
        }
        // SAFETY: this future borrows or owns all the memory, and no cell is both read and written.
        unsafe { comm.perform(exchange.input(read).output(output)) }.await?;

        if let Some(element) = element.as_mut().filter(|_| !written.is_empty()) {
            let repeated = Layout::strided([(written.len() / T::PACKED, 0)], &T::layout())?;
            let repeated = RawBuffer::new(element.as_mut_ptr().cast(), 1, &repeated)?;
            // SAFETY: the element is this future's own, and is repeated to the target's length.
            unsafe { RawBuffer::copy(&repeated, 0, &written, 0, written.len()) }?;
        }
        if let [_, copy] = &copies
            && !copy.is_empty()
        {
            // SAFETY: it is a copy of all of the borrowed target.
            unsafe { RawBuffer::copy(&copy.raw(), 0, &memory.target, 0, memory.target.len()) }?;
        }
        Ok(())
    }
}
