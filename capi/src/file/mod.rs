//! Files: opening and closing them, and their sizes, modes and hints.

pub mod representation;
pub mod transfer;
pub mod view;

use std::ffi::OsStr;
use std::io::SeekFrom;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rankwise::{Error, block_on};
use rankwise_io::raw::{Direction, RawFile};
use rankwise_io::{FileView, Hints, OpenOptions};

use crate::abi::{self, *};
use crate::errors::owner::{HandlerOwner, HandlerSlot};
use crate::errors::{Failure, Outcome, fail};
use crate::group;
use crate::handle::{Handle, table_of};
use crate::pointer::{Ptr, natural};
use transfer::SplitCollective;
use view::View;

pub struct OpenFile {
    /// Nonblocking calls share it.
    raw: Arc<RawFile>,
    access_mode: i32,
    handler: HandlerSlot,
    view: Mutex<View>,
    split_collective: Mutex<Option<SplitCollective>>,
}

/// The handler of `MPI_FILE_NULL`, which new files inherit.
static NULL_HANDLER: HandlerSlot = HandlerSlot::new(None);

impl Handle for abi::File {
    table_of!(OpenFile);
}

impl HandlerOwner for abi::File {
    const DEFAULT_HANDLER: abi::Errhandler = ERRORS_RETURN;

    fn get_slot(file: &OpenFile) -> &HandlerSlot {
        &file.handler
    }

    fn get_null_slot() -> Option<&'static HandlerSlot> {
        Some(&NULL_HANDLER)
    }
}

/// The error class of an operating system's error number.
pub fn classify_os_error(os_error: Option<i32>) -> i32 {
    match os_error.unwrap_or(0) {
        libc::ENOENT => ERR_NO_SUCH_FILE,
        libc::EEXIST => ERR_FILE_EXISTS,
        libc::EACCES | libc::EPERM => ERR_ACCESS,
        libc::EROFS => ERR_READ_ONLY,
        libc::ENOSPC => ERR_NO_SPACE,
        libc::EDQUOT => ERR_QUOTA,
        libc::EBUSY | libc::ETXTBSY => ERR_FILE_IN_USE,
        libc::ENAMETOOLONG | libc::ENOTDIR | libc::EISDIR | libc::ELOOP => ERR_BAD_FILE,
        _ => ERR_IO,
    }
}

impl OpenFile {
    fn check_direction(&self, direction: Direction) -> Outcome {
        let path = self.raw.path().display();
        match direction {
            Direction::Read if self.access_mode & MODE_WRONLY != 0 => {
                Err(fail!(ERR_ACCESS, "cannot read {path}: it was opened with MPI_MODE_WRONLY"))
            }
            Direction::Write if self.access_mode & MODE_RDONLY != 0 => Err(fail!(
                ERR_READ_ONLY,
                "cannot change {path}: it was opened with MPI_MODE_RDONLY"
            )),
            _ => Ok(()),
        }
    }

    /// Passes on the check of a collective call's arguments. If it has failed, the call fails on
    /// the other ranks too, which would otherwise wait for this one.
    fn share_check<T>(&self, checked: Outcome<T>) -> Outcome<T> {
        checked.inspect_err(|failure| {
            let (raw, rank) = (self.raw.clone(), self.raw.comm().rank());
            let error = Error::InvalidArgument(format!("rank {rank}: {}", failure.get_message()));
            let reject = async move { Ok(raw.agree::<()>("an invalid call", Err(error)).await) };
            self.raw.comm().start_task(reject).detach();
        })
    }

    fn is_sequential(&self) -> bool {
        self.access_mode & MODE_SEQUENTIAL != 0
    }

    fn check_random_access(&self) -> Outcome {
        let path = self.raw.path().display();
        match self.is_sequential() {
            true => {
                Err(fail!(ERR_UNSUPPORTED_OPERATION, "{path} was opened with MPI_MODE_SEQUENTIAL"))
            }
            false => Ok(()),
        }
    }

    /// Hints that are unknown or not positive numbers are ignored, as MPI allows.
    fn apply_hints(&self, info: abi::Info) -> Outcome {
        let parse = |key| -> Outcome<Option<usize>> {
            let number =
                info.hint(key)?.and_then(|text| str::from_utf8(&text).ok()?.trim().parse().ok());
            Ok(number.filter(|&number| number > 0))
        };
        let old = self.raw.hints();
        self.raw.set_hints(Hints {
            buffer_size: parse("cb_buffer_size")?.unwrap_or(old.buffer_size),
            aggregator_count: parse("cb_nodes")?.unwrap_or(old.aggregator_count),
        });
        Ok(())
    }
}

/// Programs written for MPICH may put the kind of file system before the path.
fn parse_path(name: Ptr<u8>) -> Outcome<PathBuf> {
    const PREFIXES: [&str; 5] = ["ufs:", "nfs:", "lustre:", "gpfs:", "xfs:"];
    let name = name.text()?;
    let stripped = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix.as_bytes()));
    Ok(OsStr::from_bytes(stripped.unwrap_or(&name)).into())
}

fn parse_access_mode(mode: i32) -> Outcome<OpenOptions> {
    let has = |flags: i32| mode & flags != 0;
    let problem = if (mode & (MODE_RDONLY | MODE_WRONLY | MODE_RDWR)).count_ones() != 1 {
        "needs exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR"
    } else if has(MODE_RDONLY) && has(MODE_CREATE | MODE_EXCL) {
        "has MPI_MODE_RDONLY with MPI_MODE_CREATE or MPI_MODE_EXCL"
    } else if has(MODE_RDWR) && has(MODE_SEQUENTIAL) {
        "has MPI_MODE_RDWR with MPI_MODE_SEQUENTIAL"
    } else {
        let options = OpenOptions::default().read(!has(MODE_WRONLY)).write(!has(MODE_RDONLY));
        let options =
            options.create(has(MODE_CREATE)).create_new(has(MODE_CREATE) && has(MODE_EXCL));
        return Ok(options.delete_on_close(has(MODE_DELETE_ON_CLOSE)));
    };
    Err(fail!(ERR_AMODE, "the access mode {mode:#x} {problem}"))
}

fn open(comm: abi::Comm, name: Ptr<u8>, access_mode: i32, info: abi::Info) -> Outcome<OpenFile> {
    let (comm, path) = (comm.comm()?, parse_path(name)?);
    if comm.is_inter() {
        return Err(fail!(ERR_COMM, "cannot open {} on an intercommunicator", path.display()));
    }
    // A rank with an invalid mode takes part with options that fail the call on all ranks.
    let options = parse_access_mode(access_mode);
    let opened = block_on(RawFile::open(comm, path, options.clone().unwrap_or_default()));
    let raw = options.and_then(|_| Ok(opened?))?;
    block_on(raw.agree("MPI_File_open", Ok(access_mode)))?;
    let mut view = View::create_default()?;
    if access_mode & MODE_APPEND != 0 {
        view.position = block_on(raw.seek_shared(&FileView::default(), SeekFrom::End(0), 1))?;
    }
    let handler = NULL_HANDLER.lock().clone().into();
    let file = OpenFile {
        raw: raw.into(),
        access_mode,
        handler,
        view: view.into(),
        split_collective: None.into(),
    };
    file.apply_hints(info).map(|()| file)
}

pub fn file_open(
    comm: abi::Comm,
    name: Ptr<u8>,
    access_mode: i32,
    info: abi::Info,
    new: Ptr<abi::File>,
) -> Outcome {
    let opened = new.write(FILE_NULL).and_then(|()| open(comm, name, access_mode, info));
    opened.and_then(|file| Handle::create(file, new)).map_err(|failure| failure.on(FILE_NULL))
}

/// The handle is freed even if closing fails.
pub fn file_close(file: Ptr<abi::File>) -> Outcome {
    let handle = file.read().map_err(|failure| failure.on(FILE_NULL))?;
    let closed = handle.get().and_then(|object| Ok(block_on(object.raw.close())?));
    let closed = closed.map_err(|failure| failure.on(handle));
    closed.and(Handle::free(file))
}

pub fn file_delete(name: Ptr<u8>, _hints: abi::Info) -> Outcome {
    let deleted = parse_path(name).and_then(|path| {
        std::fs::remove_file(&path).map_err(|error| {
            let class = classify_os_error(error.raw_os_error());
            Failure::new(class, format_args!("cannot delete {}: {error}", path.display()))
        })
    });
    deleted.map_err(|failure| failure.on(FILE_NULL))
}

pub fn file_sync(file: abi::File) -> Outcome {
    Ok(block_on(file.get()?.raw.sync())?)
}

fn check_resizable(file: abi::File, size: i64) -> Outcome<(&'static RawFile, u64)> {
    let file = file.get()?;
    let allowed = file.check_direction(Direction::Write).and(file.check_random_access());
    Ok((&file.raw, file.share_check(allowed.and(natural("the size", size)))? as u64))
}

pub fn file_set_size(file: abi::File, size: i64) -> Outcome {
    check_resizable(file, size).and_then(|(raw, size)| Ok(block_on(raw.set_size(size))?))
}

pub fn file_preallocate(file: abi::File, size: i64) -> Outcome {
    check_resizable(file, size).and_then(|(raw, size)| Ok(block_on(raw.preallocate(size))?))
}

pub fn file_get_size(file: abi::File, size: Ptr<i64>) -> Outcome {
    size.write(block_on(file.get()?.raw.get_size())? as i64)
}

pub fn file_get_amode(file: abi::File, access_mode: Ptr<i32>) -> Outcome {
    access_mode.write(file.get()?.access_mode)
}

pub fn file_get_atomicity(file: abi::File, flag: Ptr<i32>) -> Outcome {
    flag.write(file.get()?.raw.is_atomic())
}

pub fn file_set_atomicity(file: abi::File, flag: i32) -> Outcome {
    Ok(block_on(file.get()?.raw.set_atomic(flag != 0))?)
}

pub fn file_get_group(file: abi::File, into: Ptr<abi::Group>) -> Outcome {
    group::give(file.get()?.raw.comm().group().clone(), into)
}

pub fn file_get_info(file: abi::File, into: Ptr<abi::Info>) -> Outcome {
    let raw = &file.get()?.raw;
    let (hints, path) = (raw.hints(), raw.path().as_os_str().as_bytes());
    let mut entries = vec![
        ("cb_buffer_size".into(), hints.buffer_size.to_string().into()),
        ("cb_nodes".into(), hints.aggregator_count.min(raw.comm().size()).to_string().into()),
    ];
    entries.extend((path.len() <= MAX_INFO_VAL as usize).then(|| ("filename".into(), path.into())));
    Handle::create(Mutex::new(entries), into)
}

pub fn file_set_info(file: abi::File, info: abi::Info) -> Outcome {
    file.get()?.apply_hints(info)
}
