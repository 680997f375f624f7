//! The wakers of requests, and the actions that are deferred until the lock is released.

use std::task::Waker;

use super::{Deferred, RequestId, Requests};

impl Requests {
    /// Stores `waker`, unless the request is done or has an equivalent one. A future that
    /// `can_drive` may be woken to take over progress.
    pub fn register_waker(&mut self, id: RequestId, waker: &Waker, can_drive: bool) {
        if self.is_done(id) || self.will_wake(id, waker) {
            return;
        }
        let request = &mut self.table[id.0];
        self.deferred.extend(request.waker.replace(waker.clone()).map(Deferred::DropWaker));
        if can_drive && request.waiter_index.is_none() {
            request.waiter_index = Some(self.waiters.len() as u32);
            self.waiters.push(id);
        }
    }

    #[inline]
    pub fn will_wake(&self, id: RequestId, waker: &Waker) -> bool {
        self[id].waker.as_ref().is_some_and(|stored| stored.will_wake(waker))
    }

    #[inline(always)]
    pub(in crate::engine) fn wake(&mut self, id: RequestId) {
        if let Some(waker) = self.take_waker(id) {
            self.defer(Deferred::Wake(waker));
        }
    }

    #[inline]
    pub(super) fn drop_waker(&mut self, id: RequestId) {
        if let Some(waker) = self.take_waker(id) {
            self.defer(Deferred::DropWaker(waker));
        }
    }

    #[inline(always)]
    fn take_waker(&mut self, id: RequestId) -> Option<Waker> {
        let request = &mut self[id];
        let waker = request.waker.take()?;
        if let Some(index) = request.waiter_index.take() {
            self.waiters.swap_remove(index as usize);
            if let Some(&moved) = self.waiters.get(index as usize) {
                self[moved].waiter_index = Some(index);
            }
        }
        Some(waker)
    }

    /// Wakes one waiting future, if there is any, so that it takes over progress.
    #[inline(always)]
    pub fn wake_one_waiter(&mut self) -> Option<RequestId> {
        self.waiters.last().copied().inspect(|&id| self.wake(id))
    }

    /// Whether the last pass found work that needs another future to be polled.
    #[inline(always)]
    pub fn needs_poll(&self) -> bool {
        self.needs_poll
    }

    #[inline(always)]
    pub(in crate::engine) fn set_needs_poll(&mut self, needs_poll: bool) {
        self.needs_poll = needs_poll;
    }

    #[inline]
    pub(in crate::engine) fn defer(&mut self, action: Deferred) {
        self.deferred.push(action);
    }

    #[inline(always)]
    pub fn has_deferred(&self) -> bool {
        !self.deferred.is_empty()
    }

    /// Moves the deferred actions to `actions`, and keeps the memory of a list of normal size.
    pub fn take_deferred(&mut self, actions: &mut impl Extend<Deferred>) {
        actions.extend(self.deferred.drain(..));
        self.deferred.shrink_to(crate::engine::constants::RETAINED_ENTRIES);
    }
}
