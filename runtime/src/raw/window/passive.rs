//! Passive-target epochs: locks and flushes.
//!
//! A free lock in a mapped control block is taken and released in place. Otherwise the origin
//! waits in the target's queue. Each `try_` method does all of its call that needs no waiting, and
//! returns whether that was everything. Callers [count](RawWindow::count_poll) locks and flushes.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use super::{Mode, RawWindow, Target, TargetState};
use crate::engine::rma::{Goal, LockMode, Verb};
use crate::error::{Error, Fallible, Result, WindowFault};
use crate::raw::Site;

/// How far a flush completes this rank's accesses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Completion {
    /// Their results have arrived. MPI's name is `MPI_Win_flush_local`.
    Origin,
    /// They have also taken effect at their targets.
    Target,
}

impl Completion {
    fn get_goal(self) -> Goal {
        if self == Completion::Target { Goal::Executed } else { Goal::Results }
    }
}

impl RawWindow {
    #[cold]
    #[inline(never)]
    fn refuse_call<T>(&self, call: &str, rank: usize, problem: &str) -> Fallible<T> {
        Err(self.create_error(format_args!("{call} at target {rank}"), WindowFault::Epoch, problem))
    }

    /// Whether a passive-target epoch is open at `rank`.
    pub fn is_locked(&self, rank: usize) -> bool {
        self.targets.get(rank).is_some_and(|target| target.state.get() > TargetState::Started)
    }

    /// Takes a lock that is free and mapped, or assumes one if there is no `mode`.
    #[inline(always)]
    fn try_lock_in_place(&self, target: &Target, mode: Option<LockMode>) -> bool {
        let state = match (mode, &target.control) {
            (None, _) => TargetState::Assumed,
            // A lock whose release is on its way must be asked for behind that.
            (Some(mode), Some(control))
                if !target.has_commands() && control.try_lock(self.comm.rank(), mode, false) =>
            {
                TargetState::Locked
            }
            _ => return false,
        };
        target.state.set(state);
        true
    }

    /// The first part of [`lock`](Self::lock).
    #[inline(always)]
    pub fn try_lock(&self, rank: usize, mode: Option<LockMode>) -> Result<bool, Box<Error>> {
        let target = self.get_target(rank)?;
        match self.mode.get() {
            _ if target.state.get() != TargetState::Idle => {
                self.refuse_call("lock", rank, "an epoch is open there already")?
            }
            Mode::None => {}
            Mode::Fence => self.mode.set(Mode::None),
            _ => self.refuse_call("lock", rank, "an epoch of another kind is open")?,
        }
        Ok(self.try_lock_in_place(target, mode))
    }

    /// Opens an epoch at `rank`, in the order of arrival there. With no `mode`, the program
    /// asserts that no other rank's lock conflicts. MPI's name is `MPI_Win_lock`.
    pub async fn lock(&self, rank: usize, mode: Option<LockMode>, site: Site) -> Result<()> {
        let (false, Some(mode)) = (self.try_lock(rank, mode)?, mode) else { return Ok(()) };
        let mut undo = ReleaseOnDrop { window: self, ranks: rank..rank + 1 };
        self.targets[rank].state.set(TargetState::Requested);
        self.wait_for_target(rank, Goal::Lock(mode, self.comm.rank() as u32), site).await?;
        self.targets[rank].state.set(TargetState::Locked);
        undo.ranks = 0..0;
        Ok(())
    }

    /// Opens an epoch at all ranks, with shared locks unless `is_assumed`. MPI's name is
    /// `MPI_Win_lock_all`.
    pub async fn lock_all(&self, is_assumed: bool, site: Site) -> Result<()> {
        self.check_no_epoch("lock_all")?;
        let mut undo = ReleaseOnDrop { window: self, ranks: 0..self.targets.len() };
        // One at a time, in ascending order. Queues are fair, so with any other order two such
        // calls could each wait behind an exclusive request that waits for the other.
        for rank in 0..self.targets.len() {
            self.lock(rank, (!is_assumed).then_some(LockMode::Shared), site).await?;
        }
        self.mode.set(Mode::LockAll);
        undo.ranks = 0..0;
        Ok(())
    }

    /// Ends the epoch at `target`. Returns false if that takes a command, which is only queued if
    /// a wait for it `follows`.
    #[inline(always)]
    fn end_epoch(&self, target: &Target, follows: bool) -> bool {
        let (has_commands, member) = (target.has_commands(), self.comm.rank());
        match (target.state.get(), &target.control) {
            (TargetState::Locked, Some(control)) if !has_commands => {
                target.state.set(TargetState::Idle);
                if control.unlock(member) {
                    self.notify(target, Verb::Unlocked, false);
                }
                true
            }
            (TargetState::Locked | TargetState::Requested, _) => {
                target.state.set(TargetState::Idle);
                self.notify(target, Verb::Unlock, follows);
                false
            }
            (TargetState::Assumed, _) => {
                target.state.set(TargetState::Idle);
                fence(SeqCst);
                !has_commands
            }
            _ => true,
        }
    }

    #[inline(never)]
    fn notify(&self, target: &Target, verb: Verb, follows: bool) {
        let mut engine = self.comm.core().lock();
        engine.one_sided().notify(target.address, (verb, self.comm.rank()), follows);
        if verb == Verb::Unlock {
            target.note_commands();
        }
    }

    /// Ends any passive-target epoch at `rank`, without waiting. Its accesses take effect before
    /// the next holder gets the lock.
    #[inline]
    pub fn release_lock(&self, rank: usize) {
        self.end_epoch(&self.targets[rank], false);
    }

    /// [`release_lock`](Self::release_lock) for the epoch of [`lock_all`](Self::lock_all).
    pub fn release_all_locks(&self) {
        (0..self.targets.len()).for_each(|rank| self.release_lock(rank));
        self.mode.set(Mode::None);
    }

    /// The first part of an unlock, whose rest is a [`flush`](Self::flush) at the target. MPI's name is `MPI_Win_unlock`.
    #[inline(always)]
    pub fn try_unlock(&self, rank: usize) -> Result<bool, Box<Error>> {
        let target = self.get_target(rank)?;
        if target.state.get() <= TargetState::Started || self.mode.get() == Mode::LockAll {
            return self.refuse_call("unlock", rank, "this rank has not locked it");
        }
        Ok(self.end_epoch(target, true))
    }

    /// Ends the epoch of [`lock_all`](Self::lock_all). MPI's name is `MPI_Win_unlock_all`.
    pub async fn unlock_all(&self, site: Site) -> Result<()> {
        if self.mode.get() != Mode::LockAll {
            return Err(*self.create_error(
                "unlock_all",
                WindowFault::Epoch,
                "lock_all has not been called",
            ));
        }
        self.mode.set(Mode::None);
        self.targets.iter().for_each(|target| _ = self.end_epoch(target, true));
        self.wait_for_all_targets(Goal::Executed, site).await
    }

    /// The first part of [`flush`](Self::flush), which fails outside a passive-target epoch.
    #[inline(always)]
    pub fn try_flush(&self, rank: usize, completion: Completion) -> Result<bool, Box<Error>> {
        let target = self.get_target(rank)?;
        if target.state.get() <= TargetState::Started {
            return self.refuse_call("flush", rank, "this rank has not locked it");
        }
        if target.memory.is_none() {
            return Ok(false);
        }
        if completion == Completion::Target {
            fence(SeqCst);
        }
        Ok(true)
    }

    /// Completes this rank's accesses to `rank`, after [`try_flush`](Self::try_flush). MPI's name
    /// is `MPI_Win_flush`.
    pub fn flush(
        &self,
        rank: usize,
        completion: Completion,
        site: Site,
    ) -> impl Future<Output = Result<()>> + Send {
        self.wait_for_target(rank, completion.get_goal(), site)
    }

    /// Completes this rank's accesses to all targets. MPI's name is `MPI_Win_flush_all`.
    pub async fn flush_all(&self, completion: Completion, site: Site) -> Result<()> {
        if !(0..self.targets.len()).any(|rank| self.is_locked(rank)) {
            return Err(*self.create_error(
                "flush_all",
                WindowFault::Epoch,
                "this rank has locked no target",
            ));
        }
        self.wait_for_all_targets(completion.get_goal(), site).await
    }
}

/// Gives up the locks of a call that fails or is dropped.
struct ReleaseOnDrop<'a> {
    window: &'a RawWindow,
    ranks: std::ops::Range<usize>,
}

impl Drop for ReleaseOnDrop<'_> {
    fn drop(&mut self) {
        self.ranks.clone().for_each(|rank| self.window.release_lock(rank));
    }
}
