//! Choosing between the ring and a cell, and writing a frame for one reader or several.

use std::sync::atomic::Ordering::Relaxed;

use rankwise_memory::stream;

use super::bell::{FRAME, ROOM};
use super::ring::{Cell, Label};
use super::{Shm, State};
use crate::{Header, Payload, Peer, WHOLE};

/// Payload of up to this many bytes is packed in the core's own cache, and then moved to its cell.
pub(super) const SCRATCH: usize = 16 << 10;
/// Up to this many bytes, lines that this core holds are filled before a string move has started.
const QUICK: usize = 2 << 10;

#[inline]
fn fill_cell(cell: &mut [u8], is_reply: bool, payload: Payload<'_>, scratch: &mut [u8]) {
    match payload {
        Payload::Bytes(_) if is_reply && cell.len() <= QUICK => payload.copy_prefix(cell),
        Payload::Bytes(bytes) => stream(&bytes[..cell.len()], cell),
        packed if cell.len() <= SCRATCH => {
            packed.copy_prefix(&mut scratch[..cell.len()]);
            stream(&scratch[..cell.len()], cell);
        }
        packed => packed.copy_prefix(cell),
    }
}

impl Shm {
    #[inline(always)]
    pub fn send(&mut self, slot: usize, header: &Header, payload: Payload<'_>) -> Option<usize> {
        let (len, neighbour) = (payload.len(), &mut self.neighbours[slot]);
        if len > WHOLE || neighbour.state != State::Open || !neighbour.writer.has_room(len) {
            let rank = neighbour.rank;
            return self.send_to_one(rank, header, payload);
        }
        let label = Label { len: len as u32, cell: None };
        neighbour.writer.push(
            label,
            header,
            #[inline(always)]
            |into| payload.copy_prefix(into),
        );
        self.touch(slot, FRAME);
        Some(len)
    }

    /// [`multicast`](Self::multicast), compiled without its loops.
    #[inline(never)]
    fn send_to_one(&mut self, peer: Peer, header: &Header, payload: Payload<'_>) -> Option<usize> {
        self.multicast(&[peer], header, payload)
    }

    #[inline(always)]
    pub fn multicast(
        &mut self,
        peers: &[Peer],
        header: &Header,
        payload: Payload<'_>,
    ) -> Option<usize> {
        let (offer, packed) = (payload.len(), matches!(payload, Payload::Packed { .. }));
        if peers.iter().all(|&peer| self.living(peer).is_none()) {
            return Some(offer);
        }
        let label = self
            .take_reply_cell(peers, offer, packed)
            .or_else(|| self.find_room(peers, offer, packed))
            .or_else(|| self.await_room(peers, offer, packed))?;
        let len = label.len as usize;
        let inline = match (label.cell, payload) {
            (Some(cell), payload) => {
                let owner =
                    if cell.readers { self.slots[peers[0] as usize] as usize } else { self.me };
                // SAFETY: the pool has it as free, or it is a reply cell that was here.
                let into = unsafe { self.segment.cell_mut(owner, cell.index, len) };
                fill_cell(into, cell.is_reply, payload, &mut self.scratch);
                Some(&[][..])
            }
            (None, Payload::Bytes(bytes)) => Some(&bytes[..len]),
            (None, packed) => {
                packed.copy_prefix(&mut self.scratch[..len]);
                None
            }
        };
        for &peer in peers {
            let Some(slot) = self.living(peer) else { continue };
            let neighbour = &mut self.neighbours[slot];
            if neighbour.state == State::Unannounced {
                neighbour.state = State::Open;
                self.segment.senders(slot)[self.me / 64].fetch_or(1 << (self.me % 64), Relaxed);
            }
            let bytes = inline.unwrap_or_else(|| &self.scratch[..len]);
            neighbour.writer.push(label, header, |into| into.copy_from_slice(bytes));
            if let Some(cell) = label.cell.filter(|cell| !cell.is_reply) {
                self.pool.lend((cell.index, label.len), slot, neighbour.writer.written());
            }
            self.touch(slot, FRAME);
        }
        Some(len)
    }

    #[inline(always)]
    fn living(&self, peer: Peer) -> Option<usize> {
        let slot = self.slot(peer).expect("multicast is for peers on this host");
        (self.neighbours[slot].state != State::Abandoned).then_some(slot)
    }

    /// A frame in a reply cell, for a single peer. The frame must then be written.
    #[inline(always)]
    fn take_reply_cell(&mut self, peers: &[Peer], offer: usize, packed: bool) -> Option<Label> {
        let &[peer] = peers else { return None };
        let slot = self.living(peer)?;
        let neighbour = &mut self.neighbours[slot];
        if offer <= WHOLE || !neighbour.writer.has_room(0) {
            return None;
        }
        let len = self.segment.geometry().piece(offer, packed) as u32;
        // The last that was read is the warmest, but only as far as it was read.
        let reply_cells = &mut neighbour.reply_cells;
        let cell = match reply_cells.iter().rposition(|&(_, read)| read == len) {
            Some(at) => reply_cells.remove(at).0,
            None if let Some((cell, _)) = reply_cells.pop() => cell,
            None => Cell { index: self.pool.give_up(slot)?, readers: false, is_reply: true },
        };
        Some(Label { len, cell: Some(cell) })
    }

    /// The frame that all of `peers` can take now. Whenever there is none, one of them has a
    /// frame of ours to consume, so waiting for room cannot depend on a third rank.
    #[inline(always)]
    fn find_room(&mut self, peers: &[Peer], offer: usize, packed: bool) -> Option<Label> {
        let geometry = *self.segment.geometry();
        let (mut len, mut cell) = (offer.min(geometry.inline), None);
        if offer > WHOLE {
            let sated = |&peer: &Peer| {
                self.living(peer).is_some_and(|slot| self.pool.holds_its_share(slot))
            };
            if self.pool.wants_reclaiming() || peers.iter().any(sated) {
                self.pool.reclaim(|slot| self.neighbours[slot].writer.reload());
            }
            cell = self.pool.next().map(|index| Cell { index, readers: false, is_reply: false });
            if cell.is_some() {
                len = geometry.piece(offer, packed);
            }
        }
        for &peer in peers {
            let Some(slot) = self.living(peer) else { continue };
            let (must_wait, inline) = match cell {
                Some(_) => (self.pool.holds_its_share(slot), 0),
                None => (len < offer && self.pool.holds_any(slot), len),
            };
            if must_wait || !self.neighbours[slot].writer.has_room(inline) {
                return None;
            }
        }
        Some(Label { len: len as u32, cell })
    }

    /// On the way to sleep: asks to be woken for room, and looks for it once more.
    #[cold]
    fn await_room(&mut self, peers: &[Peer], offer: usize, packed: bool) -> Option<Label> {
        if self.awaited & (FRAME | ROOM) != FRAME {
            return None;
        }
        self.awaited |= ROOM;
        self.segment.bell(self.me).await_events(self.awaited);
        self.find_room(peers, offer, packed)
    }
}
