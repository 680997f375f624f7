//! What the engine shows of itself. Nothing here changes what it does.
//!
//! The counters always run. All else is in a [`Recorder`], which exists only under `--stats` or
//! `--trace`, and is the one part of the engine that reads a clock.

mod recorder;
mod slices;
mod snapshot;

use rankwise_transport::observation::Stats;

pub(crate) use recorder::{Recorder, is_recording, record_access};
pub(super) use recorder::{begin_receive, begin_send, begin_window_wait, end_unrecorded};
pub(crate) use snapshot::{
    Pending, PendingKind, describe_request, list_sequences, list_unexpected, visit_pending,
};

use super::Engine;
use super::requests::Work;
use super::transfer::Transfer;

pub(crate) fn get_stats(engine: &mut Engine) -> Stats {
    let mut stats = Stats::default();
    engine.transfer.peers.add_stats(&mut stats);
    engine.transfer.inbound.add_stats(&mut stats);
    engine.transfer.requests.recorder().inspect(|recorder| recorder.add_stats(&mut stats));
    stats
}

/// The records of one rank's engine. All are zero when nothing is under way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holdings {
    /// Operations that have not been taken or given up.
    pub operations: usize,
    /// Messages that are not wholly sent.
    pub outgoing: usize,
    /// Messages that are not wholly received.
    pub incoming: usize,
    /// Memory for payload that has arrived and has not reached its buffer.
    pub staged_bytes: usize,
    /// Entries of the queues, tables and counts that refer to any of those.
    pub references: usize,
}

pub(crate) fn get_holdings(engine: &Engine) -> Holdings {
    let Transfer { peers, requests, outbound, inbound, .. } = &engine.transfer;
    let (operations, to_requests) = requests.count_records();
    let (outgoing, to_outgoing) = outbound.count_records();
    let (incoming, to_incoming, staged_bytes) = inbound.count_records();
    let others = engine.matching.count_references()
        + engine.schedules.count_references()
        + engine.rma.count_references();
    let references = to_requests + to_outgoing + to_incoming + others + peers.count_expectations();
    Holdings { operations, outgoing, incoming, staged_bytes, references }
}

/// Each unfinished operation's kind, and where the program made the call.
pub(crate) fn list_unfinished_calls(engine: &Engine) -> Vec<String> {
    let describe = |(_, request): (_, &super::requests::Request)| {
        let kind = match request.work {
            Work::Send { .. } => "a send",
            Work::Receive(_) => "a receive",
            Work::Probe(_) => "a probe",
            Work::Collective(_) | Work::FailedCollective => "a collective",
            Work::OneSided { .. } => "a window's target",
            Work::Consensus(_) => "a consensus",
            Work::Compound => "an operation of several phases",
            Work::Finalize => "finalize",
        };
        format!("{kind} at {}", request.site)
    };
    engine.transfer.requests.iter_unfinished().map(describe).collect()
}
