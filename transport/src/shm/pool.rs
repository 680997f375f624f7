//! Which of a rank's cells are lent to whom. All of it is private to the sender.

use std::collections::VecDeque;

/// A sender takes back what has been read each time that it has lent this many cells.
/// Fewer keeps the cells in cache; more saves looks at the readers' positions.
const HOT_CELLS: usize = 16;
/// The bytes that one peer may hold. A sender that runs further ahead only spills the caches.
const WINDOW: usize = 512 << 10;
/// The most cells that a sender gives up for good, to pass back and forth between it and one peer.
const MAX_REPLY_CELLS: usize = 16;

pub struct Pool {
    /// The most recently used on top.
    free: Vec<u16>,
    /// For each cell, how many readers have not passed it.
    readers: Vec<u32>,
    /// For each peer, oldest first: a cell, the bytes in it, and the ring position at which it
    /// has been read.
    loans: Vec<VecDeque<(u16, u32, u64)>>,
    /// For each peer, the bytes in its loans.
    bytes: Vec<usize>,
    /// The peers that have loans.
    borrowers: Vec<usize>,
    /// How many cells were free after the last reclaiming.
    reclaimed: usize,
    /// How many more cells may become reply cells: for each peer, and in all.
    reply_cells: Vec<usize>,
    spare: usize,
}

impl Pool {
    pub fn new(cells: u16, peers: usize) -> Pool {
        let spare = usize::from(cells / 4);
        Pool {
            spare,
            reply_cells: vec![(spare / (peers.max(2) - 1)).clamp(2, MAX_REPLY_CELLS); peers],
            free: (0..cells).rev().collect(),
            readers: vec![0; cells.into()],
            loans: vec![VecDeque::new(); peers],
            bytes: vec![0; peers],
            borrowers: Vec::new(),
            reclaimed: cells.into(),
        }
    }

    /// The most that one peer may hold, so that a stalled one leaves cells for the others.
    fn share(&self) -> usize {
        self.readers.len() / 2
    }

    pub fn wants_reclaiming(&self) -> bool {
        self.reclaimed - self.free.len() >= HOT_CELLS || self.free.is_empty()
    }

    pub fn holds_any(&self, peer: usize) -> bool {
        !self.loans[peer].is_empty()
    }

    pub fn holds_its_share(&self, peer: usize) -> bool {
        self.loans[peer].len() >= self.share() || self.bytes[peer] >= WINDOW
    }

    /// The cell that will be lent next.
    pub fn next(&self) -> Option<u16> {
        self.free.last().copied()
    }

    /// Takes a free cell out of the pool to be a reply cell, if `peer` may have another.
    #[inline]
    pub fn give_up(&mut self, peer: usize) -> Option<u16> {
        if self.reply_cells[peer] == 0 || self.spare == 0 {
            return None;
        }
        let cell = self.free.pop()?;
        self.reply_cells[peer] -= 1;
        self.spare -= 1;
        Some(cell)
    }

    /// Lends `cell`, which is [`next`](Self::next) or lent already, until `peer` reaches `until`.
    pub fn lend(&mut self, (cell, len): (u16, u32), peer: usize, until: u64) {
        self.free.pop_if(|next| *next == cell);
        self.readers[usize::from(cell)] += 1;
        if !self.holds_any(peer) {
            self.borrowers.push(peer);
        }
        self.loans[peer].push_back((cell, len, until));
        self.bytes[peer] += len as usize;
    }

    /// Takes back the cells that all their readers have passed.
    pub fn reclaim(&mut self, mut position: impl FnMut(usize) -> u64) {
        self.borrowers.retain(|&peer| {
            let (loans, passed) = (&mut self.loans[peer], position(peer));
            while let Some((cell, len, _)) = loans.pop_front_if(|(.., until)| *until <= passed) {
                self.bytes[peer] -= len as usize;
                let readers = &mut self.readers[usize::from(cell)];
                *readers -= 1;
                if *readers == 0 {
                    self.free.push(cell);
                }
            }
            !loans.is_empty()
        });
        self.reclaimed = self.free.len();
    }
}
