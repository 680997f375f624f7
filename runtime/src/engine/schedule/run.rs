//! The state of one collective call on this rank, and its buffers.

use std::ops::Range;

use rankwise_collectives::{Buffer, Kind, Plan, PlanId, Sizes, Span};
use rankwise_datatype::device::DeviceError;
use rankwise_datatype::{Primitive, RawBuffer};
use rankwise_transport::Peer;

use super::check::Check;
use super::{Arguments, CallKey};
use crate::engine::transfer::OutboundId;
use crate::engine::{CommSlot, InboundId, RequestId};
use crate::error::Error;

/// A collective that has a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) struct RunId(pub(super) u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SlotState {
    Waiting,
    Receiving(InboundId),
    Finished,
}

/// One message that a step receives.
#[derive(Debug, Clone, Copy)]
pub(super) struct ReceiveSlot {
    pub peer: Peer,
    pub state: SlotState,
    /// Its indexes in [`Cursor::open_steps`] and [`Cursor::operands`].
    pub step: u32,
    pub operand: u32,
}

/// A step of the current stage that receives or reduces.
#[derive(Clone)]
pub(super) struct OpenStep {
    pub into: Span,
    /// Its ranges in [`Cursor::slots`] and [`Cursor::operands`]. A plain receive has one operand.
    pub slots: Range<usize>,
    pub operands: Range<usize>,
    /// If its operands are gathered in chunks: the bytes that are reduced or being reduced, and
    /// whether a job has the last chunk.
    pub reduced: usize,
    pub has_job: bool,
}

impl OpenStep {
    #[inline(always)]
    pub fn reduces(&self) -> bool {
        self.operands.len() > 1
    }
}

/// How far a call has come in its plan.
pub(super) struct Cursor {
    pub id: RunId,
    pub request: RequestId,
    pub comm: CommSlot,
    pub key: CallKey,
    pub check: Check,
    /// Whether every message carries the check's signature, rather than that of its own bytes.
    pub has_uniform_type: bool,
    pub plan: PlanId,
    pub sizes: Sizes,
    /// The first step that has not started.
    pub next_step: usize,
    /// Whether the last stage has started.
    pub is_last_stage: bool,
    /// The messages, steps and jobs of the current stage that are not finished.
    pub pending_count: usize,

    pub open_steps: Vec<OpenStep>,
    /// In the order of their steps.
    pub slots: Vec<ReceiveSlot>,
    /// The address of each local operand. Those of the peers' are filled in for each reduction.
    pub operands: Vec<*const u8>,
    /// The messages that this stage has queued. Some may have finished.
    pub sends: Vec<OutboundId>,
    /// Jobs that are running outside the lock (rule G3), and the error that waits for them.
    pub running_jobs: usize,
    pub failure: Option<Box<Error>>,

    /// The scratch buffer, then packed copies of the caller's buffers if they are needed.
    memory: Vec<u8>,
    scratch: RawBuffer,
    /// The caller's output, while the steps work on a packed copy of it.
    unpacked_output: Option<RawBuffer>,
    /// Room for a chunk of each slot's message, aligned for any element, and the bytes of a chunk.
    pub chunks: Vec<u128>,
    pub chunk_len: usize,
}

// SAFETY: the addresses are of the call's buffers, which are `Send`, or of the cursor's own memory.
unsafe impl Send for Cursor {}

pub(super) struct Run {
    /// A copy of the caller's, once the call has a record.
    pub arguments: Arguments,
    pub cursor: Cursor,
}

impl Run {
    #[cold]
    pub fn allocate() -> Box<Run> {
        let cursor = Cursor {
            id: RunId(0),
            request: RequestId(0),
            comm: CommSlot::default(),
            key: (0, 0),
            check: Check::NONE,
            has_uniform_type: true,
            plan: PlanId::default(),
            sizes: Sizes::default(),
            next_step: 0,
            is_last_stage: false,
            pending_count: 0,
            open_steps: Vec::new(),
            slots: Vec::new(),
            operands: Vec::new(),
            sends: Vec::new(),
            running_jobs: 0,
            failure: None,
            memory: Vec::new(),
            scratch: RawBuffer::empty(),
            unpacked_output: None,
            chunks: Vec::new(),
            chunk_len: 0,
        };
        Box::new(Run { arguments: Arguments::new(Kind::Barrier, 0), cursor })
    }
}

/// Whether a buffer is anything but one run of plain bytes.
#[inline(always)]
fn is_scattered(buffer: &RawBuffer) -> bool {
    !matches!(buffer.primitive(), Some(primitive) if primitive != Primitive::Bool)
}

impl Cursor {
    #[inline(always)]
    pub fn is_finished(&self) -> bool {
        self.is_last_stage && self.pending_count == 0
    }

    #[inline(always)]
    pub fn get_buffer<'a>(&'a self, arguments: &'a Arguments, span: &Span) -> &'a RawBuffer {
        let buffer = match span.buffer {
            Buffer::Input => &arguments.input,
            Buffer::Output => &arguments.output,
            Buffer::Scratch => &self.scratch,
        };
        assert!(span.offset + span.len <= buffer.len(), "a plan reaches outside its buffer");
        buffer
    }

    /// Where a span of a plan that reduces starts.
    #[inline(always)]
    pub fn get_address(&self, arguments: &Arguments, span: &Span) -> *mut u8 {
        let address = self.get_buffer(arguments, span).contiguous(span.offset, span.len);
        address.expect("buffers are packed before a reduction")
    }

    /// The first slot that waits for a message from `peer`.
    #[inline]
    pub fn find_slot(&self, peer: Peer) -> Option<usize> {
        self.slots.iter().position(|slot| slot.peer == peer && slot.state == SlotState::Waiting)
    }

    pub fn count_kept_bytes(&self) -> usize {
        self.memory.len() + size_of_val(&self.chunks[..])
    }

    pub fn free_memory(&mut self) {
        (self.memory, self.chunks) = Default::default();
    }

    /// Sets up the scratch buffer. Reductions need runs of plain bytes: if the caller's buffers
    /// are not, this returns arguments with packed copies of them.
    ///
    /// # Safety
    /// The buffers must be granted.
    #[inline(always)]
    pub unsafe fn prepare_buffers(
        &mut self,
        arguments: &Arguments,
        plan: &Plan,
    ) -> Result<Option<Box<Arguments>>, DeviceError> {
        if plan.reduces() && (is_scattered(&arguments.input) || is_scattered(&arguments.output)) {
            // SAFETY: by this function's contract.
            return unsafe { self.pack_buffers(arguments) }.map(Some);
        }
        self.reserve_memory(0);
        Ok(None)
    }

    #[inline(always)]
    fn reserve_memory(&mut self, extra_len: usize) {
        let scratch_len = self.sizes.scratch();
        if self.memory.len() < scratch_len + extra_len {
            // Zeroed pages cost nothing until they are used, so there is room for a longer call.
            self.memory = vec![0; (scratch_len + extra_len).max(2 * self.memory.len())];
        }
        self.scratch = RawBuffer::dense(self.memory.as_mut_ptr(), scratch_len, Primitive::Byte);
    }

    #[inline(never)]
    unsafe fn pack_buffers(
        &mut self,
        arguments: &Arguments,
    ) -> Result<Box<Arguments>, DeviceError> {
        let Arguments { input, output, .. } = arguments;
        let packs_input = input.contiguous(0, input.len()).is_none();
        let packs_output = output.contiguous_mut(0, output.len()).is_none();
        self.reserve_memory(
            usize::from(packs_input) * input.len() + usize::from(packs_output) * output.len(),
        );
        let mut packed = Box::new(arguments.clone());
        let mut address = self.memory.as_mut_ptr().wrapping_add(self.scratch.len());
        for (buffer, is_packed) in
            [(&mut packed.input, packs_input), (&mut packed.output, packs_output)]
        {
            if is_packed {
                let copy = RawBuffer::dense(address, buffer.len(), Primitive::Byte);
                // SAFETY: the caller's buffer is granted, and the copy lies within `memory`.
                unsafe { RawBuffer::copy(buffer, 0, &copy, 0, buffer.len()) }?;
                address = address.wrapping_add(buffer.len());
                *buffer = copy;
            }
        }
        self.unpacked_output = packs_output.then(|| output.clone());
        Ok(packed)
    }

    /// Leaves the result, if there is one, in the caller's output, and no device copy running.
    ///
    /// # Safety
    /// With a result, the buffers must be granted.
    #[inline(always)]
    pub unsafe fn store_result(
        &mut self,
        arguments: &Arguments,
        has_result: bool,
    ) -> Result<(), DeviceError> {
        let Arguments { input, output, .. } = arguments;
        if self.unpacked_output.is_none() && !input.is_on_device() && !output.is_on_device() {
            return Ok(());
        }
        std::hint::cold_path();
        input.abandon();
        // SAFETY: by this function's contract.
        unsafe {
            match self.unpacked_output.take() {
                Some(target) if has_result => RawBuffer::copy(output, 0, &target, 0, target.len())?,
                None if has_result => output.settle()?,
                _ => output.abandon(),
            }
        }
        Ok(())
    }
}
