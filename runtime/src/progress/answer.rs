//! What the launcher is told for its stall report, its statistics and its trace.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rankwise_transport::bootstrap::Report;
use rankwise_transport::machine::spawn_without_signals;
use rankwise_transport::observation::{Question, Stats, clock};

use super::Core;
use crate::engine::observe::get_stats;
use crate::observe::{Activity, Timeline, take_pulse, take_snapshot};

impl Core {
    /// Answers on the background thread.
    pub(super) fn answer(&self, question: Question) {
        let look = || {
            let mut engine = self.lock_in_background();
            let driver = engine.state().driving.driver;
            let is_polling = self.signals.is_active.load(Relaxed)
                || self.signals.is_off_cpu.load(Relaxed)
                || driver.is_some();
            (engine, Activity { is_polling, driver })
        };
        let report = match question {
            Question::Clock(asked) => return self.report(&Report::Clock { asked, read: clock() }),
            Question::Pulse(round) => {
                let (mut engine, activity) = look();
                Report::Pulse(take_pulse(&mut engine, activity, round))
            }
            Question::Snapshot(survey, round) => {
                let (mut engine, activity) = look();
                Report::Snapshot(
                    survey,
                    take_snapshot(&mut engine, activity, round, self.shows_sites),
                )
            }
        };
        // A rank that is killed later has then told something.
        self.report_stats(false);
        self.report(&report);
    }

    pub fn get_stats(&self) -> Stats {
        let mut stats = get_stats(&mut self.lock_in_background());
        if let (Some(waiting), Some(unrecorded)) = (&mut stats.waiting, &self.unrecorded_wait) {
            *waiting += Duration::from_nanos(unrecorded.load(Relaxed));
        }
        stats
    }

    /// Sends the statistics if the launcher has asked for them. It ignores any after the `last`.
    pub fn report_stats(&self, last: bool) {
        if self.unrecorded_wait.is_some() {
            self.report(&Report::Stats { stats: self.get_stats(), last });
        }
    }

    /// Starts sending the timeline, if the job is traced.
    pub fn start_reporting(self: &Arc<Core>) -> io::Result<()> {
        let Some(timeline) = Timeline::get().filter(|_| self.control.is_some()) else {
            return Ok(());
        };
        let core = self.clone();
        let serve = move || timeline.serve(|report| core.report(report));
        spawn_without_signals("rankwise-trace", serve).map(drop)
    }

    /// Sends the rest of what has been recorded, while the background thread still runs.
    pub fn end_reporting(&self) {
        self.report_stats(true);
        if let Some(timeline) = Timeline::get().filter(|_| self.control.is_some()) {
            timeline.close(|report| self.report(report));
        }
    }
}
