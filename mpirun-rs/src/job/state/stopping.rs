//! The steps by which a job is stopped: a warning, a signal, and SIGKILL.

use std::time::Duration;

use libc::{SIGCONT, SIGTERM};
use rankwise_transport::observation::Blame;
use tokio::time::Instant;

use super::{Cause, Rank, State};
use crate::{
    job::hosts::Host,
    protocol::Order,
    report::stall::{self, Occasion},
};

/// Time for processes that hear no notice to end by themselves: ranks that are failing alike and
/// have yet to say why, or a `tee` that outlives its rank.
pub(super) const MOMENT: Duration = Duration::from_millis(250);

/// How long a host gets to confirm that its killed processes are gone.
const LAST_WAIT: Duration = Duration::from_secs(5);

/// Each phase but the first ends at a deadline.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Phase {
    Running,
    /// Survivors have been told of a failure, and may act on it.
    Warned,
    Signalled,
    Killed,
}

impl State<'_> {
    pub fn time_out(&mut self, limit: Duration) {
        let message = format!("timed out after {}", humantime::format_duration(limit));
        let cause = Cause::Other { status: 124, message };
        if self.ranks.iter().all(|rank| rank.session != Some(true)) {
            self.stop(cause, SIGTERM);
        } else if self.begin_stopping(cause) {
            // The report cuts this phase short.
            self.enter(Phase::Warned, 2 * stall::PATIENCE);
            self.survey(Occasion::Timeout);
        }
    }

    /// Moves on to the next phase of stopping.
    pub fn escalate(&mut self) {
        match self.phase {
            Phase::Warned => self.signal_ranks(SIGTERM),
            Phase::Running | Phase::Signalled => {
                self.broadcast(&Order::Kill);
                self.enter(Phase::Killed, LAST_WAIT);
            }
            Phase::Killed => {
                for host in self.hosts.iter_mut().filter(|host| host.is_busy()) {
                    self.printer.note(&format!("{} has not confirmed its ranks' end", host.name));
                    host.give_up();
                }
            }
        }
    }

    /// Fails the job because of `rank`, and unless it keeps going, begins to stop it.
    pub(super) fn fail(&mut self, rank: u32) {
        if self.is_running() && self.job.keep_going {
            self.cause.get_or_insert(Cause::Rank(rank));
        } else if self.begin_stopping(Cause::Rank(rank)) {
            let can_act = |rank: &Rank| rank.ending.is_none() && rank.session == Some(true);
            let most = if self.ranks.iter().any(can_act) { Duration::MAX } else { MOMENT };
            self.enter(Phase::Warned, self.job.grace.min(most));
        }
    }

    /// Stops the job now, even if it would keep going after a failed rank.
    pub(super) fn stop(&mut self, cause: Cause, signal: i32) {
        if self.begin_stopping(cause) {
            self.signal_ranks(signal);
        }
    }

    pub(super) fn stop_after_abort(&mut self, rank: u32) {
        if !matches!(self.ranks[rank as usize].blame, Some(Blame::Mismatch { .. })) {
            self.stop(Cause::Rank(rank), SIGTERM);
        } else if self.begin_stopping(Cause::Rank(rank)) {
            // The other ranks' versions of the collective show which rank is in the minority.
            self.enter(Phase::Warned, self.job.grace.min(MOMENT));
        }
    }

    /// False if the job is stopping already.
    fn begin_stopping(&mut self, cause: Cause) -> bool {
        if self.is_running() {
            self.cause = Some(cause);
            self.ranks.iter_mut().for_each(|rank| rank.stopped = rank.ending.is_none());
        }
        self.is_running()
    }

    fn signal_ranks(&mut self, signal: i32) {
        self.hosts.iter_mut().filter(|host| !host.is_up).for_each(Host::give_up);
        self.broadcast(&Order::Signal(signal));
        // A stopped process handles no signal.
        self.broadcast(&Order::Signal(SIGCONT));
        self.enter(Phase::Signalled, self.job.grace);
    }

    pub(super) fn enter(&mut self, phase: Phase, length: Duration) {
        (self.phase, self.deadline) = (phase, Instant::now().checked_add(length));
    }
}
