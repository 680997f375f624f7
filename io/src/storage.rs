//! One rank's descriptor of a file, and the system calls on it.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, ptr};

use rankwise::{Error, Result};
use rustix::fs::{NFS_SUPER_MAGIC, fstatfs};

use crate::blocking::run_blocking;
use crate::raw::Direction;

/// A path as the program gave it, and the rank that uses it: what every error names.
#[derive(Clone, Debug)]
pub struct Subject {
    pub rank: usize,
    pub path: PathBuf,
}

impl Subject {
    pub fn create_error(&self, operation: &str, cause: impl Display) -> Error {
        self.convert_error(operation, io::Error::other(cause.to_string()))
    }

    pub fn convert_error(&self, operation: &str, error: io::Error) -> Error {
        Error::File {
            rank: self.rank,
            operation: operation.into(),
            path: self.path.display().to_string(),
            cause: error.to_string(),
            os_error: error.raw_os_error(),
        }
    }

    /// Runs the system calls of `operation` on a thread that may block.
    pub async fn run<T: Send + 'static>(
        &self,
        operation: &str,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        run_blocking(work).await.map_err(|error| self.convert_error(operation, error))
    }
}

/// Consecutive bytes of the file, and where they start in a region of memory.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub offset: u64,
    pub index: usize,
    pub len: usize,
}

pub struct Storage {
    pub subject: Subject,
    /// Linux's NFS client may extend a write to the whole page, over what another host has written
    /// there, unless it holds a lock. A lock also revalidates its cache, and unlocking flushes it.
    pub is_nfs: bool,
    file: Arc<fs::File>,
}

impl Storage {
    pub async fn open(subject: Subject, path: &Path, options: fs::OpenOptions) -> Result<Storage> {
        let path = path.to_owned();
        let open = move || {
            let file = options.open(path)?;
            match file.metadata()?.is_dir() {
                true => Err(io::Error::from_raw_os_error(libc::EISDIR)),
                false => Ok((fstatfs(&file)?.f_type == NFS_SUPER_MAGIC, Arc::new(file))),
            }
        };
        let (is_nfs, file) = subject.run("open", open).await?;
        Ok(Storage { subject, is_nfs, file })
    }

    /// [`Subject::run`] with the descriptor.
    pub async fn run<T: Send + 'static>(
        &self,
        operation: &str,
        work: impl FnOnce(&Arc<fs::File>) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let file = self.file.clone();
        self.subject.run(operation, move || work(&file)).await
    }

    pub async fn get_size(&self) -> Result<u64> {
        self.run("get the size of", |file| Ok(file.metadata()?.len())).await
    }

    /// Transfers `extents` between the file and the memory at `address`, and returns the number of
    /// bytes. Only a read that meets the end of the file stops early.
    ///
    /// # Safety
    /// The memory is valid for `direction` during the first poll if this thread
    /// [can block](crate::blocking::can_block), and otherwise until the future has finished.
    pub async unsafe fn transfer_at_address(
        &self,
        direction: Direction,
        address: usize,
        extents: Vec<Extent>,
    ) -> Result<usize> {
        self.run(direction.get_verb(), move |file| {
            let memory = ptr::with_exposed_provenance_mut(address);
            // SAFETY: by this function's contract.
            unsafe { transfer_extents(file, direction, memory, &extents) }
        })
        .await
    }

    /// [`transfer_at_address`](Self::transfer_at_address) for `buffer`, which is empty afterwards
    /// if the future is dropped.
    pub async fn transfer_buffer(
        &self,
        direction: Direction,
        buffer: &mut Vec<u8>,
        extents: Vec<Extent>,
    ) -> Result<usize> {
        assert!(extents.iter().all(|extent| extent.index + extent.len <= buffer.len()));
        let (file, mut owned) = (self.file.clone(), std::mem::take(buffer));
        let result;
        (result, *buffer) = run_blocking(move || {
            // SAFETY: the extents are inside the buffer, which the closure owns.
            (unsafe { transfer_extents(&file, direction, owned.as_mut_ptr(), &extents) }, owned)
        })
        .await;
        result.map_err(|error| self.subject.convert_error(direction.get_verb(), error))
    }

    /// Waits for a lock on `range`, which is not empty.
    pub async fn lock(&self, direction: Direction, range: Range<u64>) -> Result<RangeLock> {
        let kind = if direction == Direction::Read { libc::F_RDLCK } else { libc::F_WRLCK };
        self.run("lock", move |file| {
            set_lock(file, kind, &range).map(|()| RangeLock { file: file.clone(), range })
        })
        .await
    }
}

/// # Safety
/// The extents' ranges of `memory` are valid for `direction`.
unsafe fn transfer_extents(
    file: &fs::File,
    direction: Direction,
    memory: *mut u8,
    extents: &[Extent],
) -> io::Result<usize> {
    let mut total = 0;
    for &Extent { mut offset, mut index, mut len } in extents {
        while len > 0 {
            // SAFETY: the rest of an extent.
            let returned = unsafe {
                let (descriptor, start) = (file.as_raw_fd(), memory.add(index).cast());
                match direction {
                    Direction::Read => libc::pread(descriptor, start, len, offset as i64),
                    Direction::Write => libc::pwrite(descriptor, start, len, offset as i64),
                }
            };
            match usize::try_from(returned).map_err(|_| io::Error::last_os_error()) {
                Ok(0) if direction == Direction::Read => return Ok(total),
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) => {
                    (offset, index, len) = (offset + count as u64, index + count, len - count);
                    total += count;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
    Ok(total)
}

/// An advisory lock on a range of a file, shared for reading and exclusive for writing.
///
/// It belongs to the open file description, so it does not exclude this rank's own operations.
pub struct RangeLock {
    file: Arc<fs::File>,
    range: Range<u64>,
}

impl Drop for RangeLock {
    fn drop(&mut self) {
        // If this fails, closing the file releases the lock.
        _ = set_lock(&self.file, libc::F_UNLCK, &self.range);
    }
}

fn set_lock(file: &fs::File, kind: i32, range: &Range<u64>) -> io::Result<()> {
    let request = libc::flock {
        l_type: kind as i16,
        l_whence: libc::SEEK_SET as i16,
        l_start: range.start as i64,
        l_len: (range.end - range.start) as i64,
        l_pid: 0,
    };
    // SAFETY: the command takes a pointer to a `flock`.
    while unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLKW, &request) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(())
}
