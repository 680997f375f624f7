//! Operations on untyped buffers: what the typed calls and the C interface are both made of.
//!
//! Describe an operation with [`Outgoing`], [`Incoming`], [`Probe`] or [`Collective`], and then
//! [`perform`](Comm::perform) it on borrowed memory or [`launch`](Comm::launch) it on owned memory.

mod borrowed;
mod collective;
mod message;
mod partitioned;
mod posted;
mod window;

use std::any::Any;
use std::panic::Location;

pub(crate) use borrowed::Batch;
pub use collective::{Collective, SequenceNumber, SequenceNumbers};
pub use message::{Incoming, Outgoing, Probe};
pub use partitioned::{PartitionedReceive, PartitionedSend};
pub use posted::Posted;
pub use rankwise_collectives::{Call as Shape, Counts, Kind, Root};

pub use window::{Access, Action, Completion, Exposure, RawWindow};

pub use crate::comm::Agreement;
use crate::comm::Comm;
pub use crate::engine::TypeCheck;
pub use crate::engine::rma::{LockMode, Operator, Update};
use crate::engine::{Engine, Outcome, StartOptions, Started};
use crate::error::{Error, Fallible, Result};
pub use crate::init::{Conventions, init_with};
use crate::progress::spawn_compound;
use crate::request::{Call, Request};
use crate::status::Status;

/// Where the program made a call.
pub type Site = &'static Location<'static>;

/// Whether this thread is polling a [task](Comm::start_task), which must not block.
pub fn is_polling_task() -> bool {
    crate::progress::is_compound_running()
}

/// Something that the engine can do.
#[expect(private_bounds, reason = "only this crate implements it")]
pub trait Operation: Sealed + Send {}

pub(crate) trait Sealed {
    /// Whether it usually waits for another rank.
    const WAITS: bool = true;

    /// Starts it, once.
    ///
    /// # Safety
    /// The operation's buffers must be valid as the engine's rules G1 and G2 say.
    unsafe fn start(
        &mut self,
        comm: &Comm,
        engine: &mut Engine,
        options: &StartOptions<'_>,
    ) -> Fallible<Started>;
}

/// An operation that stays where it is, which spares a blocking call the copying.
impl<O: Operation> Operation for &mut O {}

impl<O: Operation> Sealed for &mut O {
    const WAITS: bool = O::WAITS;

    #[inline(always)]
    unsafe fn start(
        &mut self,
        comm: &Comm,
        engine: &mut Engine,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        // SAFETY: by this function's contract.
        unsafe { O::start(self, comm, engine, options) }
    }
}

/// What a finished operation yields.
pub struct Done {
    /// The message received or probed; otherwise [`Status::EMPTY`].
    pub status: Status,
    memory: Option<Box<dyn Any + Send>>,
}

impl Done {
    /// What the operation allocated, which the caller knows to be a `T`.
    pub(crate) fn take_memory<T: 'static>(self) -> Option<T> {
        self.memory.map(|memory| *memory.downcast().expect("the operation allocated this type"))
    }
}

impl From<Outcome> for Done {
    #[inline]
    fn from(outcome: Outcome) -> Done {
        Done { status: Status::EMPTY, memory: outcome.memory }
    }
}

impl Comm {
    #[inline(always)]
    pub(crate) fn create_done(&self, Outcome { envelope, memory }: Outcome) -> Done {
        let status = match envelope.sender() {
            None => Status::EMPTY,
            Some(peer) => Status {
                source: self.addressed().rank_of_peer(peer).unwrap_or(Status::NOBODY),
                tag: envelope.tag,
                bytes: envelope.len,
                signature: envelope.signature,
            },
        };
        Done { status, memory }
    }

    /// The source and tag of the message that has failed a receive on this communicator with
    /// `error`. None of its bytes were received.
    pub fn get_failed_status(&self, error: &Error) -> Option<Status> {
        let (Error::Truncated { from, tag, .. }
        | Error::TypeMismatch { from, tag, .. }
        | Error::OutOfMemory { from, tag, .. }) = *error
        else {
            return None;
        };
        Some(Status { source: self.addressed().rank_of_peer(from as u32)?, tag, ..Status::EMPTY })
    }

    /// Advances this rank's operations, on all communicators, as a [`Request::test`] does.
    pub fn make_progress(&self) {
        let mut engine = self.core().lock_for_poll();
        if engine.has_work() {
            engine.make_pass();
            engine.run_jobs(&[]);
        }
    }

    /// Makes a plain call of `operation`.
    ///
    /// # Safety
    /// Its buffers must be valid, and not otherwise in use, whenever the call is polled or dropped.
    #[inline]
    #[track_caller]
    pub unsafe fn perform(
        &self,
        operation: impl Operation,
    ) -> Call<impl Future<Output = Result<Done>> + Send> {
        // SAFETY: by this function's contract.
        Call(unsafe { self.perform_at(operation, Location::caller()) })
    }

    /// What `perform(operation).wait()` does, in fewer steps for one that is over at once.
    ///
    /// # Safety
    /// Its buffers must be valid, and not otherwise in use, until this returns.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn perform_blocking(&self, operation: impl Operation) -> Result<Done> {
        // SAFETY: by this function's contract.
        unsafe { self.perform_at(operation, Location::caller()) }.wait()
    }

    /// Starts `operation` as an `i` call. The request keeps `held` alive until the operation is
    /// over, and then gives what `finish` makes of it.
    ///
    /// # Safety
    /// Its buffers must be valid, and not otherwise in use, for as long as `held` lives, wherever
    /// that is moved.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn launch<H: Send + 'static, T, E>(
        &self,
        operation: impl Operation,
        held: H,
        finish: impl FnOnce(H, Result<Done>) -> Result<T, E> + Send + 'static,
    ) -> Request<T, E> {
        // SAFETY: by this function's contract.
        unsafe { self.launch_at(operation, Location::caller(), held, finish) }
    }

    /// # Safety
    /// As for [`launch`](Self::launch).
    #[inline(always)]
    pub(crate) unsafe fn launch_at<O: Operation, H: Send + 'static, T, E>(
        &self,
        mut operation: O,
        site: Site,
        held: H,
        finish: impl FnOnce(H, Result<Done>) -> Result<T, E> + Send + 'static,
    ) -> Request<T, E> {
        let (mut engine, options) = (self.core().lock(), StartOptions::nonblocking(false, site));
        // SAFETY: by this function's contract (rule G1).
        let started = unsafe { operation.start(self, &mut engine, &options) };
        drop(engine);
        Request::new(self, started, held, finish)
    }

    /// Runs a future made of this crate's calls as one `i` call: it is polled once now, and from
    /// then on by whoever makes progress, the background thread too. It runs to its end even if
    /// the request is dropped, and `finalize` waits for it.
    ///
    /// It should do little else but communicate: it must not block, as `wait` does, and has no
    /// tokio runtime. If it has several
    /// collectives, [`reserve`](Self::reserve) their sequence numbers first.
    #[track_caller]
    pub fn start_task<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Request<T> {
        let options = StartOptions::nonblocking(false, Location::caller());
        let id = self.core().lock().start_compound(self.context(), &options);
        let work = Comm::scope_spawned(work);
        let work = async { Ok(Box::new(work.await?) as Box<dyn Any + Send>) };
        spawn_compound(self.session().core.clone(), id, Box::pin(work));
        let finish = |(), done: Result<Done>| {
            Ok(done?.take_memory().expect("a compound operation has a result"))
        };
        Request::new(self, Ok(Started::Pending(id)), (), finish)
    }
}
