//! From a call's (address, count, datatype) to the engine's buffers.

use rankwise::datatype::{BufferMut, RawBuffer};
use smallvec::SmallVec;

use crate::abi;
use crate::datatype::Datatype;
use crate::errors::{Failure, Outcome, fail};
use crate::fortran::Section;
use crate::handle::Handle;
use crate::pointer::{Address, Numbers, Ptr, counted};

/// The one place where the program's memory becomes a [`RawBuffer`]: `count` elements that begin
/// `shift` bytes after `address`.
#[inline(always)]
pub fn lend(address: Address, shift: isize, count: usize, of: &Datatype) -> Outcome<RawBuffer> {
    let bytes = of.bytes(count)?;
    let buffer = match of.dense {
        Some(primitive) if address.raw().addr() as isize > 0 => {
            RawBuffer::dense(address.shifted(shift).raw().cast(), bytes, primitive)
        }
        _ => lend_uncommon(address, shift, count, of)?,
    };
    #[cfg(feature = "cuda")]
    if crate::device::driver::is_driver_loaded() {
        return Ok(rankwise::datatype::device::cuda::recognise(buffer)?);
    }
    Ok(buffer)
}

/// [`lend`] for a datatype with gaps, or an `address` that is a sentinel or a Fortran section.
#[inline(never)]
fn lend_uncommon(
    address: Address,
    shift: isize,
    count: usize,
    of: &Datatype,
) -> Outcome<RawBuffer> {
    if let Some(section) = Section::from_buffer(address) {
        return section.lend(shift, count, of);
    }
    let start = address.shifted(shift);
    // A null address is MPI_BOTTOM, which is right if the displacements are addresses.
    let absurd = address.is(abi::IN_PLACE) || start.is(abi::BOTTOM) && of.layout.true_lb() == 0;
    if absurd && of.bytes(count)? > 0 {
        return Err(no_memory(address));
    }
    Ok(RawBuffer::new(start.raw().cast(), count, &of.layout)?)
}

#[cold]
fn no_memory(address: Address) -> Failure {
    match address.is(abi::IN_PLACE) {
        true => fail!(ERR_BUFFER, "MPI_IN_PLACE cannot stand for this buffer on this rank"),
        false => fail!(ERR_BUFFER, "a buffer is null, but its count is not 0"),
    }
}

/// Fails if the buffers to send and to receive begin at the same byte.
#[inline(always)]
pub fn check_distinct(input: &RawBuffer, output: &RawBuffer) -> Outcome {
    match input.contiguous(0, 1) {
        Some(first) if output.contiguous(0, 1) == Some(first) => {
            Err(fail!(ERR_BUFFER, "one buffer is given to send and to receive"))
        }
        _ => Ok(()),
    }
}

/// A copy of a buffer's packed bytes.
pub fn packed(buffer: &RawBuffer) -> Outcome<Vec<u8>> {
    let mut bytes = vec![0; buffer.len()];
    // SAFETY: the program has lent the buffer to the current call.
    unsafe { RawBuffer::copy(buffer, 0, &bytes.raw_mut(), 0, buffer.len()) }?;
    Ok(bytes)
}

/// The inverse of [`packed`].
pub fn unpack(bytes: &[u8], buffer: &RawBuffer) -> Outcome {
    assert_eq!(bytes.len(), buffer.len());
    // SAFETY: the program has lent the buffer to the current call, and the bytes fill it.
    Ok(unsafe { buffer.store(0, bytes) }?)
}

/// A buffer's three arguments, none of them checked yet.
#[derive(Clone, Copy)]
pub struct Data {
    pub address: Address,
    pub count: i64,
    pub datatype: abi::Datatype,
}

impl Data {
    #[inline]
    pub fn new(address: Address, count: i64, datatype: abi::Datatype) -> Data {
        Data { address, count, datatype }
    }

    #[inline]
    pub fn in_place(self) -> bool {
        self.address.is(abi::IN_PLACE)
    }

    /// MPICH does not look at the datatype of an empty buffer, and programs pass a null one.
    #[inline(always)]
    pub fn buffer(self) -> Outcome<RawBuffer> {
        match counted(self.count)? {
            0 => Ok(RawBuffer::empty()),
            count => lend(self.address, 0, count, self.datatype.get()?),
        }
    }

    #[inline(always)]
    pub fn bytes(self) -> Outcome<usize> {
        match counted(self.count)? {
            0 => Ok(0),
            count => self.datatype.get()?.bytes(count),
        }
    }

    /// The buffer of `blocks` such blocks in a row.
    #[inline(always)]
    pub fn times(self, blocks: usize) -> Outcome<RawBuffer> {
        Data { count: self.count.saturating_mul(blocks as i64), ..self }.buffer()
    }
}

/// One side of a collective: a block for each peer.
pub trait Divided: Copy {
    /// The buffer of the first `blocks`, and the bytes of each.
    fn divide(self, blocks: usize) -> Outcome<(RawBuffer, Vec<usize>)>;
}

impl Divided for Data {
    fn divide(self, blocks: usize) -> Outcome<(RawBuffer, Vec<usize>)> {
        let bytes = if blocks == 0 { 0 } else { self.bytes()? };
        Ok((self.times(blocks)?, vec![bytes; blocks]))
    }
}

/// The arguments of one side of a `v` or `w` call, none of them checked yet.
#[derive(Clone, Copy)]
pub struct Blocks {
    address: Address,
    counts: Numbers,
    displacements: Numbers,
    types: Types,
}

#[derive(Clone, Copy)]
enum Types {
    /// Displacements count its extents.
    One(abi::Datatype),
    /// Displacements count bytes.
    Each(Ptr<abi::Datatype>),
}

impl Blocks {
    pub fn alike(address: Address, counts: Numbers, at: Numbers, of: abi::Datatype) -> Blocks {
        Blocks { address, counts, displacements: at, types: Types::One(of) }
    }

    pub fn mixed(address: Address, counts: Numbers, at: Numbers, of: Ptr<abi::Datatype>) -> Blocks {
        Blocks { address, counts, displacements: at, types: Types::Each(of) }
    }

    pub fn in_place(self) -> bool {
        self.address.is(abi::IN_PLACE)
    }

    /// A block's datatype, and its displacement in bytes.
    fn place(self, block: usize) -> Outcome<(&'static Datatype, isize)> {
        let at = self.displacements.read_at(block)? as isize;
        Ok(match self.types {
            Types::One(datatype) => datatype.get().map(|of| (of, at.wrapping_mul(of.extent())))?,
            Types::Each(datatypes) => (datatypes.read_at(block)?.get()?, at),
        })
    }
}

/// Blocks of one datatype that follow each other in memory.
struct Run {
    of: &'static Datatype,
    shift: isize,
    count: usize,
}

impl Run {
    fn is_continued_by(&self, next: &Run) -> bool {
        let span = (self.count as isize).wrapping_mul(self.of.extent());
        std::ptr::eq(self.of, next.of) && self.shift.wrapping_add(span) == next.shift
    }
}

impl Divided for Blocks {
    fn divide(self, blocks: usize) -> Outcome<(RawBuffer, Vec<usize>)> {
        let buffer = |run: Run| lend(self.address, run.shift, run.count, run.of);
        let (mut bytes, mut parts, mut last) =
            (Vec::with_capacity(blocks), SmallVec::<_, 8>::new(), None::<Run>);
        for block in 0..blocks {
            let count = counted(self.counts.read_at(block)?)?;
            if count == 0 {
                bytes.push(0);
                continue;
            }
            let (of, shift) = self.place(block)?;
            bytes.push(of.bytes(count)?);
            let next = Run { of, shift, count };
            match &mut last {
                Some(run) if run.is_continued_by(&next) => {
                    run.count = run.count.saturating_add(count)
                }
                _ => parts.extend(last.replace(next).map(buffer).transpose()?),
            }
        }
        let last = last.map_or(Ok(RawBuffer::empty()), buffer)?;
        if parts.is_empty() {
            return Ok((last, bytes));
        }
        parts.push(last);
        Ok((RawBuffer::concat(&parts), bytes))
    }
}
