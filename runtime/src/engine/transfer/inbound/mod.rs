//! Messages on their way in. Payload is pulled from the transport by whoever receives it, and is
//! staged in memory only when it is small or would hold up other messages.

mod offered;

use std::ops::Index;

use rankwise_datatype::RawBuffer;
use rankwise_transport::observation::Stats;
use rankwise_transport::{GRAIN, Peer};
use smallvec::SmallVec;

use super::offer::{map_offer, parse_descriptor};
use crate::engine::Key;
use crate::engine::constants::{OFFER_BURST, SMALL_MESSAGE};
use crate::engine::header::{Header, Kind};
use crate::engine::hot_map::HotMap;
use crate::engine::peers::{InputFrame, Liveness, Payer, Peers};
use crate::engine::requests::{Envelope, RequestId};
use crate::engine::schedule::{Check, RunId};
use crate::engine::table::Table;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct InboundId(pub(in crate::engine) u32);

/// Who a message's payload is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Owner {
    /// Nobody yet: it is in the unexpected queue.
    Unexpected,
    /// Nobody yet: it is early for a collective, claimed by a probe, or held by a failed receive.
    Unassigned,
    Receive(RequestId),
    /// A collective, and the index of the receive slot.
    Collective(RunId, u32),
    /// Nobody ever: the rest of it is dropped as it comes.
    Discarded,
}

pub(in crate::engine) struct Message {
    pub peer: Peer,
    pub header: Header,
    pub arrival: u64,
    pub owner: Owner,
    /// Whether the sender still waits for a reply.
    needs_reply: bool,
    /// The payload in the sender's heap, until the sender confirms it or sends it in frames.
    offer: Option<Box<RawBuffer>>,
    /// Whether `Data` frames are to come, or `Confirm`.
    expects_data: bool,
    /// Whether the sender has given up on it.
    is_aborted: bool,
    /// Whether the sender has been told that it will never be received.
    pub is_refused: bool,
    /// Whether a receive or probe has matched it, and was then dropped.
    pub was_put_back: bool,
    /// Whether its payload counts in [`Inbound::early_bytes`].
    is_counted: bool,
    payer: Payer,
    /// Payload bytes that have left the transport.
    received: usize,
    /// The last of those, of which `staged[taken..]` have not reached the owner.
    staged: SmallVec<u8, 16>,
    taken: usize,
}

impl Message {
    #[inline]
    pub fn len(&self) -> usize {
        self.header.len()
    }

    /// Payload bytes that have reached the owner.
    #[inline]
    pub fn count_delivered(&self) -> usize {
        self.received - (self.staged.len() - self.taken)
    }

    #[inline]
    pub fn get_address(&self) -> Key {
        self.header.get_address(self.peer)
    }

    #[inline]
    pub fn get_envelope(&self) -> Envelope {
        self.header.get_envelope(self.peer)
    }

    /// The payload, if all of it is staged and the sender waits for nothing.
    #[inline]
    pub fn get_whole_payload(&self) -> Option<&[u8]> {
        (!self.needs_reply && !self.is_offered() && self.staged.len() == self.len())
            .then_some(&self.staged)
    }

    #[inline]
    pub fn is_offered(&self) -> bool {
        self.offer.is_some()
    }

    /// Whether all the payload has left the transport, or has been read and confirmed.
    #[inline]
    pub fn has_arrived(&self) -> bool {
        self.received == self.len() && !self.is_offered()
    }

    /// Whether the rest of the payload will never come.
    #[inline]
    pub fn is_truncated(&self, peers: &Peers) -> bool {
        !self.has_arrived() && *peers.get_liveness(self.peer) != Liveness::Active
    }
}

#[derive(Default)]
pub(in crate::engine) struct Inbound {
    messages: Table<Message>,
    /// By sender and the sender's id: the messages that need a reply or expect data.
    unfinished: HotMap<(Peer, u32), InboundId>,
    arrival_count: u64,
    offers: offered::Lists,
    /// Of the messages that were queued before their receive was posted: how many there were, the
    /// payload of those that are not delivered, and its maximum.
    early_count: u64,
    early_bytes: usize,
    peak_early_bytes: usize,
}

/// Whether a frame of the message with this `envelope`, other than its last, may carry `len`
/// bytes. Reductions work on frames as they come, and need whole elements.
fn is_valid_split(envelope: &Header, len: usize) -> bool {
    len.is_multiple_of(GRAIN) || !Check::of(envelope).reduces()
}

impl Inbound {
    /// Numbers a message in the order of arrival, from 1.
    #[inline(always)]
    pub fn take_arrival_number(&mut self) -> u64 {
        self.arrival_count += 1;
        self.arrival_count
    }

    /// Takes a message away from its receive or probe.
    pub fn mark_put_back(&mut self, id: InboundId) {
        self.set_owner(id, Owner::Unassigned);
        self.messages[id.0].was_put_back = true;
    }

    pub fn is_empty(&self) -> bool {
        self.messages.len() == 0
    }

    pub fn arrival_count(&self) -> u64 {
        self.arrival_count
    }

    /// Whether an envelope keeps to the protocol. Its length then bounds what is staged for it.
    #[inline]
    pub fn is_valid_envelope(&self, peers: &Peers, frame: &InputFrame) -> bool {
        let (InputFrame { peer, header, .. }, len) = (frame, frame.header.len());
        let is_new = || self.unfinished.get(&(*peer, header.id)).is_none();
        if header.is_request() {
            // SAFETY: the frame is still at the front.
            let payload = unsafe { &*frame.arrived };
            let is_offer =
                || peers.shares_memory_with(*peer) && parse_descriptor(payload, len).is_some();
            return is_new() && (frame.len == 0 || frame.arrived.len() == frame.len && is_offer());
        }
        peers.can_have_paid(*peer, len)
            && match frame.len == len {
                true => header.is(Kind::Eager) || is_new(),
                false => frame.len < len && is_valid_split(header, frame.len) && is_new(),
            }
    }

    /// Records the valid envelope at the front of a peer's input.
    pub fn insert(&mut self, peers: &mut Peers, frame: &InputFrame) -> InboundId {
        let InputFrame { peer, header, .. } = *frame;
        let payer = if header.is_request() { Payer::Nobody } else { Payer::Sender };
        if payer == Payer::Sender {
            peers.charge_sender(peer, header.len());
        }
        let carried_len = if header.is_request() { 0 } else { frame.len };
        let (needs_reply, expects_data) = (!header.is(Kind::Eager), carried_len < header.len());
        let arrival = self.take_arrival_number();
        let id = self.create_message(peer, header, arrival);
        let message = &mut self.messages[id.0];
        (message.payer, message.needs_reply, message.expects_data) =
            (payer, needs_reply, expects_data);
        if needs_reply || expects_data {
            self.unfinished.insert((peer, header.id), id);
        }
        if header.len() <= SMALL_MESSAGE && frame.is_whole() {
            // SAFETY: the frame is still at the front.
            message.staged.extend_from_slice_copy(unsafe { &*frame.arrived });
            message.received = frame.len;
            peers.consume_frame(frame);
        } else if carried_len < frame.len {
            // SAFETY: likewise.
            let descriptor = parse_descriptor(unsafe { &*frame.arrived }, header.len());
            let is_usable =
                |source: &RawBuffer| source.primitive().is_some() || !Check::of(&header).reduces();
            message.offer = descriptor
                .and_then(|it| map_offer(peers, peer, it))
                .filter(is_usable)
                .map(Box::new);
            peers.consume_frame(frame);
        } else {
            peers.open_frame(frame, id);
        }
        id
    }

    /// Creates a record that has no payload, and that nobody pays for.
    #[inline(always)]
    pub fn create_message(&mut self, peer: Peer, header: Header, arrival: u64) -> InboundId {
        InboundId(self.messages.insert(|| Message {
            peer,
            header,
            arrival,
            owner: Owner::Unassigned,
            needs_reply: false,
            offer: None,
            expects_data: false,
            is_aborted: false,
            is_refused: false,
            was_put_back: false,
            is_counted: false,
            payer: Payer::Nobody,
            received: 0,
            staged: SmallVec::new(),
            taken: 0,
        }))
    }

    #[inline]
    pub fn set_owner(&mut self, id: InboundId, owner: Owner) {
        self.messages[id.0].owner = owner;
    }

    /// Notes that a message is queued before its receive.
    #[inline]
    pub fn mark_early(&mut self, id: InboundId, peers: &mut Peers) {
        self.early_count += 1;
        if self[id].is_offered() {
            self.list_early_offer(id)
        } else {
            self.pay_for_early(id, peers)
        }
    }

    /// Lets the reserve pay for a queued message, if its sender is short of tokens.
    #[inline]
    fn pay_for_early(&mut self, id: InboundId, peers: &mut Peers) {
        let message = &mut self.messages[id.0];
        let is_starved = message.needs_reply && message.header.is(Kind::RequestBuffer);
        if is_starved || message.payer == Payer::Sender {
            message.payer = peers.try_charge_reserve(message.peer, message.len(), message.payer);
        }
        if message.payer != Payer::Nobody {
            if !std::mem::replace(&mut message.is_counted, true) {
                self.early_bytes += message.len();
                self.peak_early_bytes = self.peak_early_bytes.max(self.early_bytes);
            }
            if is_starved {
                self.reply(id, Kind::ClearToSend, peers);
            }
        }
    }

    /// Handles the header of a `Data` frame. Returns false if it breaks the protocol.
    pub fn on_data(&mut self, peers: &mut Peers, frame: &InputFrame) -> bool {
        let Some(&id) = self.unfinished.get(&(frame.peer, frame.header.id)) else { return false };
        let message = &mut self.messages[id.0];
        let is_cleared = !(message.needs_reply && message.header.is_request());
        // A point-to-point send was dropped while its offer was open. A collective would abort.
        if is_cleared && !message.header.is_collective() {
            message.forget_offer();
        }
        let (rest, is_cleared) =
            (message.len() - message.received, is_cleared && !message.is_offered());
        let fits =
            frame.len == rest || frame.len < rest && is_valid_split(&message.header, frame.len);
        if !(message.expects_data && is_cleared && fits) || frame.header.len() != message.received {
            return false;
        }
        if frame.len == rest {
            message.expects_data = false;
            self.unindex_if_finished(id);
        }
        peers.open_frame(frame, id);
        true
    }

    /// The sender may reuse its id once it has sent all data and has the reply.
    fn unindex_if_finished(&mut self, id: InboundId) {
        let message = &self.messages[id.0];
        if !message.needs_reply && !message.expects_data {
            self.unfinished.remove(&(message.peer, message.header.id));
        }
    }

    /// The message that `peer` calls `id`, if it has not been replied to.
    pub fn find_unanswered(&self, peer: Peer, id: u32) -> Option<InboundId> {
        self.unfinished.get(&(peer, id)).copied().filter(|&id| self[id].needs_reply)
    }

    /// How many bytes of the message are next in the transport, arrived or not.
    #[inline]
    fn count_in_transport(&self, id: InboundId, peers: &Peers) -> Option<usize> {
        peers.get_open_frame(self[id].peer).and_then(|(open, len)| (open == id).then_some(len))
    }

    /// Notes that `count` bytes of the open frame have left the transport.
    #[inline]
    fn note_received(&mut self, id: InboundId, count: usize, peers: &mut Peers) {
        let message = &mut self.messages[id.0];
        message.received += count;
        peers.advance_open_frame(message.peer, count);
    }

    /// Moves all the payload that has arrived into `buffer`, where the message starts at `offset`.
    /// Returns whether that was the last of it.
    ///
    /// # Safety
    /// `buffer` must be granted, and have room for the whole message.
    pub unsafe fn pull(
        &mut self,
        id: InboundId,
        peers: &mut Peers,
        buffer: &RawBuffer,
        offset: usize,
    ) -> bool {
        let message = &mut self.messages[id.0];
        if !message.staged.is_empty() {
            // SAFETY: by this function's contract.
            unsafe {
                buffer.unpack(offset + message.count_delivered(), &message.staged[message.taken..])
            };
            message.staged.clear();
            message.taken = 0;
        }
        let (peer, offset) = (message.peer, offset + message.received);
        if message.is_offered() {
            // SAFETY: by this function's contract.
            unsafe { self.pull_offered(id, peers, buffer, offset) };
            return false;
        }
        peers.end_deferral(peer);
        if let Some(len) = self.count_in_transport(id, peers) {
            let transport = peers.transport();
            let count = if let Some(first) = buffer.contiguous_mut(offset, len) {
                // SAFETY: by this function's contract; any bytes are valid there.
                transport.read_into(peer, unsafe { std::slice::from_raw_parts_mut(first, len) })
            } else {
                let bytes = transport.peek(peer).map_or(&[][..], |frame| frame.bytes);
                // SAFETY: by this function's contract.
                unsafe { buffer.unpack(offset, bytes) };
                let count = bytes.len();
                if count > 0 {
                    transport.consume(peer, count);
                }
                count
            };
            self.note_received(id, count, peers);
        }
        self[id].has_arrived()
    }

    /// The next payload bytes that have arrived. They stay where they are until [`skip`](Self::skip).
    pub fn peek_payload<'a>(&'a self, id: InboundId, peers: &'a mut Peers) -> &'a [u8] {
        let message = &self[id];
        if let Some(source) = message.offer.as_ref().filter(|_| message.staged.is_empty()) {
            let len = (message.len() - message.received).min(OFFER_BURST);
            // SAFETY: it is mapped, and any bytes are valid. Rule G4 says when they count.
            let to_slice = |first: *mut u8| unsafe { std::slice::from_raw_parts(first, len) };
            return source.contiguous(message.received, len).map_or(&[], to_slice);
        }
        match message.staged.is_empty() && self.count_in_transport(id, peers).is_some() {
            true => peers.transport().peek(message.peer).map_or(&[], |frame| frame.bytes),
            false => &message.staged[message.taken..],
        }
    }

    /// Drops the first `count` of the bytes of [`peek_payload`](Self::peek_payload), at least one.
    pub fn skip(&mut self, id: InboundId, count: usize, peers: &mut Peers) {
        let message = &mut self.messages[id.0];
        if message.staged.is_empty() {
            if message.is_offered() {
                return self.note_read(id, count, peers);
            }
            peers.transport().consume(message.peer, count);
            peers.end_deferral(message.peer);
            return self.note_received(id, count, peers);
        }
        message.taken += count;
        if message.taken == message.staged.len() {
            message.staged.clear();
            message.taken = 0;
        }
        self.list_if_partly_read(id);
    }

    /// Takes what has arrived of the open frame out of the transport.
    pub fn stage(&mut self, id: InboundId, peers: &mut Peers) {
        let message = &mut self.messages[id.0];
        let bytes = peers.transport().peek(message.peer).map_or(&[][..], |frame| frame.bytes);
        let (count, is_discarded) = (bytes.len(), message.owner == Owner::Discarded);
        if count == 0 {
            return;
        }
        if !is_discarded {
            if message.staged.is_empty() && message.payer != Payer::Nobody {
                // Exactly what the tokens paid for; doubling could take twice that.
                message.staged.reserve_exact(message.len() - message.received);
            }
            message.staged.extend_from_slice_copy(bytes);
        }
        peers.transport().consume(message.peer, count);
        self.note_received(id, count, peers);
        if is_discarded && self[id].received == self[id].len() {
            self.remove(id, peers);
        }
    }

    /// Puts `delivered`, the front of a message's payload, back before what is staged.
    pub fn restore_payload(&mut self, id: InboundId, mut delivered: Vec<u8>) {
        let message = &mut self.messages[id.0];
        delivered.extend_from_slice(&message.staged[message.taken..]);
        (message.received, message.staged, message.taken) = (delivered.len(), delivered.into(), 0);
    }

    /// Lets the sender of a message that has met its receive continue. An offer is read instead.
    #[inline]
    pub fn accept(&mut self, id: InboundId, peers: &mut Peers) {
        if !self[id].is_offered() {
            self.reply(id, Kind::ClearToSend, peers);
        }
    }

    /// Tells a sender that waits what has become of its message.
    #[inline]
    pub fn reply(&mut self, id: InboundId, reply: Kind, peers: &mut Peers) {
        let message = &mut self.messages[id.0];
        if std::mem::take(&mut message.needs_reply) {
            message.is_refused = reply == Kind::Refused;
            if reply != Kind::Taken {
                message.forget_offer();
            }
            peers.add_subscriber(message.peer);
            peers.send_control(message.peer, Header::about(reply, message.header.id), &[]);
            self.unindex_if_finished(id);
        }
    }

    /// Removes a message of which nothing more will come.
    #[inline]
    pub fn remove(&mut self, id: InboundId, peers: &mut Peers) {
        let Message { peer, payer, is_counted, .. } = self[id];
        let len = self[id].len();
        self.messages.delete(id.0);
        self.early_bytes -= if is_counted { len } else { 0 };
        peers.refund(peer, len, payer);
    }

    /// Handles the `Abort` of a message whose send has failed.
    pub fn on_abort(&mut self, peers: &mut Peers, peer: Peer, sender_id: u32) {
        if let Some(id) = self.unfinished.remove(&(peer, sender_id)) {
            let message = &mut self.messages[id.0];
            (message.needs_reply, message.expects_data, message.is_aborted) = (false, false, true);
            // Any other owner is about to learn why the sender has failed.
            if message.owner == Owner::Discarded {
                self.remove(id, peers);
            }
        }
        peers.send_control(peer, Header::about(Kind::AbortAck, sender_id), &[]);
    }

    /// Removes the discarded messages of a peer whose input has ended.
    pub fn remove_discarded(&mut self, peer: Peer, peers: &mut Peers) {
        for (_, id) in self.unfinished.extract(|key| key.0 == peer) {
            let message = &mut self.messages[id.0];
            message.is_aborted = peers.get_open_frame(peer).is_none_or(|(open, _)| open != id);
            if message.is_aborted && message.owner == Owner::Discarded {
                self.remove(id, peers);
            }
        }
    }

    /// Drops a message that is in no queue, and whatever is still to come of it.
    pub fn discard(&mut self, id: InboundId, peers: &mut Peers) {
        // A collective's envelope may be shared with other ranks, so its payload may come anyway.
        let reply = if self[id].header.is_collective() { Kind::ClearToSend } else { Kind::Skipped };
        self.discard_with_reply(id, reply, peers);
    }

    pub fn discard_with_reply(&mut self, id: InboundId, reply: Kind, peers: &mut Peers) {
        let message = &mut self.messages[id.0];
        let is_declined =
            message.needs_reply && message.header.is_request() && reply != Kind::ClearToSend;
        message.expects_data &= !is_declined;
        let is_over = message.has_arrived() || message.is_aborted || is_declined;
        (message.owner, message.staged, message.taken) = (Owner::Discarded, SmallVec::new(), 0);
        self.reply(id, reply, peers);
        if is_over {
            self.remove(id, peers);
        }
    }

    /// The messages that satisfy `predicate`, oldest first. It visits all messages.
    pub fn find_all(&self, predicate: impl Fn(&Message) -> bool) -> Vec<InboundId> {
        let found = self.messages.iter().filter(|(_, message)| predicate(message));
        let mut ids: Vec<_> = found.map(|(id, _)| InboundId(id)).collect();
        ids.sort_by_key(|&id| self[id].arrival);
        ids
    }

    /// How many messages there are, how many references to them, and the heap bytes that they stage.
    pub fn count_records(&self) -> (usize, usize, usize) {
        let staged = self.messages.iter().map(|(_, message)| &message.staged);
        let staged_bytes = staged.filter(|bytes| bytes.spilled()).map(SmallVec::capacity).sum();
        (self.messages.len(), self.unfinished.len(), staged_bytes)
    }

    pub fn add_stats(&self, stats: &mut Stats) {
        stats.early_arrivals = self.early_count;
        stats.peak_unexpected_bytes = self.peak_early_bytes as u64;
    }
}

impl Index<InboundId> for Inbound {
    type Output = Message;

    #[inline(always)]
    fn index(&self, id: InboundId) -> &Message {
        &self.messages[id.0]
    }
}
