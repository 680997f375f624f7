//! Reading a neighbour's frames.

use rustix::thread::futex;

use super::bell::{Bell, Events, ROOM, WakeMethod};
use super::ring::Cell;
use super::segment::Segment;
use super::{Doorbell, Name, Neighbour, Shm};
use crate::Frame;

/// The frames from one rank of this host, found once for several looks. Each method does what the
/// one of [`Transport`](crate::Transport) with its name does.
pub struct RingInflow<'a> {
    neighbour: &'a mut Neighbour,
    segment: &'a Segment,
    touched: &'a mut Vec<usize>,
    doorbell: &'a mut Doorbell,
}

impl Neighbour {
    #[inline(always)]
    fn held<'a>(&'a self, segment: &'a Segment) -> Option<Frame<'a>> {
        let entry = self.reader.front()?;
        let payload = match entry.label.cell {
            None => entry.inline,
            Some(cell) => {
                self.reader.fetch_next();
                let owner = if cell.readers { self.me } else { self.slot };
                // SAFETY: the frame is popped only by `consume`, which ends this borrow.
                unsafe { segment.cell(owner, cell.index, entry.label.len as usize) }
            }
        };
        let bytes = &payload[self.consumed..];
        Some(Frame { header: entry.header, remaining: bytes.len(), bytes })
    }
}

impl Shm {
    #[inline(always)]
    pub fn inflow(&mut self, slot: usize) -> RingInflow<'_> {
        let Shm { neighbours, segment, touched, doorbell, .. } = self;
        RingInflow { neighbour: &mut neighbours[slot], segment, touched, doorbell }
    }

    #[inline(always)]
    pub fn held(&self, slot: usize) -> Option<Frame<'_>> {
        self.neighbours[slot].held(&self.segment)
    }
}

impl RingInflow<'_> {
    /// Whether there is no frame.
    #[inline(always)]
    pub fn is_silent(&self) -> bool {
        self.neighbour.reader.label().is_none()
    }

    /// The oldest frame.
    #[inline(always)]
    pub fn held(&self) -> Option<Frame<'_>> {
        self.neighbour.held(self.segment)
    }

    /// Drops `bytes` of the oldest frame, and the frame once none remain.
    #[inline(always)]
    pub fn consume(&mut self, bytes: usize) {
        let neighbour = &mut *self.neighbour;
        let Some(label) = neighbour.reader.label() else { return };
        let consumed = neighbour.consumed + bytes;
        if consumed < label.len as usize {
            neighbour.consumed = consumed;
            return;
        }
        neighbour.consumed = 0;
        if let Some(cell) = label.cell.filter(|cell| cell.is_reply) {
            neighbour.reply_cells.push((Cell { readers: !cell.readers, ..cell }, label.len));
        }
        // SAFETY: the label has just been read.
        if unsafe { neighbour.reader.pop(label) } {
            self.touch(ROOM);
        }
    }

    #[inline]
    pub(crate) fn read_into(&mut self, into: &mut [u8]) -> usize {
        let Some(frame) = self.held() else { return 0 };
        let count = into.len().min(frame.bytes.len());
        rankwise_memory::stream(&frame.bytes[..count], &mut into[..count]);
        self.consume(count);
        count
    }

    /// Notes what has been done for the neighbour, and wakes it if it sleeps for that.
    #[inline(always)]
    pub(super) fn touch(&mut self, event: Events) {
        let Neighbour { events, slot, doorbell, .. } = self.neighbour;
        if *events == 0 {
            self.touched.push(*slot);
        }
        *events |= event;
        let bell = self.segment.bell(*slot);
        if let Some(method) = bell.take_request(event) {
            wake(method, bell, self.doorbell, doorbell);
        }
    }
}

#[cold]
pub(super) fn wake(method: WakeMethod, bell: &Bell, ours: &Doorbell, theirs: &Name) {
    match method {
        WakeMethod::Socket => ours.ring(*theirs),
        WakeMethod::Futex => {
            _ = futex::wake(bell.as_futex(), futex::Flags::empty(), i32::MAX as u32)
        }
    }
}
