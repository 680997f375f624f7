//! The stall report's text: a line for each thing that some ranks are doing, then the causes.

use std::collections::HashMap;

use rankwise_transport::observation::{Address, Attention, Group, Snapshot, Wait, Want};

use super::{can_answer, causes};
use crate::{job::Rank, report::ranges};

/// The most lines about ranks.
const MOST_LINES: usize = 40;
/// Fewer ranks than this are clearer with a line each than with peers such as `rank+1`.
const FEWEST_RELATIVE: usize = 4;

/// Distinct texts in the order of their first use, each with the ranks that it is about.
#[derive(Default)]
pub struct Folded {
    places: HashMap<String, usize>,
    pub lines: Vec<(String, Vec<u32>)>,
}

impl Folded {
    /// Ranks must be added in ascending order.
    pub fn add(&mut self, rank: u32, text: &str) {
        let at = *self.places.entry(text.into()).or_insert(self.lines.len());
        match self.lines.get_mut(at) {
            None => self.lines.push((text.into(), vec![rank])),
            Some((_, ranks)) if ranks.last() != Some(&rank) => ranks.push(rank),
            Some(_) => {}
        }
    }

    fn count(&self, text: &str) -> usize {
        self.places.get(text).map_or(0, |&at| self.lines[at].1.len())
    }
}

pub fn report(heading: &str, ranks: &[Rank], snapshots: &[Option<Snapshot>]) -> String {
    let Folded { lines, .. } = fold(ranks, snapshots);
    let line = |(text, about): &(String, Vec<u32>)| format!("{}: {text}", subject(about, ranks));
    let mut shown: Vec<_> = lines.iter().take(MOST_LINES).map(line).collect();
    if lines.len() > MOST_LINES {
        shown.push(format!("and {} more lines", lines.len() - MOST_LINES));
    }
    shown.extend(causes::find(snapshots));
    // A communicator's name is the program's text, and must not steer the terminal.
    let printable = |line: &String| line.replace(char::is_control, " ");
    shown.iter().fold(heading.into(), |report, line| report + "\n  " + &printable(line))
}

/// Each operation goes with as many others as possible: by its peer, or by its distance to it.
fn fold(ranks: &[Rank], snapshots: &[Option<Snapshot>]) -> Folded {
    let size = ranks.len() as i64;
    let mut spellings = Vec::new();
    for ((rank, known), snapshot) in (0u32..).zip(ranks).zip(snapshots) {
        let relative = |peer: u32| {
            let ahead = (i64::from(peer) - i64::from(rank)).rem_euclid(size);
            format!("rank{:+}", if 2 * ahead > size { ahead - size } else { ahead })
        };
        let waits = snapshot.iter().flat_map(|snapshot| &snapshot.waits);
        let spell = |wait: &Wait| {
            let is_collective = matches!(wait.want, Want::Collective { .. });
            (is_collective, rank, [operation(wait, &absolute), operation(wait, &relative)])
        };
        let rest = remainder(known, snapshot.as_ref());
        spellings.extend(waits.map(spell).chain(rest.map(|it| (false, rank, [it.clone(), it]))));
    }
    // Collectives come first, so that the limit on lines never hides one.
    spellings.sort_by_key(|(is_collective, ..)| !is_collective);
    let (mut all, mut chosen) = (Folded::default(), Folded::default());
    for (_, rank, texts) in &spellings {
        texts.iter().for_each(|text| all.add(*rank, text));
    }
    for (_, rank, [absolute, relative]) in &spellings {
        let is_better = all.count(relative) >= FEWEST_RELATIVE.max(all.count(absolute) + 1);
        chosen.add(*rank, if is_better { relative } else { absolute });
    }
    chosen
}

/// Names ranks, with their host if they have one, and the process of a single rank.
fn subject(about: &[u32], ranks: &[Rank]) -> String {
    let (name, Rank { host, pid, .. }) = (ranges::ranks(about), &ranks[about[0] as usize]);
    let is_there = |rank: &Rank| rank.host == *host;
    match (about, pid) {
        ([_], Some(pid)) => format!("{name} ({host}, pid {pid})"),
        _ if ranks.iter().all(is_there) => name,
        _ if about.iter().all(|&rank| is_there(&ranks[rank as usize])) => {
            format!("{name} ({host})")
        }
        _ => name,
    }
}

/// What there is to say of a rank besides the operations that it has described.
fn remainder(rank: &Rank, snapshot: Option<&Snapshot>) -> Option<String> {
    let text = match (snapshot, &rank.ending) {
        (Some(Snapshot { omitted: more @ 1.., .. }), _) => &format!("in {more} more operations"),
        (Some(snapshot), _) if !snapshot.waits.is_empty() => return None,
        (Some(snapshot), _) if snapshot.pulse.waits => "making calls that do not wait",
        (Some(_), _) => "in no operation: computing, or blocked outside the library",
        (None, Some(ending)) => &ending.to_string(),
        (None, _) if rank.finalized => "finalized",
        (None, _) if rank.in_barrier => "in init, waiting for the other ranks to join",
        (None, _) if can_answer(rank) => "not answering: stopped, or held by a debugger",
        (None, _) if rank.session.is_some() => "using another MPI library, which cannot be asked",
        (None, _) => "not in the job: before init, after leaving, or not an MPI program",
    };
    Some(text.into())
}

pub fn absolute(peer: u32) -> String {
    format!("rank {peer}")
}

pub fn tag(address: &Address) -> String {
    address.tag.map_or("any tag".into(), |tag| format!("tag {tag}"))
}

/// As in `barrier #2 on world`, or `gmove (alltoallv #2 on world)`.
pub fn name_collective(wait: &Wait, name: &str, sequence: u32, communicator: &str) -> String {
    let collective = format!("{name} #{sequence} on {communicator}");
    match &wait.call {
        Some(call) if call != name => format!("{call} ({collective})"),
        _ => collective,
    }
}

/// As in `500 messages from rank 1 with tags 1 to 500`.
fn describe_receives(group: &Group, peer: &dyn Fn(u32) -> String) -> String {
    let sources = match group.sources[..] {
        [] => "any rank".into(),
        [source] => peer(source),
        _ => ranges::ranks(&group.sources),
    };
    let tags = match group.tags {
        None => "any tag".into(),
        Some((lowest, highest)) if lowest == highest => format!("tag {lowest}"),
        Some((lowest, highest)) => format!("tags {lowest} to {highest}"),
    };
    format!("{} messages from {sources} with {tags}", group.count)
}

fn operation(wait: &Wait, peer: &dyn Fn(u32) -> String) -> String {
    let end = |address: &Address| {
        let who = address.peer.map_or("any rank".into(), peer);
        format!("{who} with {} on {}", tag(address), address.on.name)
    };
    let what = match &wait.want {
        Want::Send { to, content, unmatched } => {
            let why = if *unmatched { ", which no receive has matched" } else { "" };
            format!("sending {content} to {}{why}", end(to))
        }
        Want::Receive { from, probe, unmatched: true, .. } if let Some(group) = &wait.group => {
            let verb = if *probe { "probing for" } else { "receiving" };
            format!("{verb} {} on {}", describe_receives(group, peer), from.on.name)
        }
        Want::Receive { from, probe: true, .. } => {
            format!("probing for a message from {}", end(from))
        }
        Want::Receive { from, unmatched: true, .. } => format!("receiving from {}", end(from)),
        Want::Receive { from, .. } => format!("receiving the rest of a message from {}", end(from)),
        Want::Collective { name, sequence, on, .. } => {
            format!("in {}", name_collective(wait, name, *sequence, &on.name))
        }
        Want::Consensus { name, sequence, on, peers } => {
            let peers: Vec<_> = peers.iter().map(|&it| peer(it)).collect();
            format!("in {name} #{sequence} on {}, waiting for {}", on.name, peers.join(", "))
        }
        Want::Window { awaited, target, on } => {
            format!("waiting for {awaited} at {} in {}", peer(*target), on.name)
        }
        Want::Task => "in a task that waits outside the library".into(),
        Want::Finalize => "in finalize".into(),
    };
    let what = match (&wait.want, &wait.call) {
        (Want::Collective { .. } | Want::Consensus { .. }, _) | (_, None) => what,
        (_, Some(call)) => format!("in {call} ({what})"),
    };
    let what = match (&wait.want, &wait.group) {
        (Want::Receive { unmatched: true, .. }, _) | (_, None) => what,
        (_, Some(group)) => format!("{what}, and {} more like it", group.count - 1),
    };
    let site = wait.site.as_ref().map_or(String::new(), |site| format!(", at {site}"));
    let attention = match wait.attention {
        Attention::Awaited => "",
        Attention::Unpolled => "; its future is not being polled",
        Attention::Background => "; started, and not awaited yet",
    };
    format!("{what}{site}{attention}")
}
