//! Sessions. All of a process's share its one engine, which runs until the process ends or calls
//! `MPI_Finalize`.

use parking_lot::Mutex;
use rankwise::Group;

use crate::comm::create::handler_given;
use crate::errors::owner::{HandlerOwner, HandlerSlot};
use crate::errors::{Outcome, fail};
use crate::handle::{Handle, Held, table_of};
use crate::p2p::buffered::Attachment;
use crate::pointer::{Ptr, natural};
use crate::{abi, environment, group, info};

const PROCESS_SETS: [(&str, abi::Comm); 2] =
    [("mpi://WORLD", abi::COMM_WORLD), ("mpi://SELF", abi::COMM_SELF)];

static OPEN: Mutex<Vec<Held<abi::Session>>> = Mutex::new(Vec::new());

pub struct Session {
    handler: HandlerSlot,
    pub buffer: Attachment,
}

impl Handle for abi::Session {
    table_of!(Session);
}

impl HandlerOwner for abi::Session {
    fn get_slot(session: &Session) -> &HandlerSlot {
        &session.handler
    }
}

/// The sessions that have not been finalized.
pub fn list_open() -> Vec<Held<abi::Session>> {
    OPEN.lock().clone()
}

pub fn session_init(
    _hints: abi::Info,
    handler: abi::Errhandler,
    new: Ptr<abi::Session>,
) -> Outcome {
    let session = Session { handler: handler_given(handler)?.into(), buffer: Attachment::new() };
    let handle = abi::Session::insert(session)?;
    let session = handle.hold()?;
    let opened = environment::start_engine().and_then(|()| new.write(handle));
    opened.map_err(|failure| failure.on(handle)).inspect_err(|_| handle.release())?;
    OPEN.lock().push(session);
    Ok(())
}

pub fn session_finalize(session: Ptr<abi::Session>) -> Outcome {
    let handle = session.read()?;
    let flushed = crate::p2p::buffered::session_flush_buffer(handle);
    flushed.map_err(|failure| failure.on(handle))?;
    OPEN.lock().retain(|open| open.handle != handle);
    let ended = environment::end_engine_if_unused().map_err(|failure| failure.on(handle));
    Handle::free(session).and(ended)
}

pub fn session_get_info(session: abi::Session, hints: Ptr<abi::Info>) -> Outcome {
    session.get()?;
    let level = if crate::guarded::concurrent() { "MULTIPLE" } else { "SERIALIZED" };
    info::create_with("thread_level", format!("MPI_THREAD_{level}"), hints)
}

pub fn session_get_num_psets(session: abi::Session, _hints: abi::Info, count: Ptr<i32>) -> Outcome {
    session.get().and_then(|_| count.write(PROCESS_SETS.len() as i32))
}

pub fn session_get_nth_pset(
    session: abi::Session,
    _hints: abi::Info,
    index: i32,
    length: Ptr<i32>,
    name: Ptr<u8>,
) -> Outcome {
    session.get()?;
    let out_of_range =
        || fail!(ERR_ARG, "there is no process set {index} among {}", PROCESS_SETS.len());
    let (text, _) = PROCESS_SETS.get(natural("n", index)?).ok_or_else(out_of_range)?;
    if length.read()? > 0 {
        name.write_text(text.as_bytes(), length.read()?)?;
    }
    length.write(text.len() as i32 + 1)
}

fn find_process_set(session: abi::Session, name: Ptr<u8>) -> Outcome<&'static Group> {
    session.get()?;
    let name = name.text()?;
    let unknown = || fail!(ERR_ARG, "no process set is named \"{}\"", name.escape_ascii());
    let found = PROCESS_SETS.iter().find(|(known, _)| known.as_bytes().eq_ignore_ascii_case(&name));
    Ok(found.ok_or_else(unknown)?.1.comm()?.group())
}

pub fn session_get_pset_info(
    session: abi::Session,
    name: Ptr<u8>,
    hints: Ptr<abi::Info>,
) -> Outcome {
    info::create_with("mpi_size", find_process_set(session, name)?.size().to_string(), hints)
}

pub fn group_from_session_pset(
    session: abi::Session,
    name: Ptr<u8>,
    new: Ptr<abi::Group>,
) -> Outcome {
    group::give(find_process_set(session, name)?.clone(), new)
}
