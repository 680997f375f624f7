//! Dynamic processes: spawning, ports and names.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rankwise::{Comm, Program};

use super::create::{New, bear, give};
use crate::abi;
use crate::errors::{Failure, Outcome, fail};
use crate::group::rank_from;
use crate::handle::Handle;
use crate::pointer::{Address, Ptr, counted};
use crate::standard::callback::translate_code;

/// The handle that `MPI_Comm_get_parent` has given, until it is freed.
static PARENT: Mutex<abi::Comm> = Mutex::new(abi::COMM_NULL);

/// The strings of a list that ends with a null, or is null.
fn read_arguments(argv: Address) -> Outcome<Vec<OsString>> {
    let mut arguments = Vec::new();
    while !argv.is(0)
        && let argument = argv.cast::<Ptr<u8>>().read_at(arguments.len())?
        && !argument.is(0)
    {
        arguments.push(OsString::from_vec(argument.text()?));
    }
    Ok(arguments)
}

/// A program and its rank count, from its arguments and the hints `path`, `wdir` and `host`.
fn read_program(
    command: Ptr<u8>,
    argv: Address,
    count: i32,
    hints: abi::Info,
) -> Outcome<(Program, usize)> {
    let get_hint = |key| Outcome::Ok(hints.hint(key)?.map(OsString::from_vec));
    let (command, directory) =
        (PathBuf::from(OsString::from_vec(command.text()?)), get_hint("wdir")?);
    // As under other MPIs, a program is also found in the directories of the caller and the child.
    let path = get_hint("path")?;
    let directories = path.iter().flat_map(std::env::split_paths);
    let directories = directories.chain(directory.iter().map(PathBuf::from)).chain([".".into()]);
    let mut candidates = directories.filter_map(|it| std::path::absolute(it.join(&command)).ok());
    let executable = candidates.find(|it| is_executable(it)).unwrap_or_else(|| command.clone());
    let count = counted(count)?;
    let mut program = Program::new(executable).args(read_arguments(argv)?).ranks(count);
    if let Some(directory) = directory {
        program = program.current_dir(directory);
    }
    if let Some(host) = get_hint("host")? {
        program = program.host(host.to_string_lossy());
    }
    Ok((program, count))
}

fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

fn spawn(
    read_programs: impl FnOnce() -> Outcome<Vec<(Program, usize)>>,
    (root, comm): (i32, abi::Comm),
    new: New,
    codes: Ptr<i32>,
) -> Outcome {
    // The other ranks wait for the root, so it takes part even if its arguments are wrong.
    let read = if comm.has_rank(root) { read_programs() } else { Ok(Vec::new()) };
    let (programs, counts): (Vec<_>, Vec<_>) = read.iter().flatten().cloned().unzip();
    let spawned = comm.comm()?.spawn(programs, rank_from(root)?).wait();
    let (code, count) = match &spawned {
        Ok(children) => (abi::SUCCESS, children.remote_size()),
        Err(_) => (translate_code(abi::ERR_SPAWN), counts.iter().sum()),
    };
    if !codes.is(0) {
        codes.write_all(std::iter::repeat_n(code, count))?;
    }
    read?;
    bear(comm, spawned?, new)
}

pub fn comm_spawn(
    command: Ptr<u8>,
    argv: Address,
    count: i32,
    hints: abi::Info,
    root: i32,
    comm: abi::Comm,
    new: New,
    codes: Ptr<i32>,
) -> Outcome {
    spawn(|| Ok(vec![read_program(command, argv, count, hints)?]), (root, comm), new, codes)
}

pub fn comm_spawn_multiple(
    program_count: i32,
    commands: Address,
    argvs: Address,
    counts: Ptr<i32>,
    hints: Ptr<abi::Info>,
    root: i32,
    comm: abi::Comm,
    new: New,
    codes: Ptr<i32>,
) -> Outcome {
    let read_one = |index| {
        let argv = if argvs.is(0) { argvs } else { argvs.cast().read_at(index)? };
        read_program(
            commands.cast().read_at(index)?,
            argv,
            counts.read_at(index)?,
            hints.read_at(index)?,
        )
    };
    spawn(|| (0..counted(program_count)?).map(read_one).collect(), (root, comm), new, codes)
}

pub fn comm_get_parent(into: New) -> Outcome {
    let mut handle = PARENT.lock();
    if let Some(parent) = abi::COMM_WORLD.comm()?.take_parent() {
        give(Some(parent), None, Ptr::lent(&mut handle))?;
        handle.get()?.rename("MPI_COMM_PARENT".into());
    }
    into.write(*handle)
}

pub(super) fn forget_parent(freed: abi::Comm) {
    let mut handle = PARENT.lock();
    if *handle == freed {
        *handle = abi::COMM_NULL;
    }
}

fn read_name(name: Ptr<u8>) -> Outcome<String> {
    Ok(String::from_utf8_lossy(&name.text()?).into())
}

/// The port, which only the root gives. One that cannot be read fails on all ranks as unknown.
fn read_port(port: Ptr<u8>, root: i32, comm: abi::Comm) -> String {
    comm.has_rank(root).then(|| read_name(port).ok()).flatten().unwrap_or_default()
}

pub fn comm_accept(
    port: Ptr<u8>,
    _hints: abi::Info,
    root: i32,
    comm: abi::Comm,
    new: New,
) -> Outcome {
    bear(comm, comm.comm()?.accept(&read_port(port, root, comm), rank_from(root)?).wait()?, new)
}

pub fn comm_connect(
    port: Ptr<u8>,
    _hints: abi::Info,
    root: i32,
    comm: abi::Comm,
    new: New,
) -> Outcome {
    bear(comm, comm.comm()?.connect(&read_port(port, root, comm), rank_from(root)?).wait()?, new)
}

/// Sends `port` over `socket`, and returns the other end's.
fn exchange_ports(socket: i32, port: &str) -> Outcome<String> {
    // SAFETY: the program lends a connected socket, which is not closed here.
    let mut socket = ManuallyDrop::new(unsafe { std::fs::File::from_raw_fd(socket) });
    let mut name = port.as_bytes().to_vec();
    name.resize(abi::MAX_PORT_NAME as usize, 0);
    let exchanged = socket.write_all(&name).and_then(|()| socket.read_exact(&mut name));
    exchanged.map_err(|error| fail!(ERR_OTHER, "cannot use the socket: {error}"))?;
    Ok(String::from_utf8_lossy(&name).trim_end_matches('\0').into())
}

/// The end whose port has the lesser name accepts. Each first makes sure that the other's port is
/// of this job, so that neither blocks on a port that it cannot reach.
pub fn comm_join(socket: i32, new: New) -> Outcome {
    let alone = abi::COMM_SELF.comm()?.alone();
    let socket = counted(socket)? as i32;
    let ours = alone.open_port().wait()?;
    alone.publish_name(&ours, &ours).wait()?;
    let join = || -> Outcome<Comm> {
        let theirs = exchange_ports(socket, &ours)?;
        let other_job = |_| fail!(ERR_PORT, "the other end of the socket is not of this job");
        alone.lookup_name(&theirs).wait().map_err(other_job)?;
        match ours < theirs {
            true => Ok(alone.accept(&ours, 0).wait()?),
            false => Ok(alone.connect(&theirs, 0).wait()?),
        }
    };
    let joined = join();
    alone.unpublish_name(&ours).wait()?;
    alone.close_port(&ours).wait()?;
    bear(abi::COMM_SELF, joined?, new)
}

pub fn open_port(_hints: abi::Info, port: Ptr<u8>) -> Outcome {
    let name = abi::COMM_WORLD.comm()?.open_port().wait()?;
    port.write_text(name.as_bytes(), abi::MAX_PORT_NAME).map(drop)
}

pub fn close_port(port: Ptr<u8>) -> Outcome {
    Ok(abi::COMM_WORLD.comm()?.close_port(&read_name(port)?).wait()?)
}

pub fn publish_name(service: Ptr<u8>, _hints: abi::Info, port: Ptr<u8>) -> Outcome {
    let (service, port) = (read_name(service)?, read_name(port)?);
    let published = abi::COMM_WORLD.comm()?.publish_name(&service, &port).wait();
    published.map_err(|error| Failure::from(error).with_code(abi::ERR_SERVICE))
}

pub fn unpublish_name(service: Ptr<u8>, _hints: abi::Info, _port: Ptr<u8>) -> Outcome {
    let unpublished = abi::COMM_WORLD.comm()?.unpublish_name(&read_name(service)?).wait();
    unpublished.map_err(|error| Failure::from(error).with_code(abi::ERR_SERVICE))
}

pub fn lookup_name(service: Ptr<u8>, _hints: abi::Info, port: Ptr<u8>) -> Outcome {
    let name = abi::COMM_WORLD.comm()?.lookup_name(&read_name(service)?).wait()?;
    port.write_text(name.as_bytes(), abi::MAX_PORT_NAME).map(drop)
}
