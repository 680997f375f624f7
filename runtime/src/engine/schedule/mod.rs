//! Running collectives, and noticing when ranks disagree about one.
//!
//! A call first runs on a spare cursor, with the caller's own arguments. It gets a record only if
//! a step has to wait; the same executor then continues it as its messages and jobs finish.

mod agreement;
mod arguments;
mod check;
mod events;
mod executor;
mod jobs;
mod receive;
mod run;

use std::collections::VecDeque;

use rankwise_collectives::Kind;
use rankwise_transport::Peer;
use smallvec::SmallVec;

pub(crate) use arguments::Arguments;
pub(super) use arguments::check_arguments;
pub(super) use check::Check;
pub(crate) use jobs::Job;
pub(super) use run::RunId;

use super::comms::{CommFailure, CommSlot, Comms, ContextId};
use super::constants::{SPARE_RUNS, SPARE_SCRATCH};
use super::hot_map::HotMap;
use super::requests::{Deferred, RequestId, StartOptions, Work};
use super::table::Table;
use super::transfer::{InboundId, SendMode, Transfer};
use crate::error::{Error, Fallible};
use executor::Executor;
use run::Run;

/// One collective call of the job: its communicator and its sequence number there.
type CallKey = (ContextId, u32);

/// The result of work on a collective, whose error must fail its communicator.
pub(super) type Checked<T = ()> = Result<T, Box<CommFailure>>;

/// What waits for a call or a thread.
#[derive(Default)]
struct Queues {
    /// Messages that came before their step, in order of arrival.
    early: HotMap<CallKey, SmallVec<InboundId, 4>>,
    /// Inquiries that came before their collective.
    inquiries: HotMap<CallKey, Vec<(Peer, Check)>>,
    /// Reductions by user code, ready to run outside the lock.
    jobs: VecDeque<Job>,
}

#[derive(Default)]
pub(super) struct Schedules {
    runs: Table<Box<Run>>,
    /// The runs that have not failed.
    live: HotMap<CallKey, RunId>,
    /// Sequence numbers that a compound operation has taken but not yet used.
    reserved: HotMap<CallKey, ()>,
    queues: Queues,
    /// Finished runs, kept for their allocations. The last is used first.
    #[expect(clippy::vec_box, reason = "a run moves in and out of the table by pointer")]
    spare: Vec<Box<Run>>,
}

fn create_failure((context, sequence): CallKey, error: Box<Error>) -> Box<CommFailure> {
    let is_incomplete = matches!(&*error, Error::CollectiveMismatch { there, .. } if there == agreement::OTHER_COUNTS);
    Box::new(CommFailure {
        informant: None,
        context,
        error,
        incomplete_call: is_incomplete.then_some(sequence),
    })
}

impl Schedules {
    pub fn count_references(&self) -> usize {
        let Queues { early, inquiries, jobs } = &self.queues;
        self.runs.len() + self.reserved.len() + early.len() + inquiries.len() + jobs.len()
    }

    pub fn reserve(&mut self, context: ContextId, sequence: u32) {
        self.reserved.insert((context, sequence), ());
    }

    #[inline]
    pub fn unreserve(&mut self, context: ContextId, sequence: u32) {
        self.reserved.remove(&(context, sequence));
    }

    /// Starts a collective whose arguments have been checked. `None`: it has finished already.
    /// Otherwise it has a request, and perhaps an error with which its communicator must fail.
    ///
    /// # Safety
    /// The buffers must be valid as rules G1 and G2 say.
    #[inline(always)]
    pub unsafe fn start(
        &mut self,
        transfer: &mut Transfer,
        (comms, slot): (&mut Comms, CommSlot),
        arguments: &Arguments,
        (options, mode): (&StartOptions<'_>, SendMode),
    ) -> Option<(RequestId, Checked)> {
        let (Arguments { call, reducer, .. }, comm) = (arguments, &mut comms[slot]);
        let check = arguments.compute_check(comm.team(), transfer.types);
        let sequence = arguments.sequence.unwrap_or_else(|| comm.take_sequences(1));
        let plan_id = comm.begin_call(call, sequence, check);
        let (comm, plan) = (&*comm, comm.get_plan(plan_id));

        let mut run = self.spare.pop().unwrap_or_else(Run::allocate);
        let cursor = &mut run.cursor;
        (cursor.id, cursor.request) = (RunId(self.runs.next_id()), transfer.requests.next_id());
        (cursor.comm, cursor.key, cursor.check, cursor.plan) =
            (slot, (comm.id(), sequence), check, plan_id);
        cursor.has_uniform_type = reducer.is_some() || check::is_uniform(call, comm.team());
        (cursor.next_step, cursor.is_last_stage, cursor.pending_count) = (0, false, 0);
        plan.bind(call, &mut cursor.sizes);
        if let Some(recorder) = transfer.requests.recorder() {
            recorder.begin_collective(
                cursor.request,
                (comm, sequence),
                (call, plan.algorithm),
                options.site,
            );
        }

        // SAFETY: the caller is in the call.
        let (packed, mut result) = match unsafe { cursor.prepare_buffers(arguments, plan) } {
            Ok(packed) => (packed, Ok(())),
            Err(error) => (None, Err(transfer.create_device_error(error))),
        };
        let (arguments, queues) = (packed.as_deref().unwrap_or(arguments), &mut self.queues);
        let mut executor = Executor { arguments, cursor, comm, transfer, queues, is_granted: true };
        if !(executor.queues.early.is_empty() && executor.queues.inquiries.is_empty()) {
            result = result.and_then(|()| executor.check_early_arrivals());
        }
        let wait = options.wait.filter(|_| mode == SendMode::OneWay);
        result = result.and_then(|()| executor.advance(mode, wait));
        if result.is_ok() && cursor.is_finished() {
            // SAFETY: the caller is in the call.
            match unsafe { cursor.store_result(arguments, true) } {
                Ok(()) => {
                    self.recycle(run);
                    return None;
                }
                Err(error) => result = Err(transfer.create_device_error(error)),
            }
        }
        comms.retain(slot);
        Some(self.record(transfer, (run, arguments), options, result))
    }

    #[inline(never)]
    fn record(
        &mut self,
        transfer: &mut Transfer,
        (mut run, arguments): (Box<Run>, &Arguments),
        options: &StartOptions<'_>,
        result: Fallible,
    ) -> (RequestId, Checked) {
        run.arguments = arguments.clone();
        let (id, key, expected_request) = (run.cursor.id, run.cursor.key, run.cursor.request);
        let request = transfer.requests.insert(|| Work::Collective(id), key.0, options);
        // Messages and jobs already refer to both ids.
        assert_eq!((self.runs.insert(|| run), request), (id.0, expected_request));
        self.live.insert(key, id);
        (request, result.map_err(|error| create_failure(key, error)))
    }

    /// Does `work` on a run, takes it on as far as it can go, and ends it if that is all.
    #[inline]
    fn drive<T>(
        &mut self,
        transfer: &mut Transfer,
        comms: &mut Comms,
        id: RunId,
        work: impl FnOnce(&mut Executor<'_>) -> Fallible<T>,
    ) -> Checked<T> {
        let Run { arguments, cursor } = &mut *self.runs[id.0];
        let (key, request, comm) = (cursor.key, cursor.request, &comms[cursor.comm]);
        let is_granted = transfer.requests[request].is_granted();
        let mut executor =
            Executor { arguments, cursor, comm, transfer, queues: &mut self.queues, is_granted };
        let value = work(&mut executor).map_err(|error| create_failure(key, error))?;
        if executor.cursor.pending_count > 0 {
            return Ok(value);
        }
        if !is_granted {
            transfer.await_grant(request);
            return Ok(value);
        }
        executor.transfer.requests.reset_age(request);
        executor
            .advance(SendMode::Nonblocking, None)
            .map_err(|error| create_failure(key, error))?;
        if cursor.is_finished() {
            // SAFETY: the run is granted.
            let stored = unsafe { cursor.store_result(arguments, true) };
            self.live.remove(&key);
            self.remove(transfer, comms, id);
            transfer
                .requests
                .complete(request, stored.map_err(|error| transfer.create_device_error(error)));
        }
        Ok(value)
    }

    /// Frees a run that has nothing pending. The caller completes its request.
    fn remove(&mut self, transfer: &mut Transfer, comms: &mut Comms, id: RunId) {
        let mut run = self.runs.remove(id.0);
        comms.release(run.cursor.comm);
        if let Some(reducer) = run.arguments.reducer.take().filter(|reducer| !reducer.is_builtin())
        {
            transfer.requests.defer(Deferred::DropReducer(reducer));
        }
        // A spare run must not keep a layout or a device alive.
        run.arguments = Arguments::new(Kind::Barrier, 0);
        self.recycle(run);
    }

    #[inline(always)]
    fn recycle(&mut self, mut run: Box<Run>) {
        // The more runs there are, the less each keeps.
        if run.cursor.count_kept_bytes() > SPARE_SCRATCH >> (self.spare.len() / 2) {
            run.cursor.free_memory();
        }
        if self.spare.len() < SPARE_RUNS {
            self.spare.push(run);
        }
    }
}
