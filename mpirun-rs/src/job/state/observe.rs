//! The event loop's part in the [reports](crate::report): asking ranks, and printing.

use rankwise_transport::{
    bootstrap::Notice,
    observation::{Question, Stats},
};
use tokio::{sync::mpsc::UnboundedSender, time::Instant};

use super::{Cause, Phase, State};
use crate::{
    protocol::Order,
    report::{stall::Occasion, trace::Trace},
};

impl State<'_> {
    /// When to call [`State::look`].
    pub fn next_look(&self) -> Option<Instant> {
        self.watch.alarm()
    }

    /// Looks for a stall.
    pub fn look(&mut self) {
        if let Some(question) = self.watch.question(&self.ranks, self.phase == Phase::Running) {
            self.ask(question);
        }
        self.print_stall_report();
    }

    pub(super) fn survey(&mut self, occasion: Occasion) {
        let question = self.watch.survey(occasion);
        self.ask(question);
        self.print_stall_report();
    }

    pub(super) fn on_stats(&mut self, rank: u32, stats: Stats, last: bool) {
        if let Some(tally) = &mut self.tally {
            tally.on_stats(rank, stats, last);
        }
    }

    /// Does `work` on the trace, if there is one, with the index and the agent of `rank`'s host.
    pub(super) fn traced(
        &mut self,
        rank: u32,
        work: impl FnOnce(&mut Trace, (usize, &UnboundedSender<Order>)),
    ) {
        let host = self.places[rank as usize];
        if let Some(trace) = &mut self.trace {
            work(trace, (host, &self.hosts[host].orders));
        }
    }

    /// Completes the trace and the statistics. A file that cannot be written fails the job.
    pub(super) fn finish_reports(&mut self) {
        let (trace, tally) = (self.trace.take(), self.tally.take());
        let remarks = trace.map_or(Ok(Vec::new()), Trace::finish);
        let json = tally.as_ref().map_or(Ok(()), |tally| tally.write_json(&self.ranks));
        tally.and_then(|tally| tally.text()).inspect(|text| self.printer.note(text));
        remarks.iter().flatten().for_each(|remark| self.printer.note(remark));
        for message in [remarks.err(), json.err()].iter().flatten().map(ToString::to_string) {
            match self.cause {
                Some(_) => self.printer.note(&message),
                None => self.cause = Some(Cause::Other { status: 1, message }),
            }
        }
    }

    fn ask(&self, question: Question) {
        self.broadcast(&Order::Notify(None, Notice::Ask(question)));
    }

    /// Prints the report if it is complete.
    pub(super) fn print_stall_report(&mut self) {
        if let Some((occasion, report)) = self.watch.conclude(&self.ranks) {
            self.printer.note(&report);
            if occasion == Occasion::Timeout && self.phase == Phase::Warned {
                self.escalate();
            }
        }
    }
}
