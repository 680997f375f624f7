//! The file pointer that all ranks share.
//!
//! It is a base, which collective calls set on every rank, plus a counter in a window on rank 0, to
//! which independent calls add their lengths. Between two collective calls it only grows, so one
//! finds it as the largest value that any rank has seen.
//!
//! Two counters take turns, so that the next is 0 before any rank can leave a collective call.
//!
//! The window's futures are boxed. Inside those of all callers, they would overflow a thread's stack
//! in a debug build.

use rankwise::op::{Replace, Sum, WindowOp};
use rankwise::{Comm, Result, Window};

pub struct SharedPointer {
    counters: Window<u64>,
    is_counter_owner: bool,
    counter_index: usize,
    base: u64,
    last_seen: u64,
}

impl SharedPointer {
    /// Collective. The pointer starts at 0.
    pub async fn create(comm: &Comm) -> Result<SharedPointer> {
        let is_counter_owner = comm.rank() == 0;
        let len = if is_counter_owner { 2 } else { 0 };
        let counters = Box::pin(async { comm.allocate_window(len).await }).await?;
        counters.set_name(&format!("the shared pointer of {}", comm.name()));
        Ok(SharedPointer { counters, is_counter_owner, counter_index: 0, base: 0, last_seen: 0 })
    }

    /// Begins a collective call. The pointer is the largest of the ranks' results.
    pub async fn prepare_reset(&mut self) -> Result<u64> {
        if self.is_counter_owner {
            Box::pin(self.update_counter(self.counter_index ^ 1, 0, Replace)).await?;
        }
        Ok(self.last_seen)
    }

    /// Sets it as all ranks do, after all have called [`prepare_reset`](Self::prepare_reset).
    pub fn reset(&mut self, position: u64) {
        self.counter_index ^= 1;
        (self.base, self.last_seen) = (position, position);
    }

    /// Advances it by `len`, and returns the previous value.
    pub async fn fetch_add(&mut self, len: u64) -> Result<u64> {
        let count = Box::pin(self.update_counter(self.counter_index, len, Sum)).await?;
        let previous = self.base.saturating_add(count);
        self.last_seen = previous.saturating_add(len);
        Ok(previous)
    }

    /// Returns the counter's previous value.
    async fn update_counter(
        &mut self,
        index: usize,
        operand: u64,
        op: impl WindowOp<u64>,
    ) -> Result<u64> {
        let epoch = self.counters.lock_shared(0).await?;
        let previous = epoch.fetch_op(operand, op, 0, index).await?;
        epoch.close().await.map(|()| previous)
    }
}
