//! A send and a receive in one call.

use std::panic::Location;

use rankwise_datatype::{Buffer, BufferMut, RawBuffer, zeroed_vec};

use super::receive::{allocate_vec, take_vec};
use super::{Destination, Source, TagFilter};
use crate::engine::Outcome;
use crate::raw::{Batch, Done, Incoming, Outgoing, Site};
use crate::{Call, Comm, Result, Status};

impl Comm {
    /// Sends `data` and receives a message of any length, together, so that ranks which all do
    /// so cannot deadlock. MPI's name is `MPI_Sendrecv`.
    ///
    /// # Cancel safety
    /// Once polled, the send is delivered. Dropping the call puts the received message back.
    #[track_caller]
    pub fn sendrecv<B: Buffer + ?Sized>(
        &self,
        data: &B,
        to: impl Destination,
        send_tag: u32,
        from: impl Source,
        recv_tag: impl TagFilter,
    ) -> Call<impl Future<Output = Result<(Vec<B::Element>, Status)>> + Send> {
        let send = Outgoing::new(data.raw(), to, send_tag);
        let receive = Incoming::allocating(allocate_vec::<B::Element>, from, recv_tag);
        // SAFETY: the call borrows `data`.
        let exchange = unsafe { self.exchange(send, receive, Location::caller()) };
        Call(async { exchange.await.map(take_vec) })
    }

    /// Like [`sendrecv`](Self::sendrecv), receiving into the front of `buffer`.
    ///
    /// # Cancel safety
    /// As for [`sendrecv`](Self::sendrecv).
    #[track_caller]
    pub fn sendrecv_into<B: Buffer + ?Sized, R: BufferMut + ?Sized>(
        &self,
        data: &B,
        to: impl Destination,
        send_tag: u32,
        buffer: &mut R,
        from: impl Source,
        recv_tag: impl TagFilter,
    ) -> Call<impl Future<Output = Result<Status>> + Send> {
        let send = Outgoing::new(data.raw(), to, send_tag);
        let receive = Incoming::new(buffer.raw_mut(), from, recv_tag);
        // SAFETY: the call borrows both buffers.
        let exchange = unsafe { self.exchange(send, receive, Location::caller()) };
        Call(async { exchange.await.map(|done| done.status) })
    }

    /// Like [`sendrecv`](Self::sendrecv), replacing `data` with what is received.
    /// MPI's name is `MPI_Sendrecv_replace`.
    ///
    /// # Cancel safety
    /// As for [`sendrecv`](Self::sendrecv).
    #[track_caller]
    pub fn sendrecv_in_place<B: BufferMut + ?Sized>(
        &self,
        data: &mut B,
        to: impl Destination,
        send_tag: u32,
        from: impl Source,
        recv_tag: impl TagFilter,
    ) -> Call<impl Future<Output = Result<Status>> + Send> {
        let (buffer, site) = (data.raw_mut(), Location::caller());
        let count = buffer.len() / <B::Element as crate::Datatype>::PACKED.max(1);
        let mut copy = zeroed_vec::<B::Element>(count);
        // SAFETY: `data` is borrowed, and the copy has as many elements.
        let copied = unsafe { RawBuffer::copy(&buffer, 0, &copy.raw_mut(), 0, buffer.len()) };
        Call(async move {
            copied?;
            let send = Outgoing::new(copy.raw(), to, send_tag);
            let receive = Incoming::new(buffer, from, recv_tag);
            // SAFETY: the call borrows `data` and owns the copy.
            unsafe { self.exchange(send, receive, site) }.await.map(|done| done.status)
        })
    }

    /// # Safety
    /// As for [`perform`](Self::perform), for both operations.
    unsafe fn exchange(
        &self,
        mut send: Outgoing,
        mut receive: Incoming,
        site: Site,
    ) -> impl Future<Output = Result<Done>> + Send {
        let mut batch = Batch::new(self);
        async move {
            // A receive with a bad argument must fail before anything is sent.
            receive.check(self)?;
            // SAFETY: by this function's contract, and each is polled right away.
            let received = unsafe {
                batch.add(&mut send, site);
                if batch.is_over() {
                    return self.perform_at(&mut receive, site).await;
                }
                batch.add(&mut receive, site)
            };
            let mut result = Outcome::NONE.into();
            batch.finish(received, |done| result = done).await?;
            Ok(result)
        }
    }
}
