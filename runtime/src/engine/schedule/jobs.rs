//! Reductions that cannot read straight from the transport: a user's operator, which runs outside
//! the lock, and elements that frames may split. Their operands are gathered a chunk at a time.

use std::ops::Range;

use rankwise_datatype::Reducer;
use smallvec::SmallVec;

use super::executor::Executor;
use super::run::{Cursor, OpenStep, RunId};
use crate::engine::constants::OPERAND_CHUNK;
use crate::engine::{InboundId, RequestId, run_catching_panics};

/// A part of a reduction step with a user's operator, with all its operands at hand.
pub(crate) struct Job {
    pub(super) run: RunId,
    pub(super) request: RequestId,
    /// The index of its open step, if that has slots.
    pub(super) step: Option<usize>,
    reducer: Option<Reducer>,
    operands: SmallVec<*const u8, 8>,
    into: *mut u8,
    len: usize,
    /// Whether the operator has returned, rather than panicked.
    pub(super) has_succeeded: bool,
}

// SAFETY: the pointers are into its run's chunks and buffers, which are `Send`, and which no other
// step of the stage writes.
unsafe impl Send for Job {}

impl Job {
    /// Runs the operator. The engine's lock must not be held.
    pub fn run(&mut self) {
        let reducer = self.reducer.take().expect("a job runs once");
        // SAFETY: `take_job` gave it out under rule G1 or G2, and rule G3 keeps the buffers alive.
        let reduce = || unsafe { reducer.reduce(&self.operands, self.into, self.len) };
        self.has_succeeded = run_catching_panics(reduce);
    }
}

impl Cursor {
    fn count_chunk_units(&self) -> usize {
        self.chunk_len.div_ceil(size_of::<u128>())
    }

    /// Creates no reference to the memory, since a job may be reading other chunks.
    fn get_chunk(&mut self, slot_index: usize) -> *mut u8 {
        let unit_count = self.count_chunk_units();
        assert!((slot_index + 1) * unit_count <= self.chunks.len());
        self.chunks.as_mut_ptr().wrapping_add(slot_index * unit_count).cast()
    }
}

impl Executor<'_> {
    /// Makes room for a chunk of each slot of a stage that has just started.
    pub fn allocate_chunks(&mut self) {
        let (cursor, element) = (&mut *self.cursor, self.arguments.call.element);
        let lengths =
            cursor.open_steps.iter().filter(|step| step.reduces()).map(|step| step.into.len);
        cursor.chunk_len =
            lengths.max().unwrap_or(0).min((OPERAND_CHUNK / element).max(1) * element);
        let unit_count = cursor.slots.len() * cursor.count_chunk_units();
        if cursor.chunks.len() < unit_count {
            cursor.chunks = vec![0; unit_count];
        }
    }

    /// Reduces a `range` of a step: now, or in a job if that takes a user's code. The peers'
    /// operands are in their chunks, and `step_index` is given if there are any.
    #[inline(never)]
    pub fn reduce_or_queue(
        &mut self,
        step: &OpenStep,
        range: Range<usize>,
        step_index: Option<usize>,
    ) {
        let chunks: SmallVec<_, 8> =
            step.slots.clone().map(|slot| self.cursor.get_chunk(slot).cast_const()).collect();
        let operands = self.get_operands(step, range.start, chunks.into_iter());
        let reducer =
            self.arguments.reducer.as_ref().filter(|it| !it.is_builtin() && !range.is_empty());
        if reducer.is_none() {
            // SAFETY: both callers have the grant, and each operand has the range's bytes.
            return unsafe { self.reduce(&operands, step, range) };
        }
        self.queues.jobs.push_back(Job {
            run: self.cursor.id,
            request: self.cursor.request,
            step: step_index,
            reducer: reducer.cloned(),
            operands,
            into: self.cursor.get_address(self.arguments, &step.into).wrapping_add(range.start),
            len: range.len(),
            has_succeeded: false,
        });
        step_index.inspect(|&index| self.cursor.open_steps[index].has_job = true);
        self.cursor.pending_count += 1;
        let requests = &mut self.transfer.requests;
        requests.set_needs_poll(true);
        // This pass may be one that runs no jobs. A call that is starting has no request yet.
        if requests.contains(self.cursor.request) {
            requests.wake(self.cursor.request);
        }
    }

    /// Gathers what has arrived for a step, all of whose `messages` have begun, and reduces each
    /// chunk that is complete. Returns whether anything moved. The call must be granted.
    pub fn reduce_in_chunks(&mut self, step_index: usize, messages: &[InboundId]) -> bool {
        let progress_before = self.transfer.peers.progress_count();
        while let step @ OpenStep { has_job: false, .. } =
            self.cursor.open_steps[step_index].clone()
        {
            let range = step.reduced..step.into.len.min(step.reduced + self.cursor.chunk_len);
            let mut is_complete = true;
            for (slot, &message) in step.slots.clone().zip(messages) {
                // SAFETY: the range is at most a chunk, and no job of this step is reading it.
                let chunk = unsafe {
                    std::slice::from_raw_parts_mut(self.cursor.get_chunk(slot), range.len())
                };
                is_complete &= self.fill_chunk(message, range.start, chunk);
            }
            if !is_complete {
                break;
            }
            self.cursor.open_steps[step_index].reduced = range.end;
            self.reduce_or_queue(&step, range.clone(), Some(step_index));
            if range.end == step.into.len {
                return self.finish_step_if_arrived(&step, messages) || !range.is_empty();
            }
        }
        self.transfer.peers.progress_count() != progress_before
    }

    /// Continues filling `chunk` with a message's bytes from `start` on. Returns whether it is full.
    fn fill_chunk(&mut self, message: InboundId, start: usize, chunk: &mut [u8]) -> bool {
        let (inbound, peers) = (&mut self.transfer.inbound, &mut self.transfer.peers);
        loop {
            let rest = &mut chunk[inbound[message].count_delivered() - start..];
            if rest.is_empty() {
                return true;
            }
            let bytes = inbound.peek_payload(message, peers);
            let count = bytes.len().min(rest.len());
            if count == 0 {
                return false;
            }
            rankwise_memory::copy_slice(&bytes[..count], &mut rest[..count]);
            inbound.skip(message, count, peers);
        }
    }
}
