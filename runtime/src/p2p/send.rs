//! Sending buffers.

use std::panic::Location;

use rankwise_datatype::{Buffer, OwnedBuffer};

use super::Destination;
use crate::raw::{Outgoing, Site};
use crate::{Call, Comm, Request, Result};

impl Comm {
    /// Sends `data`, and finishes once it may be changed again. MPI's name is `MPI_Send`.
    ///
    /// That may be before the receive has started, or only after, so two ranks that both send
    /// first should join their sends with their receives.
    ///
    /// # Cancel safety
    /// Once polled, the message is delivered: dropping the call copies what is still unsent.
    #[inline]
    #[track_caller]
    pub fn send<B: Buffer + ?Sized>(
        &self,
        data: &B,
        to: impl Destination,
        tag: u32,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        // SAFETY: the call borrows `data`.
        unsafe { self.send_raw(Outgoing::new(data.raw(), to, tag), Location::caller()) }
    }

    /// Like [`send`](Self::send), but finishes only once the receive has started.
    /// MPI's name is `MPI_Ssend`.
    ///
    /// # Cancel safety
    /// As for [`send`](Self::send).
    #[track_caller]
    pub fn ssend<B: Buffer + ?Sized>(
        &self,
        data: &B,
        to: impl Destination,
        tag: u32,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        let send = Outgoing::new(data.raw(), to, tag).synchronous();
        // SAFETY: the call borrows `data`.
        unsafe { self.send_raw(send, Location::caller()) }
    }

    /// # Safety
    /// As for [`perform`](Self::perform).
    #[inline]
    unsafe fn send_raw(
        &self,
        send: Outgoing,
        site: Site,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        // SAFETY: by this function's contract.
        Call(unsafe { self.perform_then(send, site, drop) })
    }

    /// Starts sending `data`, and hands it back when done. MPI's name is `MPI_Isend`.
    ///
    /// # Cancel safety
    /// The message is delivered even if the request is dropped.
    #[inline(always)]
    #[track_caller]
    pub fn isend<B: OwnedBuffer>(&self, data: B, to: impl Destination, tag: u32) -> Request<B> {
        // SAFETY: the request owns `data`.
        unsafe {
            self.launch(Outgoing::new(data.raw(), to, tag), data, |data, done| done.map(|_| data))
        }
    }

    /// Like [`isend`](Self::isend), but finishes only once the receive has started.
    /// MPI's name is `MPI_Issend`.
    ///
    /// # Cancel safety
    /// As for [`isend`](Self::isend).
    #[track_caller]
    pub fn issend<B: OwnedBuffer>(&self, data: B, to: impl Destination, tag: u32) -> Request<B> {
        let send = Outgoing::new(data.raw(), to, tag).synchronous();
        // SAFETY: the request owns `data`.
        unsafe { self.launch(send, data, |data, done| done.map(|_| data)) }
    }
}
