//! Which task may make a communicator's next collective.
//!
//! The task that made the last one may, through any clone. Another task takes over through a
//! clone made since that call, or through the clone that made it, if that has been moved. A task
//! that has handed the communicator on may take it back, which cuts off those that it was handed to.
//!
//! So if two tasks race, then on a rank where their order is not that of the handover, the later
//! one's clone is out of date. Sibling tasks are refused on every rank.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::calls::SCOPE;

/// Identifies a tokio task, a future given to `Comm::start_task`, or a thread that is in neither.
pub(super) type TaskId = u64;

pub(super) const NO_TASK: TaskId = 0;
/// The most tasks that can take a communicator back. The outermost and the latest are kept.
const MAX_LENDERS: usize = 16;

/// The lowest bit of a stamp: whether its clone made the call. The other bits count calls.
const MADE_CALL: u64 = 1;
/// A stamp that is never current.
const STALE: u64 = u64::MAX;

pub(super) fn allocate_task_id() -> TaskId {
    static NEXT_ID: AtomicU64 = AtomicU64::new(NO_TASK + 1);
    NEXT_ID.fetch_add(1, Relaxed)
}

#[inline]
pub(super) fn get_current_task() -> TaskId {
    thread_local! {
        static THREAD_ID: Cell<TaskId> = const { Cell::new(NO_TASK) };
    }
    let spawned = SCOPE.get().task;
    if spawned != NO_TASK {
        return spawned;
    }
    if let Some(task) = tokio::task::try_id() {
        // tokio keeps the number private. The top bit keeps it apart from allocated ids.
        return FxBuildHasher.hash_one(task) | 1 << 63;
    }
    if THREAD_ID.get() == NO_TASK {
        THREAD_ID.set(allocate_task_id());
    }
    THREAD_ID.get()
}

/// What distinguishes one clone of a communicator from the others.
#[derive(Default)]
pub(crate) struct Lease {
    /// [`Owner::call_count`] after this clone's latest call, or when it was made.
    stamp: AtomicU64,
    /// The task that gets the right to take the communicator back, if this clone hands it over.
    lender: TaskId,
}

#[derive(Default)]
pub(super) struct Owner {
    /// The task that made the latest call.
    task: AtomicU64,
    /// Twice the number of calls, which leaves room for [`MADE_CALL`].
    call_count: AtomicU64,
    /// The address of the latest call's lease. Tasks that share a clone see the same one.
    lease_address: AtomicUsize,
    /// The tasks that may take the communicator back, outermost first.
    lenders: Mutex<Vec<TaskId>>,
}

impl Owner {
    #[inline]
    pub fn is(&self, task: TaskId) -> bool {
        self.task.load(Relaxed) == task
    }

    /// Records a call through `lease`, unless the current task may not make it.
    #[inline]
    pub fn admit_call(&self, lease: &Lease) -> bool {
        let task = get_current_task();
        if !self.is(task) {
            return self.hand_over(task, lease);
        }
        self.record_call(lease);
        true
    }

    #[inline(always)]
    fn record_call(&self, lease: &Lease) {
        let call_count = self.call_count.load(Relaxed) + 2;
        self.call_count.store(call_count, Relaxed);
        lease.stamp.store(call_count | MADE_CALL, Relaxed);
        // A spawned future goes on as a task of its own, with its clone where it is.
        let address = if SCOPE.get().is_spawning { 0 } else { std::ptr::from_ref(lease).addr() };
        self.lease_address.store(address, Relaxed);
    }

    #[cold]
    fn hand_over(&self, task: TaskId, lease: &Lease) -> bool {
        let mut lenders = self.lenders.lock();
        if let Some(index) = lenders.iter().position(|&lender| lender == task) {
            lenders.truncate(index);
        } else if let Some(lender) = self.find_lender(lease) {
            let index = lenders.iter().position(|&other| other == lender);
            lenders.truncate(index.unwrap_or(usize::MAX));
            if lenders.len() == MAX_LENDERS {
                lenders.remove(1);
            }
            lenders.extend(Some(lender).filter(|&lender| lender != task && lender != NO_TASK));
        } else {
            return false;
        }
        self.task.store(task, Relaxed);
        self.record_call(lease);
        true
    }

    /// The task that hands the communicator over through `lease`, if that is up to date.
    fn find_lender(&self, lease: &Lease) -> Option<TaskId> {
        let (stamp, call_count) = (lease.stamp.load(Relaxed), self.call_count.load(Relaxed));
        let has_moved = self.lease_address.load(Relaxed) != std::ptr::from_ref(lease).addr();
        match stamp {
            _ if stamp == call_count => Some(lease.lender),
            _ if stamp == call_count | MADE_CALL && has_moved => Some(self.task.load(Relaxed)),
            _ => None,
        }
    }

    /// The lease of a new clone, which is up to date if the current task may call through `lease`.
    #[inline]
    pub fn clone_lease(&self, lease: &Lease) -> Lease {
        let (task, call_count) = (get_current_task(), self.call_count.load(Relaxed));
        let lender = match self.is(task) {
            true => Some(task),
            false => self.find_lender_for(task, lease),
        };
        let stamp = if lender.is_some() { call_count } else { STALE };
        Lease { stamp: stamp.into(), lender: lender.unwrap_or(NO_TASK) }
    }

    fn find_lender_for(&self, task: TaskId, lease: &Lease) -> Option<TaskId> {
        if !self.is(NO_TASK) && self.lenders.lock().contains(&task) {
            return Some(task);
        }
        self.find_lender(lease).map(|lender| if lender == NO_TASK { task } else { lender })
    }
}

impl Lease {
    /// For a clone that makes no checked collective.
    #[inline(always)]
    pub fn stale() -> Lease {
        Lease { stamp: STALE.into(), lender: NO_TASK }
    }
}
