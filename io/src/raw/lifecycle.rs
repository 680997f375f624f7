//! Opening and closing.

use std::os::fd::IntoRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::{fs, io};

use rankwise::{Comm, Error, Result};
use tokio::sync::Semaphore;

use super::transfer::MAX_CONCURRENT_TRANSFERS;
use super::{RawFile, fail_if_dropped};
use crate::OpenOptions;
use crate::agreement::Agreement;
use crate::replacement::{Replacement, resolve_paths};
use crate::shared_pointer::SharedPointer;
use crate::storage::{Storage, Subject};

/// How often the ranks open a file that another job keeps replacing.
const MAX_OPEN_ATTEMPTS: usize = 100;

/// What one rank has of a file that it has opened.
struct Opened {
    storage: Storage,
    absolute_path: PathBuf,
    replacement: Option<Replacement>,
}

/// Opens the file on this rank. Only the creator creates or truncates it.
async fn open_local(subject: &Subject, options: OpenOptions, is_creator: bool) -> Result<Opened> {
    let path = subject.path.clone();
    let prepare = move || match options.replace {
        true => Ok((
            is_creator.then(|| Replacement::begin(&path)).transpose()?,
            resolve_paths(&path)?.1,
        )),
        false if path.as_os_str().is_empty() => Err(io::Error::from_raw_os_error(libc::ENOENT)),
        false => Ok((None, std::path::absolute(path)?)),
    };
    let (replacement, absolute_path) = subject.run("open", prepare).await?;
    let mut local_options = fs::OpenOptions::new();
    local_options.read(options.read).write(options.write);
    if is_creator {
        local_options
            .create(options.create)
            .create_new(options.create_new)
            .truncate(options.truncate);
    }
    let storage = Storage::open(subject.clone(), &absolute_path, local_options).await?;
    Ok(Opened { storage, absolute_path, replacement })
}

async fn open_everywhere(agreement: Agreement<'_>, options: OpenOptions) -> Result<Opened> {
    agreement.compare(&options).await?;
    let mut created = Ok(None);
    if options.create || options.create_new || options.truncate || options.replace {
        if agreement.comm.rank() == 0 {
            created = open_local(agreement.subject, options, true).await.map(Some);
        }
        created = agreement.share_result(created).await;
    }
    let mut created = created?;
    for _ in 0..MAX_OPEN_ATTEMPTS {
        let opened = match created.take() {
            Some(created) => Ok(created),
            None => open_local(agreement.subject, options, false).await,
        };
        let opened = agreement.share_result(opened).await?;
        if options.write
            || agreement.comm.size() == 1
            || !is_replaced_anywhere(agreement, &opened).await?
        {
            return Ok(opened);
        }
    }
    Err(agreement.subject.create_error(
        "open",
        format_args!("it was replaced during each of {MAX_OPEN_ATTEMPTS} attempts"),
    ))
}

/// Whether the path now names another file than some rank has opened. Another job may have saved
/// a checkpoint between two ranks' opens, and they would then read parts of two.
async fn is_replaced_anywhere(agreement: Agreement<'_>, opened: &Opened) -> Result<bool> {
    let path = opened.absolute_path.clone();
    let local = opened.storage.run("open", move |file| {
        let inode = file.metadata()?.ino();
        Ok([fs::metadata(path).is_ok_and(|current| current.ino() != inode).into(), 0, 0, 0])
    });
    Ok(agreement.find_maxima(&(), local.await).await?[0] != 0)
}

impl RawFile {
    /// Collective on `comm`, where it takes one position at its first poll.
    pub async fn open(comm: &Comm, path: PathBuf, options: OpenOptions) -> Result<RawFile> {
        if comm.is_inter() {
            let message = format!("cannot open {} on an intercommunicator", path.display());
            return Err(Error::InvalidArgument(message));
        }
        let comm = comm.dup().await?;
        comm.assume_ordered();
        comm.set_name(&format!("the file {}", path.display()));
        let subject = Subject { rank: comm.rank(), path };
        let agreement = Agreement { comm: &comm, subject: &subject, name: "open" };
        let open = async {
            Ok::<_, Error>((
                open_everywhere(agreement, options).await?,
                SharedPointer::create(&comm).await?,
            ))
        };
        let (Opened { storage, absolute_path, replacement }, shared_pointer) =
            fail_if_dropped(&comm, "open", Box::pin(open)).await?;
        Ok(RawFile {
            comm,
            storage,
            options,
            absolute_path,
            replacement: replacement.into(),
            hints: Default::default(),
            scratch: Default::default(),
            is_atomic: false.into(),
            is_dirty: false.into(),
            collective_turn: Default::default(),
            transfer_permits: Semaphore::new(MAX_CONCURRENT_TRANSFERS as usize),
            shared_pointer: shared_pointer.into(),
        })
    }

    /// Collective: the last call on the file. The descriptor is released when it is dropped.
    pub async fn close(&self) -> Result<()> {
        self.run_collective("close", |agreement| async move {
            // Both queues are fair, so this waits for the transfers that are still running.
            let _pointer = self.shared_pointer.lock().await;
            let _permits = self.transfer_permits.acquire_many(MAX_CONCURRENT_TRANSFERS).await;
            let flushed = agreement.share_result(self.flush().await).await;
            let mut local = Ok(());
            if self.comm.rank() == 0 {
                local = self.finish_path(flushed.is_ok()).await;
            }
            let finished = agreement.share_result(local).await;
            flushed.and(finished)
        })
        .await
    }

    async fn flush(&self) -> Result<()> {
        if !self.options.delete_on_close {
            self.sync_own_writes().await?;
        }
        // A network file system reports delayed errors when any descriptor is closed, which
        // dropping a `File` would ignore.
        let close_duplicate = |file: &std::sync::Arc<fs::File>| {
            // SAFETY: the descriptor is a new one that nothing else owns.
            let is_closed = unsafe { libc::close(file.try_clone()?.into_raw_fd()) } == 0;
            if is_closed { Ok(()) } else { Err(io::Error::last_os_error()) }
        };
        self.storage.run("close", close_duplicate).await
    }

    /// Deletes or renames the file, as its options say.
    async fn finish_path(&self, is_complete: bool) -> Result<()> {
        let (subject, path) = (&self.storage.subject, self.absolute_path.clone());
        let replacement = self.replacement.lock().take();
        match replacement {
            Some(replacement) => {
                subject
                    .run("replace", move || if is_complete { replacement.commit() } else { Ok(()) })
                    .await
            }
            None if self.options.delete_on_close => {
                subject.run("delete", || fs::remove_file(path)).await
            }
            None => Ok(()),
        }
    }
}
