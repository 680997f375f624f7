//! How far another host's clock is ahead of the launcher's.
//!
//! A rank reads its clock between the launcher's question and its hearing the answer, which bounds
//! the difference from both sides. A round of questions narrows the bounds. Rounds are repeated
//! while the host records, since clocks drift.

/// Questions in a round, and the nanoseconds from the start of one round to the next.
const QUESTIONS: u32 = 16;
const BETWEEN_ROUNDS: u64 = 1_000_000_000;

#[derive(Default)]
pub struct Clock {
    /// Nanoseconds.
    pub ahead: i64,
    /// Whether a round has been completed.
    pub known: bool,
    round: Option<Round>,
}

struct Round {
    began: u64,
    left: u32,
    least: i64,
    most: i64,
}

impl Clock {
    /// Begins a round if one is due, also in place of one whose rank has gone silent.
    pub fn begin_round(&mut self, now: u64) -> bool {
        let due = self.round.as_ref().is_none_or(|round| now - round.began >= BETWEEN_ROUNDS);
        if due {
            self.settle();
            self.round =
                Some(Round { began: now, left: QUESTIONS, least: i64::MIN, most: i64::MAX });
        }
        due
    }

    /// Takes in an answer, and says whether to ask again.
    pub fn hear(&mut self, asked: u64, read: u64, heard: u64) -> bool {
        let is_current = |round: &&mut Round| round.left > 0 && asked >= round.began;
        let Some(round) = self.round.as_mut().filter(is_current) else { return false };
        round.least = round.least.max(read.wrapping_sub(heard) as i64);
        round.most = round.most.min(read.wrapping_sub(asked) as i64);
        round.left -= 1;
        let again = round.left > 0;
        if !again {
            self.settle();
        }
        again
    }

    /// Draws the conclusion from the answers so far. An estimate that they allow is kept, so hosts
    /// that share a kernel stay exactly aligned, and a round on a busy link does no harm.
    pub fn settle(&mut self) {
        if let Some(round) = self.round.as_ref().filter(|round| round.left < QUESTIONS) {
            if !(round.least..=round.most).contains(&self.ahead) {
                self.ahead = round.least.midpoint(round.most);
            }
            self.known = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A round against a clock that is `ahead`, in which the quickest trip takes 100 each way.
    fn round(clock: &mut Clock, mut now: u64, ahead: i64) {
        assert!(clock.begin_round(now) && !clock.begin_round(now + 1));
        for (out, back) in [(100, 9000), (7000, 100), (500, 800)].into_iter().cycle() {
            let (asked, read) = (now, (now + out).wrapping_add_signed(ahead));
            now += out + back;
            if !clock.hear(asked, read, now) {
                break;
            }
        }
    }

    #[test]
    fn the_quickest_trip_each_way_decides_and_drift_is_followed() {
        let mut clock = Clock::default();
        for (second, ahead) in [(10, -5_000_000_000), (11, -5_000_050_000)] {
            round(&mut clock, second * BETWEEN_ROUNDS, ahead);
            assert_eq!((clock.known, clock.ahead), (true, ahead));
        }
    }

    #[test]
    fn a_clock_that_may_be_the_launchers_own_is_left_alone() {
        let mut clock = Clock::default();
        round(&mut clock, BETWEEN_ROUNDS, 60);
        assert_eq!((clock.known, clock.ahead), (true, 0));
    }
}
