//! Lost ranks, failed communicators and stalled requests: who must be told, and what ends.

use std::hash::BuildHasher;

use rankwise_transport::bootstrap::Report;
use rankwise_transport::observation::MismatchedCall;
use rankwise_transport::{Closed, Peer};
use rustc_hash::FxBuildHasher;

use super::comms::CommFailure;
use super::header::Header;
use super::peers::Liveness;
use super::requests::{Receive, Request, Work};
use super::schedule::{Check, Checked, RunId};
use super::transfer::{Owner, Transfer};
use super::{ANY, ContextId, Deferred, Engine, FINALIZE, Key, RequestId, Space};
use crate::error::{Error, Fallible};

impl Engine {
    /// Fails if no point-to-point operation may start on `context`.
    pub(super) fn check_open(&self, context: ContextId) -> Fallible {
        if self.transfer.is_closing && context != FINALIZE {
            return Err(Error::Finalized.into());
        }
        let failure = self.comms.get_failure(context).filter(|failure| failure.stops_messages());
        failure.map_or(Ok(()), |failure| Err(failure.error.clone()))
    }

    /// Fails if a receive may not start, or would wait for a rank that sends no more.
    pub(super) fn check_receivable(&mut self, pattern: Key, has_message: bool) -> Fallible {
        self.check_open(pattern.context)?;
        match pattern.source {
            _ if has_message => Ok(()),
            ANY => self.acknowledge_failure(pattern.context),
            peer => self.transfer.peers.check_active(peer),
        }
    }

    /// Reports one failed member that wildcard receives have not been told of, and acknowledges it.
    /// Once every other member is gone, it fails each time.
    fn acknowledge_failure(&mut self, context: ContextId) -> Fallible {
        let peers = &self.transfer.peers;
        let Some(slot) = self.comms.find_slot(context).filter(|_| peers.has_gone_peer()) else {
            return Ok(());
        };
        let comm = &mut self.comms[slot];
        let others = || comm.peers().iter().copied().filter(|&peer| peer != peers.rank());
        let unacknowledged =
            others().find(|&peer| peers.has_failed(peer) && !comm.is_acknowledged(peer));
        let last = || others().next().filter(|_| !others().any(|peer| peers.is_reachable(peer)));
        let Some(peer) = unacknowledged.or_else(last) else { return Ok(()) };
        comm.acknowledge(peer);
        peers.check_active(peer)
    }

    /// Notes that the program is given `error`, so that `finalize` need not repeat it.
    #[cold]
    pub(super) fn report(&mut self, error: Box<Error>) -> Box<Error> {
        let Transfer { peers, requests, is_closing, .. } = &mut self.transfer;
        requests.take_unreported(|unreported| *unreported == *error);
        if let Error::RankLost { rank, .. } = *error
            && !*is_closing
            && peers.mark_needed(rank as Peer)
        {
            requests.defer(Deferred::Report(Report::Needed { rank: rank as Peer }.into()));
        }
        requests.defer(Deferred::Blame(error.clone()));
        error
    }

    /// Tells the launcher this rank's version of a call, if a mismatch has failed it.
    #[cold]
    pub(super) fn report_mismatch(
        &mut self,
        (context, sequence): (ContextId, u32),
        check: Check,
        error: &Error,
    ) {
        if matches!(error, Error::CollectiveMismatch { .. }) {
            let digest = FxBuildHasher.hash_one((check.word, check.signature));
            let call = MismatchedCall { context, sequence, digest };
            self.transfer.requests.defer(Deferred::MismatchedCall(call.into()));
        }
    }

    /// Acts on the launcher's notice that a rank has ended.
    pub fn on_peer_exit(&mut self, peer: Peer, cause: &str, has_failed: bool) {
        // It was being spawned.
        if peer as usize >= self.transfer.peers.size() {
            return;
        }
        self.drain_and_remove_peer(peer, cause);
        self.transfer.peers.set_suspected(peer, false);
        self.consensus.on_peer_leaving(&mut self.transfer, peer);
        if has_failed {
            self.mark_peer_failed(peer);
        }
    }

    /// Looks for ranks that have ended, where no launcher reports them.
    pub fn poll_peer_liveness(&mut self) {
        while let Some(peer) = self.transfer.peers.transport().missing() {
            self.drain_and_remove_peer(peer, "its process has ended");
        }
    }

    /// The launcher sees a rank end, but not a broken link between two other hosts.
    #[cold]
    pub(super) fn on_closed(&mut self, Closed { peer, reason, silent }: Closed) {
        if silent && self.is_supervised && !self.transfer.peers.has_departed(peer) {
            self.transfer.peers.set_suspected(peer, true);
        }
        self.drain_and_remove_peer(peer, &reason);
        if silent && self.transfer.peers.has_failed(peer) {
            let report = Report::Unreachable { rank: peer, cause: reason.into() };
            self.transfer.requests.defer(Deferred::Report(report.into()));
        }
    }

    /// Takes in what `peer` sent before it ended, and fails the requests that still need it.
    fn drain_and_remove_peer(&mut self, peer: Peer, cause: &str) {
        let was_forbidden = self.transfer.deferral.set_forbidden(true);
        let mut progress = None;
        while progress.replace(self.transfer.peers.progress_count())
            != Some(self.transfer.peers.progress_count())
        {
            self.read_input(peer, true);
        }
        self.transfer.deferral.set_forbidden(was_forbidden);
        self.remove_peer(peer, cause);
        self.transfer.inbound.remove_discarded(peer, &mut self.transfer.peers);
    }

    #[cold]
    pub(super) fn on_protocol_violation(&mut self, peer: Peer) {
        self.remove_peer(peer, "it sent a frame that makes no sense");
    }

    fn remove_peer(&mut self, peer: Peer, cause: &str) {
        self.transfer.peers.discard_control(peer);
        let previous = self.transfer.peers.get_liveness(peer).clone();
        if self.transfer.peers.is_reachable(peer) {
            self.set_liveness(peer, Liveness::Gone(cause.into()));
        }
        if previous == Liveness::Active {
            self.mark_peer_failed(peer);
        }
        self.transfer.outbound.forget_peer(&self.transfer.peers, peer);
        self.transfer.peers.transport().abandon(peer);
    }

    /// Notes that `peer` has not left in good order, and tells those who wait for any source.
    fn mark_peer_failed(&mut self, peer: Peer) {
        if self.transfer.peers.mark_failed(peer) {
            self.fail_dependent_requests(peer);
            for comm in self.comms.iter() {
                let failure = self.comms.get_failure(comm.id());
                if let Some(failure) = failure.filter(|it| it.informant == Some(peer)) {
                    failure.send_to(&mut self.transfer.peers, comm.peers());
                }
            }
        }
    }

    pub(super) fn set_liveness(&mut self, peer: Peer, liveness: Liveness) {
        self.has_start_hooks = true;
        self.transfer.peers.set_liveness(peer, liveness);
        self.rma.on_peer_leaving(&mut self.transfer, peer);
        self.consensus.on_peer_leaving(&mut self.transfer, peer);
        self.fail_dependent_requests(peer);
    }

    /// Fails the requests that need more of `peer` than is left.
    fn fail_dependent_requests(&mut self, peer: Peer) {
        let Err(error) = self.transfer.peers.check_active(peer) else { return };
        // Sends that have left the process have succeeded.
        self.transfer.outbound.collect_flushed(&self.transfer.peers);
        self.handle_send_events();
        let Transfer { peers, outbound, .. } = &self.transfer;
        if !peers.is_expected(peer) && outbound.count_records().0 == 0 {
            return;
        }
        for id in self.transfer.requests.find_unfinished(|_| true) {
            let Transfer { peers, requests, outbound, inbound, .. } = &self.transfer;
            // Failing one request can finish others.
            let Some(request) = requests.get_unfinished(id) else { continue };
            let is_stuck = match (&request.work, request.get_unmatched_pattern()) {
                (_, Some(Key { source: ANY, context, .. })) => {
                    if request.is_stalled() {
                        self.subscribe_to_a_sender(context);
                    }
                    if let Err(error) = self.acknowledge_failure(context) {
                        self.fail_request(id, error);
                    }
                    continue;
                }
                (_, Some(pattern)) => pattern.source == peer,
                (&Work::Receive(Receive { message: Some(message), .. }), _) => {
                    request.envelope.peer == peer && inbound[message].is_truncated(peers)
                }
                (&Work::Send { message, .. }, _) => {
                    !peers.is_reachable(peer) && outbound.needs_peer(message, id, peer)
                }
                (&Work::Collective(run), _) => {
                    self.schedules.is_stuck_on(&self.transfer, run, peer)
                }
                _ => false,
            };
            if is_stuck {
                self.fail_request(id, error.clone());
            }
        }
    }

    /// Ends an unfinished request with an error. A collective fails its communicator.
    pub(super) fn fail_request(&mut self, id: RequestId, error: Box<Error>) {
        match self.transfer.requests[id] {
            Request { work: Work::Collective(_), context, .. } => self.revoke(context, error),
            _ => self.end_with_failure(id, &CommFailure::new(0, error)),
        }
    }

    fn end_with_failure(&mut self, id: RequestId, failure: &CommFailure) {
        let (transfer, error) = (&mut self.transfer, failure.error.clone());
        let Some(request) = transfer.requests.get_unfinished(id) else { return };
        match request.work {
            Work::Send { message, .. } => {
                // A rank that has left will not receive the message, as cancelling asks.
                let is_cancelled =
                    transfer.outbound.is_being_cancelled(message) && !failure.stops_messages();
                transfer.outbound.abort(message, id, &mut transfer.peers);
                let is_refused = matches!(*error, Error::RankFinalized { .. });
                transfer.requests.complete(
                    id,
                    Err(if is_cancelled && !is_refused { Error::Cancelled.into() } else { error }),
                );
                if is_cancelled && is_refused && transfer.requests.contains(id) {
                    self.cancel_send(id);
                }
            }
            Work::Receive(_) | Work::Probe(_) => self.matching.fail(transfer, id, error),
            Work::Collective(run) => {
                if !self.schedules.abort(transfer, &mut self.comms, run, error.clone()) {
                    return;
                }
                if failure.incomplete_call.is_none() {
                    return transfer.requests.complete(id, Err(error));
                }
                transfer.requests[id].work = Work::FailedCollective;
                transfer.requests.reset_age(id);
            }
            Work::FailedCollective if failure.incomplete_call.is_none() => {
                transfer.requests.complete(id, Err(error))
            }
            _ => {}
        }
    }

    /// Fails the communicator of a plain collective whose future is dropped.
    #[cold]
    pub(super) fn abandon_collective(&mut self, id: RequestId, run: RunId) {
        let (check, sequence, slot) = self.schedules.identify(run);
        let call = check.describe_call(sequence, &self.comms[slot].get_label());
        self.fail_request(
            id,
            Error::Abandoned { rank: self.transfer.peers.rank() as usize, call }.into(),
        );
    }

    /// Fails a communicator on all its ranks.
    #[cold]
    pub fn revoke(&mut self, context: ContextId, error: Box<Error>) {
        self.revoke_on_error::<()>(Err(CommFailure::new(context, error)));
    }

    #[inline(always)]
    pub(super) fn revoke_on_error<T>(&mut self, result: Checked<T>) -> Option<T> {
        result.map_err(|failure| self.broadcast_failure(failure)).ok()
    }

    #[cold]
    fn broadcast_failure(&mut self, failure: Box<CommFailure>) {
        let earlier = self.comms.get_failure(failure.context);
        if let Some(comm) = self.comms.find(failure.context)
            && earlier.is_none_or(|earlier| failure.replaces(earlier))
        {
            failure.send_to(&mut self.transfer.peers, comm.peers());
        }
        self.apply_failure(failure);
    }

    /// Ragged counts travel as a hash, so the rank that notices a difference knows only its own. It
    /// fails the communicator with those, and a rank that has others replies with both.
    pub(super) fn on_revoke(&mut self, peer: Peer, header: &Header, payload: &[u8]) {
        let unreadable = |_| Error::InvalidArgument("another rank failed the communicator".into());
        let error = Box::new(postcard::from_bytes(payload).unwrap_or_else(unreadable));
        let mut failure = CommFailure::new(header.context, error);
        failure.incomplete_call = (header.id == 1).then_some(header.tag);
        failure.informant = Some(peer);
        if let Some(own) =
            self.comms.get_failure(failure.context).filter(|it| it.incomplete_call.is_some())
        {
            let complete = match &*failure.error {
                Error::CollectiveMismatch { rank, here, .. }
                    if failure.incomplete_call == own.incomplete_call =>
                {
                    own.add_other_counts(*rank, here)
                }
                Error::CollectiveMismatch { .. } if failure.incomplete_call.is_none() => {
                    Some(failure.clone())
                }
                _ => None,
            };
            if let Some(complete) = complete {
                let incomplete = self.comms.set_failure(complete.clone()).expect("it had failed");
                if self
                    .transfer
                    .requests
                    .take_unreported(|error| *error == *incomplete.error)
                    .is_some()
                {
                    self.transfer.requests.keep_unreported(complete.error);
                }
            }
        }
        let own_counts = failure
            .incomplete_call
            .and_then(|it| self.schedules.describe_counts(failure.context, it));
        match own_counts.and_then(|counts| {
            failure.add_other_counts(self.transfer.peers.rank() as usize, &counts)
        }) {
            Some(complete) => self.broadcast_failure(complete),
            None => self.apply_failure(failure),
        }
    }

    /// Fails a communicator on this rank. Its first failure stands, but for a revocation.
    fn apply_failure(&mut self, failure: Box<CommFailure>) {
        self.has_start_hooks = true;
        let context = failure.context;
        let failure = self
            .comms
            .get_failure(context)
            .filter(|it| !failure.replaces(it))
            .cloned()
            .unwrap_or_else(|| {
                let is_mistake = failure.stops_messages() && !failure.is_revocation();
                if is_mistake && self.comms.find(context).is_some() {
                    self.transfer.requests.keep_unreported(failure.error.clone());
                }
                self.comms.set_failure(failure.clone());
                *failure
            });
        let is_open = self.comms.find(context).is_some();
        let is_affected = |request: &Request| match request.work {
            _ if Space::strip(request.context) != context => false,
            Work::Collective(_) | Work::FailedCollective => true,
            _ => is_open && failure.stops_messages(),
        };
        for id in self.transfer.requests.find_unfinished(is_affected) {
            if let Some(&Request { work: Work::Collective(run), .. }) =
                self.transfer.requests.get_unfinished(id)
            {
                let (check, sequence, _) = self.schedules.identify(run);
                self.report_mismatch((context, sequence), check, &failure.error);
            }
            self.end_with_failure(id, &failure);
        }
        self.schedules.discard_early(&mut self.transfer, context);
        if failure.is_revocation() {
            self.discard_revoked_messages();
        }
    }

    /// Drops the queued messages of revoked communicators, which no receive can take.
    pub(super) fn discard_revoked_messages(&mut self) {
        if !self.has_start_hooks {
            return;
        }
        let inbound = &self.transfer.inbound;
        let revoked = inbound.find_all(|it| {
            it.owner == Owner::Unexpected && self.comms.get_revocation(it.header.context).is_some()
        });
        let addresses: Vec<_> = revoked.into_iter().map(|id| inbound[id].get_address()).collect();
        for address in addresses {
            if let Some(id) = self.matching.claim(&mut self.transfer, address) {
                self.transfer.inbound.discard(id, &mut self.transfer.peers);
            }
        }
    }

    /// Ages the unfinished requests, and asks after the peers of those that have stalled.
    pub fn inquire(&mut self) {
        self.rma.stop_serving(&mut self.transfer.peers, true);
        for id in self.transfer.requests.advance_ages() {
            let Some(request) = self.transfer.requests.get_unfinished(id) else { continue };
            match (&request.work, request.get_unmatched_pattern()) {
                (_, Some(Key { source: ANY, context, .. })) => self.subscribe_to_a_sender(context),
                (_, Some(pattern)) => self.transfer.peers.subscribe(pattern.source),
                (Work::Receive(_), _) => self.transfer.peers.subscribe(request.envelope.peer),
                (&Work::OneSided { target, .. }, _) => self.transfer.peers.subscribe(target),
                (&Work::Collective(run), _) => {
                    let result = self.schedules.inquire(&mut self.transfer, &mut self.comms, run);
                    self.revoke_on_error(result);
                }
                (Work::Consensus(_), _) => {
                    let rank = self.transfer.peers.rank();
                    let (_, awaited) = self.consensus.describe_wait(request.context, rank);
                    awaited.into_iter().for_each(|peer| self.transfer.peers.subscribe(peer));
                }
                // No other rank has told its counts.
                (Work::FailedCollective, _) => {
                    let failure = self.comms.get_failure(request.context).expect("it has failed");
                    self.transfer.requests.complete(id, Err(failure.error.clone()));
                }
                _ => {}
            }
        }
    }
}
