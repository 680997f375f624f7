//! The futures of operations on borrowed buffers, which grant them only while they run (rule G2).

use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use smallvec::SmallVec;
use tokio::task::coop;

use super::{Done, Operation, Site};
use crate::comm::Comm;
use crate::engine::{Outcome, RequestId, StartOptions, Started};
use crate::error::{Error, Fallible, Result};
use crate::progress::{Guard, Polling, block_on};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Unpolled,
    Running(RequestId),
    Finished,
}

/// The future of one operation, which gives what `finish` makes of its result.
pub(crate) struct Borrowed<'a, O, F> {
    comm: &'a Comm,
    site: Site,
    operation: O,
    stage: Stage,
    /// The result of an operation that was over at once, in a task that had to yield first.
    kept: Option<Box<Fallible<Outcome>>>,
    finish: F,
}

impl Comm {
    /// # Safety
    /// As for [`perform`](Self::perform).
    #[inline(always)]
    pub(crate) unsafe fn perform_at<O: Operation>(
        &self,
        operation: O,
        site: Site,
    ) -> Borrowed<'_, O, impl Fn(Done) -> Done + use<O>> {
        // SAFETY: by this function's contract.
        unsafe { self.perform_then(operation, site, |done| done) }
    }

    /// # Safety
    /// As for [`perform`](Self::perform).
    #[inline(always)]
    pub(crate) unsafe fn perform_then<O: Operation, T, F: Fn(Done) -> T>(
        &self,
        operation: O,
        site: Site,
        finish: F,
    ) -> Borrowed<'_, O, F> {
        Borrowed { comm: self, site, operation, stage: Stage::Unpolled, kept: None, finish }
    }
}

impl<O, F> Unpin for Borrowed<'_, O, F> {}

impl<O: Operation, F> Borrowed<'_, O, F> {
    /// A call takes its position in the order at its first poll, even in a task that has used up its budget.
    #[cold]
    fn start_only(&mut self) {
        if self.stage != Stage::Unpolled {
            return;
        }
        self.stage = Stage::Finished;
        let mut engine = self.comm.core().lock();
        let options = StartOptions::nonblocking(true, self.site);
        // SAFETY: by the contract of `perform_then`, and the grant ends here.
        match unsafe { self.operation.start(self.comm, &mut engine, &options) } {
            Ok(Started::Pending(id)) => {
                engine.revoke_grants(&[id]);
                self.stage = Stage::Running(id);
            }
            Ok(Started::Finished) => self.kept = Some(Box::new(Ok(Outcome::NONE))),
            Ok(Started::Received(outcome)) => self.kept = Some(Box::new(Ok(outcome))),
            Err(error) => self.kept = Some(Box::new(Err(error))),
        }
    }
}

impl<O: Operation, T, F: Fn(Done) -> T> Borrowed<'_, O, F> {
    /// A poll, without tokio's budget. With `is_blocking`, the thread does nothing else meanwhile.
    // Each early return builds its own result: merged with the others, it would go through memory.
    #[inline(always)]
    fn step(
        &mut self,
        waker: &Waker,
        is_blocking: bool,
        on_finish: impl FnOnce(),
    ) -> Poll<Result<T>> {
        let (comm, finish) = (self.comm, &self.finish);
        macro_rules! finish {
            ($done:expr) => {{
                on_finish();
                return Poll::Ready(Ok(finish($done)));
            }};
        }
        let (mut engine, id, polling) =
            match std::mem::replace(&mut self.stage, Stage::Finished) {
                Stage::Unpolled => {
                    let mut engine = comm.core().lock();
                    let polling = match () {
                        _ if is_blocking => Polling::Alone,
                        _ if O::WAITS => engine.begin_first_poll(self.site),
                        _ => Polling::First,
                    };
                    // A send that is joined with pending calls may share a write with the next.
                    let wait = (polling == Polling::Alone || !O::WAITS && !engine.has_driver())
                        .then(|| engine.get_frame_wait());
                    let options =
                        StartOptions { is_borrowed: true, is_final: true, wait, site: self.site };
                    // SAFETY: by the contract of `perform_then`; `poll_requests` ends the grant.
                    match unsafe { self.operation.start(comm, &mut engine, &options) }? {
                        Started::Pending(id) => (engine, id, polling),
                        Started::Received(outcome) => {
                            drop(engine);
                            finish!(comm.create_done(outcome))
                        }
                        Started::Finished => {
                            drop(engine);
                            finish!(Outcome::NONE.into())
                        }
                    }
                }
                Stage::Running(id) => (comm.core().lock_for_poll(), id, Polling::Again),
                Stage::Finished => {
                    finish!(comm.create_done(
                        (*self.kept.take().expect("a finished call was polled again"))?
                    ))
                }
            };
        self.stage = Stage::Running(id);
        if !engine.poll_requests(&[id], polling, waker) {
            return Poll::Pending;
        }
        self.stage = Stage::Finished;
        let outcome = engine.take(id);
        drop(engine);
        finish!(comm.create_done(outcome?))
    }

    /// Blocks until it is finished. The first poll needs no waker, since another follows it.
    #[inline(always)]
    pub fn wait(mut self) -> Result<T> {
        match self.step(Waker::noop(), true, || ()) {
            Poll::Ready(result) => result,
            Poll::Pending => self.keep_waiting(),
        }
    }

    #[inline(never)]
    fn keep_waiting(&mut self) -> Result<T> {
        block_on(self)
    }
}

impl<O: Operation, T, F: Fn(Done) -> T> Future for Borrowed<'_, O, F> {
    type Output = Result<T>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<T>> {
        let this = self.get_mut();
        let Poll::Ready(budget) = coop::poll_proceed(cx) else {
            this.start_only();
            return Poll::Pending;
        };
        this.step(cx.waker(), false, || budget.made_progress())
    }
}

impl<O, F> Drop for Borrowed<'_, O, F> {
    #[inline]
    fn drop(&mut self) {
        if let Stage::Running(id) = self.stage {
            // SAFETY: by the contract of `perform_then`.
            unsafe { self.comm.core().lock().give_up(id, None) };
        }
    }
}

/// The future of several operations, which are granted from their start until its first poll.
pub(crate) struct Batch<'a> {
    comm: &'a Comm,
    running: SmallVec<RequestId, 16>,
    /// The first error in starting one. Nothing starts after it.
    error: Option<Box<Error>>,
    polled: bool,
}

impl<'a> Batch<'a> {
    pub fn new(comm: &'a Comm) -> Self {
        Batch { comm, running: SmallVec::new(), error: None, polled: false }
    }

    /// Starts an operation, and gives the index of its result unless it is over already.
    ///
    /// # Safety
    /// Its buffers must be valid from now until the batch is polled or dropped, which must
    /// happen; and after that, whenever it is polled or dropped.
    #[inline(always)]
    pub unsafe fn add(&mut self, operation: &mut impl Operation, site: Site) -> Option<usize> {
        if self.error.is_some() {
            return None;
        }
        let options = StartOptions::nonblocking(true, site);
        // SAFETY: by this function's contract.
        let id = match unsafe { operation.start(self.comm, &mut self.comm.core().lock(), &options) }
        {
            Ok(Started::Pending(id)) => id,
            Ok(_) => return None,
            Err(error) => {
                self.error = Some(error);
                return None;
            }
        };
        self.running.push(id);
        Some(self.running.len() - 1)
    }

    /// Whether all that was added has succeeded as it started.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.running.is_empty() && self.error.is_none()
    }

    /// Cancels the operations, last first, so that no message is offered to a doomed receive.
    fn give_up(&mut self) {
        if !self.running.is_empty() {
            let mut engine = self.comm.core().lock();
            // SAFETY: by the contract of `add`.
            self.running.drain(..).rev().for_each(|id| unsafe { engine.give_up(id, None) });
        }
    }

    /// Waits for all the operations, and shows `visit` the results of those at the `indexes` indexes,
    /// which ascend.
    pub fn finish(
        &mut self,
        indexes: impl IntoIterator<Item = usize>,
        mut visit: impl FnMut(Done),
    ) -> impl Future<Output = Result<()>> {
        let mut indexes = indexes.into_iter().peekable();
        std::future::poll_fn(move |cx| {
            let Some(mut engine) = ready!(self.poll_all(cx))? else { return Poll::Ready(Ok(())) };
            for (index, id) in self.running.drain(..).enumerate() {
                if indexes.next_if_eq(&index).is_some() {
                    visit(self.comm.create_done(engine.take(id)?));
                } else if engine.requests().try_take(id).is_none() {
                    engine.take(id)?;
                }
            }
            Poll::Ready(Ok(()))
        })
    }

    /// Gives the locked engine once every operation, if there is any, has succeeded.
    fn poll_all(&mut self, cx: &mut Context<'_>) -> Poll<Fallible<Option<Guard<'a>>>> {
        if let Some(error) = self.error.take() {
            self.give_up();
            return Poll::Ready(Err(error));
        }
        let budget = coop::poll_proceed(cx);
        if self.running.is_empty() {
            ready!(budget).made_progress();
            return Poll::Ready(Ok(None));
        }
        let mut engine = self.comm.core().lock_for_poll();
        let Poll::Ready(budget) = budget else {
            engine.revoke_grants(&self.running);
            return Poll::Pending;
        };
        let polling = engine.classify_poll(self.running[0], &mut self.polled);
        if !engine.poll_requests(&self.running, polling, cx.waker()) {
            return Poll::Pending;
        }
        budget.made_progress();
        let Some(failed) = engine.requests().find_failure(&self.running) else {
            return Poll::Ready(Ok(Some(engine)));
        };
        let result = engine.take(self.running.remove(failed));
        drop(engine);
        self.give_up();
        Poll::Ready(result.map(|_| None))
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.give_up();
    }
}
