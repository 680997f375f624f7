//! Blocking a thread until the transport has input, without access to the transport itself.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::shm::BellFutex;

/// What a thread blocks on after [`arm_for_thread`](crate::Transport::arm_for_thread). Its
/// descriptor is the one that [`arm`](crate::Transport::arm) makes readable.
pub struct Sleeper {
    pub(super) futex: BellFutex,
    pub(super) doorbell: OwnedFd,
    /// Set once the mesh uses TCP. It covers the doorbell too.
    pub(super) network: Arc<OnceLock<OwnedFd>>,
}

impl Sleeper {
    /// Blocks until the transport has an event or `timeout` has passed. It may return early.
    pub fn block(&self, timeout: Duration) {
        let timeout = Timespec::try_from(timeout).ok();
        match self.network.get() {
            None => self.futex.wait(timeout.as_ref()),
            Some(fd) => _ = poll(&mut [PollFd::new(fd, PollFlags::IN)], timeout.as_ref()),
        }
    }
}

impl AsFd for Sleeper {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.network.get().unwrap_or(&self.doorbell).as_fd()
    }
}
