//! The one executor: it steps a cursor through a plan, for as long as no step has to wait.

use rankwise_collectives::{Operand, Plan, Region, Span, Step};
use rankwise_datatype::{RawBuffer, Signature};
use rankwise_transport::{Peer, Route};
use smallvec::SmallVec;

use super::run::{Cursor, OpenStep, ReceiveSlot, SlotState};
use super::{Arguments, Queues};
use crate::engine::comms::Communicator;
use crate::engine::header::Header;
use crate::engine::peers::{Expectation, FrameWait};
use crate::engine::transfer::{SendMode, Source, Transfer};
use crate::error::Fallible;

/// One call, with all that its steps work on.
pub(super) struct Executor<'a> {
    pub arguments: &'a Arguments,
    pub cursor: &'a mut Cursor,
    pub comm: &'a Communicator,
    pub transfer: &'a mut Transfer,
    pub queues: &'a mut Queues,
    /// Whether the call's buffers may be accessed now.
    pub is_granted: bool,
}

impl Executor<'_> {
    #[inline(always)]
    pub fn get_buffer(&self, span: &Span) -> &RawBuffer {
        self.cursor.get_buffer(self.arguments, span)
    }

    /// The signature of the message that holds `span`.
    #[inline(always)]
    pub fn get_signature(&self, span: &Span) -> Signature {
        match self.cursor.has_uniform_type {
            true => self.cursor.check.signature,
            false => self
                .transfer
                .types
                .prepare_signature(self.get_buffer(span).signature(span.offset, span.len)),
        }
    }

    /// The envelope of the message that holds `span`.
    #[inline(always)]
    pub fn create_envelope(&self, span: &Span) -> Header {
        let (context, sequence) = self.cursor.key;
        Header::envelope(
            context,
            sequence,
            span.len,
            self.get_signature(span),
            self.cursor.check.word,
        )
    }

    /// Starts stages until one has to be waited for, or none is left. With `wait`, the program
    /// does nothing else until the call is over.
    #[inline]
    pub fn advance(&mut self, mode: SendMode, wait: Option<&dyn FrameWait>) -> Fallible {
        assert!(self.is_granted, "steps access the buffers");
        let plan = self.comm.get_plan(self.cursor.plan);
        while self.cursor.pending_count == 0 && !self.cursor.is_last_stage {
            self.start_stage(plan, mode, wait)?;
            if !self.cursor.slots.is_empty() {
                self.open_slots()?;
            }
        }
        if self.cursor.is_finished() && !self.queues.early.is_empty() {
            return self.check_leftovers();
        }
        Ok(())
    }

    #[inline(always)]
    fn start_stage(
        &mut self,
        plan: &Plan,
        mode: SendMode,
        mut wait: Option<&dyn FrameWait>,
    ) -> Fallible {
        let cursor = &mut *self.cursor;
        cursor.open_steps.clear();
        cursor.slots.clear();
        cursor.operands.clear();
        cursor.sends.clear();
        self.record_stage(plan);
        loop {
            let cursor = &mut *self.cursor;
            let Some(step) = plan.steps.get(cursor.next_step) else {
                cursor.next_step = 0;
                cursor.is_last_stage =
                    !plan.bind_next_segment(&self.arguments.call, &mut cursor.sizes);
                if cursor.is_last_stage {
                    cursor.next_step = plan.steps.len();
                    return Ok(());
                }
                self.record_stage(plan);
                continue;
            };
            cursor.next_step += 1;
            let sizes = &cursor.sizes;
            match *step {
                Step::Wait => return Ok(()),
                Step::Send { from, ref to } => {
                    let from = sizes.resolve(from);
                    // Only a rank that just sends one message is known to be otherwise idle.
                    let is_only_step = plan.steps.len() == 1 && to.len() == 1;
                    let mode = if mode == SendMode::OneWay && !is_only_step {
                        SendMode::Blocking
                    } else {
                        mode
                    };
                    if from.len > 0 || !plan.skips_empty {
                        self.start_send(&from, to, mode)?;
                    }
                }
                Step::Recv { from, into } => {
                    let into = sizes.resolve(into);
                    if into.len > 0 || !plan.skips_empty {
                        self.await_senders(plan, wait.take());
                        let peer = self.comm.peers()[from];
                        let is_next =
                            !self.has_early_messages() && self.cursor.find_slot(peer).is_none();
                        if !(is_next && self.try_receive(peer, &into)) {
                            self.open_step(into, &[Operand::Peer(from)]);
                        }
                    }
                }
                Step::Reduce { ref operands, into } => {
                    let into = sizes.resolve(into);
                    self.await_senders(plan, wait.take());
                    self.open_step(into, operands);
                }
                Step::Copy { from, into } => {
                    let (from, into) = (sizes.resolve(from), sizes.resolve(into));
                    let (source, target) = (self.get_buffer(&from), self.get_buffer(&into));
                    if from.len > 0 && from != into {
                        // SAFETY: the call is granted, and `get_buffer` has checked the bounds.
                        unsafe {
                            RawBuffer::copy(source, from.offset, target, into.offset, from.len)
                        }
                        .map_err(|error| self.transfer.create_device_error(error))?;
                    }
                }
                Step::Zero(region) => {
                    let span = sizes.resolve(region);
                    // SAFETY: likewise; all-zero bytes are a value of every type.
                    unsafe { cursor.get_address(self.arguments, &span).write_bytes(0, span.len) }
                }
            }
        }
    }

    #[inline(always)]
    fn record_stage(&mut self, plan: &Plan) {
        if let Some(recorder) = self.transfer.requests.recorder() {
            let Cursor { request, sizes, next_step, .. } = &*self.cursor;
            recorder.begin_stage(*request, self.comm.peers(), (plan, sizes), *next_step);
        }
    }

    #[inline(always)]
    fn start_send(&mut self, from: &Span, to: &[usize], mode: SendMode) -> Fallible {
        let header = self.create_envelope(from);
        let &[index] = to else { return self.start_multicast(from, header, to, mode) };
        let peer = self.comm.peers()[index];
        self.transfer.peers.check_reachable(peer)?;
        _ = self.send(from, (&[peer], header), mode);
        Ok(())
    }

    /// Writes the message once for all peers in shared memory that have room, and once for each other.
    #[inline(never)]
    fn start_multicast(
        &mut self,
        from: &Span,
        header: Header,
        to: &[usize],
        mode: SendMode,
    ) -> Fallible {
        let (mut shared, mut separate) = (SmallVec::<Peer, 16>::new(), SmallVec::<Peer, 16>::new());
        let Transfer { peers, outbound, .. } = &*self.transfer;
        let source = Source { buffer: self.get_buffer(from), offset: from.offset };
        for peer in to.iter().map(|&index| self.comm.peers()[index]) {
            peers.check_reachable(peer)?;
            // With an offer each, no receiver waits for another.
            let can_share = peers.get_route(peer) == Route::Memory
                && outbound.can_announce(peers, peer)
                && !outbound.should_offer(peers, (peer, &header), source);
            if can_share { shared.push(peer) } else { separate.push(peer) }
        }
        if !shared.is_empty() && self.send(from, (&shared, header), mode).is_err() {
            separate.extend(shared);
        }
        for peer in separate {
            _ = self.send(from, (&[peer], header), mode);
        }
        Ok(())
    }

    /// Fails only for several peers, as [`Outbound::start`](crate::engine::transfer::Outbound::start) does.
    #[inline(always)]
    fn send(&mut self, from: &Span, message: (&[Peer], Header), mode: SendMode) -> Result<(), ()> {
        let Transfer { peers, outbound, .. } = &mut *self.transfer;
        let source =
            Source { buffer: self.cursor.get_buffer(self.arguments, from), offset: from.offset };
        if let Some(id) =
            // SAFETY: the call is granted, and aborts its messages if it ends before them.
            unsafe { outbound.start(peers, message, source, mode, || self.cursor.request) }?
        {
            self.cursor.sends.push(id);
            self.cursor.pending_count += 1;
        }
        Ok(())
    }

    /// Waits a short time for the messages of the stage, whose receives have just been reached.
    #[inline(always)]
    fn await_senders(&mut self, plan: &Plan, wait: Option<&dyn FrameWait>) {
        let Cursor { sizes, next_step, pending_count, .. } = &*self.cursor;
        // It would hold up pending sends or the next segment's, or wait for what is queued.
        let is_futile =
            || *pending_count > 0 || sizes.has_next_segment() || self.has_early_messages();
        let Some(wait) = wait.filter(|_| !is_futile()) else { return };
        let (mut senders, peers) = (SmallVec::<Peer, 16>::new(), self.comm.peers());
        for step in &plan.steps[next_step - 1..] {
            match step {
                Step::Recv { into, .. } if plan.skips_empty && sizes.resolve(*into).len == 0 => {}
                Step::Recv { from, .. } => senders.push(peers[*from]),
                Step::Reduce { operands, .. } => {
                    for operand in operands {
                        if let Operand::Peer(index) = operand {
                            senders.push(peers[*index]);
                        }
                    }
                }
                _ => break,
            }
        }
        wait.wait_for_frames(self.transfer.peers.transport(), &senders);
    }

    /// Whether messages of this call are queued. They come before the frames at the peers' fronts.
    #[inline(always)]
    fn has_early_messages(&self) -> bool {
        !self.queues.early.is_empty() && self.queues.early.get(&self.cursor.key).is_some()
    }

    /// Opens a step that receives or reduces, unless it is a reduction whose operands are at hand.
    #[inline]
    fn open_step(&mut self, into: Span, operands: &[Operand<Region>]) {
        let cursor = &mut *self.cursor;
        let (first_slot, first_operand) = (cursor.slots.len(), cursor.operands.len());
        for operand in operands {
            let address = match *operand {
                Operand::Local(region) => {
                    cursor.get_address(self.arguments, &cursor.sizes.resolve(region))
                }
                Operand::Peer(index) => {
                    let (step, operand) =
                        (cursor.open_steps.len() as u32, cursor.operands.len() as u32);
                    let peer = self.comm.peers()[index];
                    cursor.slots.push(ReceiveSlot {
                        peer,
                        state: SlotState::Waiting,
                        step,
                        operand,
                    });
                    std::ptr::null_mut()
                }
            };
            cursor.operands.push(address);
        }
        let (slots, operands) =
            (first_slot..cursor.slots.len(), first_operand..cursor.operands.len());
        let step = OpenStep { into, slots, operands, reduced: 0, has_job: false };
        if step.slots.is_empty() {
            return self.reduce_or_queue(&step, 0..into.len, None);
        }
        // In a later step, a peer's frame may be for an earlier one.
        let is_next = step.reduces() && first_slot == 0 && !self.has_early_messages();
        if is_next && self.try_finish_step(&step) {
            self.cursor.slots.truncate(first_slot);
            self.cursor.operands.truncate(first_operand);
        } else {
            for slot in &self.cursor.slots[first_slot..] {
                self.transfer.peers.expect(slot.peer, Expectation::Collective);
            }
            self.cursor.open_steps.push(step);
            self.cursor.pending_count += 1;
        }
    }
}
