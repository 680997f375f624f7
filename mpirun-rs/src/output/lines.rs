//! Merging the output of many ranks into one stream of whole lines. No I/O and no clock.
//!
//! An unfinished line, such as a prompt, is shown after a short wait. It then has the stream to
//! itself for a while, so that it can still be finished in one piece.

use std::{
    collections::BTreeMap,
    io::Write,
    time::{Duration, Instant},
};

use crate::protocol::Stream;

/// How long an unfinished line waits for its end before it is shown.
const SHOW_AFTER: Duration = Duration::from_millis(50);
/// How long other ranks wait for a shown line to end before it is ended for them.
const BREAK_AFTER: Duration = Duration::from_secs(2);
/// The most that is held back for one rank.
const MOST_HELD: usize = 4 << 20;
/// C's stdio writes to a pipe in blocks of this size, cut anywhere in a line.
const STDIO_BLOCK: usize = 4096;

/// A stream of a rank, or of the launcher for `None`.
pub type Source = (Option<u32>, Stream);

#[derive(Default)]
pub struct Lines {
    tagged: bool,
    held: BTreeMap<Source, Held>,
    /// Whose unfinished line the stream ends in, and whether that source has ended.
    open: Option<(Source, bool)>,
}

struct Held {
    bytes: Vec<u8>,
    /// How many of the bytes are whole lines.
    whole: usize,
    since: Instant,
    /// How long the unfinished line waits.
    patience: Duration,
    ended: bool,
}

impl Lines {
    pub fn new(tagged: bool) -> Lines {
        Lines { tagged, ..Lines::default() }
    }

    /// Takes `bytes` from `source`; none at its end.
    pub fn push(&mut self, source: Source, bytes: &[u8], now: Instant) {
        let empty =
            Held { bytes: Vec::new(), whole: 0, since: now, patience: SHOW_AFTER, ended: false };
        let held = self.held.entry(source).or_insert(empty);
        if let Some(last) = bytes.iter().rposition(|&byte| byte == b'\n') {
            held.whole = held.bytes.len() + last + 1;
        }
        held.bytes.extend_from_slice(bytes);
        held.ended = bytes.is_empty();
        held.patience =
            if bytes.len().is_multiple_of(STDIO_BLOCK) { Duration::MAX } else { SHOW_AFTER };
    }

    /// Ends every source.
    pub fn close(&mut self) {
        self.held.values_mut().for_each(|held| held.ended = true);
        self.open = self.open.map(|(source, _)| (source, true));
    }

    /// Whether the stream ends in the middle of a line.
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Adds what is due to `out`, and says how soon more will be.
    pub fn drain(&mut self, now: Instant, out: &mut Vec<u8>) -> Option<Duration> {
        let owner = self.open.map(|(source, _)| source);
        let sources: Vec<_> = owner.into_iter().chain(self.held.keys().copied()).collect();
        let waits = sources.into_iter().filter_map(|source| self.drain_one(source, now, out));
        waits.min().filter(|wait| *wait <= BREAK_AFTER)
    }

    fn drain_one(&mut self, source: Source, now: Instant, out: &mut Vec<u8>) -> Option<Duration> {
        let held = self.held.get_mut(&source)?;
        let (age, full) = (now - held.since, held.bytes.len() > MOST_HELD);
        let all_due = held.ended || (held.whole == 0 && (full || age >= held.patience));
        let due = if all_due { held.bytes.len() } else { held.whole };
        if due > 0 {
            if let Some((_, ended)) = self.open.filter(|(owner, _)| *owner != source) {
                if !ended && !full && age < BREAK_AFTER {
                    return Some(BREAK_AFTER - age);
                }
                out.push(b'\n');
                self.open = None;
            }
            match source.0.filter(|_| self.tagged) {
                None => out.extend_from_slice(&held.bytes[..due]),
                Some(rank) => {
                    for line in held.bytes[..due].split_inclusive(|&byte| byte == b'\n') {
                        if self.open.take().is_none() {
                            let _ = write!(out, "[{rank}] ");
                        }
                        out.extend_from_slice(line);
                    }
                }
            }
            self.open = (held.bytes[due - 1] != b'\n').then_some((source, false));
            held.bytes.drain(..due);
            (held.whole, held.since) = (0, now);
        }
        if !held.bytes.is_empty() {
            return Some(held.patience.saturating_sub(now - held.since));
        }
        if self.open == Some((source, false)) {
            self.open = Some((source, held.ended));
        }
        self.held.remove(&source);
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is shown after each `(milliseconds, rank, text)`; `None` only lets time pass.
    fn shown(script: &[(u64, u32, Option<&str>)]) -> Vec<String> {
        let (start, mut lines) = (Instant::now(), Lines::new(true));
        let step = |&(time, rank, text): &(u64, u32, Option<&str>)| {
            let (now, mut out) = (start + Duration::from_millis(time), Vec::new());
            text.inspect(|text| lines.push((Some(rank), Stream::Stdout), text.as_bytes(), now));
            lines.drain(now, &mut out);
            String::from_utf8(out).unwrap()
        };
        script.iter().map(step).collect()
    }

    #[test]
    fn a_line_written_in_pieces_comes_whole() {
        let script = [(0, 0, Some("a\nb")), (1, 1, Some("x\n")), (2, 0, Some("c\n"))];
        assert_eq!(shown(&script), ["[0] a\n", "[1] x\n", "[0] bc\n"]);
    }

    #[test]
    fn a_shown_prompt_may_be_finished_before_others_speak() {
        let script =
            [(0, 1, Some("? ")), (60, 1, None), (70, 0, Some("x\n")), (900, 1, Some("y\n"))];
        assert_eq!(shown(&script), ["", "[1] ? ", "", "y\n[0] x\n"]);
    }

    #[test]
    fn an_unfinished_line_holds_others_up_only_for_a_while() {
        let script = [(0, 1, Some("? ")), (60, 1, None), (70, 0, Some("x\n")), (2100, 0, None)];
        assert_eq!(shown(&script)[3], "\n[0] x\n");
        let script = [(0, 1, Some("end")), (1, 1, Some("")), (2, 0, Some("x\n"))];
        assert_eq!(shown(&script), ["", "[1] end", "\n[0] x\n"]);
    }

    #[test]
    fn a_line_cut_by_a_stdio_buffer_waits_for_its_end() {
        let block = "x\n".repeat(2047) + "ab";
        let script = [(0, 0, Some(&*block)), (9000, 1, Some("y\n")), (9001, 0, Some("c\n"))];
        assert_eq!(shown(&script)[1..], ["[1] y\n", "[0] abc\n"]);
    }
}
