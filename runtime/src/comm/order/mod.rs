//! Refuses collectives whose order on a communicator may depend on timing.
//!
//! Ranks match collectives by their order alone, so two that look alike and are swapped on one
//! rank would give wrong results. Each typed call is checked on its own rank against three rules:
//!
//! 1. It is not made while another collective is being awaited: its branch of a `join!` would
//!    race with the other branch.
//! 2. It comes from the task that has the communicator, or from one that it was [handed](owner) to.
//! 3. It does not repeat a request that was just dropped while it was being awaited.
//!
//! A refusal fails the communicator on every rank before the call starts. The call itself, and
//! any that wait for this rank, then get that error from the engine.

mod calls;
mod owner;

use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

pub(crate) use self::calls::Ordered;
pub(super) use self::owner::Lease;
use self::owner::{Owner, get_current_task};
use super::Comm;
use crate::Error;
use crate::raw::Site;

const OVERLAPPED: &str = "was made while another collective was being awaited. Give each \
    concurrent branch or task its own communicator, from `dup`, or make all the calls before \
    awaiting any";
const OTHER_TASK: &str = "comes from a task or thread that may run concurrently with the one \
    that made the last collective. Give each task its own communicator, from `dup`, or pass it a \
    clone made after that collective";
const RETRIED: &str = "repeats a collective whose request was dropped while it was being awaited, \
    and which still runs. To wait again after a timeout, keep the request and await `&mut request`";

/// What a retry has in common with the call that it repeats, in any of its forms.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Shape {
    pub name: &'static str,
    /// The length of the first buffer, or 0.
    pub bytes: usize,
}

impl Shape {
    pub const fn new(name: &'static str, bytes: usize) -> Shape {
        Shape { name, bytes }
    }

    #[inline]
    fn digest(self) -> u32 {
        FxBuildHasher.hash_one(self) as u32
    }
}

/// One communicator's state. Only its owner task writes to it, unless the program breaks a rule,
/// so relaxed loads and stores are enough.
pub(crate) struct Order {
    is_checked: AtomicBool,
    owner: Owner,
    /// Plain calls that have returned `Pending`, and are neither finished nor dropped.
    pending_calls: AtomicU32,
    /// Whether one of those has done so twice, so that the poll which started it is over.
    has_old_call: AtomicBool,
    /// Whether the owner's latest poll of a collective's request returned `Pending`.
    is_awaiting_request: AtomicBool,
    /// Whether `cancelled` has entries.
    has_cancelled: AtomicBool,
    /// The digests of the requests dropped while awaited, since the latest call.
    cancelled: Mutex<Vec<u32>>,
}

impl Order {
    pub(super) fn new(is_checked: bool) -> Order {
        Order {
            is_checked: is_checked.into(),
            owner: Owner::default(),
            pending_calls: 0.into(),
            has_old_call: false.into(),
            is_awaiting_request: false.into(),
            has_cancelled: false.into(),
            cancelled: Mutex::default(),
        }
    }

    #[inline(always)]
    pub(super) fn is_checked(&self) -> bool {
        self.is_checked.load(Relaxed)
    }

    /// The lease of a clone of the communicator whose lease is `lease`.
    #[inline]
    pub(super) fn clone_lease(&self, lease: &Lease) -> Lease {
        if self.is_checked() { self.owner.clone_lease(lease) } else { Lease::stale() }
    }

    /// Whether a call that is made now breaks rule 1.
    #[inline(always)]
    fn is_overlapped(&self) -> bool {
        self.pending_calls.load(Relaxed) > 0 || self.is_awaiting_request.load(Relaxed)
    }

    /// Notes that a collective's request is being polled.
    pub fn note_request_awaited(&self) {
        // A task that only awaits a request does not hold up the owner's calls.
        if self.owner.is(get_current_task()) {
            self.is_awaiting_request.store(true, Relaxed);
        }
    }

    /// Notes that the task runs on from a request: it has finished, or is tested or dropped.
    #[inline(always)]
    pub fn note_task_resumed(&self) {
        self.is_awaiting_request.store(false, Relaxed);
    }

    /// Notes that the program has stopped waiting for the request with this shape's `digest`.
    #[cold]
    pub fn note_request_cancelled(&self, digest: u32) {
        self.note_task_resumed();
        self.cancelled.lock().push(digest);
        self.has_cancelled.store(true, Relaxed);
    }

    /// Forgets the cancelled requests, and says whether one had this `shape`.
    #[cold]
    fn take_cancelled(&self, shape: Shape) -> bool {
        self.has_cancelled.store(false, Relaxed);
        std::mem::take(&mut *self.cancelled.lock()).contains(&shape.digest())
    }
}

impl Comm {
    /// Stops refusing collectives whose order may depend on timing, on this rank's communicator
    /// and on those made from it later. The program then answers for the order, as in C.
    pub fn assume_ordered(&self) {
        self.order().is_checked.store(false, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn order(&self) -> &Order {
        &self.0.order
    }

    /// Applies the rules to a call that starts now. `was_overlapped` is from when it was made.
    #[inline]
    fn check_order(&self, shape: Shape, site: Site, was_overlapped: bool) {
        let order = self.order();
        if was_overlapped || order.has_old_call.load(Relaxed) {
            self.refuse_call(site, OVERLAPPED);
        } else if !order.owner.admit_call(&self.1) {
            self.refuse_call(site, OTHER_TASK);
        } else if order.has_cancelled.load(Relaxed) && order.take_cancelled(shape) {
            self.refuse_call(site, RETRIED);
        }
    }

    #[cold]
    fn refuse_call(&self, site: Site, problem: &str) {
        // With one rank, every order is the same on all ranks.
        if self.0.peers.len() > 1 {
            let error = Error::UnorderedCollective {
                rank: self.session().job.rank as usize,
                call: format!(
                    "the collective at {}:{} on {}",
                    site.file(),
                    site.line(),
                    self.name()
                ),
                problem: problem.into(),
            };
            self.core().lock().revoke(self.context(), error.into());
        }
    }
}
