//! Files and untyped buffers: what [`File`](crate::File) and the C interface are both made of.
//!
//! A collective call here takes its position in the file's order at its first poll, and the caller
//! answers for that order being the same on all ranks.

mod lifecycle;
mod transfer;

use std::io::SeekFrom;
use std::mem::DropGuard;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, io};

use parking_lot::Mutex;
use rankwise::{Comm, Error, Result};
use tokio::sync::Semaphore;
use tokio::task::coop::unconstrained;

pub use self::transfer::{Coordination, Direction, Position, Transfer};
use crate::agreement::Agreement;
use crate::replacement::Replacement;
use crate::shared_pointer::SharedPointer;
use crate::staging::Scratch;
use crate::storage::Storage;
use crate::view::MAX_OFFSET;
use crate::{FileView, Hints, OpenOptions};

/// An open file, without a view. The methods of [`File`](crate::File) describe those here.
pub struct RawFile {
    /// The file's own communicator.
    comm: Comm,
    storage: Storage,
    options: OpenOptions,
    /// Still names the file after the working directory has changed.
    absolute_path: PathBuf,
    /// Rank 0's, until the file is closed.
    replacement: Mutex<Option<Replacement>>,
    hints: Mutex<Hints>,
    scratch: Mutex<Scratch>,
    is_atomic: AtomicBool,
    /// Whether this rank has changed the file since it last synced it.
    is_dirty: AtomicBool,
    /// Collective calls hold it, and get it in the order of their first polls.
    collective_turn: tokio::sync::Mutex<()>,
    /// Limits the independent transfers that run at once, and so their memory and threads.
    transfer_permits: Semaphore,
    shared_pointer: tokio::sync::Mutex<SharedPointer>,
}

impl RawFile {
    /// A communicator with the file's ranks, on which to [start](Comm::start_task) its calls. Nothing
    /// else may communicate on it.
    pub fn comm(&self) -> &Comm {
        &self.comm
    }

    /// The path that it was opened with.
    pub fn path(&self) -> &Path {
        &self.storage.subject.path
    }

    /// This rank's hints.
    pub fn hints(&self) -> Hints {
        *self.hints.lock()
    }

    /// Sets this rank's hints, to the nearest values in range.
    pub fn set_hints(&self, hints: Hints) {
        *self.hints.lock() = hints.clamp();
    }

    /// Whether it is in atomic mode.
    pub fn is_atomic(&self) -> bool {
        self.is_atomic.load(Relaxed)
    }

    /// Runs `work` as the collective call `name`, after those that were polled before it.
    async fn run_collective<'a, T, F: Future<Output = Result<T>>>(
        &'a self,
        name: &'static str,
        work: impl FnOnce(Agreement<'a>) -> F,
    ) -> Result<T> {
        // A future that is out of tokio's budget would not take its position in the queue.
        let turn = unconstrained(self.collective_turn.lock());
        let agreement = Agreement { comm: &self.comm, subject: &self.storage.subject, name };
        fail_if_dropped(&self.comm, name, async {
            let _turn = turn.await;
            work(agreement).await
        })
        .await
    }

    /// Collective: fails on every rank if `local` is an error on one, or the values differ.
    pub async fn agree<T: std::hash::Hash + fmt::Debug + Sync>(
        &self,
        name: &'static str,
        local: Result<T>,
    ) -> Result<T> {
        self.run_collective(name, |agreement| async move {
            match local {
                Ok(value) => agreement.compare(&value).await.map(|()| value),
                Err(error) => agreement.share_result(Err(error)).await,
            }
        })
        .await
    }

    /// The file's size in bytes.
    pub async fn get_size(&self) -> Result<u64> {
        self.storage.get_size().await
    }

    /// Collective: truncates or extends the file.
    pub async fn set_size(&self, size: u64) -> Result<()> {
        self.resize("set_size", "resize", size, move |file| file.set_len(size)).await
    }

    /// Collective: allocates the file's first `size` bytes.
    pub async fn preallocate(&self, size: u64) -> Result<()> {
        self.resize("preallocate", "preallocate", size, move |file| {
            loop {
                // SAFETY: it takes only numbers.
                match unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, size as i64) } {
                    libc::EINTR => {}
                    libc::EINVAL if size == 0 => return Ok(()),
                    0 => return Ok(()),
                    code => return Err(io::Error::from_raw_os_error(code)),
                }
            }
        })
        .await
    }

    /// Runs `work` on rank 0, after all ranks' earlier calls and before their later ones.
    async fn resize(
        &self,
        name: &'static str,
        verb: &str,
        size: u64,
        work: impl FnOnce(&std::fs::File) -> io::Result<()> + Send + 'static,
    ) -> Result<()> {
        self.run_collective(name, |agreement| async move {
            agreement.compare(&size).await?;
            let mut local = self.check_allowed(Direction::Write);
            if size > MAX_OFFSET {
                local = Err(self
                    .storage
                    .subject
                    .create_error(verb, format_args!("size {size} is over 2^63 - 1")));
            }
            if local.is_ok() && self.comm.rank() == 0 {
                local = self.storage.run(verb, |file| work(file)).await;
                self.is_dirty.store(true, Relaxed);
            }
            agreement.share_result(local).await
        })
        .await
    }

    /// Collective: waits until all ranks' writes are on the storage device.
    pub async fn sync(&self) -> Result<()> {
        self.run_collective("sync", |agreement| async move {
            agreement.share_result(self.sync_own_writes().await).await
        })
        .await
    }

    async fn sync_own_writes(&self) -> Result<()> {
        if !self.is_dirty.swap(false, Relaxed) {
            return Ok(());
        }
        let synced = self.storage.run("sync", |file| file.sync_data()).await;
        synced.inspect_err(|_| self.is_dirty.store(true, Relaxed))
    }

    /// Collective: enters or leaves atomic mode.
    pub async fn set_atomic(&self, is_atomic: bool) -> Result<()> {
        self.run_collective("set_atomic", |agreement| async move {
            agreement.compare(&is_atomic).await.map(|()| self.is_atomic.store(is_atomic, Relaxed))
        })
        .await
    }

    /// The shared pointer.
    pub async fn get_shared_position(&self) -> Result<u64> {
        self.shared_pointer.lock().await.fetch_add(0).await
    }

    /// Collective: moves the shared pointer, and returns it. The end of the file is that of `view`
    /// on rank 0, rounded up to a multiple of `unit` bytes.
    pub async fn seek_shared(&self, view: &FileView, target: SeekFrom, unit: u64) -> Result<u64> {
        self.run_collective("seek_shared", |agreement| async move {
            let mut pointer = self.shared_pointer.lock().await;
            let (origin, distance) = match target {
                SeekFrom::Start(position) => ("start", i128::from(position)),
                SeekFrom::Current(distance) => ("current", distance.into()),
                SeekFrom::End(distance) => ("end", distance.into()),
            };
            let find_base = |base: Result<u64>| base.map(|base| [base, 0, 0, 0]);
            let arguments = (origin, distance);
            let [mut base, ..] =
                agreement.find_maxima(&arguments, find_base(pointer.prepare_reset().await)).await?;
            match target {
                SeekFrom::Start(_) => base = 0,
                SeekFrom::Current(_) => {}
                // Only now have all ranks finished their earlier writes.
                SeekFrom::End(_) => {
                    let size = if self.comm.rank() == 0 { self.get_size().await } else { Ok(0) };
                    let end = size.map(|size| view.find_position(size).next_multiple_of(unit));
                    [base, ..] = agreement.find_maxima(&(), find_base(end)).await?;
                }
            }
            let position = i128::from(base) + distance;
            let position = u64::try_from(position).map_err(|_| {
                Error::InvalidArgument(format!(
                    "cannot move the shared pointer of {} to {position}",
                    self.path().display()
                ))
            })?;
            pointer.reset(position);
            Ok(position)
        })
        .await
    }

    fn check_allowed(&self, direction: Direction) -> Result<()> {
        let (is_allowed, purpose) = match direction {
            Direction::Read => (self.options.read, "reading"),
            Direction::Write => (self.options.write, "writing"),
        };
        let cause = format_args!("it is not open for {purpose}");
        if is_allowed {
            Ok(())
        } else {
            Err(self.storage.subject.create_error(direction.get_verb(), cause))
        }
    }
}

/// Fails `comm` on all ranks if `work` is dropped half-way, since they would wait for it.
async fn fail_if_dropped<F: Future>(comm: &Comm, name: &'static str, work: F) -> F::Output {
    let mut is_finished = DropGuard::new(false, |is_finished| {
        if !is_finished {
            drop(comm.reserve(name, 1));
        }
    });
    let output = work.await;
    *is_finished = true;
    output
}

impl fmt::Debug for RawFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "File({})", self.path().display())
    }
}
