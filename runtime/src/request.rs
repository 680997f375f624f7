//! The two kinds of future that calls return.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use smallbox::space::S8;
use smallbox::{SmallBox, smallbox};
use tokio::task::coop;

use crate::comm::Comm;
use crate::engine::{Outcome, OwnedMemory, RequestId, Started};
use crate::error::{Error, Fallible, Result};
use crate::progress::block_on;
use crate::raw::Done;

/// A plain call: a lazy future that borrows its buffers, and does nothing until it is polled.
#[must_use = "a plain call does nothing until it is awaited"]
#[derive(Debug)]
pub struct Call<F>(pub(crate) F);

impl<F: Future> Call<F> {
    /// Finishes the call from synchronous code, blocking the thread.
    #[inline]
    pub fn wait(self) -> F::Output {
        block_on(self.0)
    }
}

impl<F: Future> Future for Call<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: the field is never moved out of a pinned call, which has no destructor.
        unsafe { self.map_unchecked_mut(|call| &mut call.0) }.poll(cx)
    }
}

/// The error of an `i..._into` call, with the buffers that it was given. `?` turns it into an
/// [`Error`].
pub struct Failed<B> {
    /// What went wrong.
    pub error: Error,
    /// The buffers, for reuse.
    pub buffers: B,
}

impl<B> From<Failed<B>> for Error {
    fn from(failed: Failed<B>) -> Error {
        failed.error
    }
}

impl<B> fmt::Debug for Failed<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<B> fmt::Display for Failed<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<B> std::error::Error for Failed<B> {}

/// What a request owns, and how that becomes its result.
trait Held<T, E>: Send {
    fn finish(&mut self, done: Result<Done>) -> Result<T, E>;
    fn take_memory(&mut self) -> OwnedMemory;
}

impl<H, F, T, E> Held<T, E> for Option<(H, F)>
where
    H: Send + 'static,
    F: FnOnce(H, Result<Done>) -> Result<T, E> + Send + 'static,
{
    #[inline]
    fn finish(&mut self, done: Result<Done>) -> Result<T, E> {
        let (held, finish) = self.take().expect("a request is finished once");
        finish(held, done)
    }

    fn take_memory(&mut self) -> OwnedMemory {
        Box::new(self.take())
    }
}

enum Stage {
    /// It was over at once, with nothing to tell.
    Sent,
    /// [`Sent`](Self::Sent), for a collective whose order is checked.
    Collected(Comm, Tracked),
    Ready(Box<Result<Done>>),
    Running {
        comm: Comm,
        /// `None` once the engine has let it go: releasing the lock runs wakers, which may panic.
        id: Option<RequestId>,
        polled: bool,
        /// Present for a collective whose order is checked.
        collective: Option<Tracked>,
    },
    Over,
}

impl Stage {
    #[inline(always)]
    fn get_tracked(&mut self) -> Option<(&Comm, &mut Tracked)> {
        match self {
            Stage::Running { comm, collective: Some(tracked), .. }
            | Stage::Collected(comm, tracked) => Some((comm, tracked)),
            _ => None,
        }
    }
}

/// What the order check knows of a collective's request.
#[derive(Clone, Copy)]
struct Tracked {
    /// Equal for the call and for a retry of it.
    digest: u32,
    /// Whether the program's latest poll or test found it unfinished.
    is_awaited: bool,
}

/// An `i` call: it has started, owns its buffers, and advances whether or not it is polled.
/// MPI's name is `MPI_Request`.
///
/// # Cancel safety
/// A dropped send or collective runs to its end; `finalize` returns its error, if any. A dropped
/// receive puts its message back.
#[must_use = "dropping a receive cancels it, and dropping a send hides its errors until finalize"]
pub struct Request<T, E = Error> {
    stage: Stage,
    held: SmallBox<dyn Held<T, E>, S8>,
}

impl<T, E> Request<T, E> {
    #[inline(always)]
    pub(crate) fn new<H: Send + 'static>(
        comm: &Comm,
        started: Fallible<Started>,
        held: H,
        finish: impl FnOnce(H, Result<Done>) -> Result<T, E> + Send + 'static,
    ) -> Self {
        let stage = match started {
            Ok(Started::Pending(id)) => {
                Stage::Running { comm: comm.share(), id: Some(id), polled: false, collective: None }
            }
            Ok(Started::Finished) => Stage::Sent,
            Ok(Started::Received(outcome)) => Stage::Ready(Box::new(Ok(comm.create_done(outcome)))),
            Err(error) => Stage::Ready(Box::new(Err(*error))),
        };
        Request { stage, held: smallbox!(Some((held, finish))) }
    }

    /// Has the request of a collective on `comm` report how it is awaited.
    #[inline(always)]
    pub(crate) fn track_order(&mut self, comm: &Comm, digest: u32) {
        let tracked = Tracked { digest, is_awaited: false };
        match &mut self.stage {
            Stage::Running { collective, .. } => *collective = Some(tracked),
            Stage::Sent => self.stage = Stage::Collected(comm.share(), tracked),
            _ => {}
        }
    }

    #[inline(always)]
    fn note_cancellation(&mut self) {
        if let Some((comm, Tracked { digest, is_awaited: true })) = self.stage.get_tracked() {
            comm.order().note_request_cancelled(*digest);
        }
    }

    /// Finishes the request from synchronous code, blocking the thread. MPI's name is `MPI_Wait`.
    #[inline]
    pub fn wait(self) -> Result<T, E> {
        block_on(self)
    }

    /// Makes a little progress, and says whether awaiting the request would finish at once.
    /// MPI's name is `MPI_Test`.
    pub fn test(&mut self) -> bool {
        let Stage::Running { comm, id: Some(id), collective, .. } = &mut self.stage else {
            return true;
        };
        let is_done = comm.core().lock_for_poll().test(*id);
        if let Some(tracked) = collective {
            tracked.is_awaited = !is_done;
            comm.order().note_task_resumed();
        }
        is_done
    }

    /// Like [`test`](Self::test), without making progress: for looking through many requests.
    #[inline]
    pub fn is_over(&self) -> bool {
        match &self.stage {
            Stage::Running { comm, id: Some(id), .. } => {
                comm.core().lock_for_poll().requests().is_done(*id)
            }
            _ => true,
        }
    }

    /// Whether it succeeded as it started and received nothing, as a short send does. Awaiting it
    /// would only give back what it holds.
    #[inline]
    pub fn ended_at_once(&self) -> bool {
        matches!(self.stage, Stage::Sent | Stage::Collected(..))
    }

    /// Makes its next poll take over the driving of progress, as a first poll does. After a wait
    /// for any of several requests, the driver may be one that is no longer polled.
    #[inline]
    pub fn take_the_lead(&mut self) {
        if let Stage::Running { polled, .. } = &mut self.stage {
            *polled = false;
        }
    }

    /// Cancels a receive that no message has matched, and gives the request back if that is not
    /// what it is. MPI's name is `MPI_Cancel`.
    pub fn cancel(mut self) -> Option<Self> {
        let (comm, slot) = match &mut self.stage {
            Stage::Running { comm, id: slot @ Some(_), .. } => (&*comm, slot),
            Stage::Ready(done) if matches!(**done, Err(Error::RankFinalized { .. })) => {
                return None;
            }
            _ => return Some(self),
        };
        let mut engine = comm.core().lock();
        let Some(id) = slot.take_if(|id| engine.requests().is_unmatched(*id)) else {
            drop(engine);
            return Some(self);
        };
        // SAFETY: the request still owns its buffer.
        unsafe { engine.give_up(id, None) };
        None
    }

    /// Asks to withdraw a send that no receive has matched. MPI's name is `MPI_Cancel`.
    ///
    /// The request must still be finished, which needs no call by the receiver. It fails with
    /// [`Error::Cancelled`] if the message is withdrawn, and succeeds if that was sent already, as a
    /// short one is. It has no effect on any other operation.
    pub fn cancel_send(&mut self) {
        if let Stage::Running { comm, id: Some(id), .. } = &self.stage {
            comm.core().lock().cancel_send(*id);
        }
    }

    /// Lets the operation, even a receive, run to its end. MPI's name is `MPI_Request_free`.
    pub fn detach(mut self) {
        self.note_cancellation();
        if let Stage::Running { comm, id: Some(id), .. } =
            std::mem::replace(&mut self.stage, Stage::Over)
        {
            let memory = self.held.take_memory();
            let mut engine = comm.core().lock();
            engine.detach(id, Some(memory));
            engine.resign(&[id]);
        }
    }
}

// The buffers are only ever reached through pointers to their heap memory.
impl<T, E> Unpin for Request<T, E> {}

impl<T, E> Future for Request<T, E> {
    type Output = Result<T, E>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<T, E>> {
        let this = self.get_mut();
        // Set before the poll, since a task that is out of budget awaits the request too.
        if let Some((comm, tracked)) = this.stage.get_tracked() {
            tracked.is_awaited = true;
            comm.order().note_request_awaited();
        }
        let budget = ready!(coop::poll_proceed(cx));
        let done = match &mut this.stage {
            Stage::Running { comm, id: slot, polled, collective } => {
                let id = slot.expect("a request was polled after it had finished");
                let mut engine = comm.core().lock_for_poll();
                let polling = engine.classify_poll(id, polled);
                if !engine.poll_requests(&[id], polling, cx.waker()) {
                    return Poll::Pending;
                }
                if collective.take().is_some() {
                    comm.order().note_task_resumed();
                }
                *slot = None;
                let outcome = engine.take(id);
                drop(engine);
                outcome.map(|outcome| comm.create_done(outcome)).map_err(Error::from)
            }
            Stage::Sent => Ok(Done::from(Outcome::NONE)),
            Stage::Collected(comm, _) => {
                comm.order().note_task_resumed();
                Ok(Done::from(Outcome::NONE))
            }
            Stage::Ready(done) => std::mem::replace(&mut **done, Err(Error::Finalized)),
            Stage::Over => panic!("a request was polled after it had finished"),
        };
        this.stage = Stage::Over;
        budget.made_progress();
        Poll::Ready(this.held.finish(done))
    }
}

impl<T, E> Drop for Request<T, E> {
    #[inline]
    fn drop(&mut self) {
        self.note_cancellation();
        if let Stage::Running { comm, id: Some(id), .. } = &self.stage {
            let memory = self.held.take_memory();
            // SAFETY: its buffers are in `memory`.
            unsafe { comm.core().lock().give_up(*id, Some(memory)) };
        }
    }
}

impl<T, E> fmt::Debug for Request<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request").finish_non_exhaustive()
    }
}
