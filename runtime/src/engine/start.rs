//! Starting operations, and ending their requests.
//!
//! Each kind of operation has one start. It first tries to finish on the stack, and creates a
//! request only if it cannot.

use rankwise_datatype::{RawBuffer, Signature};

use super::constants::SMALL_MESSAGE;
use super::header::{Header, Kind, MAX_LEN};
use super::observe::{self, Recorder};
use super::peers::Expectation;
use super::requests::{Receive, Work};
use super::rma::{Address, OneSided};
use super::schedule::check_arguments;
use super::transfer::{SendMode, Source, Transfer};
use super::{
    ANY, AnyTransport, Arguments, CommSlot, Comms, Config, ContextId, Decision, Deferred, Engine,
    InboundId, Job, Key, Outcome, OwnedMemory, Peers, RequestId, Requests, Sink, StartOptions,
    Started, matching,
};
use crate::error::{Error, Fallible};

impl Engine {
    pub fn new(
        rank: u32,
        world: std::ops::Range<u32>,
        transport: AnyTransport,
        config: Config,
        recorder: Option<Recorder>,
    ) -> Engine {
        let mut transfer =
            Transfer::new(Peers::new(rank, world, transport, config.budget), &config);
        let has_start_hooks = recorder.is_some();
        transfer.requests.set_recorder(recorder);
        let (matching, schedules, rma, consensus, dispatcher, shutdown) = Default::default();
        let (comms, sync_sends) = (Comms::new(rank, config.selector), config.sync_sends);
        Engine {
            transfer,
            comms,
            matching,
            schedules,
            rma,
            consensus,
            is_supervised: config.is_supervised,
            dispatcher,
            shutdown,
            sync_sends,
            has_start_hooks,
        }
    }

    /// Takes in the peers that the transport has gained.
    pub fn set_job_size(&mut self, job_size: usize) {
        self.transfer.peers.set_job_size(job_size);
        self.transfer.outbound.set_job_size(job_size);
    }

    #[inline(always)]
    pub fn peers(&mut self) -> &mut Peers {
        &mut self.transfer.peers
    }

    #[inline(always)]
    pub fn requests(&mut self) -> &mut Requests {
        &mut self.transfer.requests
    }

    #[inline(always)]
    pub fn comms(&mut self) -> &mut Comms {
        &mut self.comms
    }

    #[inline(always)]
    pub fn one_sided(&mut self) -> OneSided<'_> {
        OneSided { rma: &mut self.rma, transfer: &mut self.transfer }
    }

    pub fn get_type_check(&self) -> super::TypeCheck {
        self.transfer.types
    }

    /// Makes the `start` of a one-sided operation towards `to`, unless that must fail.
    #[inline(always)]
    pub fn start_one_sided(
        &mut self,
        to: Address,
        start: impl FnOnce(OneSided<'_>) -> Fallible<Started>,
    ) -> Fallible<Started> {
        if !self.has_start_hooks {
            return start(self.one_sided());
        }
        let checked = self.check_open(to.context).and(self.transfer.peers.check_reachable(to.peer));
        checked.map_err(|error| self.report(error))?;
        let started = start(self.one_sided())?;
        if let Started::Pending(id) = started {
            observe::begin_window_wait(self, id);
        }
        Ok(started)
    }

    /// A call may wait by itself only while no other operation needs passes.
    #[inline(always)]
    fn get_send_mode(&self, options: &StartOptions<'_>) -> SendMode {
        let Transfer { peers, requests, .. } = &self.transfer;
        match options.wait {
            None => SendMode::Nonblocking,
            Some(_)
                if requests.unfinished_count() == 0
                    && peers.is_flushed()
                    && !peers.is_congested()
                    && self.rma.is_idle() =>
            {
                SendMode::OneWay
            }
            Some(_) => SendMode::Blocking,
        }
    }

    /// Starts a send to `to.source`. A synchronous one ends only once it has matched its receive.
    ///
    /// # Safety
    /// `buffer` must be valid as rules G1 and G2 say.
    #[inline(always)]
    pub unsafe fn start_send(
        &mut self,
        to: Key,
        (buffer, signature): (&RawBuffer, Signature),
        is_synchronous: bool,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        if self.has_start_hooks || buffer.len() as u64 > MAX_LEN {
            self.prepare_send(to, buffer.len(), options.site)?;
        }
        let (signature, mode) =
            (self.transfer.types.prepare_signature(signature), self.get_send_mode(options));
        let mut header = Header::envelope(to.context, to.tag, buffer.len(), signature, 0);
        if is_synchronous || self.sync_sends {
            header = header.with_kind(Kind::Synchronous);
        }
        let Transfer { peers, requests, outbound, .. } = &mut self.transfer;
        let source = Source { buffer, offset: 0 };
        // SAFETY: by this function's contract.
        let queued = unsafe {
            outbound.start(peers, (&[to.source], header), source, mode, || requests.next_id())
        };
        let Ok(Some(message)) = queued else {
            return Ok(self.finish_start(to.context, Started::Finished));
        };
        if options.is_borrowed && buffer.len() <= SMALL_MESSAGE {
            // SAFETY: the caller is in the call.
            unsafe { outbound.copy_payload(message) };
        }
        Ok(Started::Pending(requests.insert(|| Work::Send { to, message }, to.context, options)))
    }

    #[cold]
    fn prepare_send(&mut self, to: Key, len: usize, site: crate::raw::Site) -> Fallible {
        let checked =
            self.check_open(to.context).and(self.transfer.peers.check_reachable(to.source));
        checked.map_err(|error| self.report(error))?;
        if len as u64 > MAX_LEN {
            return Err(Error::InvalidArgument(format!(
                "a message has {len} bytes, and the limit is {MAX_LEN}"
            ))
            .into());
        }
        observe::begin_send(self, to, len, site);
        Ok(())
    }

    /// Tells the recorder, if there is one, of an operation that has finished with no request.
    #[inline(always)]
    fn finish_start(&mut self, context: ContextId, started: Started) -> Started {
        if self.has_start_hooks {
            let envelope = if let Started::Received(outcome) = &started {
                Some(outcome.envelope)
            } else {
                None
            };
            observe::end_unrecorded(self, context, envelope);
        }
        started
    }

    /// Starts a receive of the first message that matches `pattern`, or of a `claimed` one.
    ///
    /// # Safety
    /// The sink's buffer must be valid as rules G1 and G2 say.
    #[inline(always)]
    pub unsafe fn start_receive(
        &mut self,
        (pattern, claimed): (Key, Option<InboundId>),
        sink: &mut Sink,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        if self.has_start_hooks {
            self.prepare_receive(
                pattern,
                claimed.is_some(),
                matches!(sink, Sink::Claim),
                options.site,
            )?;
        }
        if options.is_final && claimed.is_none() {
            let wait = options.wait.filter(|_| self.get_send_mode(options) == SendMode::OneWay);
            if let Some(outcome) =
                // SAFETY: the caller is in the call.
                unsafe { self.matching.try_receive(&mut self.transfer, pattern, sink, wait) }
            {
                return Ok(self.finish_start(pattern.context, Started::Received(outcome)));
            }
        }
        let take_sink = || match sink {
            // Moving a buffer whole would read back at once what was just written in parts.
            Sink::Buffer(buffer) if let Some(primitive) = buffer.primitive() => {
                Sink::Buffer(RawBuffer::dense(buffer.base(), buffer.len(), primitive))
            }
            sink => std::mem::replace(sink, Sink::Claim),
        };
        // SAFETY: by this function's contract.
        let id = unsafe {
            self.matching.post_receive(&mut self.transfer, (pattern, claimed), take_sink, options)
        };
        Ok(Started::Pending(id))
    }

    #[cold]
    fn prepare_receive(
        &mut self,
        pattern: Key,
        is_claimed: bool,
        is_probe: bool,
        site: crate::raw::Site,
    ) -> Fallible {
        if !is_claimed {
            let has_message = self.matching.find_unexpected(&self.transfer, pattern).is_some();
            self.check_receivable(pattern, has_message).map_err(|error| self.report(error))?;
        }
        observe::begin_receive(self, pattern, is_probe, site);
        Ok(())
    }

    /// Starts waiting for a message that matches `pattern`, which stays where it is.
    #[inline]
    pub fn start_probe(&mut self, pattern: Key, options: &StartOptions<'_>) -> Fallible<Started> {
        if self.has_start_hooks {
            self.prepare_receive(pattern, false, true, options.site)?;
        }
        let wait = options.wait.filter(|_| self.get_send_mode(options) == SendMode::OneWay);
        Ok(match self.matching.try_probe(&mut self.transfer, pattern, wait) {
            Some(envelope) => {
                self.finish_start(pattern.context, Started::Finished);
                Started::Received(Outcome { envelope, memory: None })
            }
            None => {
                Started::Pending(self.matching.post_probe(&mut self.transfer, pattern, options))
            }
        })
    }

    /// Makes a pass, and finds a message that matches `pattern`. With `claims` it takes that out
    /// of the queue.
    pub fn probe(&mut self, pattern: Key, claims: bool) -> Fallible<Option<Outcome>> {
        if self.matching.find_unexpected(&self.transfer, pattern).is_some() {
            self.make_pass();
        } else {
            self.transfer.peers.expect(pattern.source, Expectation::PointToPoint);
            self.make_pass();
            self.transfer.peers.unexpect(pattern.source, Expectation::PointToPoint);
        }
        let found = self.matching.find_unexpected(&self.transfer, pattern);
        if self.has_start_hooks {
            // Probing for a message from a rank that has left in good order is no mistake.
            let has_left = pattern.source != ANY && !self.transfer.peers.has_failed(pattern.source);
            self.check_receivable(pattern, found.is_some() || has_left)
                .map_err(|error| self.report(error))?;
        }
        Ok(found.map(|id| {
            let claim = claims.then(|| self.matching.claim(&mut self.transfer, pattern)).flatten();
            let memory = claim.map(|id| Box::new(id) as OwnedMemory);
            Outcome { envelope: self.transfer.inbound[id].get_envelope(), memory }
        }))
    }

    /// Returns a claimed message to its position in the order of arrival.
    pub fn put_back(&mut self, message: InboundId) {
        self.matching.put_back(&mut self.transfer, message);
    }

    /// Fails if starting a collective would fail for a bad argument.
    #[inline(always)]
    pub fn check_collective(&self, slot: CommSlot, arguments: &Arguments) -> Fallible {
        check_arguments(arguments, self.comms[slot].team(), self.transfer.types)
    }

    /// Starts a collective. `None`: it has finished already.
    ///
    /// # Safety
    /// The buffers must be valid as rules G1 and G2 say.
    #[inline(never)]
    pub unsafe fn start_collective(
        &mut self,
        slot: CommSlot,
        arguments: &Arguments,
        options: &StartOptions<'_>,
    ) -> Fallible<Option<RequestId>> {
        let context = self.comms[slot].id();
        if let Some(sequence) = arguments.sequence {
            self.schedules.unreserve(context, sequence);
        }
        if self.has_start_hooks {
            self.prepare_collective(slot, arguments)?;
        }
        self.check_collective(slot, arguments)?;
        let mode = self.get_send_mode(options);
        // SAFETY: by this function's contract.
        let started = unsafe {
            self.schedules.start(
                &mut self.transfer,
                (&mut self.comms, slot),
                arguments,
                (options, mode),
            )
        };
        let Some((id, result)) = started else {
            self.finish_start(context, Started::Finished);
            return Ok(None);
        };
        self.revoke_on_error(result);
        Ok(Some(id))
    }

    #[cold]
    fn prepare_collective(&mut self, slot: CommSlot, arguments: &Arguments) -> Fallible {
        let comm = &self.comms[slot];
        let (context, sequence) = (comm.id(), arguments.sequence.unwrap_or(comm.next_sequence()));
        let failure = self.comms.get_failure(context).map(|failure| failure.error.clone());
        if let Some(error) = &failure
            && self.check_collective(slot, arguments).is_ok()
        {
            self.report_mismatch(
                (context, sequence),
                arguments.compute_check(comm.team(), self.transfer.types),
                error,
            );
        }
        self.check_open(context)
            .and(failure.map_or(Ok(()), Err))
            .map_err(|error| self.report(error))
    }

    /// Takes the next `count` sequence numbers of a communicator, and returns the first.
    pub fn reserve_sequences(&mut self, slot: CommSlot, count: u32) -> u32 {
        let comm = &mut self.comms[slot];
        let first = comm.take_sequences(count);
        (0..count).for_each(|index| self.schedules.reserve(comm.id(), first.wrapping_add(index)));
        first
    }

    /// Gives up a sequence number that will not be used.
    pub fn unreserve_sequence(&mut self, slot: CommSlot, sequence: u32) {
        self.schedules.unreserve(self.comms[slot].id(), sequence);
    }

    /// Starts a consensus, which needs no member that has left and no working communicator.
    pub fn start_consensus(
        &mut self,
        slot: CommSlot,
        contribution: Decision,
        options: &StartOptions<'_>,
    ) -> Fallible<RequestId> {
        if self.transfer.is_closing {
            return Err(Error::Finalized.into());
        }
        self.discard_revoked_messages();
        self.consensus.trim(&self.comms);
        Ok(self.consensus.start(&mut self.transfer, &self.comms[slot], contribution, options))
    }

    /// Starts an operation that only [`end_compound`](Self::end_compound) completes.
    pub fn start_compound(&mut self, context: ContextId, options: &StartOptions<'_>) -> RequestId {
        self.shutdown.add_compound();
        self.transfer.requests.insert(|| Work::Compound, context, options)
    }

    pub fn end_compound(&mut self, id: RequestId, result: Fallible<OwnedMemory>) {
        self.shutdown.remove_compound();
        let requests = &mut self.transfer.requests;
        let result = result.map(|value| requests.set_memory(id, value));
        requests.complete(id, result);
    }

    /// Lets the engine access a request's buffers, and catches up on what has waited for them.
    /// Returns whether anything has.
    #[inline(always)]
    pub fn grant(&mut self, id: RequestId) -> bool {
        let has_waited = self.transfer.requests.grant(id);
        if has_waited {
            self.catch_up(id);
        }
        has_waited
    }

    fn catch_up(&mut self, id: RequestId) {
        match self.transfer.requests.get_unfinished(id).map(|request| &request.work) {
            Some(&Work::Send { message, .. }) => self.transfer.outbound.resume(message, id),
            Some(Work::Receive(_)) => _ = matching::feed_receive(&mut self.transfer, id),
            Some(&Work::Collective(run)) => {
                let result = self.schedules.on_grant(&mut self.transfer, &mut self.comms, run);
                self.revoke_on_error(result);
            }
            Some(Work::OneSided { .. }) => self.rma.on_grant(&mut self.transfer, id),
            _ => {}
        }
    }

    #[inline(always)]
    pub fn has_jobs(&self) -> bool {
        self.schedules.has_jobs()
    }

    /// A job that the caller may run, being in the call that has granted `granted`. With
    /// `runs_owned` it may also be one of any request that owns its buffers.
    pub fn take_job(&mut self, granted: &[RequestId], runs_owned: bool) -> Option<Job> {
        self.schedules.take_job(&self.transfer.requests, granted, runs_owned)
    }

    pub fn end_job(&mut self, job: Job) {
        let result = self.schedules.end_job(&mut self.transfer, &mut self.comms, job);
        self.revoke_on_error(result);
    }

    /// Removes a finished request, and returns its outcome.
    #[inline(always)]
    pub fn take(&mut self, id: RequestId) -> Fallible<Outcome> {
        match self.transfer.requests.try_take(id) {
            Some(envelope) => Ok(Outcome { envelope, memory: None }),
            None => self.take_slowly(id),
        }
    }

    #[inline(never)]
    fn take_slowly(&mut self, id: RequestId) -> Fallible<Outcome> {
        let (work, mut outcome, result) = self.transfer.requests.remove(id);
        if let Work::Receive(Receive { message: Some(message), .. }) = work {
            match result {
                Ok(()) => outcome.memory = Some(Box::new(message)),
                Err(_) => self.transfer.inbound.discard(message, &mut self.transfer.peers),
            }
        }
        result.map(|()| outcome).map_err(|error| self.report(error))
    }

    /// Gives up a request whose future is dropped, as promise 2 says.
    ///
    /// # Safety
    /// Borrowed buffers must still be valid; owned ones are in `memory`, which lives as long as needed.
    pub unsafe fn release(&mut self, id: RequestId, memory: Option<OwnedMemory>) {
        let request = &self.transfer.requests[id];
        let is_borrowing = request.is_borrowed() && !request.is_done();
        match request.work {
            Work::Receive(_) | Work::Probe(_) => {
                // SAFETY: by this function's contract.
                let result = unsafe { self.matching.withdraw(&mut self.transfer, id) };
                memory
                    .into_iter()
                    .for_each(|it| self.transfer.requests.defer(Deferred::DropMemory(it)));
                self.revoke_on_error(result);
                return;
            }
            // SAFETY: likewise.
            Work::Send { message, .. } if is_borrowing => unsafe {
                self.transfer.outbound.copy_payload(message)
            },
            Work::Collective(run) if is_borrowing => self.abandon_collective(id, run),
            Work::OneSided { .. } if is_borrowing => self.rma.discard_result(id),
            _ => {}
        }
        self.detach(id, memory);
    }

    /// Lets a request run to its end with nobody waiting for it.
    pub fn detach(&mut self, id: RequestId, memory: Option<OwnedMemory>) {
        self.grant(id);
        let Transfer { peers, requests, inbound, .. } = &mut self.transfer;
        if requests.is_done(id)
            && let Work::Receive(receive) = &mut requests[id].work
            && let Some(message) = receive.message.take()
        {
            inbound.discard(message, peers);
        }
        requests.detach(id, memory);
    }

    /// Tries to cancel a send that no receive has matched. It then fails with [`Error::Cancelled`].
    pub fn cancel_send(&mut self, id: RequestId) {
        let Transfer { peers, requests, outbound, .. } = &mut self.transfer;
        let Work::Send { to, message } = requests[id].work else { return };
        if !requests.is_done(id) {
            outbound.cancel(message, id, peers);
            self.handle_send_events();
        } else if let Some(error @ Error::RankFinalized { .. }) = requests.get_error(id) {
            *error = Error::Cancelled;
            let header = Header::envelope(to.context, to.tag, 0, Signature::ANY, 0);
            peers.send_control(to.source, header.with_kind(Kind::CancelRefused), &[]);
        }
    }
}
