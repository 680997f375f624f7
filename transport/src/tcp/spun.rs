//! Sockets that a waiting rank reads in a loop. They leave the epoll set meanwhile, since each
//! segment for a socket in it costs the kernel a call-back.

use super::Tcp;
use crate::Peer;

/// The most of them. Each costs a scan one more read.
const MOST: usize = 2;
/// The empty reads after which a socket leaves the set, and what a scan takes off that count.
const MISSES: u32 = 256;
const SCAN: u32 = 16;

impl Tcp {
    #[inline]
    pub(super) fn note_miss(&mut self, peer: Peer) {
        let link = &mut self.links[peer as usize];
        link.misses = MISSES.min(link.misses + 1);
        if link.misses == MISSES && !link.spun && !self.armed && self.spun.len() < MOST {
            link.spun = true;
            self.spun.push(peer);
            self.rewatch(peer);
        }
    }

    /// Names them as possibly ready, and puts back those that only scans still read.
    pub(super) fn scan_spun(&mut self, ready: &mut Vec<Peer>) {
        for at in (0..self.spun.len()).rev() {
            let peer = self.spun[at];
            let link = &mut self.links[peer as usize];
            link.misses = link.misses.saturating_sub(SCAN);
            if link.misses == 0 {
                self.put_back(at);
            } else if !link.lying {
                ready.push(peer);
            }
        }
    }

    /// Puts them all back, for a rank that is going to sleep.
    pub(super) fn watch_spun(&mut self) {
        (0..self.spun.len()).rev().for_each(|at| self.put_back(at));
    }

    fn put_back(&mut self, at: usize) {
        let peer = self.spun.swap_remove(at);
        let link = &mut self.links[peer as usize];
        (link.spun, link.misses) = (false, 0);
        self.rewatch(peer);
    }
}
