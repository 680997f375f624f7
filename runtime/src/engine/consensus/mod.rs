//! Consensus among the members of a communicator that are left, for `agree` and `shrink`.
//!
//! It uses control frames, which need no tokens and pass a communicator that has failed.

mod decision;
mod series;

use std::collections::BTreeMap;

use rankwise_transport::{Peer, WHOLE};
use rustc_hash::FxHashMap;

pub(crate) use decision::{Decision, Purpose};

use super::comms::Communicator;
use super::constants::{MAX_CONSENSUS_MESSAGE, REMEMBERED_DECISIONS};
use super::header::{Header, Kind};
use super::peers::Expectation;
use super::requests::Work;
use super::transfer::Transfer;
use super::{ANY, Comms, ContextId, RequestId, StartOptions};
use series::{Host, Message, Series};

#[derive(Default)]
pub(super) struct Consensus {
    /// Each with the value of `start_count` at its latest start.
    series: BTreeMap<ContextId, (Series, u64)>,
    start_count: u64,
    /// The first frames of messages that take several.
    fragments: FxHashMap<Peer, Vec<u8>>,
}

struct EngineHost<'a> {
    transfer: &'a mut Transfer,
    context: ContextId,
}

impl Host for EngineHost<'_> {
    fn get_rank(&self) -> Peer {
        self.transfer.peers.rank()
    }

    fn has_departed(&self, peer: Peer) -> bool {
        self.transfer.peers.has_departed(peer)
    }

    fn send(&mut self, peers: &[Peer], sequence: u32, message: &Message) {
        let bytes = postcard::to_vec(message).expect("a message is plain data");
        for &peer in peers {
            self.transfer.peers.add_subscriber(peer);
            let mut fragments = bytes.chunks(WHOLE).peekable();
            while let Some(fragment) = fragments.next() {
                let mut header = Header::about(Kind::Consensus, fragments.peek().is_some().into());
                (header.context, header.tag) = (self.context, sequence);
                self.transfer.peers.send_control(peer, header, fragment);
            }
        }
    }

    fn finish(&mut self, request: RequestId, decision: &Decision) {
        self.transfer.peers.unexpect(ANY, Expectation::PointToPoint);
        self.transfer.requests.set_memory(request, Box::new(decision.clone()));
        self.transfer.requests.complete(request, Ok(()));
    }

    fn restart_timer(&mut self, request: RequestId) {
        self.transfer.requests.reset_age(request);
    }
}

impl Consensus {
    /// Starts a request that ends with the [`Decision`] as its memory.
    pub fn start(
        &mut self,
        transfer: &mut Transfer,
        comm: &Communicator,
        mut contribution: Decision,
        options: &StartOptions<'_>,
    ) -> RequestId {
        let (context, purpose) = (comm.id(), contribution.purpose);
        let id = transfer.requests.insert(|| Work::Consensus(purpose), context, options);
        transfer.peers.expect(ANY, Expectation::PointToPoint);
        let members = comm.peers().iter().copied();
        contribution.add_departed(members.filter(|&peer| transfer.peers.has_departed(peer)));
        self.start_count += 1;
        let (series, last_start) = self.series.entry(context).or_default();
        *last_start = self.start_count;
        series.start(&mut EngineHost { transfer, context }, comm.peers(), (id, contribution));
        id
    }

    /// Now and then forgets the old decisions of communicators that are freed.
    pub fn trim(&mut self, comms: &Comms) {
        if self.start_count.is_multiple_of(REMEMBERED_DECISIONS) {
            self.series.retain(|&context, (series, last_start)| {
                self.start_count - *last_start < REMEMBERED_DECISIONS
                    || !series.is_idle()
                    || comms.find(context).is_some()
            });
        }
    }

    /// Returns false if the frame breaks the protocol.
    pub fn on_frame(
        &mut self,
        transfer: &mut Transfer,
        (peer, header): (Peer, &Header),
        payload: &[u8],
    ) -> bool {
        let mut bytes = self.fragments.remove(&peer).unwrap_or_default();
        bytes.extend_from_slice(payload);
        if header.id != 0 {
            let is_valid = bytes.len() < MAX_CONSENSUS_MESSAGE;
            self.fragments.extend(is_valid.then_some((peer, bytes)));
            return is_valid;
        }
        let Ok(message) = postcard::from_bytes(&bytes) else { return false };
        let (series, _) = self.series.entry(header.context).or_default();
        let host = &mut EngineHost { transfer, context: header.context };
        series.on_message(host, (peer, header.tag), message)
    }

    /// Stops waiting for `peer`, if it has left.
    pub fn on_peer_leaving(&mut self, transfer: &mut Transfer, peer: Peer) {
        if transfer.peers.has_departed(peer) {
            for (&context, (series, _)) in self.series.iter_mut().filter(|it| it.1.0.has_calls()) {
                series.on_departure(&mut EngineHost { transfer, context }, peer);
            }
        }
    }

    /// The number of the current consensus on `context`, and the ranks that it waits for.
    pub fn describe_wait(&self, context: ContextId, rank: Peer) -> (u32, Vec<Peer>) {
        let (series, _) = &self.series[&context];
        (series.get_sequence(), series.iter_awaited(rank).collect())
    }
}
