//! The sending half of a link: as few writes and copies as each frame allows.

use std::io::{self, IoSlice};
use std::ops::Range;
use std::time::Instant;

use super::burst::Burst;
use super::queue::Queue;
use super::socket::Socket;
use super::wire::{PREFIX, Prefix};
use crate::{Header, Payload};

/// With this much held back it is written, and while it cannot be, frames are refused.
pub const HOLD: usize = 64 << 10;
/// The longest payload that is copied because a plain write is cheaper than a vectored one.
const COPIED_ALONE: usize = 2 << 10;
/// The longest payload that is copied so that it can share a write.
const COPIED_TO_SHARE: usize = 32 << 10;
/// How much is packed at a time: little enough to be in cache when it is written.
const PACKED: usize = 256 << 10;

#[derive(Default)]
pub struct Outbox {
    backlog: Queue,
    burst: Burst,
    /// Bytes of all frames so far, written or not.
    taken: u64,
}

impl Outbox {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.backlog.is_empty()
    }

    #[inline]
    pub fn get_unflushed(&self) -> Range<u64> {
        self.taken - self.backlog.len() as u64..self.taken
    }

    /// Takes a frame of at most `longest` bytes, or refuses it. An error ends all sending.
    /// With `holds_first`, the first frame of a burst is held like the others.
    pub fn send(
        &mut self,
        mut socket: Option<&mut Socket>,
        (longest, holds_first): (usize, bool),
        header: &Header,
        payload: Payload<'_>,
    ) -> io::Result<Option<usize>> {
        if self.backlog.len() >= HOLD {
            self.write(socket.as_deref_mut())?;
            if self.backlog.len() >= HOLD {
                return Ok(None);
            }
        }
        let prompt = !holds_first && self.burst.starts_at(Instant::now());
        let len = payload.len().min(match (&socket, &payload) {
            (None, _) => HOLD,
            (_, Payload::Packed { .. }) => longest.min(PACKED),
            (_, Payload::Bytes(_)) => longest,
        });
        self.taken += (PREFIX + len) as u64;
        let prefix = Prefix { len: len as u64, header: *header };
        let prefix = bytemuck::bytes_of(&prefix);
        let copied = if prompt && self.backlog.is_empty() { COPIED_ALONE } else { COPIED_TO_SHARE };
        match (socket, payload) {
            (Some(socket), Payload::Bytes(bytes)) if len > copied => {
                self.write_through(socket, prefix, &bytes[..len])?;
            }
            (socket, payload) => {
                let (front, back) = self.backlog.room(PREFIX + len).split_at_mut(PREFIX);
                front.copy_from_slice(prefix);
                payload.copy_prefix(back);
                self.backlog.commit(PREFIX + len);
                if prompt || self.backlog.len() >= HOLD {
                    self.write(socket)?;
                }
            }
        }
        if !holds_first {
            self.burst.record_frame(Instant::now());
        }
        Ok(Some(len))
    }

    /// Ends the burst, and says whether any bytes moved.
    pub fn flush(&mut self, socket: Option<&mut Socket>) -> io::Result<bool> {
        self.burst.end();
        self.write(socket)
    }

    fn write(&mut self, socket: Option<&mut Socket>) -> io::Result<bool> {
        let Some(socket) = socket.filter(|_| !self.is_empty()) else { return Ok(false) };
        let count = socket.write(self.backlog.bytes())?;
        self.backlog.drop_front(count);
        Ok(count > 0)
    }

    /// Writes the backlog and a frame together, and keeps what the socket does not take.
    fn write_through(
        &mut self,
        socket: &mut Socket,
        prefix: &[u8],
        bytes: &[u8],
    ) -> io::Result<()> {
        let mut parts = [self.backlog.bytes(), prefix, bytes].map(IoSlice::new);
        let count = socket.write_vectored(&mut parts)?;
        let of_backlog = count.min(self.backlog.len());
        let of_prefix = (count - of_backlog).min(prefix.len());
        self.backlog.drop_front(of_backlog);
        self.backlog.push(&prefix[of_prefix..]);
        self.backlog.push(&bytes[count - of_backlog - of_prefix..]);
        Ok(())
    }
}
