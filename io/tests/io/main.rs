//! Files against a serial model, and their failures, between real processes.

mod concurrency;
mod failures;
mod model;
mod pointer;

use std::path::PathBuf;

use rankwise::{Comm, Result};
use tempfile::TempDir;

/// A directory of rank 0's, which all ranks use.
struct Directory {
    comm: Comm,
    path: PathBuf,
    _owned: Option<TempDir>,
}

impl Directory {
    async fn create(comm: &Comm) -> Result<Directory> {
        let owned = (comm.rank() == 0).then(|| tempfile::tempdir().unwrap());
        let mut path = owned.as_ref().map_or_default(|owned| owned.path().to_owned());
        comm.bcast_value(&mut path, 0).await?;
        Ok(Directory { comm: comm.clone(), path, _owned: owned })
    }

    /// Deletes it, after checking that it has exactly these files.
    async fn finish(self, expected: &[&str]) -> Result<()> {
        self.comm.barrier().await?;
        if self.comm.rank() == 0 {
            let entries = self.path.read_dir().unwrap();
            let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
            names.sort();
            assert_eq!(names, expected);
        }
        Ok(())
    }
}
