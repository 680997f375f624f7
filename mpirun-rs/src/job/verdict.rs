//! Who gets the blame for a failed job: its status and its last line.

use std::{io, iter::successors};

use rankwise_transport::observation::{Blame, MismatchedCall};

use crate::{Outcome, protocol::Ending};

/// Why a job fails.
pub enum Cause {
    /// This rank failed, aborted, or left while it was needed.
    Rank(u32),
    Other {
        status: i32,
        message: String,
    },
}

impl From<&io::Error> for Cause {
    /// From a failure to write the ranks' output.
    fn from(error: &io::Error) -> Cause {
        let status =
            if error.kind() == io::ErrorKind::BrokenPipe { 128 + libc::SIGPIPE } else { 1 };
        Cause::Other { status, message: format!("cannot write the ranks' output: {error}") }
    }
}

/// What the top launcher knows of a rank.
#[derive(Clone, Default)]
pub struct Rank {
    pub host: String,
    pub pid: Option<i32>,
    /// From PMI's init to its finalize: whether it reads the control channel.
    pub session: Option<bool>,
    pub in_barrier: bool,
    pub finalized: bool,
    /// A rank whose leaving made this one fail.
    pub missed: Option<u32>,
    /// A rank that this one's leaving made fail.
    pub missed_by: Option<u32>,
    /// Who caused the latest error that its program got.
    pub blame: Option<Blame>,
    pub mismatched_call: Option<MismatchedCall>,
    /// The status and the message of its abort.
    pub abort: Option<(i32, String)>,
    /// A rank that could not reach this one while it ran, and why.
    pub cut_off_from: Option<(u32, Box<str>)>,
    /// Whether it was still running when the job began to stop.
    pub stopped: bool,
    pub ending: Option<Ending>,
    /// Whether it ended only after the launcher had signalled it.
    pub signalled: bool,
}

impl Rank {
    /// Whether it is another MPI library's rank that left without saying so, which that
    /// library's other ranks would wait on for ever.
    pub fn skipped_finalize(&self) -> bool {
        self.session == Some(false)
    }

    /// Whether it is one of ours that has initialized and has not left.
    pub fn reads_notices(&self) -> bool {
        self.session == Some(true) && !self.finalized && self.ending.is_none()
    }

    /// Whether it aborted or ended with an error before the launcher signalled it.
    fn has_failed(&self) -> bool {
        let has_error = self.ending.as_ref().is_some_and(|ending| *ending != Ending::Exited(0));
        self.abort.is_some() || has_error && !self.signalled
    }

    /// Whether it ended in a way that is no program's reaction to an error.
    fn has_crashed(&self) -> bool {
        let is_reaction = |ending: &Ending| {
            matches!(ending, Ending::Exited(_)) || ending.status() == 128 + libc::SIGABRT
        };
        !self.signalled && self.ending.as_ref().is_some_and(|ending| !is_reaction(ending))
    }
}

/// The outcome of a job, without its output.
pub fn judge(cause: Option<&Cause>, ranks: &[Rank]) -> Outcome {
    let (status, mut line, failed_rank) = match cause {
        None => return Outcome::default(),
        Some(Cause::Other { status, message }) => (*status, message.clone(), None),
        Some(Cause::Rank(first)) => {
            let (rank, status, how) = explain_failure(*first, ranks);
            // The text includes a communicator's name, which must not steer the terminal.
            let how = how.replace(char::is_control, " ");
            (status, format!("{} {how}", name(rank, ranks)), Some(rank))
        }
    };
    let others = (0..)
        .zip(ranks)
        .filter(|(at, rank)| rank.stopped && rank.pid.is_some() && Some(*at) != failed_rank)
        .count();
    let ranks_word = if others == 1 { "rank" } else { "ranks" };
    line += &match (others, failed_rank) {
        (0, _) => String::new(),
        (_, None) => format!("; stopped {others} {ranks_word}"),
        (1, _) if ranks.len() == 2 => "; stopped the other rank".into(),
        _ if others + 1 == ranks.len() => format!("; stopped the other {others} ranks"),
        _ => format!("; stopped {others} other {ranks_word}"),
    };
    // A failed job never looks successful, whatever its rank's own status.
    let status = if status == 0 { 1 } else { status };
    Outcome { status, failure: Some(line), failed_rank, ..Outcome::default() }
}

pub fn name(rank: u32, ranks: &[Rank]) -> String {
    let Rank { host, pid, .. } = &ranks[rank as usize];
    let pid = pid.map(|pid| format!(", pid {pid}")).unwrap_or_default();
    format!("rank {rank} ({host}{pid})")
}

/// The rank that caused the failure that began with `first`, the job's status, and the rest of a
/// sentence about that rank.
fn explain_failure(first: u32, ranks: &[Rank]) -> (u32, i32, String) {
    // News from two hosts may come in either order, so the chain is followed only now.
    let find_cause = |&rank: &u32| {
        let blamed = || Some(resolve_blame(rank, ranks)?.0).filter(|&blamed| blamed != rank);
        ranks[rank as usize].missed.or_else(blamed)
    };
    let mut chain: Vec<_> = successors(Some(first), find_cause).take(ranks.len() + 1).collect();
    if chain.len() > ranks.len() {
        chain.truncate(1);
    }
    let origin = chain[chain.len() - 1];
    let known = &ranks[origin as usize];

    // Ranks on both sides of a broken link exit with errors, and in any order.
    let is_unexplained = known.abort.is_none()
        && (known.signalled || matches!(known.ending, Some(Ending::Exited(_))));
    if is_unexplained && let Some(rank) = ranks.iter().position(|it| it.cut_off_from.is_some()) {
        let (status, how) = departure(&ranks[rank], ranks);
        return (rank as u32, status, how);
    }

    let accusations = chain.iter().filter_map(|&rank| Some((rank, resolve_blame(rank, ranks)?)));
    let accusation = accusations.filter(|(_, (blamed, _))| *blamed == origin).min_by_key(
        // Prefers an accuser whose own end says something.
        |(accuser, _)| !ranks[*accuser as usize].has_failed(),
    );
    let (status, how) = departure(known, ranks);
    match accusation {
        Some((_, (_, action))) if known.has_failed() => {
            (origin, status, format!("{action}, and {how}"))
        }
        Some((accuser, (_, action))) if accuser != origin => {
            let (status, how) = departure(&ranks[accuser as usize], ranks);
            (origin, status, format!("{action}, so rank {accuser} {how}"))
        }
        _ => (origin, status, how),
    }
}

/// The rank that caused the error which `victim` may have failed on, and what that rank did.
fn resolve_blame(victim: u32, ranks: &[Rank]) -> Option<(u32, String)> {
    let known = &ranks[victim as usize];
    let exists = |rank: &u32| (*rank as usize) < ranks.len();
    match known.blame.as_ref().filter(|_| !known.has_crashed())? {
        Blame::Action { rank, action } => exists(rank).then(|| (*rank, action.clone())),
        Blame::Mismatch { rank, peer, call } if exists(rank) && exists(peer) => {
            let (blamed, other) =
                if is_in_majority(*rank, *peer, ranks) { (peer, rank) } else { (rank, peer) };
            Some((*blamed, format!("disagreed with rank {other} on {call}")))
        }
        Blame::Mismatch { .. } => None,
    }
}

/// Whether more ranks made the same call as `rank` than another call, such as `peer`'s.
fn is_in_majority(rank: u32, peer: u32, ranks: &[Rank]) -> bool {
    let Some(own) = ranks[rank as usize].mismatched_call else { return false };
    let others = (0..).zip(ranks).filter(|(other, _)| *other != peer);
    let (same, different): (Vec<_>, Vec<_>) = others
        .filter_map(|(_, other)| other.mismatched_call)
        .filter(|call| (call.context, call.sequence) == (own.context, own.sequence))
        .partition(|call| call.digest == own.digest);
    // `peer` counts even if it only sent, and so finished its call without an error.
    same.len() > different.len() + 1
}

fn departure(rank: &Rank, ranks: &[Rank]) -> (i32, String) {
    if let Some((status, message)) = &rank.abort {
        let colon = if message.is_empty() { "" } else { ": " };
        return (status & 0xff, format!("aborted with status {status}{colon}{message}"));
    }
    if let Some((other, cause)) = &rank.cut_off_from
        && !matches!(rank.ending, Some(Ending::Lost(_)))
    {
        return (1, format!("is out of reach of {}: {cause}", name(*other, ranks)));
    }
    let need = rank.missed_by.map(|other| format!("while rank {other} still needed it"));
    match (&rank.ending, need) {
        (Some(Ending::Exited(0)), None) => (1, "exited without calling MPI_Finalize".into()),
        (Some(Ending::Exited(0)), Some(need)) => (1, format!("exited with status 0 {need}")),
        (Some(ending @ Ending::Lost(_)), _) | (Some(ending), None) => {
            (ending.status(), ending.to_string())
        }
        (Some(ending), Some(_)) if !rank.signalled => (ending.status(), ending.to_string()),
        (_, need) => (1, format!("left the job {}", need.unwrap_or_default())),
    }
}
