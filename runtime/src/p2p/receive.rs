//! Receiving into buffers.

use std::mem::MaybeUninit;
use std::panic::Location;

use rankwise_datatype::{BufferMut, Datatype, OwnedBuffer, RawBuffer, Signature};

use super::{Source, TagFilter};
use crate::engine::OwnedMemory;
use crate::raw::{Done, Incoming};
use crate::{Call, Comm, Failed, Request, Result, Status};

/// Memory for `count` elements that an operation will overwrite, and its buffer.
#[inline]
pub(crate) fn allocate_unfilled<T: Datatype>(count: usize) -> (Box<[MaybeUninit<T>]>, RawBuffer) {
    let mut elements = Box::<[T]>::new_uninit_slice(count);
    let buffer = <T as Datatype>::raw(elements.as_mut_ptr().cast(), count);
    (elements, buffer)
}

/// Makes room for a message of `bytes`, which [`take_vec`] turns into a `Vec<T>`.
pub(super) fn allocate_vec<T: Datatype>(
    bytes: usize,
) -> (OwnedMemory, RawBuffer, Option<Signature>) {
    let (elements, buffer) = allocate_unfilled::<T>(bytes.div_ceil(T::PACKED.max(1)));
    (Box::new(elements), buffer, None)
}

/// The result of a receive that was given [`allocate_vec`].
pub(super) fn take_vec<T: Datatype>(done: Done) -> (Vec<T>, Status) {
    let status = done.status;
    let elements: Box<[MaybeUninit<T>]> = done.take_memory().unwrap_or_default();
    // SAFETY: the receive has succeeded, so its message was exactly as long as the buffer.
    (unsafe { elements.assume_init() }.into_vec(), status)
}

/// The result of a receive into an owned buffer.
#[inline]
pub(super) fn hand_back<B>(buffer: B, done: Result<Done>) -> Result<(B, Status), Failed<B>> {
    match done {
        Ok(done) => Ok((buffer, done.status)),
        Err(error) => Err(Failed { error, buffers: buffer }),
    }
}

impl Comm {
    /// Receives a message of any length. MPI's name is `MPI_Recv`.
    ///
    /// # Cancel safety
    /// Dropping the call puts its message, if it has one, back where it arrived.
    #[track_caller]
    pub fn recv<T: Datatype>(
        &self,
        from: impl Source,
        tag: impl TagFilter,
    ) -> Call<impl Future<Output = Result<(Vec<T>, Status)>> + Send> {
        // SAFETY: the engine owns the buffer.
        let receive = unsafe { self.perform(Incoming::allocating(allocate_vec::<T>, from, tag)) };
        Call(async { receive.await.map(take_vec) })
    }

    /// Receives a message into the front of `buffer`. A longer one is an error.
    ///
    /// # Cancel safety
    /// As for [`recv`](Self::recv). The buffer may then hold part of the message.
    #[inline]
    #[track_caller]
    pub fn recv_into<B: BufferMut + ?Sized>(
        &self,
        buffer: &mut B,
        from: impl Source,
        tag: impl TagFilter,
    ) -> Call<impl Future<Output = Result<Status>> + Send> {
        let (receive, site) = (Incoming::new(buffer.raw_mut(), from, tag), Location::caller());
        // SAFETY: the call borrows `buffer`.
        Call(unsafe { self.perform_then(receive, site, |done| done.status) })
    }

    /// Starts receiving a message of any length. MPI's name is `MPI_Irecv`.
    ///
    /// # Cancel safety
    /// Dropping the request puts its message back where it arrived, even if it had all of it.
    #[track_caller]
    pub fn irecv<T: Datatype>(
        &self,
        from: impl Source,
        tag: impl TagFilter,
    ) -> Request<(Vec<T>, Status)> {
        let receive = Incoming::allocating(allocate_vec::<T>, from, tag);
        // SAFETY: the engine owns the buffer.
        unsafe { self.launch(receive, (), |(), done| done.map(take_vec)) }
    }

    /// Starts receiving into the front of `buffer`, and hands it back when done.
    ///
    /// # Cancel safety
    /// As for [`irecv`](Self::irecv).
    #[inline(always)]
    #[track_caller]
    pub fn irecv_into<B: OwnedBuffer + BufferMut>(
        &self,
        mut buffer: B,
        from: impl Source,
        tag: impl TagFilter,
    ) -> Request<(B, Status), Failed<B>> {
        // SAFETY: the request owns `buffer`.
        unsafe { self.launch(Incoming::new(buffer.raw_mut(), from, tag), buffer, hand_back) }
    }
}
