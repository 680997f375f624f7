//! The messages that a stage receives: matching them, and copying or reducing them straight out
//! of the transport.

use std::ops::Range;

use rankwise_collectives::Span;
use rankwise_datatype::Reducer;
use rankwise_transport::{GRAIN, Peer};
use smallvec::SmallVec;

use super::check::Check;
use super::executor::Executor;
use super::run::{OpenStep, ReceiveSlot, SlotState};
use crate::engine::constants::{OFFER_BURST, SMALL_MESSAGE};
use crate::engine::header::{Header, Kind};
use crate::engine::peers::{Delivery, Expectation, InputFrame};
use crate::engine::transfer::{InboundId, Owner, PayloadAction, Transfer};
use crate::error::Fallible;

impl Executor<'_> {
    /// Whether a reduction can read its operands where they arrive, under the lock.
    #[inline(always)]
    pub fn can_stream(&self) -> bool {
        let reducer = self.arguments.reducer.as_ref();
        // Frames are split at multiples of the grain, which is a power of two.
        reducer.is_none_or(|it| {
            it.is_builtin() && it.element().is_power_of_two() && it.element() <= GRAIN
        })
    }

    /// Reduces a `range` of a step's result from `operands`, with a built-in operator.
    ///
    /// # Safety
    /// The call must be granted, and each operand must point to that many bytes.
    #[inline(always)]
    pub unsafe fn reduce(&self, operands: &[*const u8], step: &OpenStep, range: Range<usize>) {
        let into = self.cursor.get_address(self.arguments, &step.into).wrapping_add(range.start);
        // SAFETY: by this function's contract; a plan's result is apart from or equal to each of
        // its operands.
        unsafe {
            match &self.arguments.reducer {
                _ if range.is_empty() => {}
                Some(reducer) => reducer.reduce(operands, into, range.len()),
                None => Reducer::bit_or_bytes().reduce(operands, into, range.len()),
            }
        }
    }

    /// Receives the frame at the front of `peer`'s input, if it is the whole message for `into`.
    /// The call must be granted.
    #[inline(always)]
    pub fn try_receive(&mut self, peer: Peer, into: &Span) -> bool {
        let (expected, buffer) =
            (self.create_envelope(into), self.cursor.get_buffer(self.arguments, into));
        self.transfer.peers.consume_whole(
            peer,
            #[inline(always)]
            |header, bytes| {
                if !header.has_envelope_of(&expected) {
                    return Delivery::Refused;
                }
                if !bytes.is_empty() {
                    // SAFETY: the call is granted, and the message is as long as the span.
                    unsafe { buffer.unpack(into.offset, bytes) };
                }
                Delivery::Last
            },
        )
    }

    /// Finishes a step whose slots are all waiting, if the frame at the front of each peer's input
    /// is the whole message. The call must be granted.
    #[inline(always)]
    pub fn try_finish_step(&mut self, step: &OpenStep) -> bool {
        if !step.reduces() {
            return self.try_receive(self.cursor.slots[step.slots.start].peer, &step.into);
        }
        if !self.can_stream() {
            return false;
        }
        let expected = self.create_envelope(&step.into);
        for index in step.slots.clone() {
            let ReceiveSlot { peer, operand, .. } = self.cursor.slots[index];
            match self.transfer.peers.get_frame(peer) {
                // Looking at one peer does not move another's bytes.
                Some(frame) if frame.is_whole() && frame.header.has_envelope_of(&expected) => {
                    self.cursor.operands[operand as usize] = frame.arrived.cast();
                }
                _ => return false,
            }
        }
        // SAFETY: the call is granted, and each frame is as long as the span and still at the front.
        unsafe {
            self.reduce(&self.cursor.operands[step.operands.clone()], step, 0..step.into.len)
        };
        for slot in &self.cursor.slots[step.slots.clone()] {
            self.transfer.peers.consume_whole(slot.peer, |_, _| Delivery::Last);
        }
        true
    }

    /// Prepares the open steps of a stage that has just started, and gives them their early messages.
    #[inline(never)]
    pub fn open_slots(&mut self) -> Fallible {
        if !self.can_stream() {
            self.allocate_chunks();
        }
        if let Some(mut early) = self.queues.early.remove(&self.cursor.key) {
            let mut result = Ok(());
            early.retain(|&message| {
                let (peer, header) =
                    (self.transfer.inbound[message].peer, self.transfer.inbound[message].header);
                let Some(index) = self.cursor.find_slot(peer).filter(|_| result.is_ok()) else {
                    return true;
                };
                result = self.check_message(index, &header).map(|()| self.attach(index, message));
                result.is_err()
            });
            if !early.is_empty() {
                self.queues.early.insert(self.cursor.key, early);
            }
            result?;
        }
        let stuck = self.cursor.slots.iter().find(|slot| slot.is_stuck(self.transfer));
        stuck.map_or(Ok(()), |slot| self.transfer.peers.check_active(slot.peer))
    }

    /// Fails unless a message is what slot `index` waits for.
    fn check_message(&self, index: usize, header: &Header) -> Fallible {
        let ReceiveSlot { peer, step, .. } = self.cursor.slots[index];
        let into = &self.cursor.open_steps[step as usize].into;
        let here = Check { word: self.cursor.check.word, signature: self.get_signature(into) };
        if header.len() == into.len && here.agrees(Check::of(header), self.transfer.types) {
            return Ok(());
        }
        Err(self.create_message_error((here, into.len), peer, header))
    }

    fn get_step(&self, slot_index: usize) -> OpenStep {
        self.cursor.open_steps[self.cursor.slots[slot_index].step as usize].clone()
    }

    /// Handles the envelope that slot `index` waits for. Returns false if it stays in the transport.
    pub fn on_envelope(&mut self, index: usize, frame: &InputFrame) -> Fallible<bool> {
        self.check_message(index, &frame.header)?;
        self.transfer.requests.reset_age(self.cursor.request);
        let step = self.get_step(index);
        let slots = &self.cursor.slots[step.slots.clone()];
        // In a later step, another peer's frame may be for an earlier one.
        let is_direct = (slots.len() == 1 || step.slots.start == 0)
            && slots.iter().all(|slot| slot.state == SlotState::Waiting)
            && frame.is_whole()
            && self.is_granted;
        if is_direct && self.try_finish_step(&step) {
            self.finish_step(&step);
            return Ok(true);
        }
        let is_alone = self.transfer.peers.count_expected(frame.peer, Expectation::Collective) == 1;
        if is_direct
            && step.slots.len() > 1
            && is_alone
            && self.can_stream()
            && self.try_defer_operand(index, &step)
        {
            return Ok(false);
        }
        let message = self.transfer.inbound.insert(&mut self.transfer.peers, frame);
        self.attach(index, message);
        Ok(true)
    }

    fn attach(&mut self, index: usize, message: InboundId) {
        self.transfer.inbound.set_owner(message, Owner::Collective(self.cursor.id, index as u32));
        self.cursor.slots[index].state = SlotState::Receiving(message);
        // A large operand that came without the others would only have to be staged.
        let siblings = self.get_step(index).slots;
        if self.cursor.slots[siblings.clone()].iter().all(|slot| slot.state != SlotState::Waiting) {
            for message in self.cursor.slots[siblings].iter().filter_map(ReceiveSlot::get_message) {
                self.transfer.inbound.accept(message, &mut self.transfer.peers);
            }
            self.feed(index);
        }
    }

    /// Lets all senders of a stalled stage continue, also those whose offers have not been touched.
    pub fn clear_senders(&mut self) {
        for message in self.cursor.slots.iter().filter_map(ReceiveSlot::get_message) {
            if self.transfer.inbound[message].count_delivered() == 0 {
                self.transfer.inbound.reply(message, Kind::ClearToSend, &mut self.transfer.peers);
            }
        }
    }

    /// Copies or reduces the payload that has arrived for slot `index`.
    pub fn feed(&mut self, index: usize) -> PayloadAction {
        let SlotState::Receiving(message) = self.cursor.slots[index].state else {
            return PayloadAction::Consumed;
        };
        let step = self.get_step(index);
        if !self.is_granted {
            let action = self.transfer.await_grant(self.cursor.request);
            for message in self.cursor.slots[step.slots].iter().filter_map(ReceiveSlot::get_message)
            {
                self.transfer.apply_to_offer(&action, message);
            }
            return action;
        }
        if !step.reduces() {
            let Transfer { peers, inbound, .. } = &mut *self.transfer;
            let buffer = self.cursor.get_buffer(self.arguments, &step.into);
            // SAFETY: the call is granted, and the message is as long as the span.
            if unsafe { inbound.pull(message, peers, buffer, step.into.offset) } {
                self.finish_step(&step);
            }
            return PayloadAction::Consumed;
        }
        let messages: Option<SmallVec<_, 8>> =
            self.cursor.slots[step.slots.clone()].iter().map(ReceiveSlot::get_message).collect();
        let has_progressed = match messages {
            None => false,
            Some(messages) if self.can_stream() => self.reduce_arrived(&step, &messages),
            Some(messages) => {
                self.reduce_in_chunks(self.cursor.slots[index].step as usize, &messages)
            }
        };
        match () {
            _ if has_progressed => PayloadAction::Consumed,
            _ if step.into.len > SMALL_MESSAGE && self.try_defer_operand(index, &step) => {
                PayloadAction::Defer
            }
            _ => PayloadAction::Stage,
        }
    }

    /// Whether the operand of slot `index` may wait in the transport for the others. It may not if
    /// it holds up a receive, or if another operand is behind a frame that may be waiting too.
    fn try_defer_operand(&mut self, index: usize, step: &OpenStep) -> bool {
        let Transfer { peers, deferral, .. } = &mut *self.transfer;
        let peer = self.cursor.slots[index].peer;
        let is_blocked = |slot: &ReceiveSlot| {
            peers
                .get_open_frame(slot.peer)
                .is_some_and(|(open, _)| slot.state != SlotState::Receiving(open))
        };
        peers.count_expected(peer, Expectation::PointToPoint) == 0
            && !self.cursor.slots[step.slots.clone()].iter().any(is_blocked)
            && peers.try_defer_read(peer, *deferral)
    }

    /// The addresses of a step's operands, `offset` bytes in. `arrived` gives the peers' in order.
    pub fn get_operands(
        &self,
        step: &OpenStep,
        offset: usize,
        arrived: impl Iterator<Item = *const u8>,
    ) -> SmallVec<*const u8, 8> {
        let local = self.cursor.operands[step.operands.clone()].iter();
        let mut operands: SmallVec<_, 8> =
            local.map(|address| address.wrapping_add(offset)).collect();
        for (slot, address) in self.cursor.slots[step.slots.clone()].iter().zip(arrived) {
            operands[slot.operand as usize - step.operands.start] = address;
        }
        operands
    }

    /// Reduces as far as every operand has arrived. Returns whether that was anything.
    fn reduce_arrived(&mut self, step: &OpenStep, messages: &[InboundId]) -> bool {
        let start = self.transfer.inbound[messages[0]].count_delivered();
        let mut offset = start;
        while offset < step.into.len {
            let (mut len, mut arrived) = (step.into.len - offset, SmallVec::<_, 8>::new());
            for &message in messages {
                let bytes = self.transfer.inbound.peek_payload(message, &mut self.transfer.peers);
                len = len.min(bytes.len());
                if len == 0 {
                    return offset > start;
                }
                arrived.push(bytes.as_ptr());
            }
            let operands = self.get_operands(step, offset, arrived.into_iter());
            // SAFETY: the caller saw the grant. The messages come from distinct peers, so looking
            // at one has not moved another's bytes; all are split at whole elements.
            unsafe {
                match (messages, &operands[..]) {
                    (&[message], &[left, right]) if self.transfer.inbound[message].is_offered() => {
                        self.reduce_with_help(message, [left, right], step, offset..offset + len)
                    }
                    _ => self.reduce(&operands, step, offset..offset + len),
                }
            }
            messages
                .iter()
                .for_each(|&id| self.transfer.inbound.skip(id, len, &mut self.transfer.peers));
            offset += len;
            if len == OFFER_BURST && offset < step.into.len {
                return true;
            }
        }
        self.finish_step_if_arrived(step, messages) || offset > start
    }

    /// [`reduce`](Self::reduce) for an offered `message` and one local operand.
    unsafe fn reduce_with_help(
        &mut self,
        message: InboundId,
        operands: [*const u8; 2],
        step: &OpenStep,
        range: Range<usize>,
    ) {
        let local_index =
            1 - (self.cursor.slots[step.slots.start].operand as usize - step.operands.start);
        let into = self.cursor.get_address(self.arguments, &step.into).wrapping_add(range.start);
        let Transfer { peers, inbound, .. } = &mut *self.transfer;
        let work = inbound.share_work(
            (message, peers),
            (Some(into), range.len()),
            Some((local_index, operands[local_index])),
        );
        work.run(&self.transfer.peers, |Range { start, end }| {
            // SAFETY: a part of the caller's range, which is split at whole pages.
            unsafe {
                self.reduce(
                    &operands.map(|it| it.add(start)),
                    step,
                    range.start + start..range.start + end,
                )
            }
        });
    }

    /// Finishes a step that has read all of its `messages`, unless an offer is not confirmed yet.
    pub fn finish_step_if_arrived(&mut self, step: &OpenStep, messages: &[InboundId]) -> bool {
        let has_arrived =
            messages.iter().all(|&message| self.transfer.inbound[message].has_arrived());
        if has_arrived {
            self.finish_step(step);
        }
        has_arrived
    }

    pub fn finish_step(&mut self, step: &OpenStep) {
        for slot in &mut self.cursor.slots[step.slots.clone()] {
            if let SlotState::Receiving(message) =
                std::mem::replace(&mut slot.state, SlotState::Finished)
            {
                self.transfer.inbound.remove(message, &mut self.transfer.peers);
            }
            self.transfer.peers.unexpect(slot.peer, Expectation::Collective);
        }
        self.cursor.pending_count -= 1;
    }
}

impl ReceiveSlot {
    fn get_message(&self) -> Option<InboundId> {
        match self.state {
            SlotState::Receiving(message) => Some(message),
            _ => None,
        }
    }

    /// Whether it needs more than its peer will ever send. A peer in `finalize` is left to answer
    /// an inquiry, since it may have made the call with other arguments.
    pub fn is_stuck(&self, transfer: &Transfer) -> bool {
        match self.state {
            SlotState::Waiting => !transfer.peers.is_reachable(self.peer),
            SlotState::Receiving(message) => {
                transfer.inbound[message].is_truncated(&transfer.peers)
            }
            SlotState::Finished => false,
        }
    }
}
