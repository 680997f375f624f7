//! What each rank publishes about its use of the CPU, for the ranks that share that CPU.
//!
//! All of it is a hint for the waiting policy, so all accesses are relaxed.

use std::sync::atomic::Ordering::Relaxed;

use super::Shm;
use super::sync::AtomicU64;
use crate::{Awaited, CpuDemand};

/// With more ranks than this on one CPU, one of them is assumed to be runnable.
pub(super) const MAX_SURVEYED_RANKS: usize = 16;
/// In [`Activity::awaited`]: the rank can run whatever arrives.
const RUNNABLE: u64 = 0;
const WAITING: u64 = 1;
/// The rank needs a frame from each awaited slot, not from any.
const NEEDS_ALL: u64 = 2;
const TIME_SHIFT: u32 = 2;

#[repr(C)]
pub struct Activity {
    /// [`WAITING`] and [`NEEDS_ALL`], and above them the time in nanoseconds of the last change.
    state: AtomicU64,
    /// While the rank waits, bit `slot % 64` for each slot whose next frame makes it runnable.
    awaited: AtomicU64,
}

impl Shm {
    pub fn set_waiting(&self, now: u64, awaited: Awaited<'_>) {
        if self.cpu_mates.is_empty() {
            return;
        }
        let get_bit = |slot| if self.is_silent(slot) { 1 << (slot % 64) } else { 0 };
        let mask = match awaited {
            Awaited::Unknown => RUNNABLE,
            Awaited::AnyPeer => (0..self.neighbours.len()).fold(0, |mask, it| mask | get_bit(it)),
            Awaited::Peers(peers) | Awaited::AllPeers(peers) => peers
                .iter()
                .try_fold(0, |mask, &peer| Some(mask | get_bit(self.slot(peer)?)))
                .unwrap_or(RUNNABLE),
        };
        let activity = self.segment.activity(self.me);
        activity.awaited.store(mask, Relaxed);
        let needs_all = if matches!(awaited, Awaited::AllPeers(_)) { NEEDS_ALL } else { 0 };
        activity.state.store(now << TIME_SHIFT | needs_all | WAITING, Relaxed);
    }

    pub fn set_running(&self, now: u64) {
        if !self.cpu_mates.is_empty() {
            self.segment.activity(self.me).state.store(now << TIME_SHIFT, Relaxed);
        }
    }

    pub fn survey_cpu(&self) -> CpuDemand {
        let mut demand = CpuDemand::default();
        for &slot in &self.cpu_mates {
            let activity = self.segment.activity(slot);
            let state = activity.state.load(Relaxed);
            let since = state >> TIME_SHIFT;
            if state & WAITING == 0 {
                demand.has_runnable_rank = true;
                demand.running_since = Some(demand.running_since.map_or(since, |it| it.min(since)));
            } else {
                demand.last_wait = demand.last_wait.max(since);
                demand.has_runnable_rank = demand.has_runnable_rank
                    || self.has_awaited_frames(
                        slot,
                        activity.awaited.load(Relaxed),
                        state & NEEDS_ALL != 0,
                    );
            }
        }
        demand
    }

    fn has_awaited_frames(&self, reader: usize, mut mask: u64, needs_all: bool) -> bool {
        if mask == RUNNABLE {
            return true;
        }
        while mask != 0 {
            let mut writers = (mask.trailing_zeros() as usize..self.neighbours.len()).step_by(64);
            if writers.any(|writer| self.segment.has_frame(writer, reader)) != needs_all {
                return !needs_all;
            }
            mask &= mask - 1;
        }
        needs_all
    }
}
