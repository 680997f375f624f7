//! Reads and writes that need no other rank.

use rankwise::Result;
use rankwise::datatype::RawBuffer;

use crate::blocking::{can_block, yield_now};
use crate::raw::Direction;
use crate::staging::{Scratch, reserve_bytes};
use crate::storage::{Extent, Storage};
use crate::view::Selection;

/// Blocks of this length are worth a system call each. Shorter ones are read through a buffer.
const MIN_DIRECT_READ_LEN: usize = 8 << 10;
/// The most bytes, and system calls, before the futures joined with a call get to run.
const MAX_BATCH_LEN: usize = 16 << 20;
const MAX_BATCH_EXTENTS: usize = 4096;

/// One rank's part of a read or write.
///
/// Safety rule: `memory` is valid for `direction`, and not otherwise in use, whenever a future
/// made from this is polled or dropped; if `is_stable`, until that future has finished.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub storage: &'a Storage,
    pub direction: Direction,
    pub selection: Selection<'a>,
    /// Its first byte belongs to the start of `selection`, and it is at least as long.
    pub memory: &'a RawBuffer,
    pub is_stable: bool,
}

impl Access<'_> {
    /// The index in `memory` of a part of the selection.
    pub fn get_index(&self, part: Selection<'_>) -> usize {
        (part.start - self.selection.start) as usize
    }

    /// The address of the selection's memory, if that is one run that can be used as plain bytes.
    pub fn find_address(&self) -> Option<usize> {
        let start = match self.direction {
            Direction::Read => self.memory.contiguous_mut(0, self.selection.len()),
            Direction::Write => self.memory.contiguous(0, self.selection.len()),
        };
        start.map(|start| start.expose_provenance())
    }

    /// Copies all of `buffer` from `memory` at `index` for a write, or to it for a read.
    ///
    /// # Safety
    /// `buffer` is valid and not otherwise in use, and a future made from `self` is being polled.
    pub unsafe fn copy(&self, index: usize, buffer: &RawBuffer) -> Result<()> {
        assert!(index + buffer.len() <= self.memory.len());
        // SAFETY: by this function's contract and the type's rule.
        Ok(unsafe {
            match self.direction {
                Direction::Read => RawBuffer::copy(buffer, 0, self.memory, index, buffer.len()),
                Direction::Write => RawBuffer::copy(self.memory, index, buffer, 0, buffer.len()),
            }
        }?)
    }

    /// Shortens a read of a sorted selection to what the file has.
    pub async fn clip_to_file(&mut self) -> Result<()> {
        if self.direction == Direction::Read {
            self.selection = self.selection.take_before(self.storage.get_size().await?);
        }
        Ok(())
    }

    /// Returns the number of bytes, which falls short only for a read past the end of the file.
    pub async fn run(self, scratch: &mut Scratch, buffer_size: usize) -> Result<usize> {
        if self.direction == Direction::Read && self.selection.is_fragmented(MIN_DIRECT_READ_LEN) {
            return self.read_sieving(scratch, buffer_size).await;
        }
        let (mut rest, address) = (self.selection, self.find_address());
        while !rest.is_empty() {
            let index = self.get_index(rest);
            // Another thread may use borrowed memory only while the future is being polled.
            let address = address.filter(|_| self.is_stable || can_block());
            let max_len = if address.is_some() { MAX_BATCH_LEN } else { buffer_size };
            let (extents, len) = list_extents({ rest }.take_front(max_len));
            let transferred = match address {
                // SAFETY: by the type's rule, and since nothing was awaited after `can_block`.
                Some(address) => unsafe {
                    self.storage
                        .transfer_at_address(self.direction, address + index, extents)
                        .await?
                },
                None => self.transfer_packed(&mut scratch.packed, index, len, extents).await?,
            };
            if transferred < len {
                return Ok(index + transferred);
            }
            rest.take_front(len);
            if !rest.is_empty() {
                yield_now().await;
            }
        }
        Ok(self.selection.len())
    }

    async fn transfer_packed(
        &self,
        packed: &mut Vec<u8>,
        index: usize,
        len: usize,
        extents: Vec<Extent>,
    ) -> Result<usize> {
        let buffer = reserve_bytes(packed, len);
        if self.direction == Direction::Write {
            // SAFETY: the buffer is `packed`.
            unsafe { self.copy(index, &buffer) }?;
        }
        let transferred = self.storage.transfer_buffer(self.direction, packed, extents).await?;
        if self.direction == Direction::Read {
            // SAFETY: the buffer is `packed`.
            unsafe { self.copy(index, &reserve_bytes(packed, transferred)) }?;
        }
        Ok(transferred)
    }

    /// Reads small blocks together with the gaps between them.
    async fn read_sieving(mut self, scratch: &mut Scratch, buffer_size: usize) -> Result<usize> {
        self.clip_to_file().await?;
        let (mut rest, staging) = (self.selection, &mut scratch.staging);
        while !rest.is_empty() {
            let part = rest.take_before(rest.get_start() + buffer_size as u64);
            let strips: Vec<_> = part.iter_strips().collect();
            staging.cover(&strips);
            staging.read(self.storage, &strips).await?;
            // SAFETY: the buffer is inside `staging`.
            unsafe { self.copy(self.get_index(part), &staging.select(&strips)?) }?;
            if !rest.is_empty() {
                yield_now().await;
            }
        }
        Ok(self.selection.len())
    }
}

/// The first extents of `selection`, packed in memory, and their total length.
fn list_extents(selection: Selection<'_>) -> (Vec<Extent>, usize) {
    let (mut extents, mut total) = (Vec::<Extent>::new(), 0);
    for block in selection.iter_strips().flat_map(|strip| strip.iter_blocks()) {
        let (len, is_full) =
            ((block.end - block.start) as usize, extents.len() == MAX_BATCH_EXTENTS);
        match extents.last_mut() {
            Some(last) if last.offset + last.len as u64 == block.start => last.len += len,
            _ if is_full => break,
            _ => extents.push(Extent { offset: block.start, index: total, len }),
        }
        total += len;
    }
    (extents, total)
}
