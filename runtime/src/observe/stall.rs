//! Summarizes the engine's pending operations for the launcher's stall report.

use std::collections::BTreeSet;

use rankwise_transport::observation::{Attention, Group, Pulse, Round, Snapshot, Wait, Want};
use rustc_hash::FxHashMap;

use super::caller::get_call_name;
use crate::engine::observe::{
    Pending, PendingKind, describe_request, list_sequences, list_unexpected, visit_pending,
};
use crate::engine::{ANY, Engine, RequestId};

/// The most entries in a snapshot.
const MAX_WAITS: usize = 32;
/// Fewer operations than this from one call site get an entry each.
const MIN_GROUP_SIZE: usize = 4;
/// The most members of a group that are searched for a near miss.
const MAX_NEAR_MISS_SEARCHES: usize = 16;

/// What the program is doing, beyond what the engine records.
#[derive(Clone, Copy)]
pub(crate) struct Activity {
    /// Whether it is making passes, so that it may be testing any operation.
    pub is_polling: bool,
    /// The operation whose future drives progress, and so has stored no waker.
    pub driver: Option<RequestId>,
}

impl Activity {
    fn is_blocked_on(self, operation: &Pending) -> bool {
        operation.attention != Attention::Background || self.driver == Some(operation.id)
    }
}

/// Stamps each operation that the program is blocked on with the first round that found it so.
///
/// It visits every pending operation, once for each question of the launcher.
pub(crate) fn take_pulse(engine: &mut Engine, activity: Activity, round: Round) -> Pulse {
    let mut pulse = Pulse {
        moved: engine.peers().progress_count(),
        waits: activity.is_polling,
        blocked_since: None,
    };
    visit_pending(engine, |operation, blocked_since| {
        if !activity.is_blocked_on(&operation) {
            *blocked_since = 0;
            return;
        }
        pulse.waits = true;
        // `finalize` rightly waits for as long as other ranks work.
        if *blocked_since == 0 && operation.kind != PendingKind::Finalize {
            *blocked_since = round.number;
        }
        if *blocked_since > round.reported {
            let oldest = pulse.blocked_since.get_or_insert(*blocked_since);
            *oldest = (*oldest).min(*blocked_since);
        }
    });
    pulse
}

/// A pending operation, and the round of [`Wait::blocked_since`].
type Entry = (Pending, Option<u32>);

/// With `show_sites`, each operation has the file and line of its call.
pub(crate) fn take_snapshot(
    engine: &mut Engine,
    activity: Activity,
    round: Round,
    show_sites: bool,
) -> Snapshot {
    let pulse = take_pulse(engine, activity, round);
    let groups = group_by_call_site(engine, activity);
    let queued = list_unexpected(engine);
    let describe = |members: &Vec<Entry>| {
        let (first, blocked_since) = members[0];
        let searched = members.iter().take(MAX_NEAR_MISS_SEARCHES);
        let wants =
            searched.filter_map(|(operation, _)| describe_request(engine, operation.id, &queued));
        let want = wants.min_by_key(|want| !matches!(want, Want::Receive { near: Some(_), .. }))?;
        Some(Wait {
            want,
            attention: first.attention,
            site: show_sites.then(|| format!("{}:{}", first.site.file(), first.site.line())),
            call: get_call_name(first.site).map(String::from),
            blocked_since,
            group: (members.len() > 1).then(|| summarize_group(members)),
        })
    };
    Snapshot {
        pulse,
        waits: groups.iter().take(MAX_WAITS).filter_map(describe).collect(),
        omitted: groups.iter().skip(MAX_WAITS).map(Vec::len).sum(),
        places: list_sequences(engine).take(Snapshot::MOST_PLACES).collect(),
    }
}

/// The pending operations in the report's order: collectives, then what the program is blocked
/// on, with the smallest groups first. Within a group the oldest is first.
fn group_by_call_site(engine: &mut Engine, activity: Activity) -> Vec<Vec<Entry>> {
    let mut groups = FxHashMap::<_, Vec<Entry>>::default();
    visit_pending(engine, |mut operation, &mut blocked_since| {
        let is_blocked = activity.is_blocked_on(&operation);
        if activity.is_polling && !operation.is_detached {
            operation.attention = Attention::Awaited;
        }
        let Pending { site, context, attention, kind, .. } = operation;
        let key = (site, context, attention, is_blocked, std::mem::discriminant(&kind));
        groups.entry(key).or_default().push((operation, Some(blocked_since).filter(|&it| it > 0)));
    });
    // A compound operation that is communicating shows as the operations that it has started.
    let is_compound = |members: &[Entry]| members[0].0.kind == PendingKind::Compound;
    if !groups.values().all(|members| is_compound(members)) {
        groups.retain(|_, members| !is_compound(members));
    }
    let get_age_order = |(operation, since): &Entry| (since.unwrap_or(u32::MAX), operation.kind);
    let mut ordered = Vec::new();
    for mut members in groups.into_values() {
        members.sort_by_key(get_age_order);
        match members.len() {
            MIN_GROUP_SIZE.. => ordered.push(members),
            _ => ordered.extend(members.into_iter().map(|member| vec![member])),
        }
    }
    ordered.sort_by_key(|members| {
        let (Pending { kind, attention, site, .. }, since) = members[0];
        let is_collective = matches!(kind, PendingKind::Collective { .. });
        (!is_collective, attention, since.is_none(), members.len(), site, kind)
    });
    ordered
}

fn summarize_group(members: &[Entry]) -> Group {
    let patterns = members.iter().filter_map(|(operation, _)| match operation.kind {
        PendingKind::Receive { source, tag } => Some((source, tag)),
        _ => None,
    });
    let sources: BTreeSet<_> = patterns.clone().map(|(source, _)| source).collect();
    let tags = patterns.map(|(_, tag)| tag);
    Group {
        count: members.len(),
        sources: if sources.contains(&ANY) { Vec::new() } else { Vec::from_iter(sources) },
        tags: tags.clone().min().zip(tags.max()).filter(|&(_, highest)| highest != ANY),
    }
}
