//! Operations and the stages of collectives as slices of the timeline, with an arrow for each
//! message.
//!
//! Nothing is added to a message. Messages with one address are received in the order in which
//! they were sent, so both ends make the same number for an arrow by counting them.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use rankwise_collectives::{Call, Operand, Plan, Sizes, Step};
use rankwise_transport::Peer;
use rankwise_transport::observation::Slice;
use rustc_hash::FxHashMap;

use crate::engine::comms::Communicator;
use crate::engine::{ANY, ContextId, Envelope, Key, RequestId};
use crate::error::Error;
use crate::observe::{Entry, Timeline};
use crate::raw::Site;

/// The most addresses whose messages are counted. Those to later ones get no arrow.
const MAX_ADDRESSES: usize = 1 << 18;

/// How an operation has ended.
pub(super) struct Ending<'a> {
    pub context: ContextId,
    pub envelope: Envelope,
    /// Whether it is a receive that has taken a message.
    pub delivers: bool,
    pub error: Option<&'a Error>,
    pub is_withdrawn: bool,
}

impl Ending<'_> {
    fn get_address(&self) -> Key {
        Key { context: self.context, source: self.envelope.peer, tag: self.envelope.tag }
    }
}

/// How many messages have gone to (`true`) or come from each address.
#[derive(Default)]
struct Counts(FxHashMap<(Key, bool), u64>);

impl Counts {
    /// The arrow of the next message between `rank` and `other`. `kind` tells collectives' from
    /// point-to-point ones.
    fn take_arrow(&mut self, kind: &str, rank: Peer, other: Key, outgoing: bool) -> Option<u64> {
        if self.0.len() >= MAX_ADDRESSES && !self.0.contains_key(&(other, outgoing)) {
            return None;
        }
        let count = self.0.entry((other, outgoing)).or_default();
        *count += 1;
        let ends = if outgoing { (rank, other.source) } else { (other.source, rank) };
        let mut hasher = DefaultHasher::new();
        (kind, other.context, other.tag, ends, *count).hash(&mut hasher);
        Some(hasher.finish())
    }
}

/// A collective in progress.
#[derive(Default)]
struct Running {
    /// Its communicator, and its sequence number there.
    key: (ContextId, u32),
    counts: Counts,
    /// The arrows that end with the present stage, if one has begun.
    arriving: Option<Vec<u64>>,
}

pub(super) struct Slices {
    rank: Peer,
    timeline: &'static Timeline,
    shows_sites: bool,
    counts: Counts,
    runs: FxHashMap<u32, Running>,
}

impl Slices {
    pub fn new(rank: Peer, timeline: &'static Timeline, shows_sites: bool) -> Slices {
        Slices {
            rank,
            timeline,
            shows_sites,
            counts: Counts::default(),
            runs: FxHashMap::default(),
        }
    }

    fn begin(
        &self,
        (id, name): (RequestId, &str),
        (label, site): (&str, Site),
        add_details: impl FnOnce(&mut Entry<'_>),
    ) {
        self.timeline.begin(Slice::Operation(id.0), None, name, |entry| {
            add_details(entry);
            entry.text("communicator", label);
            if self.shows_sites {
                let site = crate::observe::resolve_site(site);
                entry.text("file", site.file());
                entry.number("line", site.line());
            }
        });
    }

    pub fn begin_send(&mut self, id: RequestId, (to, label): (Key, &str), len: usize, site: Site) {
        let arrow = self.counts.take_arrow("send", self.rank, to, true);
        self.begin((id, "send"), (label, site), |entry| {
            entry.number("to", to.source);
            entry.number("tag", to.tag);
            entry.number("bytes", len as u64);
            arrow.into_iter().for_each(|arrow| entry.arrow(arrow));
        });
    }

    pub fn begin_receive(
        &self,
        operation: (RequestId, &str),
        (pattern, label): (Key, &str),
        site: Site,
    ) {
        self.begin(operation, (label, site), |entry| {
            for (name, value) in [("from", pattern.source), ("tag", pattern.tag)] {
                if value != ANY {
                    entry.number(name, value);
                }
            }
        });
    }

    pub fn begin_one_sided(
        &self,
        operation: (RequestId, &str),
        (target, label): (Peer, &str),
        len: Option<usize>,
        site: Site,
    ) {
        self.begin(operation, (label, site), |entry| {
            entry.number("target", target);
            len.into_iter().for_each(|len| entry.number("bytes", len as u64));
        });
    }

    pub fn begin_collective(
        &mut self,
        id: RequestId,
        (comm, sequence): (&Communicator, u32),
        (call, algorithm): (&Call, &str),
        site: Site,
    ) {
        self.runs.insert(id.0, Running { key: (comm.id(), sequence), ..Running::default() });
        self.begin((id, call.kind.name()), (&comm.get_label(), site), |entry| {
            entry.text("algorithm", algorithm);
            entry.number("number", sequence);
            entry.number("bytes", call.bytes as u64);
        });
    }

    /// Ends a collective's stage and begins its next. `peers` are the members of its team.
    pub fn begin_stage(
        &mut self,
        id: RequestId,
        peers: &[Peer],
        plan: (&Plan, &Sizes),
        first_step: usize,
    ) {
        let Stage { kinds, to, from, sent } = Stage::summarize(plan, first_step);
        let Some(run) = self.runs.get_mut(&id.0).filter(|_| !kinds.is_empty()) else { return };
        run.end_stage(self.timeline, id);
        let (context, tag) = run.key;
        let mut take_arrows = |members: &[usize], is_outgoing| -> Vec<u64> {
            let others = members.iter().map(|&index| Key { context, source: peers[index], tag });
            others
                .filter_map(|it| run.counts.take_arrow("step", self.rank, it, is_outgoing))
                .collect()
        };
        let (leaving, arriving) = (take_arrows(&to, true), take_arrows(&from, false));
        run.arriving = Some(arriving);
        let name = format!("step: {}", kinds.join(", "));
        self.timeline.begin(Slice::Stage(id.0), Some(Slice::Operation(id.0)), &name, |entry| {
            for (name, members) in [("to", &to), ("from", &from)] {
                let mut list = String::new();
                members.iter().for_each(|&index| _ = write!(list, "{} ", peers[index]));
                if !list.is_empty() {
                    entry.text(name, list.trim_end());
                }
            }
            entry.number("bytes sent", sent as u64);
            leaving.iter().for_each(|&arrow| entry.arrow(arrow));
        });
    }

    /// The slice of a finished receive is over, and its message goes back to be counted again.
    pub fn undo_delivery(&mut self, ending: &Ending<'_>) {
        let count =
            self.counts.0.get_mut(&(ending.get_address(), false)).filter(|_| ending.delivers);
        count.into_iter().for_each(|count| *count -= 1);
    }

    pub fn end(&mut self, id: RequestId, ending: &Ending<'_>) {
        let Ending { envelope, delivers, error, is_withdrawn, .. } = *ending;
        if let Some(mut run) = self.runs.remove(&id.0) {
            run.arriving.iter_mut().filter(|_| error.is_some()).for_each(Vec::clear);
            run.end_stage(self.timeline, id);
        }
        let take_arrow = || self.counts.take_arrow("send", self.rank, ending.get_address(), false);
        let arrow = (delivers && !is_withdrawn).then(take_arrow).flatten();
        self.timeline.end(Slice::Operation(id.0), |entry| {
            if let Some(sender) = envelope.sender() {
                entry.number("from", sender);
                entry.number("tag", envelope.tag);
                entry.number("bytes", envelope.len as u64);
            }
            match error {
                Some(error) => entry.text("error", &error.to_string()),
                None if is_withdrawn => entry.text("outcome", "cancelled"),
                None => {}
            }
            arrow.into_iter().for_each(|arrow| entry.arrow(arrow));
        });
    }
}

impl Running {
    fn end_stage(&mut self, timeline: &Timeline, id: RequestId) {
        if let Some(arriving) = self.arriving.take() {
            timeline.end(Slice::Stage(id.0), |entry| {
                arriving.iter().for_each(|&arrow| entry.arrow(arrow));
            });
        }
    }
}

/// The steps up to a wait, summed up.
#[derive(Default)]
struct Stage {
    kinds: Vec<&'static str>,
    to: Vec<usize>,
    from: Vec<usize>,
    sent: usize,
}

impl Stage {
    fn summarize((plan, sizes): (&Plan, &Sizes), first_step: usize) -> Stage {
        let mut stage = Stage::default();
        let is_empty = |region| sizes.resolve(region).len == 0;
        for step in &plan.steps[first_step..] {
            let kind = match *step {
                Step::Wait => break,
                Step::Send { from: region, .. } | Step::Recv { into: region, .. }
                    if plan.skips_empty && is_empty(region) =>
                {
                    continue;
                }
                Step::Copy { into: region, .. } | Step::Zero(region) if is_empty(region) => {
                    continue;
                }
                Step::Send { from, ref to } => {
                    stage.to.extend(to);
                    stage.sent += sizes.resolve(from).len * to.len();
                    "send"
                }
                Step::Recv { from, .. } => {
                    stage.from.push(from);
                    "recv"
                }
                Step::Reduce { ref operands, .. } => {
                    for operand in operands {
                        if let Operand::Peer(peer) = operand {
                            stage.from.push(*peer);
                        }
                    }
                    "reduce"
                }
                Step::Copy { .. } | Step::Zero(_) => "copy",
            };
            if !stage.kinds.contains(&kind) {
                stage.kinds.push(kind);
            }
        }
        stage
    }
}
