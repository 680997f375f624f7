//! The waiting policy: what a thread does after a pass that has found nothing.
//!
//! It spins while nothing else needs its CPU, and yields to ranks that will soon wait themselves.
//! If a yield would give the CPU to a computation it blocks, so that its sender wakes it directly.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rankwise_transport::{Awaited, Peer};

use super::{Core, Guard, Nanoseconds};
use crate::engine::{AnyTransport, FrameWait};

/// Polls of the input in one spin.
const POLLS_PER_SPIN: u32 = 16;
/// How many idle steps a yield counts for.
const YIELD_STEPS: u32 = 4;
/// A computation takes the CPU at nearly every yield. Slow yields that are further apart than this
/// come from interrupts, short tasks or the hypervisor.
const MAX_YIELDS_BETWEEN_SLOW: u64 = 8;
/// The bounds on how long blocking replaces yielding, in multiples of `Timing::slow_yield`. Each
/// yield that finds out whether the computation is still there costs a time slice.
const MIN_HOLD: u64 = 24;
const MAX_HOLD: u64 = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Action {
    Spin,
    Yield,
    Block,
}

/// What yields have shown of computations on this CPU that no rank has published. The engine's
/// lock is held for all writes.
#[derive(Default)]
pub(super) struct Contention {
    /// Until when yields are avoided.
    until: AtomicU64,
    /// For how long the next slow yield has them avoided. 0 unless a recent yield was slow.
    next_hold: AtomicU64,
    fast_yield_count: AtomicU64,
}

impl Contention {
    pub fn is_present(&self, now: Nanoseconds) -> bool {
        now < self.until.load(Relaxed)
    }

    #[cold]
    fn record_slow_yield(&self, now: Nanoseconds, slow_yield: Nanoseconds) {
        let is_repeated = self.fast_yield_count.swap(0, Relaxed) <= MAX_YIELDS_BETWEEN_SLOW;
        let hold = if is_repeated { self.next_hold.load(Relaxed) } else { 0 };
        self.until.store(now + hold, Relaxed);
        self.next_hold
            .store((2 * hold).clamp(MIN_HOLD * slow_yield, MAX_HOLD * slow_yield), Relaxed);
    }
}

/// For how long the engine's progress count has not changed.
#[derive(Default)]
pub(super) struct IdleTimer {
    progress_count: Option<u64>,
    since: Nanoseconds,
}

impl IdleTimer {
    #[inline]
    pub fn get_elapsed(&mut self, progress_count: u64, now: Nanoseconds) -> Nanoseconds {
        if self.progress_count.replace(progress_count) != Some(progress_count) {
            self.since = now;
        }
        now.saturating_sub(self.since)
    }
}

impl Core {
    #[inline]
    fn choose_action(
        &self,
        transport: &AnyTransport,
        now: Nanoseconds,
        waited: Nanoseconds,
    ) -> Action {
        let timing = &self.timing;
        let demand = if timing.is_crowded { transport.survey_cpu() } else { Default::default() };
        let is_computing =
            demand.running_since.is_some_and(|since| now.saturating_sub(since) > timing.long_run);
        match is_computing || self.contention.is_present(now) {
            false if demand.has_runnable_rank => Action::Yield,
            false if waited < timing.spin_before_yield => Action::Spin,
            false => Action::Yield,
            true if waited < timing.spin_before_block => Action::Spin,
            true => Action::Block,
        }
    }

    /// Publishes that this thread gives up the CPU at `now`, until `awaited` comes.
    fn prepare_to_leave_cpu(
        &self,
        transport: &mut AnyTransport,
        now: Nanoseconds,
        awaited: Awaited<'_>,
    ) {
        transport.signal();
        transport.set_waiting(now, awaited);
        self.signals.is_off_cpu.store(true, Relaxed);
    }

    /// Publishes that this thread runs again, and returns the time.
    fn return_to_cpu(&self, transport: &mut AnyTransport) -> Nanoseconds {
        let now = self.platform.now();
        transport.set_running(now);
        self.signals.is_active.store(true, Relaxed);
        self.signals.is_off_cpu.store(false, Relaxed);
        now
    }

    /// [`return_to_cpu`](Self::return_to_cpu) after a yield that began at `start`.
    fn finish_yield(&self, transport: &mut AnyTransport, start: Nanoseconds) -> Nanoseconds {
        let now = self.return_to_cpu(transport);
        let slow_yield = self.timing.slow_yield;
        let is_explained_by_ranks = || {
            let demand = transport.survey_cpu();
            demand.running_since.is_some() || now.saturating_sub(demand.last_wait) < slow_yield
        };
        if now - start <= slow_yield {
            let count = &self.contention.fast_yield_count;
            count.store(count.load(Relaxed) + 1, Relaxed);
        } else if !is_explained_by_ranks() {
            self.contention.record_slow_yield(now, slow_yield);
        }
        now
    }
}

/// The lock is held throughout, so where the policy would block, the call creates its request.
impl FrameWait for Core {
    fn wait_for_frames(&self, transport: &mut AnyTransport, mut peers: &[Peer]) {
        let (mut step_count, mut times) = (0, None);
        let reads_clock = self.timing.is_crowded || self.unrecorded_wait.is_some();
        while let [peer, later_peers @ ..] = peers {
            if transport.has_frame(*peer) {
                peers = later_peers;
                continue;
            }
            if step_count >= self.timing.max_idle_steps {
                break;
            }
            if !reads_clock {
                transport.spin(&[*peer], POLLS_PER_SPIN);
                step_count += 1;
                continue;
            }
            let (start, now) = times.get_or_insert_with(|| [self.platform.now(); 2].into());
            match self.choose_action(transport, *now, *now - *start) {
                Action::Spin => {
                    transport.spin(&[*peer], POLLS_PER_SPIN);
                    (*now, step_count) = (self.platform.now(), step_count + 1);
                }
                Action::Yield => {
                    self.prepare_to_leave_cpu(transport, *now, Awaited::AllPeers(peers));
                    self.platform.yield_cpu();
                    (*now, step_count) =
                        (self.finish_yield(transport, *now), step_count + YIELD_STEPS);
                }
                Action::Block => break,
            }
        }
        if let (Some(total), Some((start, end))) = (&self.unrecorded_wait, times) {
            total.fetch_add(end - start, Relaxed);
        }
    }
}

impl Guard<'_> {
    /// Reads the clock and how long nothing has moved. `None`: something has moved now, because
    /// payload that had waited too long for its buffer is out of the way.
    #[inline]
    pub(super) fn measure_idle_time(&mut self) -> Option<(Nanoseconds, Nanoseconds)> {
        let (now, progress_count) = (self.core.platform.now(), self.peers().progress_count());
        let waited = self.state().idle_timer.get_elapsed(progress_count, now);
        if waited >= self.core.timing.deferral {
            self.deferral().expire();
            if self.poll_all_peers() {
                return None;
            }
        }
        Some((now, waited))
    }

    /// Waits once, and returns how many idle steps that counts for. `None`: nothing has moved
    /// for so long that the driver should park.
    #[inline]
    pub(super) fn take_idle_step(&mut self, can_block: bool) -> Option<u32> {
        let core = self.core;
        let Some((now, waited)) = self.measure_idle_time() else { return Some(1) };
        let timeout = core.timing.park_after.checked_sub(waited).filter(|&timeout| timeout > 0)?;
        Some(match core.choose_action(self.peers().transport(), now, waited) {
            Action::Spin => {
                if self.waits_only_for_input()
                    && let (transport, Awaited::Peers(peers)) = self.peers().describe_wait()
                {
                    transport.spin(peers, POLLS_PER_SPIN);
                }
                1
            }
            Action::Yield => {
                self.yield_cpu(now, true);
                YIELD_STEPS
            }
            Action::Block => {
                if can_block {
                    self.block(now, timeout.min(core.timing.deferral.max(core.timing.tick)));
                }
                u32::MAX
            }
        })
    }

    /// What a program that polls in a loop owes to the other ranks each time it finds nothing.
    pub fn pause_polling(&mut self) {
        if let Some((now, _)) = self.measure_idle_time()
            && self.core.timing.is_crowded
            && self.peers().transport().survey_cpu().has_runnable_rank
        {
            self.yield_cpu(now, false);
        }
    }

    /// Publishes what the pending operations wait for. Unless this thread `is_waiting` for them,
    /// it can run whatever arrives.
    pub(super) fn publish_wait(&mut self, now: Nanoseconds, is_waiting: bool) {
        let (core, is_known) = (self.core, is_waiting && self.waits_only_for_input());
        let needs_all = self.needs_all_awaited();
        let (transport, awaited) = match self.peers().describe_wait() {
            (transport, _) if !is_known => (transport, Awaited::Unknown),
            (transport, Awaited::Peers(peers)) if needs_all => {
                (transport, Awaited::AllPeers(peers))
            }
            other => other,
        };
        core.prepare_to_leave_cpu(transport, now, awaited);
    }

    fn yield_cpu(&mut self, now: Nanoseconds, is_waiting: bool) {
        let core = self.core;
        self.publish_wait(now, is_waiting);
        self.run_unlocked(|| core.platform.yield_cpu());
        core.finish_yield(self.peers().transport(), now);
    }

    /// Sleeps until the transport has an event. Only one thread can do so at a time.
    #[inline(never)]
    fn block(&mut self, now: Nanoseconds, timeout: Nanoseconds) {
        let core = self.core;
        if self.state().is_thread_blocked {
            return self.yield_cpu(now, true);
        }
        self.state().recall_background(core);
        self.peers().arm(false);
        let has_work = self.poll_all_peers() || self.has_jobs();
        if !(has_work || self.requests().needs_poll() || self.requests().has_deferred()) {
            self.publish_wait(now, true);
            self.state().is_thread_blocked = true;
            self.run_unlocked(|| core.platform.block(timeout));
            self.state().is_thread_blocked = false;
            core.return_to_cpu(self.peers().transport());
            self.peers().disarm();
            // The event may have come from a peer that nothing is expected from.
            self.poll_all_peers();
        }
        self.peers().disarm();
    }
}
