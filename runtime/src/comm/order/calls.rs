//! Where each form of a collective meets the rules: plain calls, `i` calls and composite ones.

use std::borrow::Borrow;
use std::cell::Cell;
use std::future::poll_fn;
use std::mem::DropGuard;
use std::panic::Location;
use std::pin::{Pin, pin};
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};

use super::Shape;
use super::owner::{NO_TASK, TaskId, allocate_task_id};
use crate::raw::Site;
use crate::{Call, Comm, Request, Result};

/// What this thread is polling.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    /// Inside a composite collective, which has been checked as a whole.
    is_nested: bool,
    /// In the first poll of a spawned future, whose plain calls act as `i` calls of the spawner.
    pub is_spawning: bool,
    /// The spawned future's id, in its later polls.
    pub task: TaskId,
}

thread_local! {
    pub(super) static SCOPE: Cell<Scope> =
        const { Cell::new(Scope { is_nested: false, is_spawning: false, task: NO_TASK }) };
}

fn with_scope<T>(scope: Scope, work: impl FnOnce() -> T) -> T {
    let _restore = DropGuard::new(SCOPE.replace(scope), |outer| SCOPE.set(outer));
    work()
}

fn run_nested<T>(work: impl FnOnce() -> T) -> T {
    with_scope(Scope { is_nested: true, ..SCOPE.get() }, work)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Unpolled {
        was_overlapped: bool,
    },
    /// It is counted in `Order::pending_calls`.
    Pending,
    /// It is finished, or exempt from the rules.
    Untracked,
}

/// A plain collective, which is checked at its first poll.
pub(crate) struct Ordered<C: Borrow<Comm>, F> {
    future: F,
    tracker: Tracker<C>,
}

struct Tracker<C: Borrow<Comm>> {
    comm: C,
    shape: Shape,
    site: Site,
    stage: Stage,
}

impl<C: Borrow<Comm>, F> Ordered<C, F> {
    /// The call is made now. `future` starts it at its first poll.
    #[inline(always)]
    #[track_caller]
    pub fn new(comm: C, shape: Shape, future: F) -> Self {
        let stage = Stage::Unpolled { was_overlapped: comm.borrow().order().is_overlapped() };
        Ordered { future, tracker: Tracker { comm, shape, site: Location::caller(), stage } }
    }
}

impl<C: Borrow<Comm>, F: Future> Future for Ordered<C, F> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: `future` is never moved out of a pinned `Ordered`, which has no destructor.
        let Ordered { future, tracker } = unsafe { self.get_unchecked_mut() };
        let is_first_tracked_poll = tracker.check();
        // SAFETY: as above.
        let polled = unsafe { Pin::new_unchecked(future) }.poll(cx);
        match polled {
            Poll::Ready(_) => tracker.finish(),
            Poll::Pending => tracker.note_pending(is_first_tracked_poll),
        }
        polled
    }
}

impl<C: Borrow<Comm>> Tracker<C> {
    /// Checks an unpolled call, and says whether it must be counted if it has to wait.
    #[inline(always)]
    fn check(&mut self) -> bool {
        let Stage::Unpolled { was_overlapped } = self.stage else { return false };
        self.stage = Stage::Untracked;
        let comm = self.comm.borrow();
        if !comm.is_order_checked() {
            return false;
        }
        comm.check_order(self.shape, self.site, was_overlapped);
        !SCOPE.get().is_spawning
    }

    fn note_pending(&mut self, is_first_tracked_poll: bool) {
        let order = self.comm.borrow().order();
        if is_first_tracked_poll {
            self.stage = Stage::Pending;
            // Calls that one task has started may end on several threads.
            order.pending_calls.fetch_add(1, Relaxed);
        } else if self.stage == Stage::Pending {
            order.has_old_call.store(true, Relaxed);
        }
    }

    #[inline(always)]
    fn finish(&mut self) {
        if std::mem::replace(&mut self.stage, Stage::Untracked) == Stage::Pending {
            let order = self.comm.borrow().order();
            if order.pending_calls.fetch_sub(1, Relaxed) == 1 {
                order.has_old_call.store(false, Relaxed);
            }
        }
    }
}

impl<C: Borrow<Comm>> Drop for Tracker<C> {
    #[inline(always)]
    fn drop(&mut self) {
        self.finish();
    }
}

impl Call<()> {
    /// Makes one plain collective on `comm` of a `future` that a library has built from other
    /// calls. It is [`named`](Call::named), and its order is checked as a whole, so that it can be
    /// joined with other collectives.
    ///
    /// `future` must take all its places in the communicator's order at its first poll: it has
    /// one collective, or [reserves](Comm::reserve) them.
    #[track_caller]
    pub fn collective<F: Future>(
        comm: impl Borrow<Comm>,
        name: &'static str,
        future: F,
    ) -> Call<impl Future<Output = F::Output>> {
        let nested = async move {
            let mut future = pin!(future);
            poll_fn(|cx| run_nested(|| future.as_mut().poll(cx))).await
        };
        Call(Ordered::new(comm, Shape::new(name, 0), Call::named(name, nested)))
    }
}

impl Comm {
    #[inline(always)]
    fn is_order_checked(&self) -> bool {
        self.order().is_checked() && !SCOPE.get().is_nested
    }

    /// Checks an `i` collective, and has `start` start it.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn start_ordered<T, E>(
        &self,
        shape: Shape,
        start: impl FnOnce() -> Request<T, E>,
    ) -> Request<T, E> {
        let is_checked = self.is_order_checked();
        if is_checked {
            self.check_order(shape, Location::caller(), self.order().is_overlapped());
        }
        let mut request = start();
        if is_checked && !SCOPE.get().is_spawning {
            request.track_order(self, shape.digest());
        }
        request
    }

    /// The `i` form of [`Call::collective`]: [starts](Self::start_task) `work` as one collective.
    #[track_caller]
    pub fn start_collective_task<T: Send + 'static>(
        &self,
        name: &'static str,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Request<T> {
        self.start_shaped_task(Shape::new(name, 0), Call::named(name, work))
    }

    #[track_caller]
    pub(crate) fn start_shaped_task<T: Send + 'static>(
        &self,
        shape: Shape,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Request<T> {
        let site = Some(crate::observe::resolve_site(Location::caller()));
        let spawn = || crate::observe::with_caller(site, || self.start_task(work));
        self.start_ordered(shape, || run_nested(spawn))
    }

    /// Makes `work`, which is about to be spawned, one task whichever threads poll it.
    pub(crate) fn scope_spawned<F: Future>(work: F) -> impl Future<Output = F::Output> {
        let mut scope = Scope { is_spawning: true, ..SCOPE.get() };
        async move {
            let mut work = pin!(work);
            poll_fn(|cx| {
                let polled = with_scope(scope, || work.as_mut().poll(cx));
                if scope.is_spawning && !scope.is_nested {
                    scope = Scope { is_spawning: false, task: allocate_task_id(), ..scope };
                }
                polled
            })
            .await
        }
    }
}
