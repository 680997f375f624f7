//! Noticing that the job, or one operation, makes no progress, and asking the ranks why.

mod causes;
mod text;

use std::time::Duration;

use rankwise_transport::observation::{Pulse, Question, Round, Snapshot, Wait};
use tokio::time::Instant;

use crate::job::Rank;

/// How long ranks get to answer. One that is stopped never does.
pub const PATIENCE: Duration = Duration::from_millis(1500);

/// Each pulse wakes every sleeping rank, so they are this far apart at least.
const SHORTEST_ROUND: Duration = Duration::from_millis(250);
const ROUNDS_IN_A_STALL: u32 = 12;
/// Ranks exchange control frames about a newly blocked operation for fewer rounds than this.
const ROUNDS_TO_SETTLE: u32 = 3;

/// Why the ranks are being asked.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// No rank makes progress.
    Stall,
    /// An operation stays blocked while other traffic continues.
    Blocked,
    Signal,
    Timeout,
}

struct Survey {
    occasion: Occasion,
    until: Instant,
    snapshots: Vec<Option<Snapshot>>,
}

pub struct Watch {
    /// How long a stall must last to be reported; zero for never.
    limit: Duration,
    round: Duration,
    next_round: Instant,
    /// The rounds without progress, added up. Unlike the clock, it leaves out a suspension.
    /// `None` if the job has moved on since the round began.
    quiet: Option<Duration>,
    /// Whether the present stall has been reported.
    reported: bool,
    /// What `limit` is for [`Occasion::Blocked`]. Each doubles only with its own reports.
    blocked_limit: Duration,
    clock: Round,
    /// The latest round whose pulses showed that something had moved.
    last_active_round: u32,
    pulses: Vec<Pulse>,
    survey: Option<Survey>,
    surveys: u32,
}

impl Watch {
    pub fn new(limit: Duration) -> Watch {
        let round = SHORTEST_ROUND.max(limit / ROUNDS_IN_A_STALL);
        Watch {
            limit,
            round,
            next_round: Instant::now() + round,
            quiet: None,
            reported: false,
            blocked_limit: limit,
            clock: Round::default(),
            last_active_round: 0,
            pulses: Vec::new(),
            survey: None,
            surveys: 0,
        }
    }

    pub fn set_rank_count(&mut self, rank_count: usize) {
        self.pulses.resize(rank_count, Pulse::default());
        self.survey.iter_mut().for_each(|survey| survey.snapshots.resize(rank_count, None));
    }

    /// When to call [`Watch::question`] and [`Watch::conclude`].
    pub fn alarm(&self) -> Option<Instant> {
        let next_round = (!self.limit.is_zero()).then_some(self.next_round);
        self.survey.as_ref().map(|survey| survey.until).or(next_round)
    }

    /// Notes that a rank has joined, left or ended.
    pub fn stir(&mut self) {
        (self.quiet, self.reported) = (None, false);
    }

    /// What to ask all ranks, if a round is over and the job is `running`.
    pub fn question(&mut self, ranks: &[Rank], running: bool) -> Option<Question> {
        if self.survey.is_some() || Instant::now() < self.next_round {
            return None;
        }
        self.next_round = Instant::now() + self.round;
        self.clock.number += 1;
        let waits = |(rank, pulse): (&Rank, &Pulse)| {
            rank.in_barrier && rank.ending.is_none() || can_answer(rank) && pulse.waits
        };
        let stalled = running && ranks.iter().zip(&self.pulses).any(waits);
        let quiet = self.quiet.filter(|_| stalled).map_or(Duration::ZERO, |it| it + self.round);
        self.quiet = Some(quiet);
        if stalled && quiet >= self.limit && !self.reported {
            return Some(self.survey(Occasion::Stall));
        }
        if running && self.has_overdue_operation(ranks) {
            return Some(self.survey(Occasion::Blocked));
        }
        (running && ranks.iter().any(can_answer)).then_some(Question::Pulse(self.clock))
    }

    /// The last round since which a blocked operation is overdue: other traffic has moved a whole
    /// `blocked_limit` later. A job in which nothing moves is left to [`Occasion::Stall`].
    fn get_overdue_round(&self) -> u32 {
        let round_count = self.blocked_limit.div_duration_f64(self.round).round() as u32;
        self.last_active_round.saturating_sub(round_count.max(ROUNDS_TO_SETTLE))
    }

    fn has_overdue_operation(&self, ranks: &[Rank]) -> bool {
        let unreported = self.clock.reported + 1..=self.get_overdue_round();
        let pulses = ranks.iter().zip(&self.pulses).filter(|(rank, _)| can_answer(rank));
        pulses.filter_map(|(_, pulse)| pulse.blocked_since).any(|since| unreported.contains(&since))
    }

    /// Starts collecting snapshots, and gives the question for all ranks.
    pub fn survey(&mut self, occasion: Occasion) -> Question {
        let (until, snapshots) = (Instant::now() + PATIENCE, vec![None; self.pulses.len()]);
        self.survey = Some(Survey { occasion, until, snapshots });
        self.surveys += 1;
        Question::Snapshot(self.surveys, self.clock)
    }

    pub fn on_pulse(&mut self, rank: u32, pulse: Pulse) {
        if std::mem::replace(&mut self.pulses[rank as usize], pulse).moved != pulse.moved {
            (self.quiet, self.reported) = (self.quiet.map(|_| Duration::ZERO), false);
            self.last_active_round = self.clock.number;
        }
    }

    pub fn on_snapshot(&mut self, rank: u32, number: u32, snapshot: Snapshot) {
        self.on_pulse(rank, snapshot.pulse);
        if let Some(survey) = self.survey.as_mut().filter(|_| number == self.surveys) {
            survey.snapshots[rank as usize] = Some(snapshot);
        }
    }

    /// The report, once every rank has answered or had its time.
    pub fn conclude(&mut self, ranks: &[Rank]) -> Option<(Occasion, String)> {
        let Survey { occasion, mut snapshots, .. } = self.survey.take_if(|survey| {
            let mut answers = ranks.iter().zip(&survey.snapshots);
            answers.all(|(rank, answer)| answer.is_some() || !can_answer(rank))
                || Instant::now() >= survey.until
        })?;
        let heading = match occasion {
            Occasion::Stall => {
                let quiet = self.quiet.filter(|&quiet| quiet >= self.limit)?;
                // A program with long serial phases is not told of each, but a deadlock is later.
                (self.reported, self.limit) = (true, self.limit * 2);
                self.clock.reported = self.clock.number;
                let quiet = humantime::format_duration(Duration::from_secs(quiet.as_secs()));
                format!("no rank has made progress for {quiet}")
            }
            Occasion::Blocked if !self.has_overdue_operation(ranks) => return None,
            Occasion::Blocked => {
                let (overdue_round, limit) = (self.get_overdue_round(), self.blocked_limit);
                (self.clock.reported, self.blocked_limit) = (overdue_round, limit * 2);
                snapshots.iter_mut().flatten().for_each(|it| retain_overdue(it, overdue_round));
                let limit = humantime::format_duration(limit);
                format!(
                    "an operation has made no progress for {limit}, while other traffic continues"
                )
            }
            Occasion::Signal => "what the ranks are doing".into(),
            Occasion::Timeout => "what the ranks were doing at the time limit".into(),
        };
        Some((occasion, text::report(&heading, ranks, &snapshots)))
    }
}

/// Removes the operations of the traffic that continues, unless the rank has no others.
fn retain_overdue(snapshot: &mut Snapshot, overdue_round: u32) {
    let is_overdue = |wait: &Wait| wait.blocked_since.is_some_and(|since| since <= overdue_round);
    if snapshot.waits.iter().any(is_overdue) {
        snapshot.waits.retain(is_overdue);
    }
}

/// Whether the rank's background thread should be reading its control channel.
fn can_answer(rank: &Rank) -> bool {
    rank.reads_notices() && !rank.in_barrier
}
