//! Replaces a file so that a crash at any moment leaves the old contents or the new.
//!
//! The new contents go to `NAME.partial`, which is then renamed. The name is fixed, so crashes
//! leave one such file at most, and a lock on it keeps two jobs from writing it at once.

use std::fs::{self, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// The file that `path` names, after symbolic links, and the file that will replace it.
pub fn resolve_paths(path: &Path) -> io::Result<(PathBuf, PathBuf)> {
    let target = match fs::canonicalize(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => std::path::absolute(path)?,
        Ok(target) if !target.is_file() => {
            return Err(io::Error::other("it is not a regular file"));
        }
        target => target?,
    };
    let partial = target.with_added_extension("partial");
    Ok((target, partial))
}

/// One rank's claim on the partial file. Dropping it before `commit` deletes that file.
pub struct Replacement {
    target: PathBuf,
    /// `None` once it is renamed.
    partial: Option<PathBuf>,
    locked_file: fs::File,
}

impl Replacement {
    /// Creates an empty partial file with the permissions of the file at `path`.
    pub fn begin(path: &Path) -> io::Result<Replacement> {
        let (target, partial) = resolve_paths(path)?;
        // Renaming ignores the permissions of the old file, but a write-protected one must stay.
        let permissions = match fs::File::options().write(true).open(&target) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            old_file => Some(old_file?.metadata()?.permissions()),
        };
        let mut options = fs::File::options();
        let locked_file =
            options.write(true).create(true).custom_flags(libc::O_NOFOLLOW).open(&partial)?;
        let is_locked_by_other = match locked_file.try_lock() {
            Err(TryLockError::WouldBlock) => true,
            // Some file systems have no locks, and must still be able to hold checkpoints.
            Err(TryLockError::Error(_)) | Ok(()) => false,
        };
        // The previous holder of the lock may have renamed the file that was opened here.
        if is_locked_by_other || fs::metadata(&partial)?.ino() != locked_file.metadata()?.ino() {
            return Err(io::Error::other(format!(
                "{} is being written by another call",
                partial.display()
            )));
        }
        let replacement = Replacement { target, partial: Some(partial), locked_file };
        replacement.locked_file.set_len(0)?;
        permissions
            .map_or(Ok(()), |permissions| replacement.locked_file.set_permissions(permissions))?;
        Ok(replacement)
    }

    /// Renames the partial file, whose data all ranks have synced, and syncs its directory.
    pub fn commit(mut self) -> io::Result<()> {
        self.locked_file.sync_all()?;
        fs::rename(self.partial.as_ref().expect("it is committed once"), &self.target)?;
        self.partial = None;
        fs::File::open(self.target.parent().expect("the path is an absolute file's"))?.sync_all()
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        // If this fails, the next replacement reuses the file.
        _ = self.partial.as_ref().map(fs::remove_file);
    }
}
