//! The engine's hooks for `--stats` and `--trace`. With both off, a hook costs one branch.
//!
//! An operation that finishes with no request is recorded under the id that it would have had.

use std::time::{Duration, Instant};

use rankwise_collectives::{Call, Plan, Sizes};
use rankwise_transport::Peer;
use rankwise_transport::observation::{Stats, Traffic};
use rustc_hash::{FxHashMap, FxHashSet};

use super::slices::{Ending, Slices};
use crate::engine::comms::Communicator;
use crate::engine::requests::{Receive, Request, Work};
use crate::engine::rma::Address;
use crate::engine::{ContextId, Engine, Envelope, FINALIZE, Key, RequestId, Sink};
use crate::error::Error;
use crate::observe::Timeline;
use crate::raw::Site;

pub(crate) struct Recorder {
    measures: Option<Measures>,
    slices: Option<Slices>,
}

/// The statistics that cost too much to keep always.
struct Measures {
    start: Instant,
    /// The unfinished requests that have been awaited, and since when there has been one.
    awaited: FxHashSet<u32>,
    awaited_since: Instant,
    waited: Duration,
    /// By the names of collective and algorithm.
    algorithms: FxHashMap<(&'static str, &'static str), u64>,
    one_sided: Traffic,
}

impl Recorder {
    pub fn new(
        rank: Peer,
        measures: bool,
        timeline: Option<&'static Timeline>,
        shows_sites: bool,
    ) -> Recorder {
        let (now, (awaited, waited, algorithms, one_sided)) = (Instant::now(), Default::default());
        Recorder {
            measures: measures.then_some(Measures {
                start: now,
                awaited,
                awaited_since: now,
                waited,
                algorithms,
                one_sided,
            }),
            slices: timeline.map(|timeline| Slices::new(rank, timeline, shows_sites)),
        }
    }

    pub(in crate::engine) fn is_measuring(&self) -> bool {
        self.measures.is_some()
    }

    pub(super) fn add_stats(&self, stats: &mut Stats) {
        let Some(measures) = &self.measures else { return };
        let ongoing = (!measures.awaited.is_empty()).then(|| measures.awaited_since.elapsed());
        stats.waiting = Some(measures.waited + ongoing.unwrap_or_default());
        (stats.elapsed, stats.one_sided) = (Some(measures.start.elapsed()), measures.one_sided);
        let to_entry = |(&(kind, name), &count)| (format!("{kind}={name}"), count);
        stats.algorithms = measures.algorithms.iter().map(to_entry).collect();
    }

    #[cold]
    pub(in crate::engine) fn begin_collective(
        &mut self,
        id: RequestId,
        (comm, sequence): (&Communicator, u32),
        (call, algorithm): (&Call, &'static str),
        site: Site,
    ) {
        if let Some(measures) = self.measures.as_mut().filter(|_| comm.id() != FINALIZE) {
            *measures.algorithms.entry((call.kind.name(), algorithm)).or_default() += 1;
        }
        if let Some(slices) = &mut self.slices {
            slices.begin_collective(id, (comm, sequence), (call, algorithm), site);
        }
    }

    /// A collective is about to start the steps from `first_step` up to the next wait.
    #[cold]
    pub(in crate::engine) fn begin_stage(
        &mut self,
        id: RequestId,
        peers: &[Peer],
        plan: (&Plan, &Sizes),
        first_step: usize,
    ) {
        if let Some(slices) = &mut self.slices {
            slices.begin_stage(id, peers, plan, first_step);
        }
    }

    /// The program waits for an unfinished request.
    #[cold]
    pub(in crate::engine) fn begin_wait(&mut self, id: RequestId) {
        if let Some(measures) = &mut self.measures
            && measures.awaited.insert(id.0)
            && measures.awaited.len() == 1
        {
            measures.awaited_since = Instant::now();
        }
    }

    /// A request has been completed, or is about to be withdrawn.
    #[cold]
    pub(in crate::engine) fn end_request(
        &mut self,
        id: RequestId,
        request: &Request,
        error: Option<&Error>,
        is_withdrawn: bool,
    ) {
        if let Some(measures) = &mut self.measures
            && measures.awaited.remove(&id.0)
            && measures.awaited.is_empty()
        {
            measures.waited += measures.awaited_since.elapsed();
        }
        let Some(slices) = &mut self.slices else { return };
        let delivers = matches!(
            request.work,
            Work::Receive(Receive { sink: Sink::Buffer(_), arrival: 1.., .. })
        );
        let ending = Ending {
            context: request.context,
            envelope: request.envelope,
            delivers,
            error,
            is_withdrawn,
        };
        if is_withdrawn && request.is_done() {
            slices.undo_delivery(&ending)
        } else {
            slices.end(id, &ending)
        }
    }
}

/// Calls `work` with the timeline's slices, if there are any, and the id of the next request.
fn with_slices(
    engine: &mut Engine,
    context: ContextId,
    work: impl FnOnce(&mut Slices, RequestId, &str),
) {
    let id = engine.transfer.requests.next_id();
    if let Some(slices) = engine.transfer.requests.recorder().and_then(|it| it.slices.as_mut()) {
        work(slices, id, &engine.comms.get_label(context));
    }
}

pub(in crate::engine) fn begin_send(engine: &mut Engine, to: Key, len: usize, site: Site) {
    with_slices(engine, to.context, |slices, id, label| {
        slices.begin_send(id, (to, label), len, site)
    });
}

pub(in crate::engine) fn begin_receive(
    engine: &mut Engine,
    pattern: Key,
    is_probe: bool,
    site: Site,
) {
    let name = if is_probe { "probe" } else { "recv" };
    with_slices(engine, pattern.context, |slices, id, label| {
        slices.begin_receive((id, name), (pattern, label), site)
    });
}

/// An operation has finished with no request. A receive gives the `envelope` of its message.
#[cold]
pub(in crate::engine) fn end_unrecorded(
    engine: &mut Engine,
    context: ContextId,
    envelope: Option<Envelope>,
) {
    let (delivers, envelope) = (envelope.is_some(), envelope.unwrap_or(Envelope::NONE));
    let ending = Ending { context, envelope, delivers, error: None, is_withdrawn: false };
    with_slices(engine, context, |slices, id, _| slices.end(id, &ending));
}

pub(crate) fn is_recording(engine: &mut Engine) -> bool {
    engine.transfer.requests.recorder().is_some()
}

/// The program has made the one-sided call `name`, for `len` bytes.
#[cold]
pub(crate) fn record_access(
    engine: &mut Engine,
    (name, site): (&str, Site),
    to: Address,
    len: usize,
) {
    if let Some(measures) = engine.transfer.requests.recorder().and_then(|it| it.measures.as_mut())
    {
        measures.one_sided += Traffic { messages: 1, bytes: len as u64 };
    }
    with_slices(engine, to.context, |slices, id, label| {
        slices.begin_one_sided((id, name), (to.peer, label), Some(len), site)
    });
    end_unrecorded(engine, to.context, None);
}

/// Request `id` has started to wait for the target of a window.
pub(in crate::engine) fn begin_window_wait(engine: &mut Engine, id: RequestId) {
    let &Request { work: Work::OneSided { target, goal }, context, site, .. } =
        &engine.transfer.requests[id]
    else {
        return;
    };
    let name = format!("wait for {}", goal.describe());
    with_slices(engine, context, |slices, _, label| {
        slices.begin_one_sided((id, &name), (target, label), None, site)
    });
}
