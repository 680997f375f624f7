//! Starting and ending, and what a rank can ask about its surroundings.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::thread::{self, ThreadId};

use rankwise::raw::{Conventions, TypeCheck, init_with};
use rustix::time::{ClockId, Timespec, clock_getres, clock_gettime};

use crate::errors::{Outcome, fail};
use crate::handle::Handle;
use crate::p2p::buffered;
use crate::pointer::{Address, Ptr};
use crate::{abi, comm, guarded, session};

/// Who called `MPI_Init`, and the level of threading that it got.
struct Initialization {
    process_id: u32,
    thread_id: ThreadId,
    level: i32,
}

static STARTED: OnceLock<Initialization> = OnceLock::new();
/// Whether the program has called `MPI_Finalize`.
static FINALIZED: AtomicBool = AtomicBool::new(false);
/// Whether the rank has left the job, which waits for its last session.
static HAS_LEFT: AtomicBool = AtomicBool::new(false);

pub const CONVENTIONS: Conventions =
    Conventions { types: TypeCheck::ByWidth, background_operators: false, sites: false };

fn start(level: i32) -> Outcome {
    if STARTED.get().is_some() {
        return Err(fail!(ERR_OTHER, "MPI has been initialized before"));
    }
    start_engine()?;
    note_initialization(level);
    Ok(())
}

/// Joins the job, unless `MPI_Init` or a session has.
pub fn start_engine() -> Outcome {
    static STARTING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let _starting = STARTING.lock();
    if HAS_LEFT.load(Acquire) {
        return Err(fail!(ERR_OTHER, "MPI_Finalize has ended this process's part in the job"));
    }
    if abi::COMM_WORLD.comm().is_err() {
        if std::env::var_os("RANKWISE_LINE_BUFFERED").is_some() {
            buffer_stdout_by_line();
        }
        comm::open(init_with(CONVENTIONS).wait()?);
    }
    Ok(())
}

/// Leaves the job, if `MPI_Finalize` has been called and no session is open.
pub fn end_engine_if_unused() -> Outcome {
    if FINALIZED.load(Acquire) && session::list_open().is_empty() && !HAS_LEFT.swap(true, AcqRel) {
        abi::COMM_WORLD.comm()?.finalize().wait()?;
    }
    Ok(())
}

/// Makes `world` the process's `MPI_COMM_WORLD`, at that `level` of threading.
pub fn open(world: rankwise::Comm, level: i32) {
    comm::open(world);
    note_initialization(level);
}

fn note_initialization(level: i32) {
    if level < abi::THREAD_MULTIPLE && session::list_open().is_empty() {
        guarded::take_turns();
    }
    let (process_id, thread_id) = (std::process::id(), thread::current().id());
    STARTED.get_or_init(|| Initialization { process_id, thread_id, level });
}

/// Makes C's `stdout` flush each line, as it would to the terminal that the launcher lacks.
fn buffer_stdout_by_line() {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: the C library owns the stream and locks it. It allows a new mode after a flush.
    unsafe {
        libc::fflush(stdout);
        libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IOLBF, 0);
    }
}

fn get_initialization() -> Outcome<&'static Initialization> {
    STARTED.get().ok_or_else(|| fail!(ERR_OTHER, "MPI_Init has not been called"))
}

pub fn init(_argc: Ptr<i32>, _argv: Address) -> Outcome {
    start(abi::THREAD_SINGLE)
}

pub fn init_thread(_argc: Ptr<i32>, _argv: Address, required: i32, provided: Ptr<i32>) -> Outcome {
    let level = required.clamp(abi::THREAD_SINGLE, abi::THREAD_MULTIPLE);
    start(level)?;
    // MPICH lets this one be null.
    provided.checked().map_or(Ok(()), |provided| provided.write(level))
}

pub fn finalize() -> Outcome {
    if FINALIZED.load(Acquire) {
        return Err(fail!(ERR_OTHER, "MPI has been finalized before"));
    }
    // A forked child inherits the rank's exit handlers, and must leave the job alone.
    if get_initialization()?.process_id != std::process::id() {
        FINALIZED.store(true, Release);
        HAS_LEFT.store(true, Release);
        return Ok(());
    }
    // Libraries clean up in these attributes' delete functions, while MPI still works.
    for comm in [abi::COMM_SELF, abi::COMM_WORLD] {
        comm.get()?.attributes.clear(comm.into())?;
        comm.get()?.buffer.abandon();
    }
    buffered::OF_PROCESS.abandon();
    FINALIZED.store(true, Release);
    end_engine_if_unused()
}

/// Ends every rank.
pub fn end_job(status: i32) -> ! {
    match abi::COMM_WORLD.comm() {
        Ok(world) if !HAS_LEFT.load(Acquire) => world.abort(status),
        // SAFETY: a null stream flushes all of C's. `exit` would run handlers that may fail in
        // MPI calls of their own, and come back here.
        _ => unsafe {
            libc::fflush(std::ptr::null_mut());
            libc::_exit(status)
        },
    }
}

pub fn abort(_comm: abi::Comm, status: i32) -> Outcome {
    end_job(status)
}

pub fn initialized(flag: Ptr<i32>) -> Outcome {
    flag.write(STARTED.get().is_some())
}

pub fn finalized(flag: Ptr<i32>) -> Outcome {
    flag.write(FINALIZED.load(Acquire))
}

pub fn is_thread_main(flag: Ptr<i32>) -> Outcome {
    flag.write(get_initialization()?.thread_id == thread::current().id())
}

pub fn query_thread(level: Ptr<i32>) -> Outcome {
    level.write(get_initialization()?.level)
}

pub fn get_version(version: Ptr<i32>, subversion: Ptr<i32>) -> Outcome {
    let numbers =
        if crate::standard::is_active() { (5, 0) } else { (abi::VERSION, abi::SUBVERSION) };
    version.write(numbers.0)?;
    subversion.write(numbers.1)
}

pub fn get_library_version(text: Ptr<u8>, length: Ptr<i32>) -> Outcome {
    let version = concat!("rankwise ", env!("CARGO_PKG_VERSION"));
    length.write(text.write_text(version.as_bytes(), abi::MAX_LIBRARY_VERSION_STRING)?)
}

pub fn get_processor_name(text: Ptr<u8>, length: Ptr<i32>) -> Outcome {
    let name = abi::COMM_WORLD.comm()?.host_name();
    length.write(text.write_text(name.as_bytes(), abi::MAX_PROCESSOR_NAME)?)
}

fn seconds(time: Timespec) -> f64 {
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

pub fn wtime() -> f64 {
    seconds(clock_gettime(ClockId::Monotonic))
}

pub fn wtick() -> f64 {
    seconds(clock_getres(ClockId::Monotonic))
}

/// MPI defines this as doing nothing: it is there for a profiling library to replace.
pub fn pcontrol(_level: i32) -> Outcome {
    Ok(())
}

pub fn get_address(location: Address, address: Ptr<i64>) -> Outcome {
    address.write(location.raw().expose_provenance() as i64)
}

pub fn aint_add(base: i64, displacement: i64) -> i64 {
    base.wrapping_add(displacement)
}

pub fn aint_diff(first: i64, second: i64) -> i64 {
    first.wrapping_sub(second)
}
