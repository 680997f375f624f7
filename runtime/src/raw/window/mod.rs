//! Windows on untyped memory: what [`Window`](crate::Window) and the C interface are both made of.
//!
//! A target whose memory this rank has mapped is accessed in place, with no lock on the engine.
//! Every other is reached through the engine's commands.

mod access;
mod active;
mod create;
mod passive;

use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, fence};

pub use access::{Access, Action};
pub use create::Exposure;
use parking_lot::Mutex;
pub use passive::Completion;

use super::{Operation, Sealed, Site};
use crate::engine::rma::{Address, ControlBlock, Goal, Verb, WindowMemory};
use crate::engine::{Engine, StartOptions, Started, TypeCheck};
use crate::error::{Error, Fallible, Result, WindowFault};
use crate::{Comm, Request, Status};

/// Locks, flushes and reads that touch no engine, for each one that lets it and other ranks run. A
/// program may be polling a flag in a window.
const POLL_INTERVAL: u32 = 256;

/// Declares an enum that is kept in an atomic.
macro_rules! atomic_enum {
    ($(#[$doc:meta])* $atomic:ident holds $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        enum $name { $($(#[$variant_doc])* $variant,)* }

        /// It starts as the first variant. Calls that change it are ordered by the program.
        #[derive(Default)]
        struct $atomic(AtomicU8);

        impl $atomic {
            #[inline(always)]
            fn get(&self) -> $name {
                match self.0.load(Relaxed) {
                    $(code if code == $name::$variant as u8 => $name::$variant,)*
                    _ => unreachable!("only `set` stores a code"),
                }
            }

            #[inline(always)]
            fn set(&self, value: $name) {
                self.0.store(value as u8, Relaxed);
            }
        }
    };
}

atomic_enum! {
    /// This rank's epoch at one target. From `Started` on it allows access.
    AtomicTargetState holds TargetState {
        Idle,
        /// `Lock` has been sent.
        Requested,
        Started,
        /// The program has asserted that no lock is needed.
        Assumed,
        Locked,
    }
}

atomic_enum! {
    /// This rank's epoch at all targets.
    AtomicMode holds Mode {
        None,
        /// After a fence, which has opened an epoch if an access follows.
        Fence,
        FenceWithAccess,
        Start,
        LockAll,
    }
}

/// One member's part of the window, as this rank reaches it.
struct Target {
    address: Address,
    len: usize,
    /// The bytes in a unit of displacement.
    unit: usize,
    /// What of it this process has mapped.
    memory: Option<WindowMemory>,
    control: Option<ControlBlock>,
    state: AtomicTargetState,
    /// How often commands have gone to it, and how many of those times a flush has covered.
    sent_count: AtomicU64,
    flushed_count: AtomicU64,
}

impl Target {
    /// Whether it may have commands of this rank's to execute.
    #[inline(always)]
    fn has_commands(&self) -> bool {
        self.sent_count.load(Relaxed) != self.flushed_count.load(Relaxed)
    }

    /// Counts commands that have just been queued. The engine is locked.
    #[inline]
    fn note_commands(&self) {
        self.sent_count.store(self.sent_count.load(Relaxed) + 1, Relaxed);
    }

    /// Notes that a wait for `goal` has ended, before which `sent_count` was read.
    #[inline]
    fn note_reached(&self, goal: Goal, sent_count: u64) {
        if goal == Goal::Executed {
            self.flushed_count.store(sent_count, Relaxed);
        }
    }
}

/// The receive of an empty message that an origin sends.
type Notice = Request<(Vec<u8>, Status)>;

/// A window on untyped memory. MPI's name is `MPI_Win`.
///
/// Dropping it is not collective: its memory is served until all members have dropped it.
pub struct RawWindow {
    /// Its own duplicate, whose name is the window's.
    comm: Comm,
    targets: Box<[Target]>,
    /// Whether every target is accessed in place.
    is_mapped: bool,
    is_dynamic: bool,
    /// Whether accesses go into the statistics or the trace.
    is_recorded: bool,
    types: TypeCheck,
    mode: AtomicMode,
    /// In an exposure epoch: the receives of its origins' notices that they are done.
    exposure: Mutex<Option<Vec<Notice>>>,
    poll_count: AtomicU32,
    is_freed: AtomicBool,
}

/// A wait for one target.
struct Wait(Address, Goal);

impl Operation for Wait {}

impl Sealed for Wait {
    #[inline(always)]
    unsafe fn start(
        &mut self,
        _: &Comm,
        engine: &mut Engine,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        let Wait(to, goal) = *self;
        engine.start_one_sided(to, |one_sided| Ok(one_sided.start_wait(to, goal, options)))
    }
}

impl RawWindow {
    /// The window's own communicator, for its rank, size, group and name. It is not for messages.
    #[inline]
    pub fn comm(&self) -> &Comm {
        &self.comm
    }

    /// The bytes of a member's part, the bytes in its unit of displacement, and its address if
    /// this process has mapped it. MPI's name is `MPI_Win_shared_query`.
    pub fn query(&self, rank: usize) -> Result<(usize, usize, Option<*mut u8>)> {
        let Target { len, unit, memory, .. } = self.get_target(rank)?;
        let len = if self.is_dynamic { 0 } else { *len };
        Ok((len, *unit, memory.map(|it| std::ptr::with_exposed_provenance_mut(it.base))))
    }

    #[inline(always)]
    fn get_target(&self, rank: usize) -> Fallible<&Target> {
        self.targets
            .get(rank)
            .ok_or_else(|| Error::InvalidRank { rank, size: self.targets.len() }.into())
    }

    fn get_own_serial(&self) -> u32 {
        self.targets[self.comm.rank()].address.serial
    }

    #[cold]
    pub(crate) fn create_error(
        &self,
        call: impl ToString,
        fault: WindowFault,
        problem: impl ToString,
    ) -> Box<Error> {
        let (rank, window) = (self.comm.session().job.rank as usize, self.comm.name());
        Box::new(Error::Window {
            rank,
            call: call.to_string(),
            window,
            fault,
            problem: problem.to_string(),
        })
    }

    /// Makes a range of this rank's memory part of a dynamic window. MPI's name is `MPI_Win_attach`.
    ///
    /// # Safety
    /// Other ranks may read and write it until it is detached, or the window is freed.
    pub unsafe fn attach(&self, addresses: Range<usize>) -> Result<()> {
        let call = format!("attach of {addresses:#x?}");
        self.change_ranges(&call, "it overlaps memory that is attached", |window| {
            window.attach(addresses)
        })
    }

    /// Undoes the [`attach`](Self::attach) that starts at `address`. MPI's name is `MPI_Win_detach`.
    pub fn detach(&self, address: usize) -> Result<()> {
        self.change_ranges(
            &format!("detach of {address:#x}"),
            "no attached memory starts there",
            |window| window.detach(address),
        )
    }

    fn change_ranges(
        &self,
        call: &str,
        problem: &str,
        change: impl FnOnce(&mut crate::engine::rma::Exposed) -> bool,
    ) -> Result<()> {
        if !self.is_dynamic {
            return Err(*self.create_error(call, WindowFault::Flavor, "the window is not dynamic"));
        }
        let is_changed =
            self.comm.core().lock().one_sided().with_window(self.get_own_serial(), change);
        is_changed
            .filter(|&it| it)
            .map(drop)
            .ok_or_else(|| *self.create_error(call, WindowFault::Attach, problem))
    }

    /// Orders this rank's own loads and stores with other ranks' accesses, and serves those.
    /// MPI's name is `MPI_Win_sync`.
    pub fn synchronize_memory(&self) {
        if self.is_mapped {
            self.count_poll();
        } else {
            self.make_progress();
        }
        fence(SeqCst);
    }

    /// Counts a call that a program may repeat until another rank acts, and now and then makes
    /// progress. Returns whether it has: an async caller should then let other tasks run too.
    #[inline(always)]
    pub fn count_poll(&self) -> bool {
        let count = self.poll_count.load(Relaxed).wrapping_add(1);
        self.poll_count.store(count, Relaxed);
        let is_due = count.is_multiple_of(POLL_INTERVAL);
        if is_due {
            self.make_progress();
        }
        is_due
    }

    #[inline(never)]
    fn make_progress(&self) {
        let mut engine = self.comm.core().lock_for_poll();
        if !(engine.has_work() && engine.make_pass()) {
            engine.pause_polling();
        }
    }

    /// Waits for `goal` at one target, and reports an access that it has refused.
    async fn wait_for_target(&self, rank: usize, goal: Goal, site: Site) -> Result<()> {
        let target = &self.targets[rank];
        let sent_count = target.sent_count.load(Relaxed);
        // SAFETY: it has no buffers.
        unsafe { self.comm.perform_then(Wait(target.address, goal), site, drop) }.await?;
        target.note_reached(goal, sent_count);
        Ok(self.check_refusals(rank..rank + 1)?)
    }

    /// [`wait_for_target`](Self::wait_for_target) at each that has commands, all at once.
    async fn wait_for_all_targets(&self, goal: Goal, site: Site) -> Result<()> {
        if self.targets.iter().any(Target::has_commands) {
            let (mut batch, mut awaited) =
                (super::Batch::new(&self.comm), smallvec::SmallVec::<_, 8>::new());
            for target in self.targets.iter().filter(|target| target.has_commands()) {
                awaited.push((target, target.sent_count.load(Relaxed)));
                // SAFETY: it has no buffers.
                unsafe { batch.add(&mut Wait(target.address, goal), site) };
            }
            batch.finish([], drop).await?;
            awaited
                .into_iter()
                .for_each(|(target, sent_count)| target.note_reached(goal, sent_count));
        }
        fence(SeqCst);
        Ok(self.check_refusals(0..self.targets.len())?)
    }

    /// Only its target knows what is attached to a dynamic window.
    #[inline]
    fn check_refusals(&self, ranks: Range<usize>) -> Fallible {
        for rank in ranks.take_while(|_| self.is_dynamic) {
            let refusal = self
                .comm
                .core()
                .lock_for_poll()
                .one_sided()
                .take_refusal(self.targets[rank].address);
            if let Some(Range { start, end }) = refusal {
                let call =
                    format_args!("access to addresses {start:#x}..{end:#x} of target {rank}");
                return Err(self.create_error(
                    call,
                    WindowFault::Range,
                    "that memory is not attached",
                ));
            }
        }
        Ok(())
    }
}

impl Drop for RawWindow {
    fn drop(&mut self) {
        if !self.is_freed.load(Relaxed) {
            (0..self.targets.len()).for_each(|rank| self.release_lock(rank));
            let close = (Verb::Close, self.get_own_serial() as usize);
            self.comm.core().lock().one_sided().notify(self.targets[0].address, close, false);
        }
    }
}
