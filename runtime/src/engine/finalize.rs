//! Leaving the job without losing a message.
//!
//! A rank that finalizes lets its operations finish, refuses the messages that it will never
//! receive, notifies every peer that it has sent to, and waits for their acknowledgements. After a
//! barrier on top of that, each rank has all the messages that it will ever get.

use rankwise_transport::Peer;

use super::header::{Header, Kind};
use super::peers::Liveness;
use super::requests::{Request, Work};
use super::schedule::Check;
use super::transfer::{Owner, Transfer};
use super::{ANY, ContextId, Engine, FINALIZE, InboundId, RequestId, StartOptions};
use crate::error::{Error, Fallible};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Open,
    /// Waiting for compound operations, which may still start others.
    AwaitingCompounds(RequestId),
    /// Waiting for this rank's sends and collectives.
    Draining(RequestId),
    /// Waiting for the acknowledgements of its notices.
    Notifying(RequestId),
    Notified,
    /// Exiting, with or without all that; `is_collective` if all ranks are known to have done it.
    Exiting {
        is_collective: bool,
    },
}

#[derive(Default)]
pub(super) struct Shutdown {
    phase: Phase,
    compound_count: usize,
    /// While draining: the requests that were unfinished when last looked at.
    draining: Vec<RequestId>,
}

impl Shutdown {
    #[inline(always)]
    pub fn is_in_progress(&self) -> bool {
        self.phase != Phase::Open
    }

    pub fn add_compound(&mut self) {
        self.compound_count += 1;
    }

    pub fn remove_compound(&mut self) {
        self.compound_count -= 1;
    }
}

/// A borrowed buffer whose future was forgotten will never be granted again.
fn must_drain(request: &Request) -> bool {
    !request.is_borrowed()
        && matches!(request.work, Work::Send { .. } | Work::Collective(_) | Work::Consensus(_))
}

impl Engine {
    /// Starts the part of `finalize` that comes before its barrier.
    pub fn start_finalize(&mut self, options: &StartOptions<'_>) -> Fallible<RequestId> {
        if self.shutdown.phase != Phase::Open {
            return Err(Error::Finalized.into());
        }
        let id = self.transfer.requests.insert(|| Work::Finalize, FINALIZE, options);
        (self.shutdown.phase, self.has_start_hooks) = (Phase::AwaitingCompounds(id), true);
        self.advance_finalize();
        Ok(id)
    }

    #[cold]
    pub(super) fn advance_finalize(&mut self) {
        if let (Phase::AwaitingCompounds(id), 0) =
            (self.shutdown.phase, self.shutdown.compound_count)
        {
            (self.shutdown.phase, self.transfer.is_closing) = (Phase::Draining(id), true);
            for message in self.find_unreceived() {
                self.transfer.inbound.reply(message, Kind::Refused, &mut self.transfer.peers);
            }
            self.schedules.refuse_uncalled(&mut self.transfer);
        }
        if let Phase::Draining(id) = self.shutdown.phase
            && self.is_drained()
        {
            self.shutdown.phase = Phase::Notifying(id);
            // Plain collectives that are still half-way fail, as if they were dropped.
            for id in self.transfer.requests.find_unfinished(|_| true) {
                if let Some(&Request { work: Work::Collective(run), .. }) =
                    self.transfer.requests.get_unfinished(id)
                {
                    self.abandon_collective(id, run);
                }
            }
            self.transfer.peers.notify_subscribers(Kind::Finalizing);
        }
        if let Phase::Notifying(id) = self.shutdown.phase
            && self.transfer.peers.are_notices_acknowledged()
        {
            self.shutdown.phase = Phase::Notified;
            self.transfer.requests.complete(id, Ok(()));
        }
    }

    fn is_drained(&mut self) -> bool {
        let (Transfer { requests, outbound, .. }, draining) =
            (&self.transfer, &mut self.shutdown.draining);
        while draining
            .pop_if(|&mut id| !requests.get_unfinished(id).is_some_and(must_drain))
            .is_some()
        {}
        if !draining.is_empty() || !outbound.are_envelopes_written() || self.rma.has_output() {
            return false;
        }
        *draining = requests.find_unfinished(must_drain);
        draining.is_empty()
    }

    /// The point-to-point messages that no receive is taking, oldest first: those that are queued,
    /// claimed by a probe, or matched by a receive whose error has not been taken.
    fn find_unreceived(&self) -> Vec<InboundId> {
        let is_unowned = |owner| matches!(owner, Owner::Unexpected | Owner::Unassigned);
        self.transfer.inbound.find_all(|it| is_unowned(it.owner) && !it.header.is_collective())
    }

    pub(super) fn on_subscribe(&mut self, peer: Peer) {
        let peers = &mut self.transfer.peers;
        peers.add_subscriber(peer);
        match self.shutdown.phase {
            Phase::Notifying(_) | Phase::Notified => peers.notify(peer, Kind::Finalizing),
            Phase::Exiting { is_collective: false } => peers.notify(peer, Kind::Exiting),
            _ => {}
        }
    }

    pub(super) fn on_shutdown_notice(&mut self, peer: Peer, notice: Kind) {
        self.transfer.peers.send_control(peer, Header::new(Kind::ShutdownAck), &[]);
        let liveness = match (notice, self.transfer.peers.get_liveness(peer)) {
            (_, Liveness::Gone(_)) => return,
            (Kind::Finalizing, _) => Liveness::Finalizing,
            (_, Liveness::Active) => {
                Liveness::Gone("it left the job without calling finalize".into())
            }
            (_, Liveness::Finalizing) => Liveness::Gone("it has finalized".into()),
        };
        self.set_liveness(peer, liveness);
    }

    /// What `finalize` has to report, once every message is in.
    pub fn check_unreported(&mut self) -> Fallible {
        if let Some(error) = self.transfer.requests.take_unreported(|_| true) {
            return Err(error);
        }
        self.discard_revoked_messages();
        let mut left = self.find_unreceived();
        left.extend(self.schedules.iter_early());
        let Some(&first) = left.first() else { return Ok(()) };
        let (peer, header) =
            (self.transfer.inbound[first].peer, self.transfer.inbound[first].header);
        let (content, label) =
            (header.signature().describe(header.len()), self.comms.get_label(header.context));
        let first = match header.is_collective() {
            false => format!("{content} from rank {peer} with tag {} on {label}", header.tag),
            true => {
                let call = Check::of(&header).describe_call(header.tag, &label);
                format!("part of rank {peer}'s {call}, which this rank never called")
            }
        };
        Err(Error::Unreceived {
            rank: self.transfer.peers.rank() as usize,
            count: left.len(),
            first,
        }
        .into())
    }

    /// How many messages are matched by plain receives that have not been polled to their end.
    pub fn count_forgotten_receives(&self) -> usize {
        let Transfer { requests, inbound, .. } = &self.transfer;
        inbound
            .find_all(|it| matches!(it.owner, Owner::Receive(id) if requests.is_borrowed(id)))
            .len()
    }

    /// Starts exiting. Unless that `is_collective`, so that all ranks do it, peers are notified.
    pub fn start_exit(&mut self, is_collective: bool) {
        if self.is_exiting() {
            return;
        }
        self.shutdown.phase = Phase::Exiting { is_collective };
        (self.transfer.is_closing, self.has_start_hooks) = (true, true);
        if !is_collective {
            self.transfer.peers.notify_subscribers(Kind::Exiting);
        }
    }

    pub fn is_exiting(&self) -> bool {
        matches!(self.shutdown.phase, Phase::Exiting { .. })
    }

    /// Whether the process can end without losing a completed send.
    pub fn can_exit(&self) -> bool {
        let is_collective = self.shutdown.phase == Phase::Exiting { is_collective: true };
        self.transfer.peers.can_exit(is_collective) && self.transfer.peers.is_flushed()
    }

    fn find_sender(&self, context: ContextId, liveness: Liveness) -> Option<Peer> {
        let has_liveness = |&peer: &Peer| *self.transfer.peers.get_liveness(peer) == liveness;
        self.comms.find(context)?.iter_senders().find(has_liveness)
    }

    /// Asks one rank that can still send to tell when it finalizes. Asking all at once would
    /// connect every pair of ranks in a job that is only waiting.
    pub(super) fn subscribe_to_a_sender(&mut self, context: ContextId) {
        if let Some(peer) = self.find_sender(context, Liveness::Active) {
            self.transfer.peers.subscribe(peer);
        }
    }

    /// A rank in `finalize`, if `request` waits for any source and no other rank can send to it.
    fn find_last_sender(&self, request: &Request) -> Option<Peer> {
        let context = request.get_unmatched_pattern().filter(|it| it.source == ANY)?.context;
        let is_unmatchable = self.find_sender(context, Liveness::Active).is_none();
        is_unmatchable.then(|| self.find_sender(context, Liveness::Finalizing))?
    }

    /// Whether each unfinished request is a receive or probe that only this rank could send to.
    pub fn has_only_unmatchable(&self) -> bool {
        self.has_start_hooks
            && self.transfer.peers.expects_any_source()
            && self
                .transfer
                .requests
                .iter_unfinished()
                .all(|(_, it)| self.find_last_sender(it).is_some())
    }

    /// Fails the unmatchable requests that are awaited. The rank itself may still send, from
    /// another thread or task, and a timer may end the wait, so the whole program must be blocked.
    pub fn fail_unmatchable(&mut self) {
        for id in self.transfer.requests.find_unfinished(Request::has_waker) {
            if let Some(peer) = self.find_last_sender(&self.transfer.requests[id]) {
                self.fail_request(id, self.transfer.peers.create_finalized_error(peer));
            }
        }
    }
}
