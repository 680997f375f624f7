//! The receiving half of a link: reading ahead, and cutting the stream into frames.

use std::io;

use super::queue::Queue;
use super::socket::Socket;
use super::wire::{LONGEST_PAYLOAD, PREFIX, Prefix};
use crate::{Frame, GRAIN, Header, WHOLE};

/// A read between frames asks for this much at first, and for more each time that it gets it.
const FIRST_READ: usize = 2 << 10;
/// The most that it asks for. What it takes of a large frame is copied twice.
const BOUNDARY_READ: usize = (32 << 10) + PREFIX;
/// The most that is read ahead within a frame.
const PAYLOAD_READ: usize = 256 << 10;

#[derive(Default)]
pub struct Inbox {
    queue: Queue,
    /// Of the oldest frame, once it can be shown: its header and its unconsumed length.
    current: Option<(Header, usize)>,
    /// What a read between frames asks for, if more than [`FIRST_READ`].
    read_size: usize,
}

impl Inbox {
    #[inline]
    pub fn show(&self) -> Option<Frame<'_>> {
        let (header, remaining) = self.current.as_ref()?;
        let arrived = self.queue.bytes();
        let shown = arrived.get(..*remaining).unwrap_or(&arrived[..arrived.len() / GRAIN * GRAIN]);
        Some(Frame { header, remaining: *remaining, bytes: shown })
    }

    /// Whether nothing can be consumed before the socket is read.
    #[inline]
    pub fn is_starved(&self) -> bool {
        self.current.is_none_or(|(_, remaining)| self.queue.len() < remaining.min(GRAIN))
    }

    /// Reads once. An error ends the link.
    pub fn fill(&mut self, socket: &mut Socket) -> io::Result<()> {
        let read_size = self.read_size.max(FIRST_READ);
        let length = self.current.map_or(0, |(_, remaining)| remaining + PREFIX);
        let length = length.clamp(read_size, PAYLOAD_READ);
        let count = socket.read_ahead(&mut self.queue, length)?;
        if count >= read_size {
            self.read_size = (read_size * 4).min(BOUNDARY_READ);
        }
        self.begin_frame()
    }

    /// An error, which concerns the frame after this one, ends the link.
    #[inline]
    pub fn consume(&mut self, bytes: usize) -> io::Result<()> {
        self.queue.drop_front(bytes);
        self.count_off(bytes)
    }

    /// How many bytes were moved, and whether the link goes on.
    pub fn read_into(
        &mut self,
        socket: Option<&mut Socket>,
        into: &mut [u8],
    ) -> (usize, io::Result<()>) {
        let Some((_, remaining)) = self.current else { return (0, Ok(())) };
        let length = into.len().min(remaining);
        let into = &mut into[..length];
        let (mut count, mut outcome) = (self.queue.pop_front_into(into), Ok(()));
        if let Some(socket) = socket.filter(|_| count < length) {
            outcome = socket.read_into(&mut into[count..], &mut self.queue).map(|n| count += n);
            if outcome.is_ok() {
                count += self.queue.pop_front_into(&mut into[count..]);
            }
        }
        (count, self.count_off(count).and(outcome))
    }

    #[inline]
    fn count_off(&mut self, bytes: usize) -> io::Result<()> {
        match &mut self.current {
            Some((_, remaining)) if *remaining > bytes => *remaining -= bytes,
            current => *current = None,
        }
        self.begin_frame()
    }

    #[inline]
    fn begin_frame(&mut self) -> io::Result<()> {
        let (None, Some(prefix)) = (self.current, self.queue.bytes().get(..PREFIX)) else {
            return Ok(());
        };
        let Prefix { len, header } = bytemuck::pod_read_unaligned(prefix);
        if len > LONGEST_PAYLOAD as u64 {
            let why = format!("it sent a frame of {len} bytes; the limit is {LONGEST_PAYLOAD}");
            return Err(io::Error::new(io::ErrorKind::InvalidData, why));
        }
        let len = len as usize;
        if len > WHOLE || self.queue.len() >= PREFIX + len {
            self.queue.drop_front(PREFIX);
            self.current = Some((header, len));
        }
        Ok(())
    }
}
