//! Messages on their way out: starting them, and queueing them for room, grants and flushes.
//!
//! A message is finished only once all its frames are in shared memory or the kernel.

use std::collections::VecDeque;

use rankwise_datatype::device::DeviceError;
use rankwise_datatype::{Primitive, RawBuffer};
use rankwise_transport::{Payload, Peer, Route};
use smallvec::SmallVec;

use super::cursor::{Cursor, Offer, SendMode, Source};
use crate::engine::Config;
use crate::engine::constants::{BURST_BYTES, MIN_RAMPED_MESSAGE, RETAINED_ENTRIES};
use crate::engine::deferral::Deferral;
use crate::engine::header::{Header, Kind};
use crate::engine::peers::Peers;
use crate::engine::requests::{RequestId, Requests};
use crate::engine::table::Table;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) struct OutboundId(pub(super) u32);

/// What has become of a queued message.
pub(in crate::engine) enum SendEvent {
    Finished,
    Cancelled,
    /// This peer is finalizing, and will never receive it.
    Refused(Peer),
    DeviceFailed(DeviceError),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Queue {
    /// In the order of their envelopes. Only the first can have begun.
    Ordered,
    /// The envelope is written, and the payload may follow in any order.
    Bulk,
    /// All frames are taken, and the transport holds some of them in this process.
    Unflushed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Location {
    Queued,
    AwaitingGrant,
    /// In no list: it waits for replies.
    Unlisted,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cancellation {
    NotRequested,
    Requested,
    Confirmed,
}

pub(super) struct Message {
    /// Those that have yet to reply come first.
    pub to: SmallVec<Peer, 2>,
    pub cursor: Cursor,
    /// `None` once it is aborted. The record then only keeps the id from being reused, until it
    /// has left its queue and every peer has acknowledged the abort.
    pub owner: Option<RequestId>,
    pub location: Location,
    pub cancellation: Cancellation,
    /// The position in the stream to a socket after its last frame.
    stream_end: u64,
    pub buffer: RawBuffer,
    pub offset: usize,
    /// The engine's own copy of the unsent payload, which `buffer` then points into.
    pub copy: Option<Vec<u8>>,
}

#[derive(Default)]
struct LinkQueues {
    /// By [`Queue`].
    queues: [VecDeque<OutboundId>; 3],
    /// Whether the link is in [`Outbound::busy`].
    is_listed: bool,
}

pub(in crate::engine) struct Outbound {
    pub(super) messages: Table<Message>,
    links: Vec<LinkQueues>,
    /// The peers with something queued, and perhaps some that no longer have.
    busy: Vec<Peer>,
    eager_limit: usize,
    min_offered: [usize; 2],
    pub(super) events: VecDeque<(RequestId, SendEvent)>,
}

impl Outbound {
    pub(super) fn new(
        peer_count: usize,
        &Config { eager_limit, min_offered, .. }: &Config,
    ) -> Outbound {
        let links = (0..peer_count).map(|_| LinkQueues::default()).collect();
        Outbound {
            messages: Table::default(),
            links,
            busy: vec![],
            eager_limit,
            min_offered,
            events: [].into(),
        }
    }

    pub fn set_job_size(&mut self, job_size: usize) {
        self.links.resize_with(job_size, LinkQueues::default);
    }

    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.busy.is_empty()
    }

    /// Whether an envelope for `peer` would overtake nothing.
    #[inline(always)]
    pub fn can_announce(&self, peers: &Peers, peer: Peer) -> bool {
        (self.is_idle() || self.links[peer as usize].queues[Queue::Ordered as usize].is_empty())
            && !peers.has_queued_control(peer)
    }

    pub fn are_envelopes_written(&self) -> bool {
        self.busy
            .iter()
            .all(|&peer| self.links[peer as usize].queues[Queue::Ordered as usize].is_empty())
    }

    /// A collective's receiver is about to post its receive, so tokens are its only limit.
    #[inline(always)]
    fn is_within_eager_limit(&self, header: &Header) -> bool {
        header.len() <= self.eager_limit || header.is_collective()
    }

    /// Whether the message with this envelope is better offered to `peer` than written.
    #[inline(always)]
    pub fn should_offer(
        &self,
        peers: &Peers,
        (peer, header): (Peer, &Header),
        source: Source<'_>,
    ) -> bool {
        header.len() >= self.min_offered[usize::from(header.is_collective())]
            && source.can_offer(peers, peer, header.len())
    }

    /// Writes a message, and queues what is left of it. `Ok(None)`: it is finished already.
    ///
    /// Several peers in `to` share each frame, and each must [allow](Self::can_announce) an
    /// envelope. `Err`: one of those has no room, and nothing was written.
    ///
    /// # Safety
    /// `source` must be granted now, and stay valid for `owner` as rules G1 and G2 say.
    #[inline(always)]
    pub unsafe fn start(
        &mut self,
        peers: &mut Peers,
        (to, mut header): (&[Peer], Header),
        source: Source<'_>,
        mode: SendMode,
        get_owner: impl FnOnce() -> RequestId,
    ) -> Result<Option<OutboundId>, ()> {
        header.id = self.messages.next_id();
        let (len, mut sent) = (header.len(), None);
        if (len < MIN_RAMPED_MESSAGE || mode != SendMode::OneWay)
            && header.is(Kind::Eager)
            && self.is_within_eager_limit(&header)
            && peers.has_tokens(to, len)
            && self.can_announce(peers, to[0])
            && !self.should_offer(peers, (to[0], &header), source)
            && let Some(first) = source.buffer.contiguous(source.offset, len)
        {
            // SAFETY: the buffer is granted, and the range is one run of initialised bytes.
            let bytes = unsafe { std::slice::from_raw_parts(first, len) };
            sent = peers.write(to, header, Payload::Bytes(bytes));
            if sent.is_some() {
                for &peer in to {
                    peers.note_envelope(peer, len, true);
                }
            }
            if sent == Some(len) && peers.get_route(to[0]) == Route::Memory {
                return Ok(None);
            }
        }
        // SAFETY: by this function's contract.
        unsafe { self.continue_message(peers, (to, header), (source, sent), mode, get_owner()) }
    }

    /// [`start`](Self::start) after its first frame, which took `sent` bytes if it was written.
    #[inline(never)]
    unsafe fn continue_message(
        &mut self,
        peers: &mut Peers,
        (to, header): (&[Peer], Header),
        (source, sent): (Source<'_>, Option<usize>),
        mode: SendMode,
        owner: RequestId,
    ) -> Result<Option<OutboundId>, ()> {
        let is_long = header.len() >= MIN_RAMPED_MESSAGE;
        let is_offered =
            sent.is_none() && to.len() == 1 && self.should_offer(peers, (to[0], &header), source);
        let mut cursor = Cursor {
            header,
            offer: if is_offered { Offer::Open } else { Offer::None },
            is_announced: sent.is_some(),
            is_within_eager_limit: self.is_within_eager_limit(&header),
            is_ramped: mode == SendMode::OneWay && is_long && peers.can_copy_in_parallel(to[0]),
            sent: sent.unwrap_or(0),
            pending_replies: 0,
        };
        if cursor.is_announced || self.can_announce(peers, to[0]) {
            // SAFETY: by the contract of `start`.
            unsafe { cursor.advance(peers, to, source) };
        }
        if !cursor.is_announced && to.len() > 1 {
            // SAFETY: no payload is read.
            unsafe { cursor.announce(peers, to, None) };
            if !cursor.is_announced {
                return Err(());
            }
        }
        if mode != SendMode::Nonblocking {
            peers.flush();
        }
        let unflushed = peers.get_unflushed(to[0]);
        if cursor.is_finished() && unflushed.is_empty() {
            return Ok(None);
        }
        let id = OutboundId(self.messages.insert(|| Message {
            to: to.into(),
            cursor,
            owner: Some(owner),
            location: Location::Unlisted,
            cancellation: Cancellation::NotRequested,
            stream_end: unflushed.end,
            buffer: source.buffer.clone(),
            offset: source.offset,
            copy: None,
        }));
        if cursor.is_finished() {
            self.enqueue(id, Queue::Unflushed);
        } else if !cursor.is_written() {
            self.enqueue(id, if to.len() > 1 { Queue::Bulk } else { Queue::Ordered });
        }
        Ok(Some(id))
    }

    pub(super) fn enqueue(&mut self, id: OutboundId, queue: Queue) {
        let message = &mut self.messages[id.0];
        message.location = Location::Queued;
        let link = &mut self.links[message.to[0] as usize];
        link.queues[queue as usize].push_back(id);
        if !std::mem::replace(&mut link.is_listed, true) {
            self.busy.push(message.to[0]);
        }
    }

    /// Copies the unsent payload of a message, so that it needs its buffer no more.
    ///
    /// # Safety
    /// The buffer must be granted.
    pub unsafe fn copy_payload(&mut self, id: OutboundId) {
        let message = &mut self.messages[id.0];
        if message.copy.is_some() {
            return;
        }
        let sent = message.cursor.sent;
        let mut copy = vec![0; message.cursor.len() - sent];
        let own = RawBuffer::dense(copy.as_mut_ptr(), copy.len(), Primitive::Byte);
        // SAFETY: by this function's contract.
        let copied =
            unsafe { RawBuffer::copy(&message.buffer, message.offset + sent, &own, 0, copy.len()) };
        // A failed buffer accesses its device no more, and `write_queued` will find it.
        if copied.is_ok() {
            (message.buffer, message.offset, message.copy) = (own, sent.wrapping_neg(), Some(copy));
            // The receiver may still be reading, and the program is free to change the buffer.
            if message.cursor.offer == Offer::Open {
                message.cursor.offer = Offer::None;
            }
        }
    }

    /// Queues a message of `owner` again if it has waited for the grant, which it now has.
    pub fn resume(&mut self, id: OutboundId, owner: RequestId) {
        let is_waiting =
            |it: &Message| it.owner == Some(owner) && it.location == Location::AwaitingGrant;
        if self.messages.get(id.0).is_some_and(is_waiting) {
            self.enqueue(id, Queue::Bulk);
        }
    }

    /// Writes what is queued. With `skips_full_links`, somebody else will retry a full link, so
    /// no future is woken to try again.
    pub fn advance(
        &mut self,
        peers: &mut Peers,
        requests: &mut Requests,
        deferral: Deferral,
        skips_full_links: bool,
    ) {
        for index in 0..self.busy.len() {
            let peer = self.busy[index];
            for queue in [Queue::Ordered, Queue::Bulk] {
                let mut budget = BURST_BYTES as isize;
                while budget > 0
                    && let Some(&id) = self.links[peer as usize].queues[queue as usize].front()
                    // A peer that has exited never makes room, and its aborted messages must go.
                    && (self.messages[id.0].owner.is_none() || !peers.has_queued_control(peer))
                {
                    let sent_before = self.messages[id.0].cursor.sent;
                    let is_futile = skips_full_links && peers.is_full(peer);
                    if !self.write_queued(id, peers, requests, deferral, is_futile) {
                        break;
                    }
                    self.links[peer as usize].queues[queue as usize].pop_front();
                    budget -= (self.messages[id.0].cursor.sent - sent_before) as isize;
                    self.update(id, peers);
                }
            }
        }
    }

    /// Works on the first message of a queue, and returns whether it can leave the queue.
    fn write_queued(
        &mut self,
        id: OutboundId,
        peers: &mut Peers,
        requests: &mut Requests,
        deferral: Deferral,
        is_futile: bool,
    ) -> bool {
        let Message { to, cursor, owner, location, stream_end, buffer, offset, copy, .. } =
            &mut self.messages[id.0];
        let Some(owner) = *owner else {
            *location = Location::Unlisted;
            return true;
        };
        if copy.is_some() || requests[owner].is_granted() {
            // SAFETY: the buffer is the engine's own, or granted.
            unsafe { cursor.advance(peers, to, Source { buffer, offset: *offset }) };
            if !cursor.is_written() {
                let failure = buffer.health().err();
                self.events.extend(failure.map(|error| (owner, SendEvent::DeviceFailed(error))));
                return false;
            }
        } else {
            let needs_payload = cursor.is_announced || cursor.can_be_eager(peers, to);
            if is_futile || needs_payload && requests.request_grant(owner, deferral) {
                return false;
            }
            // Its future is not being polled. The envelope keeps its order, and others go ahead.
            if !cursor.is_announced {
                // SAFETY: no payload is read.
                unsafe { cursor.announce(peers, to, None) };
            }
            if !cursor.is_announced {
                return false;
            }
        }
        *stream_end = peers.get_unflushed(to[0]).end;
        *location = if cursor.is_written() { Location::Unlisted } else { Location::AwaitingGrant };
        true
    }

    /// Finishes a message that is in no queue, if nothing is left to do for it.
    pub(super) fn update(&mut self, id: OutboundId, peers: &Peers) {
        let message = &self.messages[id.0];
        let Some(owner) = message.owner else {
            if message.location != Location::Queued && message.cursor.pending_replies == 0 {
                self.messages.delete(id.0);
            }
            return;
        };
        if message.location != Location::Unlisted || !message.cursor.is_finished() {
            return;
        }
        if !message.is_flushed(peers) {
            return self.enqueue(id, Queue::Unflushed);
        }
        // What a device has read for a message that was skipped would go stale. A collective's
        // buffer may also be receiving, and is never skipped.
        if !message.cursor.header.is_collective() {
            message.buffer.abandon();
        }
        let is_cancelled = message.cancellation == Cancellation::Confirmed;
        self.events.push_back((
            owner,
            if is_cancelled { SendEvent::Cancelled } else { SendEvent::Finished },
        ));
        self.messages.delete(id.0);
    }

    /// Finishes the messages whose frames have left this process, and forgets idle links.
    pub fn collect_flushed(&mut self, peers: &Peers) {
        let mut index = 0;
        while let Some(&peer) = self.busy.get(index) {
            while let Some(id) = self.links[peer as usize].queues[Queue::Unflushed as usize]
                .pop_front_if(|id| self.messages[id.0].is_flushed(peers))
            {
                self.messages[id.0].location = Location::Unlisted;
                self.update(id, peers);
            }
            let link = &mut self.links[peer as usize];
            if link.queues.iter().all(VecDeque::is_empty) {
                link.queues.iter_mut().for_each(|queue| queue.shrink_to(RETAINED_ENTRIES));
                link.is_listed = false;
                self.busy.swap_remove(index);
            } else {
                index += 1;
            }
        }
    }

    /// The next message that has ended, with its owner.
    #[inline]
    pub fn take_event(&mut self) -> Option<(RequestId, SendEvent)> {
        let event = self.events.pop_front();
        if event.is_none() {
            self.events.shrink_to(RETAINED_ENTRIES);
        }
        event
    }

    /// How many messages there are, and how many references to them.
    pub fn count_records(&self) -> (usize, usize) {
        let queues = self.links.iter().flat_map(|link| &link.queues);
        (self.messages.len(), queues.map(VecDeque::len).sum())
    }
}

impl Message {
    fn is_flushed(&self, peers: &Peers) -> bool {
        let unflushed = peers.get_unflushed(self.to[0]);
        unflushed.is_empty() || unflushed.start >= self.stream_end
    }
}
