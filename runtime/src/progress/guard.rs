//! The locked engine, and what releasing it entails.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::lock::Hold;
use super::{Core, State};
use crate::engine::{Deferred, Engine, RequestId, run_catching_panics};

/// What the lock is held for.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Caller {
    /// A call of the program's that starts or ends something.
    Start,
    /// A poll or test by the program.
    Poll,
    /// Anything that does not show the program to be making progress itself.
    Background,
}

/// The locked engine. Releasing it wakes futures and runs destructors, and never unwinds.
pub(crate) struct Guard<'a> {
    pub(super) core: &'a Core,
    /// `None` while the lock is released. With no third field, a guard moves in two registers.
    hold: Option<Hold>,
    /// A bias belongs to one thread.
    thread: std::marker::PhantomData<*const ()>,
}

impl Core {
    /// Locks the engine for a call of the program's that starts or ends something.
    #[inline(always)]
    pub fn lock(&self) -> Guard<'_> {
        let mut guard = self.lock_as(Caller::Start);
        guard.state().driving.note_start();
        guard
    }

    /// Locks the engine for a poll or a test.
    #[inline(always)]
    pub fn lock_for_poll(&self) -> Guard<'_> {
        self.lock_as(Caller::Poll)
    }

    /// Locks the engine without counting as activity of the program.
    pub fn lock_in_background(&self) -> Guard<'_> {
        self.lock_as(Caller::Background)
    }

    #[inline(always)]
    fn lock_as(&self, caller: Caller) -> Guard<'_> {
        let mut guard =
            Guard { core: self, hold: Some(self.state.lock()), thread: Default::default() };
        guard.state().caller = caller;
        let tick = self.signals.tick.load(Relaxed);
        if guard.state().tick != tick {
            guard.state().on_tick(self, tick);
        }
        guard
    }

    /// The rare parts of releasing the lock, which this thread holds as `hold`.
    #[inline(never)]
    fn release_slowly(&self, hold: Hold) {
        // SAFETY: the lock is held, and the guard that held it is not using it.
        let state = unsafe { &mut *self.state.value() };
        let caller = state.caller;
        if caller != Caller::Background {
            if !state.engine.peers().is_flushed() {
                self.signals.has_leftovers.store(true, Relaxed);
            }
            if caller == Caller::Start
                || state.asleep_at != Some(state.engine.peers().progress_count())
            {
                state.recall_background(self);
            }
        }
        let mut actions = SmallVec::<Deferred, 4>::new();
        if state.engine.requests().has_deferred() {
            state.engine.requests().take_deferred(&mut actions);
        }
        // SAFETY: likewise, and `state` is not used again.
        unsafe { self.state.unlock(hold) };
        for action in actions {
            let run_action = || match action {
                Deferred::Wake(waker) => waker.wake(),
                Deferred::DropWaker(waker) => drop(waker),
                Deferred::DropReducer(reducer) => drop(reducer),
                Deferred::DropMemory(memory) => drop(memory),
                Deferred::Report(report) => self.report(&report),
                Deferred::Blame(error) => self.report_blame(&error),
                Deferred::MismatchedCall(call) => self.report_mismatched_call(*call),
            };
            // A panic belongs to another task, and would tear this call between two steps.
            if !run_catching_panics(run_action) && caller == Caller::Background {
                self.platform.on_background_panic();
            }
        }
    }
}

impl State {
    /// A program that never waits still has to look at its input now and then.
    #[cold]
    #[inline(never)]
    fn on_tick(&mut self, core: &Core, tick: u32) {
        self.tick = tick;
        self.engine.deferral().tick();
        self.engine.poll_all_peers();
        if self.engine.has_jobs() && core.has_background_operators {
            core.signals.has_leftovers.store(true, Relaxed);
        }
    }

    /// Brings the background thread back to its ticks, if it sleeps on the transport.
    #[inline]
    pub(super) fn recall_background(&mut self, core: &Core) {
        if self.asleep_at.take().is_some() {
            self.engine.peers().disarm();
            core.platform.wake_background();
        }
    }
}

impl Guard<'_> {
    #[inline(always)]
    pub(super) fn state(&mut self) -> &mut State {
        assert!(self.hold.is_some(), "the guard holds the lock");
        // SAFETY: the lock is held, and releasing it takes `&mut self`.
        unsafe { &mut *self.core.state.value() }
    }

    /// Takes the lock again, if it is released.
    pub(super) fn relock(&mut self) {
        if self.hold.is_none() {
            self.hold = Some(self.core.state.lock());
            self.state().caller = Caller::Poll;
        }
    }

    pub(super) fn run_unlocked<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let caller = self.state().caller;
        self.release();
        let result = work();
        self.relock();
        self.state().caller = caller;
        result
    }

    /// Runs the user operators that are ready, for owned buffers and those of `granted`. Returns
    /// whether there were any.
    pub fn run_jobs(&mut self, granted: &[RequestId]) -> bool {
        let mut has_run = false;
        // The background thread may be the one that polls a compound operation.
        let runs_owned = self.core.has_background_operators || !super::compound::is_running();
        while let Some(mut job) = self.take_job(granted, runs_owned) {
            self.run_unlocked(|| job.run());
            self.end_job(job);
            has_run = true;
        }
        has_run
    }

    #[inline(always)]
    pub(super) fn release(&mut self) {
        let (core, Some(hold)) = (self.core, self.hold.take()) else { return };
        // SAFETY: the lock is still held, and `self` has lent nothing.
        let state = unsafe { &mut *core.state.value() };
        if state.caller != Caller::Background {
            core.signals.is_active.store(true, Relaxed);
        }
        if state.engine.peers().has_network()
            || state.asleep_at.is_some()
            || state.engine.requests().has_deferred()
        {
            return core.release_slowly(hold);
        }
        // SAFETY: likewise, and `state` is not used again.
        unsafe { core.state.unlock(hold) };
    }
}

impl Drop for Guard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.release();
    }
}

impl Deref for Guard<'_> {
    type Target = Engine;

    #[inline(always)]
    fn deref(&self) -> &Engine {
        assert!(self.hold.is_some(), "the guard holds the lock");
        // SAFETY: the lock is held, and releasing it takes `&mut self`.
        unsafe { &(*self.core.state.value()).engine }
    }
}

impl DerefMut for Guard<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Engine {
        &mut self.state().engine
    }
}
