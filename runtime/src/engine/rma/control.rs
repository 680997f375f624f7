//! The words that guard one rank's part of a window. They lie in its shared heap, so that origins
//! on its host use them directly, and its own engine uses them for all others.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};

use rankwise_memory::wait_for_process;
use rankwise_transport::Peer;

/// Locks for accumulates, each on a cache line of its own. Consecutive stripes take them in turn.
const STRIPE_LOCK_COUNT: usize = 16;
const LINE: usize = 64;
/// The epoch lock follows them, and then a byte for each member: the mode in which it holds that.
const EPOCH_LOCK_OFFSET: usize = STRIPE_LOCK_COUNT * LINE;
const HOLDERS_OFFSET: usize = EPOCH_LOCK_OFFSET + size_of::<AtomicU32>();

/// In the epoch lock, above the count of shared holders.
const EXCLUSIVE: u32 = 1 << 30;
/// Members wait in the target's queue, and nobody may overtake them.
const QUEUED: u32 = 1 << 31;

/// How a lock is held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LockMode {
    /// Together with other origins. MPI's name is `MPI_LOCK_SHARED`.
    Shared = 1,
    /// Alone. MPI's name is `MPI_LOCK_EXCLUSIVE`.
    Exclusive,
}

impl LockMode {
    #[inline(always)]
    pub(super) fn decode(code: u8) -> Option<LockMode> {
        [LockMode::Shared, LockMode::Exclusive].into_iter().find(|&mode| mode as u8 == code)
    }

    #[inline(always)]
    fn get_increment(self) -> u32 {
        if self == LockMode::Exclusive { EXCLUSIVE } else { 1 }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct ControlBlock {
    /// An exposed address.
    address: usize,
    member_count: usize,
}

impl ControlBlock {
    pub fn get_len(member_count: usize) -> usize {
        HOLDERS_OFFSET + member_count
    }

    /// # Safety
    /// `address` is of an aligned block of [that length](Self::get_len), which started as zeros and
    /// stays mapped while the result is used.
    pub unsafe fn new(address: *mut u8, member_count: usize) -> ControlBlock {
        ControlBlock { address: address.expose_provenance(), member_count }
    }

    #[inline(always)]
    fn get_word(&self, offset: usize) -> &AtomicU32 {
        // SAFETY: by the contract of `new`; callers give the offsets of aligned words.
        unsafe { &*std::ptr::with_exposed_provenance(self.address + offset) }
    }

    #[inline(always)]
    fn get_holders(&self) -> &[AtomicU8] {
        let first = std::ptr::with_exposed_provenance(self.address + HOLDERS_OFFSET);
        // SAFETY: by the contract of `new`.
        unsafe { std::slice::from_raw_parts(first, self.member_count) }
    }

    /// Takes the epoch lock for `member`, if it is free and nobody is ahead in the queue.
    #[inline(always)]
    pub fn try_lock(&self, member: usize, mode: LockMode, is_first_in_queue: bool) -> bool {
        let conflicts = if mode == LockMode::Exclusive { !QUEUED } else { EXCLUSIVE };
        let conflicts = conflicts | if is_first_in_queue { 0 } else { QUEUED };
        // Set first, so that a member which dies holding the lock is always found.
        let holder = &self.get_holders()[member];
        holder.store(mode as u8, Relaxed);
        let acquire = |word| (word & conflicts == 0).then(|| word + mode.get_increment());
        let is_locked =
            self.get_word(EPOCH_LOCK_OFFSET).try_update(AcqRel, Relaxed, acquire).is_ok();
        if !is_locked {
            holder.store(0, Relaxed);
        }
        is_locked
    }

    /// Releases what `member` holds. Returns whether the target's queue must be looked at.
    #[inline(always)]
    pub fn unlock(&self, member: usize) -> bool {
        let holder = &self.get_holders()[member];
        let Some(mode) = LockMode::decode(holder.load(Relaxed)) else { return false };
        let previous = self.get_word(EPOCH_LOCK_OFFSET).fetch_sub(mode.get_increment(), AcqRel);
        holder.store(0, Relaxed);
        previous & QUEUED != 0
    }

    pub(super) fn set_queued(&self, is_queued: bool) {
        let word = self.get_word(EPOCH_LOCK_OFFSET);
        _ = if is_queued { word.fetch_or(QUEUED, AcqRel) } else { word.fetch_and(!QUEUED, AcqRel) };
    }

    /// The members that hold the epoch lock, or are just taking or releasing it.
    pub(super) fn iter_holders(&self) -> impl Iterator<Item = usize> {
        (0..self.member_count).filter(|&member| self.get_holders()[member].load(Relaxed) != 0)
    }

    /// Runs `work`, which must not unwind, under the lock of a stripe. `rank` is this rank in the job.
    #[inline(always)]
    pub(super) fn with_stripe<R>(
        &self,
        stripe: usize,
        (rank, has_ended): (Peer, &impl Fn(Peer) -> bool),
        work: impl FnOnce() -> R,
    ) -> R {
        let lock = self.get_word(stripe % STRIPE_LOCK_COUNT * LINE);
        if lock.compare_exchange(0, rank + 1, Acquire, Relaxed).is_err() {
            wait_for_stripe(lock, rank, has_ended);
        }
        let result = work();
        lock.store(0, Release);
        result
    }
}

/// A holder works on one stripe and waits for nothing, so only its death needs a way out.
#[cold]
fn wait_for_stripe(lock: &AtomicU32, rank: Peer, has_ended: &dyn Fn(Peer) -> bool) {
    let take_from = |holder| lock.compare_exchange(holder, rank + 1, Acquire, Relaxed).is_ok();
    loop {
        let holder = lock.load(Relaxed);
        let is_dead = holder != 0
            && !wait_for_process(|| lock.load(Relaxed) != holder, || has_ended(holder - 1));
        if take_from(if is_dead { holder } else { 0 }) {
            return;
        }
    }
}
