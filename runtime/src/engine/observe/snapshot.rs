//! Describing the unfinished operations, for the launcher's stall report.

use rankwise_transport::Peer;
use rankwise_transport::observation::{Address, Attention, Communicator, Want};

use crate::engine::requests::Work;
use crate::engine::transfer::Owner;
use crate::engine::{ANY, ContextId, Engine, FINALIZE, Key, Purpose, RequestId, Space};
use crate::raw::Site;

/// The most peers that a stalled collective names.
const MAX_NAMED_PEERS: usize = 16;

/// An unfinished operation.
#[derive(Clone, Copy)]
pub(crate) struct Pending {
    pub id: RequestId,
    pub kind: PendingKind,
    pub context: ContextId,
    pub site: Site,
    /// As far as its waker and its grant tell.
    pub attention: Attention,
    /// Whether nobody will take its outcome.
    pub is_detached: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PendingKind {
    Collective {
        sequence: u32,
    },
    /// A receive or a probe that no message has matched.
    Receive {
        source: Peer,
        tag: u32,
    },
    /// A send, a receive that a message has matched, or a wait for a window's target.
    Transfer,
    Compound,
    Finalize,
}

/// Calls `visit` with each unfinished operation and its `blocked_since`.
pub(crate) fn visit_pending(engine: &mut Engine, mut visit: impl FnMut(Pending, &mut u32)) {
    for id in engine.transfer.requests.find_unfinished(|_| true) {
        let request = &mut engine.transfer.requests[id];
        let kind = match (&request.work, request.get_unmatched_pattern()) {
            _ if request.context == FINALIZE => PendingKind::Finalize,
            (_, Some(Key { source, tag, .. })) => PendingKind::Receive { source, tag },
            (&Work::Collective(run), _) => {
                PendingKind::Collective { sequence: engine.schedules.identify(run).1 }
            }
            (Work::Compound | Work::FailedCollective, _) => PendingKind::Compound,
            _ => PendingKind::Transfer,
        };
        let attention = match () {
            _ if request.is_detached() => Attention::Background,
            _ if request.has_waker() => Attention::Awaited,
            _ if request.is_granted() => Attention::Background,
            _ => Attention::Unpolled,
        };
        let (context, site, is_detached) = (request.context, request.site, request.is_detached());
        visit(
            Pending { id, kind, context, site, attention, is_detached },
            &mut request.blocked_since,
        );
    }
}

/// The queued messages that no receive has matched, oldest first.
pub(crate) fn list_unexpected(engine: &Engine) -> Vec<Key> {
    let inbound = &engine.transfer.inbound;
    let queued = inbound.find_all(|message| message.owner == Owner::Unexpected);
    queued.into_iter().map(|id| inbound[id].get_address()).collect()
}

/// Each communicator's id, and the sequence number of its next collective.
pub(crate) fn list_sequences(engine: &Engine) -> impl Iterator<Item = (ContextId, u32)> {
    engine.comms.iter().map(|comm| (comm.id(), comm.next_sequence()))
}

/// What request `id` needs. `queued` is from [`list_unexpected`].
pub(crate) fn describe_request(engine: &Engine, id: RequestId, queued: &[Key]) -> Option<Want> {
    let request = &engine.transfer.requests[id];
    let (context, probe) = (request.context, matches!(request.work, Work::Probe(_)));
    let describe = |key| describe_address(engine, key);
    Some(match (&request.work, request.get_unmatched_pattern()) {
        _ if context == FINALIZE => Want::Finalize,
        (_, Some(pattern)) => {
            let near = find_near_miss(pattern, queued).map(describe);
            Want::Receive { from: describe(pattern), probe, unmatched: true, near }
        }
        (Work::Receive(_), _) => {
            let from =
                describe(Key { context, source: request.envelope.peer, tag: request.envelope.tag });
            Want::Receive { from, probe, unmatched: false, near: None }
        }
        (&Work::Send { to, message }, _) => {
            let message = engine.transfer.outbound.inspect(message, id)?;
            let content = message.header.signature().describe(message.header.len());
            Want::Send { to: describe(to), content, unmatched: message.is_unmatched }
        }
        (&Work::Collective(run), _) => {
            let (check, sequence, slot) = engine.schedules.identify(run);
            Want::Collective {
                name: check.name().into(),
                sequence,
                on: Communicator { id: context, name: engine.comms.get_label(context) },
                everyone: engine.comms[slot].peers().len() == engine.transfer.peers.size(),
                peers: engine
                    .schedules
                    .iter_awaited(&engine.transfer, run)
                    .take(MAX_NAMED_PEERS)
                    .collect(),
            }
        }
        (&Work::OneSided { target, goal }, _) => {
            let on = Communicator { id: context, name: engine.comms.get_label(context) };
            Want::Window { awaited: goal.describe().into(), target, on }
        }
        (&Work::Consensus(purpose), _) => {
            let rank = engine.transfer.peers.rank();
            let (sequence, mut peers) = engine.consensus.describe_wait(context, rank);
            peers.truncate(MAX_NAMED_PEERS);
            let name = if purpose == Purpose::Shrink { "shrink" } else { "agree" }.into();
            let on = Communicator { id: context, name: engine.comms.get_label(context) };
            Want::Consensus { name, sequence, on, peers }
        }
        _ => Want::Task,
    })
}

fn describe_address(engine: &Engine, Key { context, source, tag }: Key) -> Address {
    let mut name = engine.comms.get_label(context);
    match Space::of(context) {
        Space::Program => {}
        Space::Internal => {
            let purpose = engine.comms.find(context).and_then(|comm| comm.get_purpose(tag));
            name += &format!(" (inside {})", purpose.unwrap_or("the library"));
        }
        Space::Values => name += " (inside a reduction of values)",
        Space::PartitionSetup | Space::Partitions => name += " (inside a partitioned transfer)",
    }
    let unless_any = |number| (number != ANY).then_some(number);
    Address {
        peer: unless_any(source),
        tag: unless_any(tag),
        on: Communicator { id: context, name },
    }
}

/// The oldest message that `pattern` misses by its tag, else its communicator, else its source.
fn find_near_miss(pattern: Key, queued: &[Key]) -> Option<Key> {
    let corrections: [fn(Key, Key) -> Key; 3] = [
        |pattern, message| Key { tag: message.tag, ..pattern },
        |pattern, message| Key { context: message.context, ..pattern },
        |pattern, message| Key { source: message.source, ..pattern },
    ];
    let messages =
        || queued.iter().copied().filter(|message| Space::of(message.context) == Space::Program);
    corrections.iter().find_map(|correct| messages().find(|&it| correct(pattern, it).matches(it)))
}
