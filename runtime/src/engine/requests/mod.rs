//! The life of a request: started, granted its buffers, completed, then taken or released.

mod aging;
mod deferred;
mod record;
mod wakers;

use std::ops::{Index, IndexMut};

pub(crate) use deferred::{Deferred, run_catching_panics};
pub(crate) use record::{
    Allocate, Envelope, Outcome, OwnedMemory, RequestId, Sink, StartOptions, Started,
};
pub(super) use record::{Receive, Request, Work};

use super::ContextId;
use super::deferral::Deferral;
use super::observe::Recorder;
use super::table::Table;
use crate::error::{Error, Fallible};

#[derive(Default)]
pub(crate) struct Requests {
    table: Table<Request>,
    unfinished_count: usize,
    /// Whether any request has ever failed.
    has_failures: bool,
    /// The first error that no call has returned.
    unreported_error: Option<Box<Error>>,
    /// The requests whose futures sleep, but could drive progress.
    waiters: Vec<RequestId>,
    /// Whether there is work that needs another future to be polled.
    needs_poll: bool,
    ages: aging::Ages,
    deferred: Vec<Deferred>,
    recorder: Option<Box<Recorder>>,
}

impl Requests {
    /// The id that the next request gets, if none is removed before.
    #[inline(always)]
    pub(super) fn next_id(&self) -> RequestId {
        RequestId(self.table.next_id())
    }

    /// Records an operation. Its caller is in the call, so it starts granted.
    #[inline(always)]
    pub(super) fn insert(
        &mut self,
        create_work: impl FnOnce() -> Work,
        context: ContextId,
        options: &StartOptions<'_>,
    ) -> RequestId {
        self.unfinished_count += 1;
        let (site, is_borrowed) = (crate::observe::resolve_site(options.site), options.is_borrowed);
        let is_starting_join = options.is_final && options.wait.is_none();
        let id = RequestId(self.table.insert(move || Request {
            work: create_work(),
            context,
            site,
            envelope: Envelope::NONE,
            blocked_since: 0,
            is_borrowed,
            is_granted: true,
            is_starting_join,
            is_done: false,
            is_detached: false,
            age: 0,
            needs_grant_since: None,
            error: None,
            memory: None,
            waker: None,
            waiter_index: None,
        }));
        self.ages.add_young(id);
        id
    }

    /// The request with this id, unless it is done or has been removed.
    #[inline]
    pub(super) fn get_unfinished(&self, id: RequestId) -> Option<&Request> {
        self.table.get(id.0).filter(|request| !request.is_done)
    }

    pub(super) fn contains(&self, id: RequestId) -> bool {
        self.table.get(id.0).is_some()
    }

    pub(super) fn iter_unfinished(&self) -> impl Iterator<Item = (RequestId, &Request)> {
        let unfinished = self.table.iter().filter(|(_, request)| !request.is_done);
        unfinished.map(|(id, request)| (RequestId(id), request))
    }

    /// The unfinished requests that satisfy `predicate`. It visits all requests.
    pub(super) fn find_unfinished(&self, predicate: impl Fn(&Request) -> bool) -> Vec<RequestId> {
        self.iter_unfinished().filter(|(_, request)| predicate(request)).map(|(id, _)| id).collect()
    }

    #[inline(always)]
    pub fn unfinished_count(&self) -> usize {
        self.unfinished_count
    }

    /// How many requests there are, and how many references to them.
    pub(super) fn count_records(&self) -> (usize, usize) {
        (self.table.len(), self.unfinished_count + self.waiters.len())
    }

    #[inline(always)]
    pub fn is_done(&self, id: RequestId) -> bool {
        self[id].is_done
    }

    #[inline(always)]
    pub fn is_borrowed(&self, id: RequestId) -> bool {
        self[id].is_borrowed
    }

    /// Whether the request is a receive or probe that no message has matched.
    pub fn is_unmatched(&self, id: RequestId) -> bool {
        self[id].get_unmatched_pattern().is_some()
    }

    /// The index in `ids` of the first request that has failed.
    #[inline]
    pub fn find_failure(&self, ids: &[RequestId]) -> Option<usize> {
        let ids = if self.has_failures { ids } else { &[] };
        ids.iter().position(|&id| self[id].error.is_some())
    }

    /// Whether a future of these requests can finish: all are done, or one has failed.
    #[inline(always)]
    pub fn is_ready(&self, ids: &[RequestId]) -> bool {
        match *ids {
            [id] => self.is_done(id),
            // Requests mostly finish in order, so this fails early.
            _ => ids.iter().rev().all(|&id| self.is_done(id)) || self.find_failure(ids).is_some(),
        }
    }

    /// Lets the engine access a request's buffers. Returns whether work has waited for that.
    #[inline(always)]
    pub(super) fn grant(&mut self, id: RequestId) -> bool {
        let request = &mut self[id];
        request.is_granted = true;
        request.needs_grant_since.take().is_some()
    }

    /// Ends a grant. Buffers that are not borrowed stay accessible.
    #[inline(always)]
    pub fn revoke(&mut self, id: RequestId) {
        let request = &mut self[id];
        (request.is_granted, request.is_starting_join) = (!request.is_borrowed, false);
    }

    /// Asks a request's future for a grant, and returns whether that is still worth waiting for.
    pub(super) fn request_grant(&mut self, id: RequestId, deferral: Deferral) -> bool {
        let can_wait = deferral.try_defer(&mut self[id].needs_grant_since);
        self.wake(id);
        self.needs_poll |= can_wait;
        can_wait
    }

    /// Gives a request the buffer that the engine has allocated for it, which is always granted.
    pub(super) fn set_memory(&mut self, id: RequestId, memory: OwnedMemory) {
        let request = &mut self[id];
        (request.is_borrowed, request.is_granted) = (false, true);
        if let Some(of_detached_request) = request.memory.replace(memory) {
            self.defer(Deferred::DropMemory(of_detached_request));
        }
    }

    /// Ends a request. The engine no longer accesses its buffers.
    #[inline(always)]
    pub(super) fn complete(&mut self, id: RequestId, result: Fallible) {
        self.unfinished_count -= 1;
        let request = &mut self.table[id.0];
        request.is_done = true;
        let is_plain = !request.is_detached && request.waker.is_none() && !request.is_stalled();
        if result.is_err() || !is_plain || self.recorder.is_some() {
            self.complete_slowly(id, result);
        }
    }

    #[inline(never)]
    fn complete_slowly(&mut self, id: RequestId, result: Fallible) {
        self.has_failures |= result.is_err();
        let request = &mut self.table[id.0];
        request.error = result.err();
        self.ages.remove(request);
        if let Some(recorder) = &mut self.recorder {
            recorder.end_request(id, request, request.error.as_deref(), false);
        }
        if request.is_detached { self.remove_detached(id) } else { self.wake(id) }
    }

    /// Removes a finished request that nobody will take. Its error is kept for `finalize`.
    fn remove_detached(&mut self, id: RequestId) {
        let Request { memory, error, .. } = self.table.remove(id.0);
        self.deferred.extend(memory.map(Deferred::DropMemory));
        error.into_iter().for_each(|error| self.keep_unreported(error));
    }

    /// Lets a request run to its end with nobody waiting for it. It keeps `memory` alive.
    pub(super) fn detach(&mut self, id: RequestId, memory: Option<OwnedMemory>) {
        self.drop_waker(id);
        let request = &mut self[id];
        (request.is_detached, request.is_borrowed, request.is_granted) = (true, false, true);
        // A buffer that the engine allocated may still be filling.
        request.memory = match (request.memory.take(), memory) {
            (Some(allocated), Some(given)) => Some(Box::new((allocated, given))),
            (allocated, given) => allocated.or(given),
        };
        if request.is_done {
            self.remove_detached(id);
        }
    }

    /// Removes a finished request and returns its envelope, if it has succeeded and holds nothing.
    #[inline(always)]
    pub fn try_take(&mut self, id: RequestId) -> Option<Envelope> {
        let request = &self[id];
        debug_assert!(request.is_done && request.waker.is_none());
        let needs_drop = match &request.work {
            Work::Receive(Receive { message: Some(_), .. }) => return None,
            Work::Receive(Receive { sink: Sink::Buffer(buffer), .. }) => {
                buffer.primitive().is_none()
            }
            _ => false,
        };
        if request.error.is_some() || request.memory.is_some() {
            return None;
        }
        let Envelope { peer, tag, len, signature } = request.envelope;
        if needs_drop {
            self.table.delete(id.0)
        } else {
            self.table.forget(id.0)
        }
        Some(Envelope { peer, tag, len, signature })
    }

    /// Removes a request, finished or not, and returns its work and its result so far.
    pub(super) fn remove(&mut self, id: RequestId) -> (Work, Outcome, Fallible) {
        self.drop_waker(id);
        let mut request = self.table.remove(id.0);
        self.unfinished_count -= usize::from(!request.is_done);
        self.ages.remove(&mut request);
        let Request { work, envelope, memory, error, .. } = request;
        (work, Outcome { envelope, memory }, error.map_or(Ok(()), Err))
    }

    /// The error of a request that has failed.
    pub(super) fn get_error(&mut self, id: RequestId) -> Option<&mut Error> {
        self[id].error.as_deref_mut()
    }

    /// Keeps `error` for `finalize`, unless there is an earlier one.
    pub(super) fn keep_unreported(&mut self, error: Box<Error>) {
        self.unreported_error.get_or_insert(error);
    }

    /// Takes the error that is kept for `finalize`, if it satisfies `predicate`.
    pub(super) fn take_unreported(
        &mut self,
        predicate: impl FnOnce(&Error) -> bool,
    ) -> Option<Box<Error>> {
        self.unreported_error.take_if(|error| predicate(error))
    }

    #[inline(always)]
    pub(super) fn recorder(&mut self) -> Option<&mut Recorder> {
        self.recorder.as_deref_mut()
    }

    pub fn is_measuring(&self) -> bool {
        self.recorder.as_ref().is_some_and(|recorder| recorder.is_measuring())
    }

    pub(super) fn set_recorder(&mut self, recorder: Option<Recorder>) {
        self.recorder = recorder.map(Box::new);
    }

    /// Tells the recorder that a receive is about to be withdrawn.
    pub(super) fn record_withdrawal(&mut self, id: RequestId) {
        if let Some(recorder) = &mut self.recorder {
            let request = &self.table[id.0];
            recorder.end_request(id, request, request.error.as_deref(), true);
        }
    }

    /// Tells the recorder that the program waits for these requests.
    #[inline(always)]
    pub fn record_wait(&mut self, ids: &[RequestId]) {
        if let Some(recorder) = &mut self.recorder {
            ids.iter()
                .filter(|id| !self.table[id.0].is_done)
                .for_each(|&id| recorder.begin_wait(id));
        }
    }
}

impl Index<RequestId> for Requests {
    type Output = Request;

    #[inline(always)]
    fn index(&self, id: RequestId) -> &Request {
        &self.table[id.0]
    }
}

impl IndexMut<RequestId> for Requests {
    #[inline(always)]
    fn index_mut(&mut self, id: RequestId) -> &mut Request {
        &mut self.table[id.0]
    }
}
