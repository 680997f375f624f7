//! Looking at a message before receiving it.

use std::panic::Location;

use rankwise_datatype::{BufferMut, Datatype, OwnedBuffer};
use serde::de::DeserializeOwned;

use super::receive::{allocate_vec, hand_back, take_vec};
use super::value::{allocate_value, decode_value};
use super::{Any, Origin, Source, TagFilter};
use crate::engine::{InboundId, Outcome, Sink};
use crate::raw::{Done, Incoming, Probe, Site};
use crate::{Call, Comm, Failed, Request, Result, Status};

/// A message that a matched probe has taken out of the queue, so that no other task can receive
/// it. Dropping it puts it back where it arrived. MPI's name is `MPI_Message`.
#[derive(Debug)]
pub struct Message {
    comm: Comm,
    status: Status,
    /// `None` for a probe of nobody, and once a receive has the message.
    claim: Option<InboundId>,
}

impl Comm {
    /// Waits for a message and describes it, leaving it to be received. MPI's name is `MPI_Probe`.
    ///
    /// # Cancel safety
    /// It changes nothing.
    #[track_caller]
    pub fn probe(
        &self,
        from: impl Source,
        tag: impl TagFilter,
    ) -> Call<impl Future<Output = Result<Status>> + Send> {
        // SAFETY: it has no buffers.
        let probe = unsafe { self.perform(Probe::new(from, tag)) };
        Call(async { probe.await.map(|done| done.status) })
    }

    /// Waits for a message and takes it. MPI's name is `MPI_Mprobe`.
    ///
    /// # Cancel safety
    /// Dropping the call puts its message, if it has one, back where it arrived.
    #[track_caller]
    pub fn mprobe(
        &self,
        from: impl Source,
        tag: impl TagFilter,
    ) -> Call<impl Future<Output = Result<Message>> + Send> {
        // SAFETY: it has no buffers.
        let claim = unsafe { self.perform(Incoming::with(Sink::Claim, Probe::new(from, tag))) };
        Call(async { claim.await.map(|done| self.message(done)) })
    }

    /// Describes a message if one has arrived, without waiting. MPI's name is `MPI_Iprobe`.
    pub fn iprobe(&self, from: impl Source, tag: impl TagFilter) -> Result<Option<Status>> {
        Ok(self.poll_message(Probe::new(from, tag), false)?.map(|done| done.status))
    }

    /// Takes a message if one has arrived, without waiting. MPI's name is `MPI_Improbe`.
    pub fn improbe(&self, from: impl Source, tag: impl TagFilter) -> Result<Option<Message>> {
        Ok(self.poll_message(Probe::new(from, tag), true)?.map(|done| self.message(done)))
    }

    fn poll_message(&self, probe: Probe, claims: bool) -> Result<Option<Done>> {
        let Some(pattern) = probe.pattern(self)? else {
            self.make_progress();
            return Ok(Some(Outcome::NONE.into()));
        };
        let mut engine = self.core().lock_for_poll();
        let found = engine.probe(pattern, claims)?;
        if !engine.run_jobs(&[]) && found.is_none() {
            engine.pause_polling();
        }
        Ok(found.map(|outcome| self.create_done(outcome)))
    }

    fn message(&self, done: Done) -> Message {
        Message { comm: self.clone(), status: done.status, claim: done.take_memory() }
    }
}

impl Message {
    /// The message's sender, tag and size.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The communicator that it came on.
    pub fn comm(&self) -> &Comm {
        &self.comm
    }

    pub(crate) fn into_incoming(mut self, sink: Sink) -> Incoming {
        let from = if self.claim.is_some() { Origin::Any } else { Origin::Nobody };
        Incoming::with(sink, Probe::new(from, Any)).claiming(self.claim.take())
    }

    /// # Safety
    /// As for [`Comm::perform`].
    async unsafe fn receive(self, sink: Sink, site: Site) -> Result<Done> {
        let comm = self.comm.clone();
        // SAFETY: by this function's contract.
        unsafe { comm.perform_at(self.into_incoming(sink), site) }.await
    }

    /// Receives the message, as [`Comm::recv`] does. MPI's name is `MPI_Mrecv`.
    ///
    /// # Cancel safety
    /// Dropping the call puts the message back where it arrived.
    #[track_caller]
    pub fn recv<T: Datatype>(self) -> Call<impl Future<Output = Result<(Vec<T>, Status)>> + Send> {
        // SAFETY: the engine owns the buffer.
        let receive =
            unsafe { self.receive(Sink::Allocate(allocate_vec::<T>), Location::caller()) };
        Call(async { receive.await.map(take_vec) })
    }

    /// Receives the message, as [`Comm::recv_into`] does.
    ///
    /// # Cancel safety
    /// As for [`recv`](Self::recv).
    #[track_caller]
    pub fn recv_into<B: BufferMut + ?Sized>(
        self,
        buffer: &mut B,
    ) -> Call<impl Future<Output = Result<Status>> + Send> {
        // SAFETY: the call borrows `buffer`.
        let receive = unsafe { self.receive(Sink::Buffer(buffer.raw_mut()), Location::caller()) };
        Call(async { receive.await.map(|done| done.status) })
    }

    /// Receives the message, as [`Comm::recv_value`] does.
    ///
    /// # Cancel safety
    /// As for [`recv`](Self::recv).
    #[track_caller]
    pub fn recv_value<T: DeserializeOwned>(
        self,
    ) -> Call<impl Future<Output = Result<(T, Status)>> + Send> {
        let comm = self.comm.clone();
        // SAFETY: the engine owns the buffer.
        let receive = unsafe { self.receive(Sink::Allocate(allocate_value), Location::caller()) };
        Call(async move { decode_value(&comm, receive.await?) })
    }

    /// Starts receiving the message, as [`Comm::irecv_into`] does. MPI's name is `MPI_Imrecv`.
    ///
    /// # Cancel safety
    /// As for [`recv`](Self::recv).
    #[track_caller]
    pub fn irecv_into<B: OwnedBuffer + BufferMut>(
        self,
        mut buffer: B,
    ) -> Request<(B, Status), Failed<B>> {
        let comm = self.comm.clone();
        // SAFETY: the request owns `buffer`.
        unsafe { comm.launch(Incoming::of_message(buffer.raw_mut(), self), buffer, hand_back) }
    }
}

impl Drop for Message {
    fn drop(&mut self) {
        if let Some(claim) = self.claim {
            self.comm.core().lock().put_back(claim);
        }
    }
}
