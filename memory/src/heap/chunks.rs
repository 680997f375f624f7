//! Dividing one copy or reduction between two processes, which take chunks from opposite ends.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The fields of the state, from the lowest bit: the first chunk left, the end of those left,
/// whether the helper is working on one, and the number of the job.
const BACK_SHIFT: u32 = 16;
const BUSY: u64 = 1 << 32;
const JOB_SHIFT: u32 = 33;

/// The end from which a process takes chunks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// The lowest index first.
    Front,
    /// The highest index first.
    Back,
}

/// The chunks of its owner's current job. One other process may help with them.
#[derive(Default)]
#[repr(transparent)]
pub struct ChunkQueue(AtomicU64);

impl ChunkQueue {
    /// For the owner: starts a job, and returns its number. The previous one must be finished.
    pub fn start_job(&self, chunk_count: u16) -> u64 {
        let job = (self.0.load(Relaxed) >> JOB_SHIFT).wrapping_add(1) << JOB_SHIFT;
        self.0.store(job | u64::from(chunk_count) << BACK_SHIFT, Release);
        job >> JOB_SHIFT
    }

    fn take_chunk(&self, job: u64, end: End, flags: u64) -> Option<usize> {
        let get_bounds = |state: u64| (state as u16, (state >> BACK_SHIFT) as u16);
        let previous = self.0.try_update(Acquire, Relaxed, |state| {
            let (front, back) = get_bounds(state);
            (state >> JOB_SHIFT == job && front < back).then(|| match end {
                End::Front => (state + 1) | flags,
                End::Back => (state - (1 << BACK_SHIFT)) | flags,
            })
        });
        let (front, back) = get_bounds(previous.ok()?);
        Some(usize::from(if end == End::Front { front } else { back - 1 }))
    }

    /// For the owner: calls `work` with chunks until none is left, and waits for the helper's last.
    /// From then on the helper accesses nothing of the job.
    pub fn finish_job(
        &self,
        (job, end): (u64, End),
        mut work: impl FnMut(usize),
        has_helper_ended: impl Fn() -> bool,
    ) {
        while let Some(index) = self.take_chunk(job, end, 0) {
            work(index);
        }
        crate::wait_for_process(|| self.0.load(Acquire) & BUSY == 0, has_helper_ended);
    }

    /// For the helper: calls `work`, which must not unwind, with chunks while the job has any.
    pub fn help_with_job(&self, (job, end): (u64, End), mut work: impl FnMut(usize)) {
        while let Some(index) = self.take_chunk(job, end, BUSY) {
            work(index);
            self.0.fetch_and(!BUSY, Release);
        }
    }
}
