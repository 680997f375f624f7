//! Pairing point-to-point messages with receives and probes.

mod chains;
mod deliver;
mod queues;
mod withdraw;

use rankwise_transport::Peer;

pub(crate) use chains::{ANY, Key};
pub(super) use deliver::feed_receive;

use super::constants::{FRAME_WEIGHT, SMALL_MESSAGE};
use super::header::Kind;
use super::peers::{Delivery, Expectation, FrameWait, InputFrame};
use super::requests::{Envelope, Outcome, Receive, RequestId, Sink, StartOptions, Work};
use super::transfer::{InboundId, Transfer};
use deliver::{attach, deliver};
use queues::{Match, Posted, Unexpected};

#[derive(Default)]
pub(super) struct Matching {
    receives: Posted,
    probes: Posted,
    unexpected: Unexpected,
}

impl Matching {
    pub fn count_references(&self) -> usize {
        self.receives.len() + self.probes.len()
    }

    /// The oldest queued message that `pattern` matches.
    #[inline(always)]
    pub fn find_unexpected(&mut self, transfer: &Transfer, pattern: Key) -> Option<InboundId> {
        self.unexpected.find(pattern, &transfer.inbound)
    }

    /// Receives a message that is here whole and fits, with no record: the first that is queued,
    /// or else the next from a source that no other receive waits for. That cannot be undone.
    ///
    /// # Safety
    /// The sink's buffer must be granted.
    #[inline(always)]
    pub unsafe fn try_receive(
        &mut self,
        transfer: &mut Transfer,
        pattern: Key,
        sink: &Sink,
        wait: Option<&dyn FrameWait>,
    ) -> Option<Outcome> {
        if let Some(queued) = self.find_unexpected(transfer, pattern) {
            // SAFETY: by this function's contract.
            return unsafe { self.try_receive_queued(transfer, queued, sink) };
        }
        let Transfer { peers, types, .. } = transfer;
        let peer = pattern.source;
        if peer == ANY || self.receives.len() > 0 && peers.is_expected(peer) {
            return None;
        }
        peers.await_frame(peer, wait);
        let mut outcome = None;
        peers.consume_whole(
            peer,
            #[inline(always)]
            |header, bytes| {
                if !header.is_collective() && pattern.matches(header.get_address(peer)) {
                    // SAFETY: by this function's contract.
                    outcome = unsafe { deliver(sink, *types, header.get_envelope(peer), bytes) };
                }
                if outcome.is_some() { Delivery::Last } else { Delivery::Refused }
            },
        );
        outcome
    }

    #[inline(never)]
    unsafe fn try_receive_queued(
        &mut self,
        transfer: &mut Transfer,
        id: InboundId,
        sink: &Sink,
    ) -> Option<Outcome> {
        let Transfer { peers, inbound, types, .. } = transfer;
        let message = &inbound[id];
        // SAFETY: by the contract of `try_receive`.
        let outcome =
            unsafe { deliver(sink, *types, message.get_envelope(), message.get_whole_payload()?) }?;
        self.unexpected.remove(id, inbound);
        inbound.remove(id, peers);
        Some(outcome)
    }

    /// Records a receive of the first message that matches `pattern`, or of a `claimed` one.
    ///
    /// # Safety
    /// The sink's buffer must be valid as rules G1 and G2 say.
    #[inline(always)]
    pub unsafe fn post_receive(
        &mut self,
        transfer: &mut Transfer,
        (pattern, claimed): (Key, Option<InboundId>),
        create_sink: impl FnOnce() -> Sink,
        options: &StartOptions<'_>,
    ) -> RequestId {
        let create_work = move || {
            Work::Receive(Receive {
                pattern,
                sink: create_sink(),
                message: None,
                arrival: 0,
                expects_payload: false,
            })
        };
        let id = transfer.requests.insert(create_work, pattern.context, options);
        if claimed.is_some() || !self.unexpected.is_empty() {
            let message = claimed.or_else(|| self.claim(transfer, pattern));
            if let Some(message) = message {
                attach(transfer, id, message);
                return id;
            }
        }
        self.receives.push(pattern, id);
        transfer.peers.expect(pattern.source, Expectation::PointToPoint);
        id
    }

    /// Takes the oldest message that matches `pattern` out of the queue.
    pub fn claim(&mut self, transfer: &mut Transfer, pattern: Key) -> Option<InboundId> {
        self.find_unexpected(transfer, pattern)
            .inspect(|&id| self.unexpected.remove(id, &mut transfer.inbound))
    }

    /// The envelope of a message that matches `pattern` and no posted receive, if it is queued or
    /// at the front of its source's input. It stays there.
    #[inline]
    pub fn try_probe(
        &mut self,
        transfer: &mut Transfer,
        pattern: Key,
        wait: Option<&dyn FrameWait>,
    ) -> Option<Envelope> {
        if let Some(id) = self.find_unexpected(transfer, pattern) {
            return Some(transfer.inbound[id].get_envelope());
        }
        let peer = Some(pattern.source).filter(|&source| source != ANY)?;
        transfer.peers.await_frame(peer, wait);
        let InputFrame { header, .. } = transfer.peers.get_frame(peer)?;
        let address = header.get_address(peer);
        // Any other kind of envelope may be cancelled or malformed, which its record would show.
        let is_match =
            header.is(Kind::Eager) && !header.is_collective() && pattern.matches(address);
        (is_match && self.receives.find(address).is_none()).then(|| header.get_envelope(peer))
    }

    /// Records a probe that no queued message matches.
    pub fn post_probe(
        &mut self,
        transfer: &mut Transfer,
        pattern: Key,
        options: &StartOptions<'_>,
    ) -> RequestId {
        let id = transfer.requests.insert(|| Work::Probe(pattern), pattern.context, options);
        self.probes.push(pattern, id);
        transfer.peers.expect(pattern.source, Expectation::PointToPoint);
        id
    }

    /// Delivers the whole messages at the front of `peer`'s input whose receives are posted and
    /// granted, while more are expected and `budget` lasts. Returns whether there were any.
    #[inline(always)]
    pub fn deliver_posted(
        &mut self,
        transfer: &mut Transfer,
        peer: Peer,
        budget: &mut isize,
    ) -> bool {
        let Transfer { peers, requests, inbound, types, .. } = transfer;
        self.receives.len() > 0
            && peers.consume_whole(
                peer,
                #[inline(always)]
                |header, bytes| {
                    let found = (!header.is_collective())
                        .then(|| self.receives.find(header.get_address(peer)));
                    let Some(found) = found.flatten() else { return Delivery::Refused };
                    let request = &mut requests[found.id];
                    let (is_granted, envelope) = (request.is_granted(), header.get_envelope(peer));
                    let Work::Receive(receive @ Receive { sink: Sink::Buffer(_), .. }) =
                        &mut request.work
                    else {
                        return Delivery::Refused;
                    };
                    if !is_granted
// SAFETY: the buffer is granted.
|| unsafe { deliver(&receive.sink, *types, envelope, bytes) }.is_none()
                    {
                        return Delivery::Refused;
                    }
                    (request.envelope, receive.arrival) = (envelope, inbound.take_arrival_number());
                    let pattern = receive.pattern;
                    self.receives.remove_match(pattern, found);
                    requests.complete(found.id, Ok(()));
                    *budget -= (bytes.len() + FRAME_WEIGHT) as isize;
                    Delivery::Posted { source: pattern.source, is_last: *budget <= 0 }
                },
            )
    }

    /// Handles a valid point-to-point envelope. Returns false if it stays in the transport.
    /// It `is_read_ahead` if this pass has just completed a receive from the same peer.
    pub fn on_envelope(
        &mut self,
        transfer: &mut Transfer,
        frame: &InputFrame,
        is_read_ahead: bool,
    ) -> bool {
        let found = self.receives.find(frame.header.get_address(frame.peer));
        let is_deferred = match found {
            None => transfer.try_defer_unexpected(frame.peer),
            // A future with no waker is about to be polled again, and can then take the message
            // with no record. A small one that holds up the future being polled is staged instead.
            Some(Match { id, .. }) => {
                let Transfer { requests, deferral, .. } = transfer;
                let request = &requests[id];
                !(request.is_granted() || request.has_waker())
                    && frame.is_whole()
                    && (is_read_ahead || frame.len > SMALL_MESSAGE)
                    && requests.request_grant(id, *deferral)
            }
        };
        if !is_deferred {
            let message = transfer.inbound.insert(&mut transfer.peers, frame);
            self.assign(transfer, message, found);
        }
        !is_deferred
    }

    /// Gives a message that nobody owns to the receive that was `found`, or else queues it.
    fn assign(&mut self, transfer: &mut Transfer, message: InboundId, found: Option<Match>) {
        if let Some(found) = found {
            let pattern =
                transfer.requests[found.id].get_unmatched_pattern().expect("it is posted");
            self.receives.remove_match(pattern, found);
            transfer.peers.unexpect(pattern.source, Expectation::PointToPoint);
            return attach(transfer, found.id, message);
        }
        self.unexpected.insert(message, &mut transfer.inbound);
        while let Some(Match { id, .. }) = self.probes.find(transfer.inbound[message].get_address())
        {
            self.unpost(transfer, id);
            transfer.requests[id].envelope = transfer.inbound[message].get_envelope();
            transfer.requests.complete(id, Ok(()));
        }
        deliver::refuse_if_closing(transfer, message);
        transfer.inbound.mark_early(message, &mut transfer.peers);
    }

    /// Takes a receive or probe that has no message out of its queue.
    fn unpost(&mut self, transfer: &mut Transfer, id: RequestId) {
        let request = &transfer.requests[id];
        let pattern = request.get_unmatched_pattern().expect("it is posted");
        let queue = if matches!(request.work, Work::Probe(_)) {
            &mut self.probes
        } else {
            &mut self.receives
        };
        queue.remove(pattern, id);
        transfer.peers.unexpect(pattern.source, Expectation::PointToPoint);
    }
}
