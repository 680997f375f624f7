//! A started operation in two words, for an interface that keeps many and moves them about.

use std::num::NonZeroU64;
use std::panic::Location;
use std::task::Waker;

use super::{Done, Operation};
use crate::engine::{Outcome, RequestId, StartOptions, Started};
use crate::progress::Polling;
use crate::{Comm, Request, Result, Status};

/// An operation that has started. It is a [`Request`] without the parts that hold buffers.
pub struct Posted<'a> {
    comm: &'a Comm,
    /// `None` once it is over, or has been handed on.
    id: Option<NonZeroId>,
}

/// An id that is never zero, so that a `Posted` is passed in two registers.
#[derive(Clone, Copy)]
struct NonZeroId(NonZeroU64);

impl NonZeroId {
    #[inline(always)]
    fn new(id: RequestId) -> NonZeroId {
        NonZeroId(NonZeroU64::MIN.saturating_add(id.0.into()))
    }

    #[inline(always)]
    fn get(self) -> RequestId {
        RequestId((self.0.get() - 1) as u32)
    }
}

impl Comm {
    /// Starts a send, receive or collective, as [`launch`](Self::launch) does. A send is usually
    /// [over](Posted::is_over) at once.
    ///
    /// # Safety
    /// Its buffers must be valid, and not otherwise in use, until it is over. Dropping it stops
    /// only a receive.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn post(&self, mut operation: impl Operation) -> Result<Posted<'_>> {
        let options = StartOptions::nonblocking(false, Location::caller());
        // SAFETY: by this function's contract (rule G1).
        let id = match unsafe { operation.start(self, &mut self.core().lock(), &options) }? {
            Started::Pending(id) => Some(NonZeroId::new(id)),
            Started::Finished | Started::Received(_) => None,
        };
        Ok(Posted { comm: self, id })
    }
}

impl Posted<'_> {
    /// Whether nothing is left of it: it ended as it started, or has been finished.
    #[inline(always)]
    pub fn is_over(&self) -> bool {
        self.id.is_none()
    }

    /// Finishes it if it has succeeded already. After that it must only be dropped.
    #[inline(always)]
    pub fn finish(&mut self) -> Option<Status> {
        let (id, mut engine) = (self.id?.get(), self.comm.core().lock_for_poll());
        let envelope = if engine.requests().is_done(id) {
            engine.requests().try_take(id)?
        } else {
            return None;
        };
        self.id = None;
        engine.resign(&[id]);
        Some(self.comm.create_done(Outcome { envelope, memory: None }).status)
    }

    /// Says whether it has ended, well or not. If not, it makes progress as a poll of its request
    /// would, and `waker` will be woken. With `leads` it begins a wait, and takes over progress.
    #[inline]
    pub fn poll(&mut self, leads: bool, waker: &Waker) -> bool {
        let Some(id) = self.id else { return true };
        let polling = if leads { Polling::Alone } else { Polling::Again };
        self.comm.core().lock_for_poll().poll_requests(&[id.get()], polling, waker)
    }

    /// Lets it run to its end with nobody waiting for it.
    #[inline]
    pub fn detach(mut self) {
        if let Some(id) = self.id.take() {
            self.comm.core().lock().detach(id.get(), None);
        }
    }

    /// The same operation, to be awaited, tested or cancelled.
    pub fn into_request(mut self) -> Request<Status> {
        let started = self.id.take().map_or(Started::Finished, |id| Started::Pending(id.get()));
        Request::new(self.comm, Ok(started), (), |(), done| done.map(|done: Done| done.status))
    }
}

impl Drop for Posted<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn give_up(comm: &Comm, id: RequestId) {
            // SAFETY: by the contract of `post`.
            unsafe { comm.core().lock().give_up(id, None) };
        }
        if let Some(id) = self.id {
            give_up(self.comm, id.get());
        }
    }
}
