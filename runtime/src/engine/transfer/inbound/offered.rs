//! The receiver's side of [offered](crate::engine::transfer::offer) messages.

use rankwise_datatype::RawBuffer;
use rankwise_transport::Peer;
use smallvec::SmallVec;

use super::{Inbound, InboundId, Message, Owner};
use crate::engine::constants::{OFFER_BURST, RETAINED_ENTRIES, STAGED_OFFER_BURST};
use crate::engine::deferral::Deferral;
use crate::engine::header::Kind;
use crate::engine::peers::Peers;

/// A message that may have been removed since, with its arrival number.
type Listed = (InboundId, u64);

#[derive(Default)]
pub(super) struct Lists {
    /// Offers that came before their receives, each with the epoch in which it was first seen here.
    early: Vec<(Listed, Option<u32>)>,
    /// Offers of which a burst has been read, and more is left.
    partly_read: Vec<Listed>,
}

impl Message {
    /// Whether its sender has offered it, and has not been answered.
    #[inline]
    pub fn is_open_offer(&self) -> bool {
        self.is_offered() && self.needs_reply
    }

    /// Discards what has been read of an offer: the payload comes in frames, if at all.
    #[inline]
    pub(super) fn forget_offer(&mut self) {
        if self.offer.take().is_some() {
            (self.received, self.staged, self.taken) = (0, SmallVec::new(), 0);
        }
    }
}

impl Inbound {
    fn find_listed(&self, (id, arrival): Listed) -> Option<&Message> {
        self.messages.get(id.0).filter(|message| message.arrival == arrival && message.is_offered())
    }

    pub(super) fn list_early_offer(&mut self, id: InboundId) {
        self.offers.early.push(((id, self[id].arrival), None));
    }

    /// Has the payload of the early offers that have waited too long sent in frames, as the budget
    /// allows. A sender then depends on its receiver no more than with an ordinary buffer.
    pub fn buffer_early_offers(&mut self, peers: &mut Peers, deferral: Deferral) {
        let mut early = std::mem::take(&mut self.offers.early);
        early.retain_mut(|(listed, since)| {
            let is_early =
                |message: &Message| matches!(message.owner, Owner::Unexpected | Owner::Unassigned);
            let (is_early, can_wait) =
                (self.find_listed(*listed).is_some_and(is_early), deferral.try_defer(since));
            if is_early && !can_wait {
                self.pay_for_early(listed.0, peers);
            }
            is_early && can_wait
        });
        early.shrink_to(RETAINED_ENTRIES);
        self.offers.early = early;
    }

    /// Copies the next burst of an offer into `buffer`, at `offset`.
    ///
    /// # Safety
    /// `buffer` must be granted, and have room for the rest of the message.
    #[inline(never)]
    pub(super) unsafe fn pull_offered(
        &mut self,
        id: InboundId,
        peers: &mut Peers,
        buffer: &RawBuffer,
        offset: usize,
    ) {
        let message = &self[id];
        let (start, len) = (message.received, (message.len() - message.received).min(OFFER_BURST));
        let Some(source) = message.offer.as_deref().filter(|_| len > 0) else { return };
        self.share_work((id, peers), (buffer.contiguous_mut(offset, len), len), None).run(
            peers,
            |range| {
                // SAFETY: by this function's contract, and the source is mapped. A device that fails
                // says so again when it is settled.
                _ = unsafe {
                    RawBuffer::copy(
                        source,
                        start + range.start,
                        buffer,
                        offset + range.start,
                        range.len(),
                    )
                };
            },
        );
        self.note_read(id, len, peers);
    }

    /// Notes that `count` more bytes of an offer have been read.
    pub(super) fn note_read(&mut self, id: InboundId, count: usize, peers: &mut Peers) {
        let message = &mut self.messages[id.0];
        message.received += count;
        peers.note_progress();
        if message.received == message.len() {
            self.reply(id, Kind::Taken, peers);
        } else {
            self.list_if_partly_read(id);
        }
    }

    /// Has the next pass come back to an offer that is still open.
    pub(in crate::engine) fn list_if_partly_read(&mut self, id: InboundId) {
        let listed = (id, self[id].arrival);
        if self[id].is_open_offer() && !self.offers.partly_read.contains(&listed) {
            self.offers.partly_read.push(listed);
        }
    }

    /// Stages the next bytes of an open offer, so that its sender does not depend on a future that
    /// is no longer polled.
    #[cold]
    pub(in crate::engine) fn stage_offer(&mut self, id: InboundId, peers: &mut Peers) {
        let Message { offer: Some(source), needs_reply: true, header, received, staged, .. } =
            &mut self.messages[id.0]
        else {
            return;
        };
        let (start, len) = (staged.len(), (header.len() - *received).min(STAGED_OFFER_BURST));
        staged.resize(start + len, 0);
        // SAFETY: the source is mapped. Rule G4 says when its bytes count.
        unsafe { source.pack(*received, &mut staged[start..]) };
        self.note_read(id, len, peers);
    }

    #[inline(always)]
    pub fn has_partly_read(&self) -> bool {
        !self.offers.partly_read.is_empty()
    }

    /// The offers whose owners are to read on. No frame would remind them.
    pub fn take_partly_read(&mut self) -> Vec<(InboundId, u64)> {
        std::mem::take(&mut self.offers.partly_read)
    }

    /// Whether an entry of [`take_partly_read`](Self::take_partly_read) is still an open offer.
    pub fn is_still_listed(&self, listed: (InboundId, u64)) -> bool {
        self.find_listed(listed).is_some()
    }

    /// Handles `Confirm`, and returns its message unless that was discarded. `Err`: no such
    /// message has been taken.
    pub fn on_confirm(
        &mut self,
        peers: &mut Peers,
        peer: Peer,
        sender_id: u32,
    ) -> Result<Option<InboundId>, ()> {
        let id = *self.unfinished.get(&(peer, sender_id)).ok_or(())?;
        let message = &mut self.messages[id.0];
        message.offer.take_if(|_| !message.needs_reply).ok_or(())?;
        message.expects_data = false;
        self.unindex_if_finished(id);
        if self[id].owner != Owner::Discarded {
            return Ok(Some(id));
        }
        self.remove(id, peers);
        Ok(None)
    }
}
