//! Frames between the ranks of one host, through shared memory.
//!
//! Within this module a peer is known by its *slot*, its number among the host's ranks.

mod activity;
mod bell;
mod doorbell;
mod geometry;
mod inflow;
mod pool;
mod ring;
mod segment;
mod send;
mod sync;

use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem, sync::atomic::Ordering::Relaxed};

use rankwise_memory::{HeapFile, SharedHeap};

pub use doorbell::{Doorbell, Name};
pub use geometry::Geometry;
pub use inflow::RingInflow;
pub use segment::BellFutex;

use crate::{Peer, Secret};
use bell::{Events, FRAME, FUTEX, Published};
use pool::Pool;
use ring::{Cell, Reader, Writer};
use segment::Segment;

/// The slot of a rank on another host.
const ELSEWHERE: u32 = u32::MAX;
/// The most neighbours that one call of `missing` checks on.
const ROLL_CALL: usize = 16;
/// How often an abandoned neighbour that still has cells is checked on.
const RECOVER_EVERY: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The peer's `scan` does not look at our ring yet.
    Unannounced,
    Open,
    Abandoned,
}

struct Neighbour {
    writer: Writer,
    reader: Reader,
    /// Payload bytes of its oldest frame that are consumed.
    consumed: usize,
    /// Cells that go to and fro between it and us and are here now, with the lengths read.
    /// Reading one has moved its lines to this core, so filling it again waits for no other.
    reply_cells: Vec<(Cell, u32)>,
    /// What we have done for it since the last `signal`.
    events: Events,
    state: State,
    slot: usize,
    /// Our own slot.
    me: usize,
    rank: Peer,
    doorbell: Name,
}

pub struct Shm {
    pub heap: Arc<SharedHeap>,
    /// The ranks that share the heap, in the order of its regions.
    pub host_ranks: Vec<Peer>,
    /// By rank in the job.
    slots: Vec<u32>,
    /// By slot.
    neighbours: Vec<Neighbour>,
    /// The slots whose `events` are not empty.
    touched: Vec<usize>,
    me: usize,
    /// The slots of the other ranks on this rank's CPU, if their activity is surveyed.
    cpu_mates: Vec<usize>,
    /// The slot that `missing` checks on next.
    roll: usize,
    /// When to call `recover` again, while an abandoned neighbour has cells.
    recovery: Option<Instant>,
    /// What our bell has been set to since `arm`.
    awaited: Events,
    segment: Segment,
    pool: Pool,
    /// Where short payload is packed on its way to a cell or to several rings.
    scratch: Box<[u8]>,
    doorbell: Doorbell,
}

impl Shm {
    /// Joins the other ranks `on_host`, which ascend and all make this call. They share rings if
    /// `geometry` is for as many ranks, and otherwise only the heap.
    pub fn join(
        doorbell: Doorbell,
        on_host: &[(Peer, Name)],
        (rank, job_size): (Peer, usize),
        geometry: Geometry,
        secret: &Secret,
    ) -> io::Result<Shm> {
        let (host_ranks, names): (Vec<Peer>, Vec<Name>) = on_host.iter().copied().unzip();
        let host_index = host_ranks.binary_search(&rank).expect("a rank is on its own host");
        let shares_rings = geometry.ranks == on_host.len();
        let used_len = if shares_rings { Segment::get_len(&geometry) } else { 0 };
        let file = if host_index == 0 {
            let file =
                if shares_rings { Segment::create(&geometry) } else { HeapFile::create_file() }?;
            HeapFile::append_regions(&file, used_len, on_host.len())?;
            doorbell.hand_out(&file, &names[1..], secret)?;
            file
        } else {
            doorbell.fetch(names[0], secret)?
        };
        let (segment, members, me) = match shares_rings {
            true => (Segment::map(&file, geometry)?, on_host, host_index),
            false => (
                Segment::map(&Segment::create(&geometry)?, geometry)?,
                &on_host[host_index..][..1],
                0,
            ),
        };
        let heap =
            SharedHeap::new(HeapFile::open(file, used_len, on_host.len())?, host_index, true);
        let mut slots = vec![ELSEWHERE; job_size];
        let neighbour = |(slot, &(rank, doorbell)): (usize, &(Peer, Name))| {
            slots[rank as usize] = slot as u32;
            // SAFETY: each member gets the memory once, and `send.rs` keeps to the inline limit.
            let (writer, reader) = unsafe { segment.ends(me, slot) };
            let (state, reply_cells) = (State::Unannounced, Vec::new());
            Neighbour {
                writer,
                reader,
                consumed: 0,
                reply_cells,
                events: 0,
                state,
                slot,
                me,
                rank,
                doorbell,
            }
        };
        let neighbours = members.iter().enumerate().map(neighbour).collect();
        Ok(Shm {
            heap,
            host_ranks,
            slots,
            neighbours,
            touched: Vec::with_capacity(members.len()),
            me,
            cpu_mates: Vec::new(),
            roll: me,
            recovery: None,
            awaited: 0,
            segment,
            pool: Pool::new(geometry.cells, members.len()),
            scratch: vec![0; send::SCRATCH.max(geometry.inline)].into(),
            doorbell,
        })
    }

    /// Notes that the job has grown to `job_size` ranks, none of which shares this memory.
    pub fn set_job_size(&mut self, job_size: usize) {
        self.slots.resize(job_size, ELSEWHERE);
    }

    /// The slot of `peer`, if it is on this host.
    #[inline(always)]
    pub fn slot(&self, peer: Peer) -> Option<usize> {
        let slot = self.slots[peer as usize];
        (slot != ELSEWHERE).then_some(slot as usize)
    }

    #[inline(always)]
    pub fn is_silent(&self, slot: usize) -> bool {
        self.neighbours[slot].reader.label().is_none()
    }

    #[inline]
    pub fn scan(&self, ready: &mut Vec<Peer>) {
        for (word, neighbours) in
            self.segment.senders(self.me).iter().zip(self.neighbours.chunks(64))
        {
            let mut senders = word.load(Relaxed);
            while senders != 0 {
                let neighbour = &neighbours[senders.trailing_zeros() as usize];
                senders &= senders - 1;
                if neighbour.reader.label().is_some() {
                    ready.push(neighbour.rank);
                }
            }
        }
    }

    #[inline(always)]
    fn touch(&mut self, slot: usize, event: Events) {
        self.inflow(slot).touch(event);
    }

    pub fn signal(&mut self) {
        if self.recovery.is_some_and(|due| due <= Instant::now()) {
            self.recover();
        }
        if self.touched.is_empty() {
            return;
        }
        let published = Published::now();
        while let Some(slot) = self.touched.pop() {
            let neighbour = &mut self.neighbours[slot];
            let bell = self.segment.bell(slot);
            if let Some(method) = published.must_wake(bell, mem::take(&mut neighbour.events)) {
                inflow::wake(method, bell, &self.doorbell, &neighbour.doorbell);
            }
        }
    }

    /// Room is asked for by the sends that are refused from here on.
    pub fn arm(&mut self, uses_futex: bool) {
        self.awaited = if uses_futex { FRAME | FUTEX } else { FRAME };
        self.segment.bell(self.me).await_events(self.awaited);
    }

    pub fn disarm(&mut self) {
        self.segment.bell(self.me).clear();
        if mem::take(&mut self.awaited) & FUTEX == 0 {
            self.doorbell.drain();
        }
    }

    pub fn get_futex(&self) -> BellFutex {
        BellFutex::new(&self.segment, self.me)
    }

    /// Names the other ranks on this rank's CPU. Returns whether all of them can be surveyed.
    pub fn set_cpu_mates(&mut self, mates: impl Iterator<Item = Peer>) -> bool {
        let slots: Vec<_> = mates.map(|peer| self.slot(peer)).collect();
        if slots.len() <= activity::MAX_SURVEYED_RANKS {
            self.cpu_mates = slots.iter().flatten().copied().collect();
        }
        self.cpu_mates.len() == slots.len()
    }

    pub fn has_ended(&self, slot: usize) -> bool {
        self.neighbours[slot].doorbell.is_closed()
    }

    pub fn missing(&mut self) -> Option<Peer> {
        for _ in 0..ROLL_CALL.min(self.neighbours.len()) {
            let neighbour = &self.neighbours[self.roll];
            if neighbour.state != State::Abandoned && neighbour.doorbell.is_closed() {
                return Some(neighbour.rank);
            }
            self.roll = (self.roll + 1) % self.neighbours.len();
        }
        None
    }

    pub fn abandon(&mut self, slot: usize) {
        if mem::replace(&mut self.neighbours[slot].state, State::Abandoned) != State::Abandoned {
            self.recover();
        }
    }

    /// Takes back the cells of abandoned neighbours that have ended. One that outlives its
    /// wrapper script is abandoned too, and may still read what it was sent.
    #[cold]
    fn recover(&mut self) {
        self.pool.reclaim(|slot| match &mut self.neighbours[slot] {
            Neighbour { state: State::Abandoned, doorbell, .. } if doorbell.is_closed() => u64::MAX,
            neighbour => neighbour.writer.reload(),
        });
        let owes = |(slot, neighbour): (usize, &Neighbour)| {
            neighbour.state == State::Abandoned && self.pool.holds_any(slot)
        };
        let owed = self.neighbours.iter().enumerate().any(owes);
        self.recovery = owed.then(|| Instant::now() + RECOVER_EVERY);
    }
}

impl AsFd for Shm {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.doorbell.as_fd()
    }
}
