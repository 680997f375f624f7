//! Reads and writes: where they start, and which algorithm runs them.

use std::sync::atomic::Ordering::Relaxed;

use rankwise::datatype::RawBuffer;
use rankwise::{Error, Result};
use tokio::task::coop::unconstrained;

use super::RawFile;
use crate::agreement::{Agreement, Maxima};
use crate::independent::Access;
use crate::staging::Scratch;
use crate::two_phase::{Domains, TwoPhase};
use crate::view::find_span;
use crate::{FileView, Hints};

/// Independent transfers of one rank and file that run at once. The others wait in order.
pub(super) const MAX_CONCURRENT_TRANSFERS: u32 = 8;
/// Blocks of this length gain nothing from being merged, so their rank accesses them itself.
const MIN_UNMERGED_LEN: usize = 256 << 10;

/// Whether a transfer reads or writes the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the file to memory.
    Read,
    /// From memory to the file.
    Write,
}

impl Direction {
    pub(crate) fn get_verb(self) -> &'static str {
        if self == Direction::Read { "read" } else { "write" }
    }
}

/// Where in the view a transfer starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// After this many bytes.
    At(u64),
    /// At the shared pointer, which it advances. A collective call does so in rank order.
    Shared,
}

/// Whether all ranks take part in a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coordination {
    /// Only this rank.
    Independent,
    /// All ranks of the file.
    Collective,
}

/// A read or a write.
#[derive(Clone, Debug)]
pub struct Transfer {
    /// Whether it reads or writes.
    pub direction: Direction,
    /// Whether all ranks take part.
    pub coordination: Coordination,
    /// Where in `view` it starts.
    pub position: Position,
    /// This rank's view.
    pub view: FileView,
    /// The memory, all of which is transferred.
    pub memory: RawBuffer,
    /// Whether `memory` stays valid between polls, so that another thread may use it.
    pub is_stable: bool,
}

impl Transfer {
    /// The name of the [`File`](crate::File) method that makes it.
    pub fn get_name(&self) -> &'static str {
        let [read, write] = match (self.coordination, self.position) {
            (Coordination::Independent, Position::At(_)) => ["read_at", "write_at"],
            (Coordination::Independent, Position::Shared) => ["read_shared", "write_shared"],
            (Coordination::Collective, Position::At(_)) => ["read_at_all", "write_at_all"],
            (Coordination::Collective, Position::Shared) => ["read_ordered", "write_ordered"],
        };
        if self.direction == Direction::Read { read } else { write }
    }
}

impl RawFile {
    /// Runs `transfer`, and returns the number of bytes. That is less than the memory has only for
    /// a read that meets the end of the file.
    ///
    /// # Safety
    /// The memory is valid for the direction, and not otherwise in use, whenever the future is
    /// polled or dropped. If the transfer `is_stable`, that holds from the first poll until the
    /// future has finished, and it is not dropped before.
    pub async unsafe fn transfer(&self, transfer: &Transfer) -> Result<usize> {
        if transfer.coordination == Coordination::Collective {
            let run = |agreement| self.transfer_collectively(agreement, transfer);
            return self.run_collective(transfer.get_name(), run).await;
        }
        self.check_allowed(transfer.direction)?;
        let (position, pointer) = match transfer.position {
            Position::At(position) => (position, None),
            Position::Shared => {
                let mut pointer = unconstrained(self.shared_pointer.lock()).await;
                (pointer.fetch_add(transfer.memory.len() as u64).await?, Some(pointer))
            }
        };
        // `close` locks the pointer and then takes all permits, so it cannot overtake this call.
        let _permits = self.acquire_permits().await;
        drop(pointer);
        self.access_directly(self.create_access(transfer, position)?).await
    }

    /// Whether each access locks its range of the file.
    fn needs_locks(&self) -> bool {
        self.is_atomic() || self.storage.is_nfs && self.options.write
    }

    /// A rank's locks do not exclude each other, so transfers that need them take turns.
    async fn acquire_permits(&self) -> impl Sized {
        let count = if self.needs_locks() { MAX_CONCURRENT_TRANSFERS } else { 1 };
        unconstrained(self.transfer_permits.acquire_many(count)).await
    }

    fn create_access<'a>(&'a self, transfer: &'a Transfer, position: u64) -> Result<Access<'a>> {
        let Transfer { direction, ref view, ref memory, is_stable, .. } = *transfer;
        self.check_allowed(direction)?;
        let selection = view.select(position, memory.len()).ok_or_else(|| {
            Error::InvalidArgument(format!(
                "cannot {} {} bytes at position {position} of {}: the view is empty or ends before that",
                direction.get_verb(),
                memory.len(),
                self.path().display()
            ))
        })?;
        Ok(Access { storage: &self.storage, direction, selection, memory, is_stable })
    }

    /// Runs `work` with the file's scratch memory, or with new memory while that is in use.
    async fn use_scratch<T>(
        &self,
        direction: Direction,
        work: impl AsyncFnOnce(&mut Scratch) -> T,
    ) -> T {
        let mut scratch = std::mem::take(&mut *self.scratch.lock());
        let output = work(&mut scratch).await;
        *self.scratch.lock() = scratch;
        if direction == Direction::Write {
            self.is_dirty.store(true, Relaxed);
        }
        output
    }

    async fn access_directly(&self, access: Access<'_>) -> Result<usize> {
        let Access { direction, selection, .. } = access;
        if selection.is_empty() {
            return Ok(0);
        }
        let _lock = match self.needs_locks() {
            true => Some(self.storage.lock(direction, find_span(selection.iter_strips())).await?),
            false => None,
        };
        let buffer_size = self.hints().buffer_size;
        self.use_scratch(direction, async |scratch| access.run(scratch, buffer_size).await).await
    }

    /// A rank whose blocks are large accesses them before it tells the others anything. If all
    /// do, the one allreduce that shares their results is the only communication.
    async fn transfer_collectively(
        &self,
        agreement: Agreement<'_>,
        transfer: &Transfer,
    ) -> Result<usize> {
        let position = match transfer.position {
            Position::At(position) => position,
            Position::Shared => {
                self.advance_in_rank_order(agreement, transfer.memory.len()).await?
            }
        };
        let local = self.begin_collective_access(transfer, position).await;
        let Hints { buffer_size, aggregator_count } = self.hints();
        let summary = local.as_ref().map_err(Error::clone).map(|(_, access)| -> Maxima {
            let (start, end) = match access.selection {
                rest if rest.is_empty() => (u64::MAX, 0),
                rest => (rest.get_start(), rest.get_end()),
            };
            [!start, end, buffer_size as u64, aggregator_count as u64]
        });
        let [inverted_start, end, buffer_size, aggregator_count] =
            agreement.find_maxima(&(), summary).await?;
        let (len, access) = local?;
        if end > 0 {
            let hints = Hints {
                buffer_size: buffer_size as usize,
                aggregator_count: aggregator_count as usize,
            };
            let domains = Domains::new(!inverted_start, end, hints, self.comm.size());
            let two_phase =
                TwoPhase { comm: &self.comm, domains, access, needs_locks: self.needs_locks() };
            let _permits = self.acquire_permits().await;
            let local = self.use_scratch(access.direction, async |scratch| {
                Box::pin(two_phase.run(scratch)).await
            });
            agreement.share_result(local.await?).await?;
        }
        Ok(len)
    }

    /// Does what needs no other rank. Returns the length of the whole transfer, and what is left.
    async fn begin_collective_access<'a>(
        &'a self,
        transfer: &'a Transfer,
        position: u64,
    ) -> Result<(usize, Access<'a>)> {
        let mut access = self.create_access(transfer, position)?;
        if self.comm.size() > 1
            && !self.is_atomic()
            && access.selection.is_fragmented(MIN_UNMERGED_LEN)
        {
            access.clip_to_file().await?;
            return Ok((access.selection.len(), access));
        }
        let _permits = self.acquire_permits().await;
        let len = self.access_directly(access).await?;
        access.selection = access.selection.take_front(0);
        Ok((len, access))
    }

    /// Advances the shared pointer by each rank's `len`, and returns where this rank's bytes start.
    async fn advance_in_rank_order(&self, agreement: Agreement<'_>, len: usize) -> Result<u64> {
        let mut pointer = self.shared_pointer.lock().await;
        let last_seen = pointer.prepare_reset().await.map(|last_seen| [last_seen, 0, 0, 0]);
        let [start, ..] = agreement.find_maxima(&(), last_seen).await?;
        let lens: Vec<u64> = self.comm.allgather(&(len as u64)).await?;
        let advance = |lens: &[u64]| lens.iter().copied().fold(start, u64::saturating_add);
        pointer.reset(advance(&lens));
        Ok(advance(&lens[..self.comm.rank()]))
    }
}
