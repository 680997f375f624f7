//! The replies to the envelopes of outbound messages, and aborting and cancelling those messages.

use rankwise_datatype::RawBuffer;
use rankwise_transport::Peer;

use super::cursor::{Offer, Source};
use super::outbound::{Cancellation, Location, Message, Queue};
use super::{Outbound, OutboundId, SendEvent};
use crate::engine::header::{Header, Kind};
use crate::engine::peers::{Expectation, Peers};
use crate::engine::requests::RequestId;

/// What a stall report or an inquiry needs to know of a message.
pub(in crate::engine) struct MessageView<'a> {
    pub to: &'a [Peer],
    pub header: Header,
    pub is_announced: bool,
    pub is_unmatched: bool,
}

impl Message {
    fn get_pending_peers(&self) -> &[Peer] {
        &self.to[..self.cursor.pending_replies as usize]
    }

    /// Notes that `peer` has replied. Returns false if no reply of it was pending.
    fn take_reply(&mut self, peer: Peer) -> bool {
        let index = self.get_pending_peers().iter().position(|&pending| pending == peer);
        let Some(index) = index else { return false };
        self.cursor.pending_replies -= 1;
        self.to.swap(index, self.cursor.pending_replies as usize);
        true
    }
}

impl Outbound {
    /// The message with this id, if it is unfinished and belongs to `owner`.
    pub fn inspect(&self, id: OutboundId, owner: RequestId) -> Option<MessageView<'_>> {
        let Message { to, cursor, .. } =
            self.messages.get(id.0).filter(|it| it.owner == Some(owner))?;
        let (is_announced, is_unmatched) = (cursor.is_announced, cursor.pending_replies > 0);
        Some(MessageView { to, header: cursor.header, is_announced, is_unmatched })
    }

    /// Handles `ClearToSend`, `Taken`, `Skipped`, `Refused` or `Cancelled`. Returns false if message `id`
    /// is under way and waits for no reply from `peer`.
    pub fn on_reply(&mut self, peers: &mut Peers, peer: Peer, kind: Kind, id: u32) -> bool {
        let Some(message) = self.messages.get_mut(id) else { return true };
        let Some(owner) = message.owner else { return true };
        let awaited_clearance = message.cursor.awaits_clearance();
        if !message.take_reply(peer) {
            return false;
        }
        peers.unexpect(peer, Expectation::PointToPoint);
        let is_accepted = matches!(kind, Kind::ClearToSend | Kind::Taken);
        match kind {
            Kind::Refused => {
                self.events.push_back((owner, SendEvent::Refused(peer)));
                return true;
            }
            Kind::Cancelled => message.cancellation = Cancellation::Confirmed,
            _ if is_accepted => message.cancellation = Cancellation::NotRequested,
            _ => {}
        }
        let can_confirm = kind == Kind::Taken && message.cursor.offer == Offer::Open;
        message.cursor.offer = if can_confirm { Offer::Taken } else { Offer::None };
        if awaited_clearance && !is_accepted && message.to.len() == 1 {
            message.cursor.sent = message.cursor.len();
        }
        if awaited_clearance && !message.cursor.is_written() {
            self.enqueue(OutboundId(id), Queue::Bulk);
        } else {
            self.update(OutboundId(id), peers);
        }
        true
    }

    /// The owner, payload and length of message `id`, if it is being offered to `peer`.
    pub fn find_offered(&self, peer: Peer, id: u32) -> Option<(RequestId, Source<'_>, usize)> {
        let Message { to, cursor, owner, buffer, offset, .. } = self.messages.get(id)?;
        let source = Source { buffer, offset: *offset };
        (cursor.offer == Offer::Open && to[..] == [peer]).then_some((
            (*owner)?,
            source,
            cursor.len(),
        ))
    }

    /// Stops a message of `owner`, if it is unfinished, from accessing its buffer.
    pub fn abort(&mut self, id: OutboundId, owner: RequestId, peers: &mut Peers) {
        let Some(message) = self.messages.get_mut(id.0).filter(|it| it.owner == Some(owner)) else {
            return;
        };
        for &peer in message.get_pending_peers() {
            peers.unexpect(peer, Expectation::PointToPoint);
        }
        message.buffer.abandon();
        (message.owner, message.buffer, message.copy) = (None, RawBuffer::empty(), None);
        if message.location == Location::AwaitingGrant {
            message.location = Location::Unlisted;
        }
        message.cursor.pending_replies = 0;
        if message.cursor.is_announced {
            message.to.sort_by_key(|&peer| !peers.is_reachable(peer));
            for &peer in &message.to {
                message.cursor.pending_replies += u32::from(peers.is_reachable(peer));
                peers.send_control(peer, Header::about(Kind::Abort, id.0), &[]);
            }
        }
        self.update(id, peers);
    }

    pub fn on_abort_ack(&mut self, peers: &Peers, peer: Peer, id: u32) {
        if self.messages.get_mut(id).is_some_and(|it| it.owner.is_none() && it.take_reply(peer)) {
            self.update(OutboundId(id), peers);
        }
    }

    /// Stops waiting for the acknowledgements of a peer that is gone.
    pub fn forget_peer(&mut self, peers: &Peers, peer: Peer) {
        let aborted: Vec<_> =
            self.messages.iter().filter(|(_, it)| it.owner.is_none()).map(|(id, _)| id).collect();
        aborted.into_iter().for_each(|id| self.on_abort_ack(peers, peer, id));
    }

    /// Tries to cancel a point-to-point message. Once its envelope is written, the receiver decides.
    pub fn cancel(&mut self, id: OutboundId, owner: RequestId, peers: &mut Peers) {
        let message = &mut self.messages[id.0];
        if !message.cursor.is_announced {
            self.abort(id, owner, peers);
            self.events.push_back((owner, SendEvent::Cancelled));
        } else if message.cursor.pending_replies > 0
            && message.cancellation == Cancellation::NotRequested
        {
            message.cancellation = Cancellation::Requested;
            peers.send_control(message.to[0], Header::about(Kind::Cancel, id.0), &[]);
        }
    }

    /// Whether the cancellation of a message was requested, and no receive has matched it.
    pub fn is_being_cancelled(&self, id: OutboundId) -> bool {
        self.messages.get(id.0).is_some_and(|it| it.cancellation != Cancellation::NotRequested)
    }

    /// Whether a message of `owner` has not all gone to `peer`, or waits for its reply.
    pub fn needs_peer(&self, id: OutboundId, owner: RequestId, peer: Peer) -> bool {
        self.messages.get(id.0).filter(|it| it.owner == Some(owner)).is_some_and(|message| {
            let Message { to, cursor, .. } = message;
            let has_replied = cursor.is_announced && !message.get_pending_peers().contains(&peer);
            to.contains(&peer) && !(has_replied && cursor.len() == 0 && to.len() > 1)
        })
    }
}
