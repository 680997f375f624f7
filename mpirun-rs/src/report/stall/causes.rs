//! The likely causes of a stall: near misses, absent ranks, and cycles.

use std::collections::BTreeMap;

use rankwise_transport::observation::{Address, Attention, Snapshot, Want, is_before};

use super::text::{Folded, absolute, name_collective, tag};
use crate::report::ranges;

/// The most lines for each kind of cause.
const MOST: usize = 5;
/// Of the ranks absent from a collective, or that a group of receives waits for, this many are tried as the way round a cycle.
const FOLLOWED: usize = 16;

/// One line for each cause.
pub fn find(snapshots: &[Option<Snapshot>]) -> Vec<String> {
    let mut misses = Folded::default();
    let mut absences = BTreeMap::new();
    let mut edges = vec![Vec::new(); snapshots.len()];
    for (rank, snapshot) in (0u32..).zip(snapshots) {
        for wait in snapshot.iter().flat_map(|snapshot| &snapshot.waits) {
            let needed = match &wait.want {
                Want::Send { to, unmatched: true, .. } => Vec::from_iter(to.peer),
                Want::Receive { from, unmatched: true, near, .. } => {
                    near.iter().for_each(|near| misses.add(rank, &near_miss(from, near)));
                    match &wait.group {
                        Some(group) => group.sources.iter().copied().take(FOLLOWED).collect(),
                        None => Vec::from_iter(from.peer),
                    }
                }
                Want::Collective { name, sequence, on, everyone, peers } => {
                    let (_, absent) = absences.entry((on.id, *sequence)).or_insert_with(|| {
                        let call = name_collective(wait, name, *sequence, &on.name);
                        (call, absent(snapshots, (on.id, *sequence), *everyone))
                    });
                    // While anyone is absent, waits among those present are no fault of theirs.
                    let late = absent.iter().take(FOLLOWED).copied();
                    late.chain(peers.iter().copied().filter(|peer| absent.contains(peer))).collect()
                }
                Want::Consensus { peers, .. } => peers.clone(),
                _ => continue,
            };
            if wait.attention == Attention::Awaited {
                edges[rank as usize].extend(needed);
            }
        }
    }

    let verb = |ranks: &[u32], one, many| if ranks.len() == 1 { one } else { many };
    let misses = misses.lines.iter().map(|(text, ranks)| {
        format!("near miss: {} {} for {text}", ranges::ranks(ranks), verb(ranks, "waits", "wait"))
    });
    let absences = absences.values().filter(|(_, ranks)| !ranks.is_empty()).map(|(call, ranks)| {
        format!("{} {} not reached {call}", ranges::ranks(ranks), verb(ranks, "has", "have"))
    });
    let cycles = cycles(edges).into_iter().map(|cycle| write_cycle(&cycle));
    let absences = absences.take(MOST).chain(forsaken(snapshots));
    misses.take(MOST).chain(absences).chain(cycles.take(MOST)).collect()
}

/// A line for a rank that waits for any source while all the others are in `finalize`.
fn forsaken(snapshots: &[Option<Snapshot>]) -> Option<String> {
    let has = |snapshot: &Option<Snapshot>, wanted: fn(&Want) -> bool| {
        snapshot.iter().flat_map(|it| &it.waits).any(|wait| wanted(&wait.want))
    };
    let is_open = |rank: &usize| !has(&snapshots[*rank], |want| *want == Want::Finalize);
    let [rank] = (0..snapshots.len()).filter(is_open).collect::<Vec<_>>()[..] else { return None };
    let is_wild = |want: &Want| matches!(want, Want::Receive { from, .. } if from.peer.is_none());
    (snapshots.len() > 1 && has(&snapshots[rank], is_wild)).then(|| {
        format!("rank {rank} waits for any rank, but all others are in finalize: only it can send")
    })
}

fn near_miss(wanted: &Address, queued: &Address) -> String {
    let sender = queued.peer.map(absolute).unwrap_or_default();
    let (ours, theirs) = (tag(wanted), tag(queued));
    match wanted.peer {
        _ if wanted.on.id != queued.on.id => format!(
            "a message on {}; one from {sender} with {theirs} is queued on {}",
            wanted.on.name, queued.on.name
        ),
        Some(peer) if queued.peer != Some(peer) => {
            format!("rank {peer}; a message with {theirs} from {sender} is queued")
        }
        _ => format!("{ours}; a message with {theirs} from {sender} is queued"),
    }
}

/// The ranks that are known not to have started a collective.
fn absent(snapshots: &[Option<Snapshot>], (id, sequence): (u64, u32), everyone: bool) -> Vec<u32> {
    let is_absent = |snapshot: &Snapshot| match snapshot.places.iter().find(|place| place.0 == id) {
        Some((_, next)) => !is_before(sequence, *next),
        // It has not made the communicator yet, unless its list was cut short.
        None => everyone && snapshot.places.len() < Snapshot::MOST_PLACES,
    };
    let ranks = (0..).zip(snapshots);
    ranks.filter(|(_, it)| it.as_ref().is_some_and(is_absent)).map(|(rank, _)| rank).collect()
}

/// Cycles that share no rank, in the graph where each rank waits for its `edges`.
fn cycles(mut edges: Vec<Vec<u32>>) -> Vec<Vec<u32>> {
    let (mut found, mut path) = (Vec::new(), Vec::new());
    let mut place_in_path = vec![None; edges.len()];
    for start in 0..edges.len() as u32 {
        place_in_path[start as usize] = Some(0);
        path.push(start);
        // Each edge is followed once, so the search is linear.
        while let Some(&rank) = path.last() {
            let Some(next) = edges[rank as usize].pop() else {
                place_in_path[rank as usize] = None;
                path.pop();
                continue;
            };
            match place_in_path.get(next as usize) {
                Some(&Some(at)) => {
                    path[at..].iter().for_each(|&member| edges[member as usize].clear());
                    found.push(path[at..].to_vec());
                }
                Some(None) => {
                    place_in_path[next as usize] = Some(path.len());
                    path.push(next);
                }
                None => {}
            }
        }
    }
    found
}

fn write_cycle(cycle: &[u32]) -> String {
    let mut stops: Vec<_> = cycle.iter().chain(&cycle[..1]).map(u32::to_string).collect();
    if stops.len() > 9 {
        stops.splice(4..stops.len() - 2, [format!("({} more)", stops.len() - 6)]);
    }
    format!("cycle: {}, each rank waiting for the next", stops.join(" -> "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_leaves_out_the_ranks_that_only_lead_to_it() {
        let edges = vec![vec![1], vec![2, 5], vec![1], vec![3], vec![0, 2], vec![]];
        assert_eq!(cycles(edges), [vec![1, 2], vec![3]]);
    }

    #[test]
    fn two_ways_to_one_rank_are_no_cycle() {
        assert!(cycles(vec![vec![1, 2], vec![3], vec![3], vec![]]).is_empty());
    }

    #[test]
    fn a_long_cycle_is_shortened() {
        let text = write_cycle(&Vec::from_iter(0..64));
        assert!(text.starts_with("cycle: 0 -> 1 -> 2 -> 3 -> (59 more) -> 63 -> 0,"), "{text}");
    }
}
