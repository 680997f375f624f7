//! Progress while the program computes or sleeps, as a step function that a thread or the
//! simulator runs.
//!
//! While the program uses the engine, the background only ticks, and never takes the lock. When a
//! tick finds that the program has stopped, the background takes over.

use std::sync::atomic::Ordering::Relaxed;

use super::wait::IdleTimer;
use super::{Core, Guard, Nanoseconds};

/// The longest tick, in shortest ticks. Each one takes the CPU from an active program for a moment.
const MAX_TICK_FACTOR: u64 = 3;

/// What to do before the next step. [`Platform::wake_background`](super::Platform) ends it early.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    None,
    Yield,
    Sleep(Nanoseconds),
    /// Sleep until the transport, which is armed, has an event, with a timeout.
    AwaitTransport(Option<Nanoseconds>),
}

#[derive(Default, Clone, Copy)]
enum Phase {
    #[default]
    Ticking,
    Working,
    AwaitingTransport,
}

#[derive(Default)]
pub(crate) struct Background {
    phase: Phase,
    tick_factor: u64,
    /// Ticks that have found the program active.
    busy_tick_count: u64,
    /// Ticks in a row that have found nothing to do.
    quiet_tick_count: u32,
    /// It outlasts a takeover, since waking a future that can do nothing ends one.
    idle_timer: IdleTimer,
    last_inquiry: Option<Nanoseconds>,
}

impl Background {
    pub(super) fn busy_tick_count(&self) -> u64 {
        self.busy_tick_count
    }

    pub fn step(&mut self, core: &Core) -> Pause {
        match self.phase {
            Phase::Ticking => self.on_tick(core),
            Phase::Working => self.work(core),
            Phase::AwaitingTransport => self.on_wake(core),
        }
    }

    fn start_tick(&mut self, core: &Core, tick_factor: u64) -> Pause {
        (self.phase, self.tick_factor) = (Phase::Ticking, tick_factor);
        Pause::Sleep(core.timing.tick * tick_factor)
    }

    fn on_tick(&mut self, core: &Core) -> Pause {
        let signals = &core.signals;
        signals.tick.fetch_add(1, Relaxed);
        let is_active = signals.is_active.swap(false, Relaxed) || signals.is_off_cpu.load(Relaxed);
        let has_leftovers = signals.has_leftovers.swap(false, Relaxed);
        if signals.has_parked.swap(false, Relaxed) || !is_active {
            return self.work(core);
        }
        (self.quiet_tick_count, self.busy_tick_count) = (0, self.busy_tick_count + 1);
        if has_leftovers {
            let mut engine = core.lock_in_background();
            engine.write_output();
            finish_jobs(&mut engine);
        }
        if self.is_inquiry_due(core) {
            inquire(&mut core.lock_in_background());
        }
        self.start_tick(
            core,
            if has_leftovers { 1 } else { MAX_TICK_FACTOR.min(self.tick_factor + 1) },
        )
    }

    /// Runs the engine once, unless the program is back.
    fn work(&mut self, core: &Core) -> Pause {
        self.phase = Phase::Working;
        let mut engine = core.lock_in_background();
        if core.signals.is_active.load(Relaxed) || engine.state().is_thread_blocked {
            return self.start_tick(core, 1);
        }
        engine.state().driving.driver = None;
        if self.is_inquiry_due(core) {
            inquire(&mut engine);
        }
        if engine.poll_all_peers() | finish_jobs(&mut engine) {
            self.quiet_tick_count = 0;
            // The future that is woken may need this very CPU.
            return if engine.requests().has_deferred() { Pause::Yield } else { Pause::None };
        }
        if !engine.has_work() && self.quiet_tick_count < core.timing.max_quiet_ticks {
            self.quiet_tick_count += 1;
            return self.start_tick(core, 1);
        }
        let now = core.platform.now();
        let waited = self.idle_timer.get_elapsed(engine.peers().progress_count(), now);
        let max_wait = match engine.requests().needs_poll() {
            true => core.timing.deferral,
            false if core.contention.is_present(now) => 0,
            false => core.timing.spin_before_yield,
        };
        if engine.has_work() && waited < max_wait { Pause::Yield } else { self.arm(engine) }
    }

    fn arm(&mut self, mut engine: Guard<'_>) -> Pause {
        let core = engine.core;
        engine.peers().arm(true);
        // A job comes from a frame or from a call of the program's, which makes this step again.
        if engine.drain_input() {
            engine.peers().disarm();
            return Pause::None;
        }
        // Only our own launcher tells of a rank's end, and shared memory does not show it.
        let polls_liveness = core.control.is_none() && engine.has_work();
        let inquires =
            polls_liveness || engine.requests().has_young() || engine.has_only_unmatchable();
        engine.state().asleep_at = Some(engine.peers().progress_count());
        self.phase = Phase::AwaitingTransport;
        Pause::AwaitTransport(core.timing.inquiry_interval.filter(|_| inquires))
    }

    fn on_wake(&mut self, core: &Core) -> Pause {
        let mut engine = core.lock_in_background();
        let is_recalled = engine.state().asleep_at.take().is_none();
        if !is_recalled {
            engine.peers().disarm();
            // Polls that left the background asleep say nothing about the next tick.
            core.signals.is_active.store(false, Relaxed);
        }
        drop(engine);
        if is_recalled && !core.signals.has_parked.swap(false, Relaxed) {
            self.start_tick(core, 1)
        } else {
            self.work(core)
        }
    }

    fn is_inquiry_due(&mut self, core: &Core) -> bool {
        let Some(interval) = core.timing.inquiry_interval else { return false };
        let now = core.platform.now();
        let is_due = now - *self.last_inquiry.get_or_insert(now) >= interval;
        if is_due {
            self.last_inquiry = Some(now);
        }
        is_due
    }
}

/// Runs the user operators that are ready, or wakes a future to do so. Returns whether any ran.
fn finish_jobs(engine: &mut Guard<'_>) -> bool {
    if engine.has_jobs() && !engine.core.has_background_operators {
        engine.requests().wake_one_waiter();
        return false;
    }
    engine.run_jobs(&[])
}

fn inquire(engine: &mut Guard<'_>) {
    // A wake that is still to be made would not show yet.
    if !engine.requests().has_deferred()
        && engine.has_only_unmatchable()
        && engine.core.platform.is_program_blocked()
    {
        engine.fail_unmatchable();
    }
    engine.inquire();
    if engine.core.control.is_none() {
        engine.poll_peer_liveness();
    }
}

impl Core {
    /// Takes in all input for a rank that is exiting. Returns whether anything moved, and whether
    /// the process can end.
    pub fn advance_exit(&self) -> (bool, bool) {
        let mut engine = self.lock_in_background();
        (engine.drain_input(), engine.can_exit())
    }
}
