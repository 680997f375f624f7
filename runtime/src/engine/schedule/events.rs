//! What happens to recorded collectives: their frames, sends, grants and jobs, and their failure.

use rankwise_datatype::Reducer;
use rankwise_transport::Peer;

use super::agreement::{create_surplus_error, describe_counts};
use super::run::SlotState;
use super::{Check, Checked, Job, RunId, Schedules, create_failure};
use crate::engine::comms::{CommSlot, Comms, ContextId, FINALIZE};
use crate::engine::header::Kind;
use crate::engine::peers::{Expectation, InputFrame};
use crate::engine::requests::{Deferred, RequestId, Requests};
use crate::engine::transfer::{InboundId, PayloadAction, Transfer};
use crate::error::Error;

impl Schedules {
    /// Handles a collective's valid envelope. Returns false if it stays in the transport, as it
    /// also does with an error.
    pub fn on_envelope(
        &mut self,
        transfer: &mut Transfer,
        comms: &mut Comms,
        frame: &InputFrame,
    ) -> Checked<bool> {
        let InputFrame { peer, ref header, .. } = *frame;
        let key = (header.context, header.tag);
        let run = self.live.get(&key).copied();
        if let Some(id) = run {
            match self.runs[id.0].cursor.find_slot(peer) {
                Some(index) => {
                    return self.drive(transfer, comms, id, |it| it.on_envelope(index, frame));
                }
                None => {
                    self.drive(transfer, comms, id, |it| it.check_call(peer, Check::of(header)))?
                }
            }
            // That may have started the stage which waits for this message.
            if self.live.get(&key).is_none_or(|_| self.runs[id.0].cursor.find_slot(peer).is_some())
            {
                return Ok(true);
            }
        }
        let has_failed = comms.get_failure(key.0).is_some();
        if !has_failed && run.is_none() && self.is_past(comms, key) {
            let here = comms.find(key.0).and_then(|comm| comm.get_past_check(key.1));
            let error = create_surplus_error(
                comms.get_label(key.0),
                [transfer.peers.rank(), peer],
                here,
                header,
            );
            return Err(create_failure(key, error));
        }
        if !has_failed && transfer.try_defer_unexpected(peer) {
            return Ok(false);
        }
        let Transfer { peers, inbound, is_closing, .. } = transfer;
        let message = inbound.insert(peers, frame);
        if has_failed {
            inbound.discard(message, peers);
            return Ok(true);
        }
        self.queues.early.get_or_default(key).push(message);
        inbound.mark_early(message, peers);
        if *is_closing && run.is_none() && key.0 != FINALIZE {
            inbound.reply(message, Kind::Refused, peers);
        }
        Ok(true)
    }

    /// Offers a run the payload that has arrived for one of its slots.
    pub fn feed(
        &mut self,
        transfer: &mut Transfer,
        comms: &mut Comms,
        id: RunId,
        slot: u32,
    ) -> Checked<PayloadAction> {
        self.drive(transfer, comms, id, |executor| Ok(executor.feed(slot as usize)))
    }

    pub(super) fn has_failed(&self, id: RunId) -> bool {
        self.runs[id.0].cursor.failure.is_some()
    }

    /// Notes that a queued message of a run is finished.
    pub fn on_sent(&mut self, transfer: &mut Transfer, comms: &mut Comms, id: RunId) -> Checked {
        if self.has_failed(id) {
            return Ok(());
        }
        self.runs[id.0].cursor.pending_count -= 1;
        self.drive(transfer, comms, id, |_| Ok(()))
    }

    /// Catches up on what has waited for a run's grant.
    pub fn on_grant(&mut self, transfer: &mut Transfer, comms: &mut Comms, id: RunId) -> Checked {
        if self.has_failed(id) {
            return Ok(());
        }
        self.drive(transfer, comms, id, |executor| {
            for &message in &executor.cursor.sends {
                executor.transfer.outbound.resume(message, executor.cursor.request);
            }
            (0..executor.cursor.slots.len()).for_each(|index| _ = executor.feed(index));
            Ok(())
        })
    }

    #[inline(always)]
    pub fn has_jobs(&self) -> bool {
        !self.queues.jobs.is_empty()
    }

    /// See [`Engine::take_job`](crate::engine::Engine::take_job).
    pub fn take_job(
        &mut self,
        requests: &Requests,
        granted: &[RequestId],
        runs_owned: bool,
    ) -> Option<Job> {
        let can_run = |job: &Job| {
            runs_owned && !requests.is_borrowed(job.request) || granted.contains(&job.request)
        };
        let jobs = &mut self.queues.jobs;
        let job = jobs.remove(jobs.iter().position(can_run)?)?;
        if jobs.is_empty() {
            jobs.shrink_to(crate::engine::constants::RETAINED_ENTRIES);
        }
        self.runs[job.run.0].cursor.running_jobs += 1;
        Some(job)
    }

    pub fn end_job(&mut self, transfer: &mut Transfer, comms: &mut Comms, job: Job) -> Checked {
        transfer.peers.note_progress();
        let cursor = &mut self.runs[job.run.0].cursor;
        cursor.running_jobs -= 1;
        cursor.pending_count -= 1;
        if let Some(error) = cursor.failure.clone() {
            if self.try_remove_failed(transfer, comms, job.run) {
                transfer.requests.complete(job.request, Err(error));
            }
            return Ok(());
        }
        self.drive(transfer, comms, job.run, |executor| {
            if !job.has_succeeded {
                let call = executor
                    .cursor
                    .check
                    .describe_call(executor.cursor.key.1, &executor.comm.get_label());
                return Err(Error::OperatorPanicked {
                    rank: executor.transfer.peers.rank() as usize,
                    call,
                }
                .into());
            }
            if let Some(step) = job.step.map(|index| &mut executor.cursor.open_steps[index]) {
                step.has_job = false;
                let first_slot = step.slots.start;
                executor.feed(first_slot);
            }
            Ok(())
        })
    }

    /// Stops a run whose communicator has failed. Returns true if the caller is to complete its
    /// request; otherwise rule G3 leaves that to the end of its last job.
    pub fn abort(
        &mut self,
        transfer: &mut Transfer,
        comms: &mut Comms,
        id: RunId,
        error: Box<Error>,
    ) -> bool {
        if self.has_failed(id) {
            return false;
        }
        let cursor = &mut self.runs[id.0].cursor;
        let Transfer { peers, requests, outbound, inbound, .. } = transfer;
        cursor.sends.drain(..).for_each(|message| outbound.abort(message, cursor.request, peers));
        for slot in cursor.slots.drain(..).filter(|slot| slot.state != SlotState::Finished) {
            peers.unexpect(slot.peer, Expectation::Collective);
            if let SlotState::Receiving(message) = slot.state {
                inbound.discard(message, peers);
            }
        }
        if self.runs[id.0].arguments.reducer.as_ref().is_some_and(|reducer| !reducer.is_builtin()) {
            let (cancelled, others) = self.queues.jobs.drain(..).partition(|job| job.run == id);
            self.queues.jobs = others;
            requests.defer(Deferred::DropMemory(Box::<std::collections::VecDeque<Job>>::new(
                cancelled,
            )));
        }
        let cursor = &mut self.runs[id.0].cursor;
        self.live.remove(&cursor.key);
        cursor.failure = Some(error);
        self.try_remove_failed(transfer, comms, id)
    }

    fn try_remove_failed(&mut self, transfer: &mut Transfer, comms: &mut Comms, id: RunId) -> bool {
        let super::Run { arguments, cursor } = &mut *self.runs[id.0];
        if cursor.running_jobs > 0 {
            return false;
        }
        cursor.failure = None;
        // SAFETY: there is no result. That cannot fail.
        _ = unsafe { cursor.store_result(arguments, false) };
        self.remove(transfer, comms, id);
        true
    }

    /// Drops what came early for a communicator that has failed.
    pub fn discard_early(&mut self, transfer: &mut Transfer, context: ContextId) {
        self.queues.inquiries.extract(|key| key.0 == context);
        for (_, messages) in self.queues.early.extract(|key| key.0 == context) {
            messages.into_iter().for_each(|id| transfer.inbound.discard(id, &mut transfer.peers));
        }
    }

    /// The messages of the program's collectives that this rank has not reached.
    pub fn iter_early(&self) -> impl Iterator<Item = InboundId> {
        let early = self.queues.early.iter().filter(|(key, _)| key.0 != FINALIZE);
        early.flat_map(|(_, messages)| messages.iter().copied())
    }

    /// Whether a run needs more from `peer` than that will send, or a peer that is gone to receive.
    pub fn is_stuck_on(&self, transfer: &Transfer, id: RunId, peer: Peer) -> bool {
        let cursor = &self.runs[id.0].cursor;
        let needs_peer = |&message| transfer.outbound.needs_peer(message, cursor.request, peer);
        cursor.slots.iter().any(|slot| slot.peer == peer && slot.is_stuck(transfer))
            || !transfer.peers.is_reachable(peer) && cursor.sends.iter().any(needs_peer)
    }

    /// A run's operator, if it is a built-in one.
    pub fn get_builtin_reducer(&self, id: RunId) -> Option<&Reducer> {
        self.runs[id.0].arguments.reducer.as_ref().filter(|reducer| reducer.is_builtin())
    }

    /// A run's check, sequence number and communicator.
    pub fn identify(&self, id: RunId) -> (Check, u32, CommSlot) {
        let cursor = &self.runs[id.0].cursor;
        (cursor.check, cursor.key.1, cursor.comm)
    }

    /// The peers that a run waits for.
    pub fn iter_awaited<'a>(
        &'a self,
        transfer: &'a Transfer,
        id: RunId,
    ) -> impl Iterator<Item = Peer> {
        let cursor = &self.runs[id.0].cursor;
        let senders = cursor
            .slots
            .iter()
            .filter(|slot| slot.state != SlotState::Finished)
            .map(|slot| slot.peer);
        let sends = cursor
            .sends
            .iter()
            .filter_map(|&message| transfer.outbound.inspect(message, cursor.request));
        senders.chain(sends.flat_map(|message| message.to.iter().copied()))
    }

    /// Describes the counts of a running ragged call.
    pub fn describe_counts(&self, context: ContextId, sequence: u32) -> Option<String> {
        let call = &self.runs[self.live.get(&(context, sequence))?.0].arguments.call;
        call.counts.is_some().then(|| describe_counts(call))
    }
}
