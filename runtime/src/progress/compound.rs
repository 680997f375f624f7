//! Operations of several phases that advance with nobody polling them.
//!
//! A compound operation is a future that is polled by whoever wakes it, which is whoever ran the engine.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Wake, Waker};

use parking_lot::Mutex;

use super::Core;
use crate::engine::{OwnedMemory, RequestId};
use crate::error::{Error, Fallible};

type Work = Pin<Box<dyn Future<Output = Fallible<OwnedMemory>> + Send>>;

struct Compound {
    core: Arc<Core>,
    id: RequestId,
    /// `None` once it has finished.
    work: Mutex<Option<Work>>,
}

thread_local! {
    /// While one is being polled, the others that it wakes; so they never nest.
    /// It has no destructor, so that it is still there for the exit handler.
    static WOKEN: RefCell<ManuallyDrop<Option<VecDeque<Arc<Compound>>>>> =
        const { RefCell::new(ManuallyDrop::new(None)) };
}

/// Whether this thread is polling a compound operation, whose futures must not drive progress.
#[inline]
pub(crate) fn is_running() -> bool {
    WOKEN.with_borrow(|woken| woken.is_some())
}

/// Polls `work` now and whenever it is woken, and ends operation `id` with its result.
pub(crate) fn spawn_compound(core: Arc<Core>, id: RequestId, work: Work) {
    let compound = Arc::new(Compound { core, id, work: Mutex::new(Some(work)) });
    // Even inside another, since its first poll takes its position in MPI's order.
    if is_running() { compound.poll() } else { compound.wake() }
}

impl Compound {
    fn poll(self: Arc<Self>) {
        let mut slot = self.work.lock();
        let Some(work) = slot.as_mut() else { return };
        // The background thread must not take this poll for the program being back.
        let is_active = self.core.signals.is_active.load(Relaxed);
        let waker = Waker::from(self.clone());
        let mut work = tokio::task::coop::unconstrained(work.as_mut());
        let poll = || Pin::new(&mut work).poll(&mut Context::from_waker(&waker));
        // It is no part of the call that happens to wake it.
        let poll = || crate::observe::with_caller(None, poll);
        let polled = catch_unwind(AssertUnwindSafe(poll)).unwrap_or_else(|_| {
            Poll::Ready(Err(
                Error::InvalidArgument("an operation's own code panicked".into()).into()
            ))
        });
        if let Poll::Ready(result) = polled {
            let work = slot.take();
            drop(slot);
            self.core.lock_for_poll().end_compound(self.id, result);
            drop(work);
        }
        self.core.signals.is_active.store(is_active, Relaxed);
    }
}

impl Wake for Compound {
    fn wake(self: Arc<Self>) {
        let outermost = WOKEN.with_borrow_mut(|woken| {
            let outermost = woken.is_none();
            woken.get_or_insert_default().push_back(self);
            outermost
        });
        if outermost {
            // One whose destructor panics must not strand the others.
            let mut outcome = Ok(());
            while let Some(compound) = WOKEN.with_borrow_mut(|woken| woken.as_mut()?.pop_front()) {
                outcome = outcome.and(catch_unwind(AssertUnwindSafe(|| compound.poll())));
            }
            WOKEN.with_borrow_mut(|woken| **woken = None);
            outcome.unwrap_or_else(|panic| resume_unwind(panic));
        }
    }
}
