//! The typed calls.

use std::fmt::Debug;
use std::hash::Hash;
use std::io::SeekFrom;
use std::path::Path;
use std::sync::Arc;

use rankwise::datatype::RawBuffer;
use rankwise::{Buffer, BufferMut, Call, Comm, OwnedBuffer, Request, Result};

use crate::raw::Coordination::{Collective, Independent};
use crate::raw::Direction::{Read, Write};
use crate::raw::{Coordination, Direction, Position, RawFile, Transfer};
use crate::{FileView, Hints, OpenOptions};

/// A file that the ranks of a communicator have opened together. MPI's name is `MPI_File`.
///
/// Positions and lengths count the bytes of this rank's [view](Self::set_view). A read returns how
/// many it got, which is less than the buffer holds only at the end of the file.
///
/// The calls that take `&mut self` and return a future are collective: all ranks make them in the
/// same order, and if one fails, all get its error.
///
/// # Cancel safety
/// A dropped read or write may transfer any part of its bytes, even later. A collective call that is
/// dropped half-way fails the file's collective calls on every rank. `i` calls run to their end.
/// Dropping the file instead of [closing](Self::close) it syncs nothing and reports no error.
#[derive(Debug)]
pub struct File {
    raw: Arc<RawFile>,
    view: FileView,
}

impl From<RawFile> for File {
    fn from(raw: RawFile) -> File {
        File { raw: Arc::new(raw), view: FileView::default() }
    }
}

/// Defines a plain read and a plain write.
macro_rules! plain_transfers {
    ($(
        $coordination:ident, $this:ident: $receiver:ty, ($($position:ident)?) => $start:expr;
        $(#[$read_documentation:meta])* $read:ident,
        $(#[$write_documentation:meta])* $write:ident;
    )*) => {$(
        $(#[$read_documentation])*
        #[track_caller]
        pub fn $read<B: BufferMut + ?Sized>(
            $this: $receiver,
            $($position: u64,)?
            buffer: &mut B,
        ) -> Call<impl Future<Output = Result<usize>> + Send> {
            let (raw, transfer) = (&*$this.raw, $this.describe(Read, $coordination, $start, buffer.raw_mut()));
            // SAFETY: the future borrows the buffer exclusively.
            Call::named(stringify!($read), async move { unsafe { raw.transfer(&transfer) }.await })
        }

        $(#[$write_documentation])*
        #[track_caller]
        pub fn $write<B: Buffer + ?Sized>(
            $this: $receiver,
            $($position: u64,)?
            data: &B,
        ) -> Call<impl Future<Output = Result<()>> + Send> {
            let (raw, transfer) = (&*$this.raw, $this.describe(Write, $coordination, $start, data.raw()));
            // SAFETY: the future borrows the data.
            Call::named(stringify!($write), async move { unsafe { raw.transfer(&transfer) }.await.map(drop) })
        }
    )*};
}

/// Defines the `i` forms of a read and a write.
macro_rules! started_transfers {
    ($($coordination:ident, $this:ident: $receiver:ty, $read:ident = $plain_read:literal, $write:ident = $plain_write:literal;)*) => {$(
        #[doc = concat!("Starts a [`", $plain_read, "`](Self::", $plain_read, "), which gives back the buffer and the number of bytes.")]
        #[track_caller]
        pub fn $read<B: OwnedBuffer + BufferMut>($this: $receiver, position: u64, mut buffer: B) -> Request<(B, usize)> {
            let transfer = $this.describe(Read, $coordination, Position::At(position), buffer.raw_mut());
            // SAFETY: the closure owns the buffer.
            unsafe { $this.start(transfer, move |len| (buffer, len)) }
        }

        #[doc = concat!("Starts a [`", $plain_write, "`](Self::", $plain_write, "), which gives back the data.")]
        #[track_caller]
        pub fn $write<B: OwnedBuffer>($this: $receiver, position: u64, data: B) -> Request<B> {
            let transfer = $this.describe(Write, $coordination, Position::At(position), data.raw());
            // SAFETY: the closure owns the data.
            unsafe { $this.start(transfer, move |_| data) }
        }
    )*};
}

impl File {
    /// Options with everything turned off.
    pub fn options() -> OpenOptions {
        OpenOptions::default()
    }

    /// Opens an existing file for reading, as [`OpenOptions::open`] does.
    #[track_caller]
    pub fn open(
        comm: &Comm,
        path: impl AsRef<Path>,
    ) -> Call<impl Future<Output = Result<File>> + Send> {
        File::options().read(true).open(comm, path)
    }

    /// Creates or empties a file, and opens it for reading and writing.
    #[track_caller]
    pub fn create(
        comm: &Comm,
        path: impl AsRef<Path>,
    ) -> Call<impl Future<Output = Result<File>> + Send> {
        File::options().read(true).write(true).create(true).truncate(true).open(comm, path)
    }

    /// Like [`create`](Self::create), but the new file is `PATH.partial` until a successful
    /// [`close`](Self::close) renames it. A crash or a drop before that leaves the old file.
    #[track_caller]
    pub fn replace(
        comm: &Comm,
        path: impl AsRef<Path>,
    ) -> Call<impl Future<Output = Result<File>> + Send> {
        OpenOptions { replace: true, ..File::options().read(true).write(true) }.open(comm, path)
    }

    /// Waits for this file's `i` calls, [syncs](Self::sync) it and closes it on all ranks.
    #[track_caller]
    pub fn close(self) -> Call<impl Future<Output = Result<()>> + Send> {
        Call::named("close", async move { self.raw.close().await })
    }

    /// The path that it was opened with.
    pub fn path(&self) -> &Path {
        self.raw.path()
    }

    /// This rank's view.
    pub fn view(&self) -> &FileView {
        &self.view
    }

    /// Sets this rank's view for later calls. It is not collective, and does not move the shared
    /// pointer.
    pub fn set_view(&mut self, view: FileView) {
        self.view = view;
    }

    /// This rank's hints.
    pub fn hints(&self) -> Hints {
        self.raw.hints()
    }

    /// Sets this rank's hints, to the nearest values in range. It is not collective.
    pub fn set_hints(&mut self, hints: Hints) {
        self.raw.set_hints(hints);
    }

    plain_transfers! {
        Independent, self: &Self, (position) => Position::At(position);
        /// Reads from `position` on.
        read_at,
        /// Writes from `position` on.
        write_at;

        Collective, self: &mut Self, (position) => Position::At(position);
        /// Reads from `position` on, merging the ranks' small blocks into large reads.
        read_at_all,
        /// Writes from `position` on, merging the ranks' small blocks into large writes.
        write_at_all;

        Independent, self: &Self, () => Position::Shared;
        /// Reads at the shared pointer, and advances it by the length of `buffer`.
        read_shared,
        /// Writes at the shared pointer, and advances it.
        write_shared;

        Collective, self: &mut Self, () => Position::Shared;
        /// Does what [`read_shared`](Self::read_shared) on each rank in rank order would.
        read_ordered,
        /// Does what [`write_shared`](Self::write_shared) on each rank in rank order would.
        write_ordered;
    }

    started_transfers! {
        Independent, self: &Self, iread_at = "read_at", iwrite_at = "write_at";
        Collective, self: &mut Self, iread_at_all = "read_at_all", iwrite_at_all = "write_at_all";
    }

    fn describe(
        &self,
        direction: Direction,
        coordination: Coordination,
        position: Position,
        memory: RawBuffer,
    ) -> Transfer {
        Transfer {
            direction,
            coordination,
            position,
            view: self.view.clone(),
            memory,
            is_stable: false,
        }
    }

    /// # Safety
    /// `finish` owns the transfer's memory.
    #[track_caller]
    unsafe fn start<T: Send + 'static>(
        &self,
        transfer: Transfer,
        finish: impl FnOnce(usize) -> T + Send + 'static,
    ) -> Request<T> {
        let (raw, transfer) = (self.raw.clone(), Transfer { is_stable: true, ..transfer });
        let name = transfer.get_name();
        // SAFETY: a spawned future runs to its end, and this one keeps `finish` until then.
        let work = async move { unsafe { raw.transfer(&transfer) }.await.map(finish) };
        self.raw.comm().start_task(Call::named(name, work))
    }

    /// The position of the shared pointer, which starts at 0.
    #[track_caller]
    pub fn get_shared_position(&self) -> Call<impl Future<Output = Result<u64>> + Send> {
        Call::named("get_shared_position", self.raw.get_shared_position())
    }

    /// Moves the shared pointer, and returns its position. All ranks give the same `target`.
    #[track_caller]
    pub fn seek_shared(
        &mut self,
        target: SeekFrom,
    ) -> Call<impl Future<Output = Result<u64>> + Send> {
        Call::named("seek_shared", self.raw.seek_shared(&self.view, target, 1))
    }

    /// The size of the whole file in bytes.
    #[track_caller]
    pub fn get_size(&self) -> Call<impl Future<Output = Result<u64>> + Send> {
        Call::named("get_size", self.raw.get_size())
    }

    /// Truncates the whole file to `size` bytes, or extends it with zeros.
    #[track_caller]
    pub fn set_size(&mut self, size: u64) -> Call<impl Future<Output = Result<()>> + Send> {
        Call::named("set_size", self.raw.set_size(size))
    }

    /// Allocates storage for the file's first `size` bytes, and extends it if it is shorter.
    #[track_caller]
    pub fn preallocate(&mut self, size: u64) -> Call<impl Future<Output = Result<()>> + Send> {
        Call::named("preallocate", self.raw.preallocate(size))
    }

    /// Waits until all ranks' finished writes are on the storage device.
    #[track_caller]
    pub fn sync(&mut self) -> Call<impl Future<Output = Result<()>> + Send> {
        Call::named("sync", self.raw.sync())
    }

    /// In atomic mode each read and write locks its range, so it sees and leaves all or none of
    /// another. MPI's name is `MPI_File_set_atomicity`.
    #[track_caller]
    pub fn set_atomic(&mut self, is_atomic: bool) -> Call<impl Future<Output = Result<()>> + Send> {
        Call::named("set_atomic", self.raw.set_atomic(is_atomic))
    }

    /// Lets a library on top of this one keep the ranks in step. It fails on every rank if `local`
    /// is an error on one, or if the ranks' values differ; `name` is for that error.
    #[track_caller]
    pub fn agree<T: Hash + Debug + Send + Sync>(
        &mut self,
        name: &'static str,
        local: Result<T>,
    ) -> Call<impl Future<Output = Result<T>> + Send> {
        Call::named(name, self.raw.agree(name, local))
    }
}
