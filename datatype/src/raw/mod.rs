//! Memory of any shape, seen as one run of packed bytes.

mod device;
mod strided;

use std::borrow::Cow;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

pub use strided::StridedBlocks;

use crate::device::{DeviceError, Staged};
use crate::layout::{BlockCursor, move_block};
use crate::light::{Light, Owner};
use crate::signature::Digest;
use crate::{Datatype, Layout, LayoutError, Primitive, Signature};

/// Bytes on the stack through which one scattered buffer is copied to another.
const BOUNCE: usize = 8192;
/// Bytes of a run that is worth finding in the other buffer's layout, to copy it only once.
const LONG_RUN: usize = 1024;

/// An address, a packed length and a shape. It owns and borrows nothing, like a raw pointer.
///
/// Offsets and lengths count packed bytes.
#[derive(Clone, Debug)]
pub struct RawBuffer {
    /// An exposed address, because a null base with absolute displacements has no provenance.
    base: usize,
    len: usize,
    shape: Light<Shape>,
}

#[derive(Clone, Debug)]
enum Shape {
    Dense(Primitive),
    /// Consecutive copies of a layout that is not empty.
    Tiled(Layout),
    /// Two or more buffers, none empty, each with its packed offset.
    Parts(Arc<Vec<(usize, RawBuffer)>>),
    /// Any other shape that is not empty, on a device. It is never one of several parts.
    Device(Arc<Staged>),
}

impl Owner for Shape {
    #[inline(always)]
    fn owns(&self) -> bool {
        !matches!(self, Shape::Dense(_))
    }
}

const _: () = assert!(size_of::<RawBuffer>() <= 32);

impl Default for RawBuffer {
    fn default() -> RawBuffer {
        RawBuffer::empty()
    }
}

impl RawBuffer {
    /// A buffer of no bytes.
    #[inline]
    pub const fn empty() -> RawBuffer {
        RawBuffer { base: 1, len: 0, shape: Light::new(Shape::Dense(Primitive::Byte)) }
    }

    /// `bytes` consecutive bytes of one primitive.
    #[inline]
    pub fn dense(ptr: *mut u8, bytes: usize, primitive: Primitive) -> RawBuffer {
        RawBuffer {
            base: ptr.expose_provenance(),
            len: bytes,
            shape: Light::new(Shape::Dense(primitive)),
        }
    }

    /// `count` copies of `layout` at `base`, which is null if the displacements are addresses.
    pub fn new(base: *mut u8, count: usize, layout: &Layout) -> Result<RawBuffer, LayoutError> {
        RawBuffer::tile(base, count, Cow::Borrowed(layout))
    }

    /// [`RawBuffer::new`], which counts no new reference to a layout that it is given.
    #[inline]
    pub(crate) fn tile(
        base: *mut u8,
        count: usize,
        layout: Cow<Layout>,
    ) -> Result<RawBuffer, LayoutError> {
        let (base, len) = (base.expose_provenance(), layout.size_of_copies(count)?);
        Ok(match layout.dense_run(count) {
            Some((offset, primitive)) => RawBuffer {
                base: base.wrapping_add_signed(offset),
                len,
                shape: Light::new(Shape::Dense(primitive)),
            },
            None if len == 0 => RawBuffer::empty(),
            None => RawBuffer { base, len, shape: Light::new(Shape::Tiled(layout.into_owned())) },
        })
    }

    /// What `layout` selects, with displacement 0 at the first element, if this buffer is a slice
    /// of `T`. Whether the layout stays inside it is not checked.
    pub fn select<T: Datatype>(&self, layout: &Layout) -> Option<RawBuffer> {
        if let Some(staged) = self.staged() {
            return Some(staged.map.select::<T>(layout)?.on(staged.device.clone()));
        }
        let slice = <T as Datatype>::raw(ptr::null_mut(), self.len.checked_div(T::PACKED)?);
        let alike = match (&*self.shape, &*slice.shape) {
            (Shape::Dense(a), Shape::Dense(b)) => a == b,
            (Shape::Tiled(a), Shape::Tiled(b)) => ptr::eq(a.tiled(), b.tiled()),
            _ => false,
        };
        let first = ptr::with_exposed_provenance_mut(self.base.wrapping_sub(slice.base));
        alike.then(|| RawBuffer::new(first, 1, layout).ok())?
    }

    /// The packed bytes of `parts` side by side. Dense parts that touch become one.
    pub fn concat(parts: &[RawBuffer]) -> RawBuffer {
        let (mut done, mut start, mut last) = (Vec::new(), 0, RawBuffer::empty());
        for part in parts.iter().filter(|part| !part.is_empty()) {
            match (&*last.shape, &*part.shape) {
                (_, Shape::Device(one)) => return RawBuffer::concat_staged(parts, one),
                _ if last.is_empty() => last = part.clone(),
                (Shape::Dense(a), Shape::Dense(b))
                    if a == b && last.base.wrapping_add(last.len) == part.base =>
                {
                    last.len += part.len;
                }
                _ => {
                    let next = start + last.len;
                    done.reserve_exact(parts.len() - done.len());
                    done.push((start, std::mem::replace(&mut last, part.clone())));
                    start = next;
                }
            }
        }
        if done.is_empty() {
            return last;
        }
        let len = start + last.len;
        done.push((start, last));
        RawBuffer { base: 0, len, shape: Light::new(Shape::Parts(Arc::new(done))) }
    }

    /// Its packed bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Its primitive, if it is one run of a single primitive in this process's memory.
    #[inline]
    pub fn primitive(&self) -> Option<Primitive> {
        match *self.shape {
            Shape::Dense(primitive) => Some(primitive),
            _ => None,
        }
    }

    /// Its first byte, if it has a [`primitive`](Self::primitive); otherwise of no use.
    #[inline]
    pub fn base(&self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.base)
    }

    /// Whether it has no bytes.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The signature of a range. One that begins or ends inside a primitive matches only untyped
    /// bytes and a range that is cut alike.
    #[inline]
    pub fn signature(&self, offset: usize, len: usize) -> Signature {
        match &*self.shape {
            Shape::Dense(primitive) => Signature::of_range(*primitive, offset, len),
            _ => self.shaped_signature(offset, len),
        }
    }

    fn shaped_signature(&self, offset: usize, len: usize) -> Signature {
        match &*self.shape {
            Shape::Tiled(layout) => layout.sequence().signature(offset, len),
            Shape::Device(staged) => staged.map.signature(offset, len),
            _ => match self.part_holding(offset, len) {
                Some((part, offset)) => part.signature(offset, len),
                None => self.digest(offset, len).signature(),
            },
        }
    }

    fn digest(&self, offset: usize, len: usize) -> Digest {
        match &*self.shape {
            Shape::Dense(primitive) => Digest::of_range(*primitive, offset, len),
            Shape::Tiled(layout) => layout.sequence().digest(offset, len),
            Shape::Device(staged) => staged.map.digest(offset, len),
            Shape::Parts(parts) => pieces(parts, offset, len)
                .fold(Digest::EMPTY, |digest, (part, offset, len)| {
                    digest.then(part.digest(offset, len))
                }),
        }
    }

    /// The one part of a concatenation that holds a range, and the range's offset in it.
    fn part_holding(&self, offset: usize, len: usize) -> Option<(&RawBuffer, usize)> {
        let Shape::Parts(parts) = &*self.shape else { return None };
        let (part, offset, held) = pieces(parts, offset, len).next()?;
        (held == len).then_some((part, offset))
    }

    /// Where a range lies, if it is inside the buffer and one run in memory. An empty range gets a
    /// pointer that is not null.
    #[inline]
    pub fn contiguous(&self, offset: usize, len: usize) -> Option<*mut u8> {
        self.locate(offset, len).map(|(ptr, _)| ptr)
    }

    /// Like [`RawBuffer::contiguous`], but only if any bytes may be written there: not for bools.
    #[inline]
    pub fn contiguous_mut(&self, offset: usize, len: usize) -> Option<*mut u8> {
        self.locate(offset, len).and_then(|(ptr, bools)| (!bools).then_some(ptr))
    }

    /// The start of a range that is one run, and whether it holds bools.
    #[inline(always)]
    fn locate(&self, offset: usize, len: usize) -> Option<(*mut u8, bool)> {
        match *self.shape {
            _ if len > self.len.checked_sub(offset)? => None,
            _ if len == 0 => Some((ptr::dangling_mut(), false)),
            Shape::Dense(primitive) => {
                let start = ptr::with_exposed_provenance_mut(self.base.wrapping_add(offset));
                Some((start, primitive == Primitive::Bool))
            }
            _ => self.locate_shaped(offset, len),
        }
    }

    fn locate_shaped(&self, offset: usize, len: usize) -> Option<(*mut u8, bool)> {
        if matches!(&*self.shape, Shape::Tiled(layout) if layout.tiled().has_no_run_of(len)) {
            return None;
        }
        let (start, run, bools) = self.run_at(offset, len);
        (run == len).then_some((start, bools))
    }

    /// Fills `into` with the packed bytes from `offset` on.
    ///
    /// # Safety
    /// The range is inside the buffer, and its memory may be read and does not overlap `into`.
    #[inline]
    pub unsafe fn pack(&self, offset: usize, into: &mut [u8]) {
        // SAFETY: the caller's range, and a slice of its length.
        unsafe { self.transfer::<true>(offset, into.as_mut_ptr(), into.len()) }
    }

    /// Stores `from` as the packed bytes from `offset` on. A bool that is not 0 is stored as 1.
    ///
    /// # Safety
    /// The range is inside the buffer, and its memory may be written and does not overlap `from`.
    #[inline]
    pub unsafe fn unpack(&self, offset: usize, from: &[u8]) {
        // SAFETY: the caller's range, and a slice of its length, which unpacking only reads.
        unsafe { self.transfer::<false>(offset, from.as_ptr().cast_mut(), from.len()) }
    }

    /// Copies `len` packed bytes from one buffer to another, whatever their shapes. Only a device
    /// can fail.
    ///
    /// # Safety
    /// As for [`RawBuffer::pack`] on `from` and [`RawBuffer::unpack`] on `into`. The two ranges
    /// are the very same memory or do not overlap.
    #[inline]
    pub unsafe fn copy(
        from: &RawBuffer,
        from_offset: usize,
        into: &RawBuffer,
        into_offset: usize,
        len: usize,
    ) -> Result<(), DeviceError> {
        // SAFETY: the caller's two ranges, and the pointers to them.
        unsafe {
            match (from.contiguous(from_offset, len), into.contiguous_mut(into_offset, len)) {
                (Some(source), Some(target)) => {
                    rankwise_memory::copy(source, target, len);
                    return Ok(());
                }
                // Memory with bools in it may be the source itself, which a block move must not be.
                (Some(source), None) if into.contiguous(into_offset, len) != Some(source) => {
                    into.transfer::<false>(into_offset, source, len)
                }
                (None, Some(target)) => from.transfer::<true>(from_offset, target, len),
                (_, None) => from.bounce(from_offset, into, into_offset, len)?,
            }
            from.settle().and(into.settle())
        }
    }

    /// Copies between two scattered buffers: long runs directly, short ones through the stack.
    #[inline(never)]
    unsafe fn bounce(
        &self,
        offset: usize,
        into: &RawBuffer,
        into_offset: usize,
        len: usize,
    ) -> Result<(), DeviceError> {
        let mut buffer = MaybeUninit::<[u8; BOUNCE]>::uninit();
        let mut done = 0;
        while done < len {
            let (here, there, left) = (offset + done, into_offset + done, len - done);
            // SAFETY: the rest of the caller's range, which a device can read ahead in.
            unsafe { self.fetch(here, left) }.inspect_err(|_| into.abandon())?;
            let (source, readable, _) = self.run_at(here, left);
            let (target, writable, bools) = into.run_at(there, left);
            // SAFETY: each arm moves a piece of both ranges of `copy`. Only the last lets them be
            // the same memory, and its piece fits the buffer, which is written first.
            done += unsafe {
                if source != target && !bools && writable > readable.max(LONG_RUN) {
                    self.transfer::<true>(here, target, writable);
                    writable
                } else if source != target && readable >= LONG_RUN {
                    into.transfer::<false>(there, source, readable);
                    readable
                } else {
                    let (packed, len) = (buffer.as_mut_ptr().cast(), BOUNCE.min(left));
                    self.transfer::<true>(here, packed, len);
                    into.transfer::<false>(there, packed, len);
                    len
                }
            };
        }
        Ok(())
    }

    /// The start and length of the run that a range begins with, and whether it holds bools. The
    /// range is inside the buffer and not empty. On a device there is no run for the host to use.
    fn run_at(&self, offset: usize, len: usize) -> (*mut u8, usize, bool) {
        let at = |offset| ptr::with_exposed_provenance_mut(self.base.wrapping_add_signed(offset));
        match &*self.shape {
            Shape::Dense(primitive) => (at(offset as isize), len, *primitive == Primitive::Bool),
            Shape::Tiled(layout) => {
                let run = BlockCursor::new(layout.tiled()).find_run(offset, len);
                (at(run.offset), run.len, run.bools)
            }
            Shape::Parts(parts) => {
                let (part, offset, len) = pieces(parts, offset, len).next().expect("it has bytes");
                part.run_at(offset, len)
            }
            Shape::Device(_) => (ptr::null_mut(), 0, false),
        }
    }

    /// Moves a range to (`PACK`) or from `len` bytes at `packed`.
    #[inline]
    unsafe fn transfer<const PACK: bool>(&self, offset: usize, packed: *mut u8, len: usize) {
        debug_assert!(offset + len <= self.len, "{len} bytes at {offset} of {self:?}");
        // SAFETY: the callers vouch for the range and for `packed`.
        unsafe {
            match *self.shape {
                Shape::Dense(primitive) => {
                    move_block::<PACK>(
                        self.base.wrapping_add(offset),
                        packed,
                        len,
                        primitive == Primitive::Bool,
                    );
                }
                _ if PACK => self.pack_shaped(offset, packed, len),
                _ => self.unpack_shaped(offset, packed, len),
            }
        }
    }

    // These two are not generic, so that the packing loops compile here and not in every user.
    #[inline(never)]
    unsafe fn pack_shaped(&self, offset: usize, packed: *mut u8, len: usize) {
        // SAFETY: as for `transfer`.
        unsafe { self.transfer_shaped::<true>(offset, packed, len) }
    }

    #[inline(never)]
    unsafe fn unpack_shaped(&self, offset: usize, packed: *mut u8, len: usize) {
        // SAFETY: as for `transfer`.
        unsafe { self.transfer_shaped::<false>(offset, packed, len) }
    }

    unsafe fn transfer_shaped<const PACK: bool>(
        &self,
        offset: usize,
        mut packed: *mut u8,
        len: usize,
    ) {
        // SAFETY: as for `transfer`; the pieces divide the range in order.
        unsafe {
            match &*self.shape {
                Shape::Dense(_) => self.transfer::<PACK>(offset, packed, len),
                Shape::Tiled(layout) => {
                    layout.tiled().transfer::<PACK>(self.base, offset, packed, len)
                }
                Shape::Device(staged) if PACK => staged.pack(offset, packed, len),
                Shape::Device(staged) => {
                    staged.unpack(offset, std::slice::from_raw_parts(packed, len))
                }
                Shape::Parts(parts) => {
                    for (part, offset, len) in pieces(parts, offset, len) {
                        part.transfer::<PACK>(offset, packed, len);
                        packed = packed.add(len);
                    }
                }
            }
        }
    }
}

/// Each part's share of a range, as (part, offset in it, bytes).
fn pieces(
    parts: &[(usize, RawBuffer)],
    offset: usize,
    len: usize,
) -> impl Iterator<Item = (&RawBuffer, usize, usize)> {
    let end = offset.saturating_add(len);
    let first = parts.partition_point(|(start, part)| start + part.len <= offset);
    parts[first..].iter().take_while(move |(start, _)| *start < end).map(move |(start, part)| {
        let from = offset.max(*start);
        (part, from - start, end.min(start + part.len) - from)
    })
}
