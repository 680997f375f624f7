//! Writing one message: choosing its protocol, and splitting its payload into frames.

use rankwise_datatype::{RawBuffer, Signature};
use rankwise_transport::{Payload, Peer};

use crate::engine::constants::{BURST_BYTES, FIRST_RAMP_FRAME};
use crate::engine::header::{Header, Kind};
use crate::engine::peers::{Expectation, Peers};

/// A message's payload: packed bytes of a buffer, from `offset` on.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Source<'a> {
    pub buffer: &'a RawBuffer,
    pub offset: usize,
}

/// What the program does while a message is being sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum SendMode {
    /// It continues, so the frames may be held to share a write with later ones.
    Nonblocking,
    /// It waits.
    Blocking,
    /// It waits, and this rank has nothing else to send or receive.
    OneWay,
}

/// How far a message has come in the [single-copy protocol](super::offer).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Offer {
    /// Its payload travels in frames.
    None,
    /// Its envelope is to offer the payload, or has done so.
    Open,
    /// The receiver has read the payload, and waits for `Confirm`.
    Taken,
}

/// How far a message has been written.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cursor {
    /// Its envelope. The kind is `Eager` or `Synchronous` until that is written.
    pub header: Header,
    pub is_announced: bool,
    /// Whether the message may be eager, given the tokens.
    pub is_within_eager_limit: bool,
    /// Whether its frames are small at both ends, where only one of the two ranks is copying.
    pub is_ramped: bool,
    pub offer: Offer,
    pub sent: usize,
    /// How many peers have yet to reply to the envelope.
    pub pending_replies: u32,
}

impl Cursor {
    #[inline]
    pub fn len(&self) -> usize {
        self.header.len()
    }

    /// How much payload to offer for the next frame.
    #[inline]
    fn get_offer(&self) -> usize {
        let rest = self.len() - self.sent;
        if !self.is_ramped || 2 * rest <= 3 * FIRST_RAMP_FRAME {
            return rest;
        }
        (1 + self.sent.min(rest) / (2 * FIRST_RAMP_FRAME + 1)) * FIRST_RAMP_FRAME
    }

    /// Whether the payload must wait for `ClearToSend`.
    #[inline]
    pub fn awaits_clearance(&self) -> bool {
        self.pending_replies > 0 && self.header.is_request()
    }

    /// Whether there is nothing to write now.
    #[inline]
    pub fn is_written(&self) -> bool {
        self.is_announced && (self.sent == self.len() || self.awaits_clearance())
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        self.is_announced && self.sent == self.len() && self.pending_replies == 0
    }

    #[inline]
    pub fn can_be_eager(&self, peers: &Peers, to: &[Peer]) -> bool {
        self.is_within_eager_limit && peers.has_tokens(to, self.len())
    }

    /// Writes one frame with `header` and the next part of the payload.
    ///
    /// # Safety
    /// `source` must be granted.
    unsafe fn write_frame(
        &mut self,
        peers: &mut Peers,
        to: &[Peer],
        header: Header,
        source: Source<'_>,
    ) -> bool {
        let (buffer, offset) = (source.buffer, source.offset.wrapping_add(self.sent));
        let len = self.get_offer();
        // SAFETY: granted, by this function's contract.
        let mut fill = |into: &mut [u8]| unsafe { buffer.pack(offset, into) };
        let payload = match buffer.contiguous(offset, len) {
            _ if len == 0 => Payload::Bytes(&[]),
            // SAFETY: likewise, and the range is one run of initialised bytes.
            Some(first) => Payload::Bytes(unsafe { std::slice::from_raw_parts(first, len) }),
            // SAFETY: likewise. A device is read first, so that no frame carries what it failed to
            // give. The message is then queued, and ended by whoever advances the queue.
            None => match unsafe { buffer.fetch(offset, len) } {
                Ok(len) => Payload::Packed { len, fill: &mut fill },
                Err(_) => return false,
            },
        };
        peers.write(to, header, payload).inspect(|taken| self.sent += taken).is_some()
    }

    /// Writes the envelope, with as much of the payload as fits if `source` is given.
    ///
    /// # Safety
    /// `source` must be granted.
    pub unsafe fn announce(&mut self, peers: &mut Peers, to: &[Peer], source: Option<Source<'_>>) {
        let descriptor = source
            .filter(|_| self.offer == Offer::Open)
            .and_then(|it| it.describe(peers, self.len()));
        let is_offered = descriptor.is_some();
        let is_eager = !is_offered && self.can_be_eager(peers, to);
        // A receiver may take the payload early only if the sender does not wait for the match.
        let is_buffered =
            self.header.is(Kind::Eager) && (is_offered || !self.header.is_collective());
        let header = match is_eager {
            true => self.header,
            false if self.is_within_eager_limit && is_buffered => {
                self.header.with_kind(Kind::RequestBuffer)
            }
            false => self.header.with_kind(Kind::RequestToSend),
        };
        self.is_announced = match source.filter(|_| is_eager) {
            // SAFETY: by this function's contract.
            Some(source) => unsafe { self.write_frame(peers, to, header, source) },
            None => {
                let payload = descriptor.as_deref().map_or(&[][..], bytemuck::cast_slice);
                peers.write(to, header, Payload::Bytes(payload)).is_some()
            }
        };
        if !self.is_announced {
            return;
        }
        let needs_reply = !header.is(Kind::Eager);
        for &peer in to {
            peers.note_envelope(peer, self.len(), is_eager);
            if needs_reply {
                peers.expect(peer, Expectation::PointToPoint);
            }
        }
        if !is_offered {
            self.offer = Offer::None;
            peers.count_token_stalls(if !is_eager && self.is_within_eager_limit {
                to.len()
            } else {
                0
            });
        }
        (self.header, self.pending_replies) =
            (header, if needs_reply { to.len() as u32 } else { 0 });
    }

    /// Writes what there is room for, up to a burst, so that input gets its turn.
    ///
    /// # Safety
    /// `source` must be granted.
    pub unsafe fn advance(&mut self, peers: &mut Peers, to: &[Peer], source: Source<'_>) {
        let limit = self.sent + BURST_BYTES;
        if !self.is_announced {
            // SAFETY: by this function's contract.
            unsafe { self.announce(peers, to, Some(source)) };
        }
        if self.offer == Offer::Taken {
            if peers
                .write(to, Header::about(Kind::Confirm, self.header.id), Payload::Bytes(&[]))
                .is_some()
            {
                (self.offer, self.sent) = (Offer::None, self.len());
                peers.count_single_copy(self.len());
            }
            return;
        }
        while self.is_announced && !self.is_written() && self.sent < limit {
            let header =
                Header::about(Kind::Data, self.header.id).with_content(self.sent, Signature::ANY);
            // SAFETY: by this function's contract.
            if !unsafe { self.write_frame(peers, to, header, source) } {
                break;
            }
        }
    }
}
