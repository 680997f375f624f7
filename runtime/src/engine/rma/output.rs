//! The outgoing streams of commands, which small operations share frames in.
//!
//! The first bytes of each frame travel in its header, so a short put takes one cache line.

use std::ops::Range;

use rankwise_datatype::device::DeviceError;
use rankwise_datatype::{Primitive, RawBuffer, StridedBlocks};
use rankwise_transport::{Payload, Peer, Route};

use super::command::{ACKNOWLEDGE, COMMAND_LEN, Command, Verb};
use crate::engine::constants::{
    BATCH_LEN, FIRST_RAMP_FRAME, MAX_BATCHED_PAYLOAD, MIN_RAMPED_MESSAGE,
};
use crate::engine::header::Header;
use crate::engine::peers::Peers;

#[derive(Default)]
struct Queue {
    /// Of which `bytes[written..]` are still to go.
    bytes: Vec<u8>,
    written: usize,
    /// Where the last command starts, if it has not begun to leave.
    last_command: Option<usize>,
    /// Whether it is in [`Outputs::busy`].
    is_listed: bool,
}

#[derive(Default)]
pub(super) struct Outputs {
    queues: Vec<Queue>,
    /// The peers with something queued, and perhaps some that no longer have.
    busy: Vec<Peer>,
}

/// Writes `prefix` and as much of `payload` as there is room for. Returns how much that was of both.
#[inline]
fn write_frames(
    (peers, peer): (&mut Peers, Peer),
    (mut prefix, payload): (&[u8], &[u8]),
    max_len: usize,
) -> usize {
    let (mut prefix_len, mut taken) = (0, 0);
    while (!prefix.is_empty() || taken < payload.len())
        && let piece = &payload[taken..][..max_len.min(payload.len() - taken)]
        && let Some(count) =
            peers.write(&[peer], Header::with_prefix(prefix), Payload::Bytes(piece))
    {
        (prefix_len, taken) = (prefix_len + std::mem::take(&mut prefix).len(), taken + count);
    }
    prefix_len + taken
}

impl Outputs {
    pub fn resize(&mut self, peer_count: usize) {
        self.queues.resize_with(peer_count, Queue::default);
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.busy.is_empty()
    }

    #[inline]
    pub fn count_queued(&self, peer: Peer) -> usize {
        let queue = &self.queues[peer as usize];
        queue.bytes.len() - queue.written
    }

    #[inline]
    fn get_listed_queue(&mut self, peer: Peer) -> &mut Queue {
        let queue = &mut self.queues[peer as usize];
        if !std::mem::replace(&mut queue.is_listed, true) {
            self.busy.push(peer);
        }
        queue
    }

    /// Queues a command with no payload.
    #[inline]
    pub fn push(&mut self, peer: Peer, command: Command) {
        let queue = self.get_listed_queue(peer);
        queue.last_command = Some(queue.bytes.len());
        queue.bytes.extend_from_slice(bytemuck::bytes_of(&command));
    }

    /// Sends a command, its `parts` and a packed range of a buffer, of which nothing is referred
    /// to afterwards. If a device fails, nothing is sent.
    ///
    /// # Safety
    /// The range may be read.
    #[inline]
    pub unsafe fn push_with_payload(
        &mut self,
        (peers, peer): (&mut Peers, Peer),
        (command, parts): (Command, &[StridedBlocks]),
        (buffer, range): (&RawBuffer, Range<usize>),
    ) -> Result<(), DeviceError> {
        // SAFETY: by this function's contract.
        let to_slice = |first: *mut u8| unsafe { std::slice::from_raw_parts(first, range.len()) };
        let payload = buffer.contiguous(range.start, range.len()).map(to_slice);
        let max_batched_len =
            MAX_BATCHED_PAYLOAD[usize::from(peers.get_route(peer) == Route::Network)];
        // An origin waits for its reply, so it can copy one frame out while the next is copied in.
        let is_pipelined = range.len() >= MIN_RAMPED_MESSAGE
            && command.get_verb() == Some(Verb::Reply)
            && peers.can_copy_in_parallel(peer);
        let max_frame_len = if is_pipelined { FIRST_RAMP_FRAME } else { usize::MAX };
        if let Some(payload) = payload.filter(|it| it.len() > max_batched_len && parts.is_empty())
            && self.write(peers, peer)
            && let written @ 1.. =
                write_frames((peers, peer), (bytemuck::bytes_of(&command), payload), max_frame_len)
        {
            if let rest @ [_, ..] = &payload[written - COMMAND_LEN..] {
                self.get_listed_queue(peer).bytes.extend_from_slice(rest);
            }
            return Ok(());
        }
        self.push(peer, command);
        let queue = &mut self.queues[peer as usize];
        if !parts.is_empty() {
            queue.bytes.extend_from_slice(bytemuck::cast_slice(parts));
        }
        match payload {
            Some(payload) => queue.bytes.extend_from_slice(payload),
            // SAFETY: by this function's contract.
            None => unsafe { queue.pack(buffer, range) }?,
        }
        if self.count_queued(peer) >= BATCH_LEN {
            self.write(peers, peer);
        }
        Ok(())
    }

    /// Has the last command acknowledged. Returns false if it has left, or is acknowledged already.
    #[inline]
    pub fn request_acknowledgement(&mut self, peer: Peer) -> bool {
        let queue = &mut self.queues[peer as usize];
        queue.last_command.take().map(|index| queue.bytes[index] |= ACKNOWLEDGE).is_some()
    }

    /// Writes what is queued for `peer`, and returns whether there was room for all of it.
    #[inline]
    pub fn write(&mut self, peers: &mut Peers, peer: Peer) -> bool {
        let queue = &mut self.queues[peer as usize];
        let rest = &queue.bytes[queue.written..];
        let (prefix, payload) = rest.split_at(rest.len().min(COMMAND_LEN));
        queue.written += write_frames((peers, peer), (prefix, payload), usize::MAX);
        queue.last_command = None;
        if queue.written < queue.bytes.len() {
            if queue.written > queue.bytes.len() / 2 {
                queue.bytes.drain(..std::mem::take(&mut queue.written));
            }
            return false;
        }
        queue.written = 0;
        queue.bytes.clear();
        if self.busy.pop_if(|last| *last == peer).is_some() {
            queue.is_listed = false;
        }
        true
    }

    pub fn write_all(&mut self, peers: &mut Peers) {
        let mut busy = std::mem::take(&mut self.busy);
        busy.retain(|&peer| {
            if !peers.is_reachable(peer) {
                self.queues[peer as usize] = Queue::default();
            }
            let is_listed = !self.write(peers, peer);
            self.queues[peer as usize].is_listed = is_listed;
            is_listed
        });
        self.busy = busy;
    }

    /// Frees the memory of the queues that are empty.
    pub fn trim(&mut self) {
        self.queues
            .iter_mut()
            .filter(|queue| !queue.is_listed)
            .for_each(|queue| *queue = Queue::default());
    }
}

impl Queue {
    /// Appends a range of a buffer that is not one run. If that fails, it removes the last command.
    ///
    /// # Safety
    /// The range may be read.
    #[inline(never)]
    unsafe fn pack(&mut self, buffer: &RawBuffer, range: Range<usize>) -> Result<(), DeviceError> {
        let start = self.bytes.len();
        self.bytes.resize(start + range.len(), 0);
        let packed =
            RawBuffer::dense(self.bytes[start..].as_mut_ptr(), range.len(), Primitive::Byte);
        // SAFETY: by this function's contract, and the queue has room.
        let result = unsafe { RawBuffer::copy(buffer, range.start, &packed, 0, range.len()) };
        result.inspect_err(|_| self.bytes.truncate(self.last_command.take().unwrap_or(start)))
    }
}
