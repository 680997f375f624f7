//! Active-target epochs: fences, and post-start-complete-wait.

use super::{Mode, RawWindow, TargetState};
use crate::Group;
use crate::engine::rma::Goal;
use crate::error::{Fallible, Result, WindowFault};
use crate::raw::{Collective, Incoming, Site};

/// The tags of the notices on the window's communicator.
const POSTED: u32 = 0;
const COMPLETED: u32 = 1;

impl RawWindow {
    /// Fails if an access epoch is open.
    pub(super) fn check_no_epoch(&self, call: &str) -> Fallible {
        if self.mode.get() == Mode::FenceWithAccess {
            return Err(self.create_error(
                call,
                WindowFault::Epoch,
                "accesses since the last fence need another fence",
            ));
        }
        self.check_only_fence_epoch(call)
    }

    fn check_only_fence_epoch(&self, call: &str) -> Fallible {
        let problem =
            match self.targets.iter().position(|target| target.state.get() != TargetState::Idle) {
                Some(rank) => format!("an epoch is open at target {rank}"),
                None if self.mode.get() == Mode::Start => {
                    "start has not been followed by complete".into()
                }
                None => return Ok(()),
            };
        Err(self.create_error(call, WindowFault::Epoch, problem))
    }

    pub(super) fn check_not_exposed(&self, call: &str) -> Fallible {
        match *self.exposure.lock() {
            Some(_) => Err(self.create_error(
                call,
                WindowFault::Epoch,
                "post has not been followed by wait",
            )),
            None => Ok(()),
        }
    }

    /// Completes all ranks' accesses since the last fence, and `opens` an epoch at all of them.
    /// MPI's name is `MPI_Win_fence`.
    pub async fn fence(&self, opens: bool, site: Site) -> Result<()> {
        self.check_only_fence_epoch("fence")?;
        // With no third rank, the barrier's own messages follow the commands and show their end.
        let goal =
            if self.targets.len() == 2 && !self.is_dynamic { Goal::Sent } else { Goal::Executed };
        let flushed = self.wait_for_all_targets(goal, site).await;
        self.mode.set(if opens { Mode::Fence } else { Mode::None });
        // SAFETY: it has no buffers.
        unsafe { self.comm.perform_then(Collective::barrier(), site, drop) }.await?;
        flushed
    }

    /// The ranks in the window of the members of `group`.
    fn translate(&self, call: &str, group: &Group) -> Fallible<Vec<usize>> {
        let find_rank = |&peer| {
            let refuse = || {
                self.create_error(
                    call,
                    WindowFault::Range,
                    format_args!("rank {peer} of the job is not in the window"),
                )
            };
            self.comm.group().rank_of_peer(peer).ok_or_else(refuse)
        };
        group.peers().iter().map(find_rank).collect()
    }

    /// Lets `origins` access this rank's part. With `is_known`, they start without a notice.
    /// MPI's name is `MPI_Win_post`.
    pub fn post(&self, origins: &Group, is_known: bool) -> Result<()> {
        self.check_not_exposed("post")?;
        let origins = self.translate("post", origins)?;
        *self.exposure.lock() =
            Some(origins.iter().map(|&rank| self.comm.irecv(rank, COMPLETED)).collect());
        if !is_known {
            self.send_notices(origins, POSTED);
        }
        Ok(())
    }

    fn send_notices(&self, ranks: impl IntoIterator<Item = usize>, tag: u32) {
        ranks.into_iter().for_each(|rank| drop(self.comm.isend(Vec::<u8>::new(), rank, tag)));
    }

    /// Opens an epoch at `targets`, once each has posted or if that `is_known`. MPI's name is
    /// `MPI_Win_start`.
    pub async fn start(&self, targets: &Group, is_known: bool, site: Site) -> Result<()> {
        self.check_no_epoch("start")?;
        let targets = self.translate("start", targets)?;
        self.mode.set(Mode::Start);
        for rank in targets {
            if !is_known {
                // SAFETY: its buffer is empty.
                unsafe {
                    self.comm.perform_then(
                        Incoming::new(Default::default(), rank, POSTED),
                        site,
                        drop,
                    )
                }
                .await?;
            }
            self.targets[rank].state.set(TargetState::Started);
        }
        Ok(())
    }

    /// Ends the epoch of [`start`](Self::start). MPI's name is `MPI_Win_complete`.
    pub async fn complete(&self, site: Site) -> Result<()> {
        if self.mode.get() != Mode::Start {
            return Err(*self.create_error(
                "complete",
                WindowFault::Epoch,
                "start has not been called",
            ));
        }
        // Each notice follows the commands for its target.
        let flushed = self
            .wait_for_all_targets(if self.is_dynamic { Goal::Executed } else { Goal::Sent }, site)
            .await;
        let started = (0..self.targets.len())
            .filter(|&rank| self.targets[rank].state.get() == TargetState::Started);
        self.send_notices(
            started.inspect(|&rank| self.targets[rank].state.set(TargetState::Idle)),
            COMPLETED,
        );
        self.mode.set(Mode::None);
        flushed
    }

    /// Whether [`wait`](Self::wait) would end at once. MPI's name is `MPI_Win_test`.
    pub fn test(&self) -> bool {
        self.exposure.lock().iter_mut().flatten().all(|notice| notice.test())
    }

    /// Waits until the origins of [`post`](Self::post) have completed. MPI's name is `MPI_Win_wait`.
    pub async fn wait(&self) -> Result<()> {
        let notices = self.exposure.lock().take();
        for notice in notices.ok_or_else(|| {
            self.create_error("wait", WindowFault::Epoch, "post has not been called")
        })? {
            notice.await?;
        }
        Ok(())
    }
}
