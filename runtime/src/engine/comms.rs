//! The communicators of this rank: their names, sequence numbers and failures.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use rankwise_collectives::{Call, Plan, PlanId, Planner, Selector, Team};
use rankwise_transport::log::heard;
use rankwise_transport::observation::is_before;
use rankwise_transport::{Peer, WHOLE};
use rustc_hash::FxHashMap;
use tracing::Level;

use super::Peers;
use super::constants::{HISTORY_LEN, REMEMBERED_FREED_COMMS};
use super::header::{Header, Kind};
use super::hot_map::HotMap;
use super::schedule::Check;
use super::table::Table;
use crate::error::Error;

/// A communicator's id on the wire, unique in the job: the rank that allocated it, and a count.
pub(crate) type ContextId = u64;

/// The barrier of `finalize` has its own, so that it works after the world has failed.
pub(crate) const FINALIZE: ContextId = 1;
/// The bits of a message's context that hold its [`Space`].
const SPACE_BITS: ContextId = 7 << 61;
/// The bits of a context id that count the allocations of one rank.
const COUNT_BITS: u32 = 40;

/// The context of the world whose rank 0 is `first_peer`.
pub(crate) const fn get_world_context(first_peer: Peer) -> ContextId {
    (first_peer as u64) << COUNT_BITS
}

/// A context that ranks find without communication, and that no rank allocates.
pub(crate) fn derive_context(digest: u64) -> ContextId {
    Space::strip(digest) | 1 << 60
}

/// Keeps the kinds of point-to-point message on a communicator apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u64)]
pub(crate) enum Space {
    Program = 0,
    /// For making communicators.
    Internal = 1 << 61,
    /// The messages that pair a partitioned send with its receive.
    PartitionSetup = 2 << 61,
    Partitions = 3 << 61,
    /// The steps of a reduction of serde values.
    Values = 4 << 61,
}

impl Space {
    const ALL: [Space; 5] =
        [Space::Program, Space::Internal, Space::PartitionSetup, Space::Partitions, Space::Values];

    /// The context of this space's messages on the communicator `context`.
    #[inline(always)]
    pub fn apply(self, context: ContextId) -> ContextId {
        context | self as u64
    }

    /// The communicator of a message with `context`.
    #[inline(always)]
    pub fn strip(context: ContextId) -> ContextId {
        context & !SPACE_BITS
    }

    /// The space of a message with `context`.
    pub fn of(context: ContextId) -> Space {
        Space::ALL
            .into_iter()
            .find(|&it| it as u64 == context & SPACE_BITS)
            .unwrap_or(Space::Internal)
    }
}

/// A communicator's index on this rank.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct CommSlot(u32);

/// Why a communicator has failed.
#[derive(Clone)]
pub(super) struct CommFailure {
    pub context: ContextId,
    pub error: Box<Error>,
    /// The sequence number of a ragged call, if the error lacks the other side's counts.
    pub incomplete_call: Option<u32>,
    /// The rank that told this one, and may die before it has told all others.
    pub informant: Option<Peer>,
}

impl CommFailure {
    pub fn new(context: ContextId, error: Box<Error>) -> Box<CommFailure> {
        let context = Space::strip(context);
        Box::new(CommFailure { context, error, incomplete_call: None, informant: None })
    }

    /// This failure with the `counts` of `peer` as the other side, if they differ from the first.
    pub fn add_other_counts(&self, peer: usize, counts: &str) -> Option<Box<CommFailure>> {
        let Error::CollectiveMismatch { rank, call, here, .. } = *self.error.clone() else {
            return None;
        };
        let error = (here != counts).then(|| Error::CollectiveMismatch {
            rank,
            peer,
            call,
            here,
            there: counts.into(),
        });
        Some(CommFailure::new(self.context, error?.into()))
    }

    /// A lost rank ends a communicator's collectives, but the survivors can still exchange messages.
    pub fn stops_messages(&self) -> bool {
        !matches!(*self.error, Error::RankLost { .. } | Error::RankFinalized { .. })
    }

    /// Tells the other `members` of the communicator.
    pub fn send_to(&self, peers: &mut Peers, members: &[Peer]) {
        let mut payload = postcard::to_vec(&self.error).unwrap_or_default();
        if payload.len() > WHOLE {
            let text = self.error.to_string();
            let short = Error::InvalidArgument(text[..text.floor_char_boundary(WHOLE - 8)].into());
            payload = postcard::to_vec(&short).unwrap_or_default();
        }
        let mut header = Header::about(Kind::Revoke, self.incomplete_call.is_some().into());
        (header.context, header.tag) = (self.context, self.incomplete_call.unwrap_or(0));
        for &peer in members {
            if peer != peers.rank() {
                peers.add_subscriber(peer);
                peers.send_control(peer, header, &payload);
            }
        }
    }

    pub fn is_revocation(&self) -> bool {
        matches!(*self.error, Error::Revoked { .. })
    }

    /// Whether it takes the place of an `earlier` failure of the same communicator.
    pub fn replaces(&self, earlier: &CommFailure) -> bool {
        self.is_revocation() && !earlier.stops_messages()
    }
}

pub(crate) struct Communicator {
    id: ContextId,
    name: Option<Box<str>>,
    team: Team,
    /// By the team's numbering.
    peers: Arc<[Peer]>,
    next_sequence: u32,
    /// By sequence number modulo its length.
    history: [(u32, Check); HISTORY_LEN],
    selector: Selector,
    planner: Planner,
    last_plan: Option<PlanId>,
    /// Failed members that a receive from any source has reported.
    acknowledged: Vec<Peer>,
    /// What the library's own messages of each tag are for, to say in a stall report.
    purposes: FxHashMap<u32, String>,
    /// The communicator's handle and its recorded collectives.
    user_count: usize,
}

impl Communicator {
    #[inline(always)]
    pub fn id(&self) -> ContextId {
        self.id
    }

    #[inline(always)]
    pub fn team(&self) -> &Team {
        &self.team
    }

    #[inline(always)]
    pub fn peers(&self) -> &[Peer] {
        &self.peers
    }

    pub fn get_label(&self) -> String {
        let (creator, count) = (self.id >> COUNT_BITS, self.id & ((1 << COUNT_BITS) - 1));
        self.name.as_deref().map_or_else(|| format!("communicator {creator}.{count}"), String::from)
    }

    pub fn set_name(&mut self, name: &str) {
        // A name goes into errors, which must fit in one frame.
        self.name = Some(name[..name.floor_char_boundary(128)].into());
    }

    /// Records, or forgets, what the library's own messages with `tag` are for.
    pub fn set_purpose(&mut self, tag: u32, purpose: Option<&str>) {
        match purpose {
            Some(purpose) => self.purposes.insert(tag, purpose.into()),
            None => self.purposes.remove(&tag),
        };
    }

    pub(super) fn get_purpose(&self, tag: u32) -> Option<&str> {
        self.purposes.get(&tag).map(String::as_str)
    }

    /// Replaces the job's selector, before the first collective.
    pub fn set_selector(&mut self, selector: Selector) {
        self.selector = selector;
    }

    pub fn get_last_algorithm(&self) -> Option<&'static str> {
        self.last_plan.map(|id| self.planner[id].algorithm)
    }

    pub fn next_sequence(&self) -> u32 {
        self.next_sequence
    }

    /// Takes the next `count` sequence numbers, and returns the first.
    #[inline(always)]
    pub(super) fn take_sequences(&mut self, count: u32) -> u32 {
        let first = self.next_sequence;
        self.next_sequence = first.wrapping_add(count);
        first
    }

    /// Selects the plan of a call that has been given `sequence`, and remembers the call.
    #[inline(always)]
    pub(super) fn begin_call(&mut self, call: &Call, sequence: u32, check: Check) -> PlanId {
        self.history[sequence as usize % HISTORY_LEN] = (sequence, check);
        let plan =
            self.planner.find_plan(&self.team, call).unwrap_or_else(|| self.build_plan(call));
        *self.last_plan.insert(plan)
    }

    #[cold]
    fn build_plan(&mut self, call: &Call) -> PlanId {
        if self.user_count == 1 {
            self.planner.trim();
        }
        let mut build = || self.planner.get_plan(&self.selector, &self.team, call);
        // The user must see the warning about a forced algorithm that cannot apply.
        if self.selector.is_forced(call.kind) { heard(Level::WARN, build) } else { build() }
    }

    #[inline(always)]
    pub(super) fn get_plan(&self, id: PlanId) -> &Plan {
        &self.planner[id]
    }

    /// The check of a recent call.
    pub(super) fn get_past_check(&self, sequence: u32) -> Option<Check> {
        let (stored, check) = self.history[sequence as usize % HISTORY_LEN];
        (stored == sequence && check != Check::NONE).then_some(check)
    }

    /// The other ranks that messages come from, starting after this one.
    pub(super) fn iter_senders(&self) -> impl Iterator<Item = Peer> {
        let (local, remote) = self.peers.split_at(self.team.size);
        let sides = match remote {
            [] => [&local[self.team.rank + 1..], &local[..self.team.rank]],
            _ => [remote, &[]],
        };
        sides.into_iter().flatten().copied()
    }

    pub(super) fn is_acknowledged(&self, peer: Peer) -> bool {
        self.acknowledged.contains(&peer)
    }

    pub fn acknowledge(&mut self, peer: Peer) {
        if !self.is_acknowledged(peer) {
            self.acknowledged.push(peer);
        }
    }
}

pub(crate) struct Comms {
    rank: Peer,
    selector: Selector,
    table: Table<Communicator>,
    slots: HotMap<ContextId, CommSlot>,
    /// Also of communicators that this rank is still creating, or has freed: messages of their
    /// collectives may be on their way.
    failures: HotMap<ContextId, Box<CommFailure>>,
    /// The latest that were freed, each with its next sequence number.
    freed: VecDeque<(ContextId, u32)>,
    allocated_count: u64,
}

impl Comms {
    pub(super) fn new(rank: Peer, selector: Selector) -> Comms {
        let (table, slots, failures, freed) = Default::default();
        Comms { rank, selector, table, slots, failures, freed, allocated_count: 0 }
    }

    /// An id that no communicator of the job has had.
    pub fn allocate_context(&mut self) -> ContextId {
        self.allocated_count += 1;
        u64::from(self.rank) << COUNT_BITS | (FINALIZE + self.allocated_count)
    }

    pub fn open(&mut self, id: ContextId, team: Team, peers: Arc<[Peer]>) -> CommSlot {
        let slot = CommSlot(self.table.insert(|| Communicator {
            id,
            name: None,
            team,
            peers,
            next_sequence: 0,
            history: [(0, Check::NONE); HISTORY_LEN],
            selector: self.selector.clone(),
            planner: Planner::default(),
            last_plan: None,
            acknowledged: Vec::new(),
            purposes: FxHashMap::default(),
            user_count: 1,
        }));
        self.slots.insert(id, slot);
        slot
    }

    #[inline]
    pub(super) fn retain(&mut self, slot: CommSlot) {
        self[slot].user_count += 1;
    }

    /// Ends one use of a communicator. The last frees it.
    #[inline]
    pub fn release(&mut self, slot: CommSlot) {
        let comm = &mut self.table[slot.0];
        comm.user_count -= 1;
        if comm.user_count == 0 {
            self.freed.truncate(REMEMBERED_FREED_COMMS - 1);
            self.freed.push_front((comm.id, comm.next_sequence));
            self.slots.remove(&comm.id);
            self.table.delete(slot.0);
        }
    }

    /// Whether a communicator that was freed lately had been through this collective.
    pub(super) fn was_freed_after(&self, id: ContextId, sequence: u32) -> bool {
        self.freed.iter().any(|&(freed, next)| freed == id && is_before(sequence, next))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Communicator> {
        self.table.iter().map(|(_, comm)| comm)
    }

    pub(super) fn find_slot(&self, id: ContextId) -> Option<CommSlot> {
        self.slots.get(&Space::strip(id)).copied()
    }

    pub(super) fn find(&self, id: ContextId) -> Option<&Communicator> {
        self.find_slot(id).map(|slot| &self[slot])
    }

    pub(super) fn get_label(&self, id: ContextId) -> String {
        self.find(id).map_or_else(|| "a freed communicator".into(), Communicator::get_label)
    }

    #[inline]
    pub(super) fn get_failure(&self, id: ContextId) -> Option<&CommFailure> {
        self.failures.get(&Space::strip(id)).map(|failure| &**failure)
    }

    /// Whether the program has revoked the communicator of a message with context `id`.
    pub fn get_revocation(&self, id: ContextId) -> Option<&Error> {
        self.get_failure(id)
            .filter(|failure| failure.is_revocation())
            .map(|failure| &*failure.error)
    }

    /// Records a failure, and returns the one that it replaces.
    pub(super) fn set_failure(&mut self, failure: Box<CommFailure>) -> Option<Box<CommFailure>> {
        let previous = self.failures.remove(&failure.context);
        self.failures.insert(failure.context, failure);
        previous
    }
}

impl Index<CommSlot> for Comms {
    type Output = Communicator;

    #[inline(always)]
    fn index(&self, slot: CommSlot) -> &Communicator {
        &self.table[slot.0]
    }
}

impl IndexMut<CommSlot> for Comms {
    #[inline(always)]
    fn index_mut(&mut self, slot: CommSlot) -> &mut Communicator {
        &mut self.table[slot.0]
    }
}
