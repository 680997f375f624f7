//! How a file is opened and tuned.

use std::path::Path;

use rankwise::{Call, Comm, Result};

use crate::File;
use crate::raw::RawFile;

/// Tuning of collective calls. If the ranks' values differ, the largest applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hints {
    /// The bytes that a rank stages at a time, from 1 to 2^30. The default, 1 MiB, stays in a
    /// processor's cache; on a parallel file system use a multiple of the stripe size. MPI's name is
    /// `cb_buffer_size`.
    pub buffer_size: usize,
    /// The most ranks that access the file in a call that merges blocks, at least 1. The default
    /// is 64. MPI's name is `cb_nodes`.
    pub aggregator_count: usize,
}

impl Default for Hints {
    fn default() -> Hints {
        Hints { buffer_size: 1 << 20, aggregator_count: 64 }
    }
}

impl Hints {
    /// The nearest values in range.
    pub(crate) fn clamp(self) -> Hints {
        let buffer_size = self.buffer_size.clamp(1, 1 << 30);
        Hints { buffer_size, aggregator_count: self.aggregator_count.max(1) }
    }
}

/// Like [`std::fs::OpenOptions`], for a [`File`]. All ranks give the same options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct OpenOptions {
    pub(crate) read: bool,
    pub(crate) write: bool,
    pub(crate) create: bool,
    pub(crate) create_new: bool,
    pub(crate) truncate: bool,
    pub(crate) delete_on_close: bool,
    pub(crate) replace: bool,
}

macro_rules! setters {
    ($($(#[$documentation:meta])* $name:ident,)*) => {$(
        $(#[$documentation])*
        pub fn $name(self, $name: bool) -> OpenOptions {
            OpenOptions { $name, ..self }
        }
    )*};
}

impl OpenOptions {
    setters! {
        /// Allows reading.
        read,
        /// Allows writing.
        write,
        /// Creates the file if it does not exist.
        create,
        /// Creates the file, and fails if it exists.
        create_new,
        /// Empties an existing file.
        truncate,
        /// Makes [`File::close`] delete the file.
        delete_on_close,
    }

    /// Opens `path` on all ranks of `comm`, or fails on all. Each rank's path must name the same
    /// file. MPI's name is `MPI_File_open`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the call on the other ranks, and may fail `comm`.
    #[track_caller]
    pub fn open<P: AsRef<Path>>(
        self,
        comm: &Comm,
        path: P,
    ) -> Call<impl Future<Output = Result<File>> + Send + use<'_, P>> {
        let path = path.as_ref().to_owned();
        Call::collective(comm, "open", async move {
            RawFile::open(comm, path, self).await.map(File::from)
        })
    }
}
