//! Starting one rank. This runs in the keeper, which has one thread.

#![allow(unsafe_code)]

use std::{
    ffi::OsString,
    io::{self, ErrorKind},
    os::{
        fd::{AsFd, OwnedFd},
        unix::{net::UnixStream, process::CommandExt},
    },
    path::Path,
    process::{Command, Stdio},
};

use rankwise_transport::{
    bootstrap::reconnect,
    machine::{self, AffinityMask},
    settings,
};
use rustix::{
    io::{FdFlags, fcntl_dupfd_cloexec, fcntl_setfd},
    process::Pid,
};

use super::{
    environment,
    keeper::News,
    terminal::{MAX_TERMINALS, open_terminal},
};
use crate::{
    protocol::{Input, Plan, Stdout},
    signals,
};

/// Above the numbers that wrapper scripts redirect.
const FIRST_SOCKET: i32 = 20;
/// Rows and columns, for output that no terminal shows.
const DEFAULT_TERMINAL_SIZE: (u16, u16) = (24, 80);

/// What the agent has prepared for one rank.
pub struct RankSetup {
    /// Empty for a rank that is not bound.
    pub cpus: Vec<usize>,
    /// The value of [`reconnect::VARIABLE`].
    pub reconnect_address: String,
}

/// Starts the rank at index `local` of `plan`. Returns the agent's ends of its PMI socket, its
/// control socket, and whichever of standard output, error and input it serves, in that order.
pub fn rank(
    plan: &Plan,
    local: usize,
    setup: &RankSetup,
    foreground: libc::pid_t,
) -> Result<(Pid, Vec<OwnedFd>), News> {
    let (rank, host) = (&plan.ranks[local], &plan.host);
    let program = &plan.programs[rank.program];
    if !program.directory.is_dir() {
        let directory = program.directory.display();
        let message = format!("the working directory {directory} does not exist on {host}");
        return Err(News::Failed { status: 1, message });
    }
    let wrapper = rank.wrapper.iter().map(OsString::from);
    let words: Vec<_> = wrapper.chain(program.command.iter().cloned()).collect();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(&program.directory);

    start(command, plan, local, setup, foreground).map_err(|error| {
        let error = machine::explain_task_limit(error, super::count_tasks(plan));
        let path = Path::new(&words[0]);
        let mut message = format!("cannot run {} on {host}: {error}", path.display());
        let missing = error.kind() == ErrorKind::NotFound;
        if missing && path.components().count() == 1 && program.directory.join(path).is_file() {
            message +=
                &format!("; for the one in the working directory, write ./{}", path.display());
        }
        News::Failed { status: if missing { 127 } else { 126 }, message }
    })
}

fn start(
    mut command: Command,
    plan: &Plan,
    local: usize,
    RankSetup { cpus, reconnect_address }: &RankSetup,
    foreground: libc::pid_t,
) -> io::Result<(Pid, Vec<OwnedFd>)> {
    let ((pmi, ranks_pmi), (control, ranks_control)) = (socket_pair()?, socket_pair()?);
    let (input, mut stdout_terminal) = (plan.ranks[local].input, None);
    if input == Input::Terminal {
        command.process_group(foreground);
    } else {
        // A group of its own lets a signal reach a wrapper's children too.
        command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
        stdout_terminal = attach_terminal(&mut command, plan.stdout, local);
    }
    // The job's variables come after those of the terminal, so that `-x` overrides them.
    environment::apply(&mut command, plan, local, ranks_pmi.as_fd(), ranks_control.as_fd())?;
    command.env(reconnect::VARIABLE, reconnect_address).stdin(match input {
        Input::Nothing => Stdio::null(),
        Input::Relayed => Stdio::piped(),
        Input::Inherited | Input::Terminal => Stdio::inherit(),
    });

    let affinity = (!cpus.is_empty()).then(|| AffinityMask::new(cpus));
    signals::end_with_this_thread(&mut command);
    let prepare = move || {
        if let Some(mask) = &affinity {
            mask.apply()?;
        }
        signals::block_only([]);
        Ok(())
    };
    // SAFETY: `prepare` only makes system calls.
    let mut child = unsafe { command.pre_exec(prepare) }.spawn()?;

    let mut ends = vec![pmi, control];
    ends.extend(stdout_terminal.or(child.stdout.take().map(OwnedFd::from)));
    ends.extend(child.stderr.take().map(OwnedFd::from));
    ends.extend(child.stdin.take().map(OwnedFd::from));
    Ok((Pid::from_child(&child), ends))
}

/// Gives `command` a pseudo-terminal as standard output if `stdout` asks for one, and returns the
/// agent's end. If there is none to be had, it asks the rank to flush each line to its pipe.
fn attach_terminal(command: &mut Command, stdout: Stdout, local: usize) -> Option<OwnedFd> {
    let Stdout::Terminal { display_size } = stdout else { return None };
    let size = display_size.unwrap_or(DEFAULT_TERMINAL_SIZE);
    let Some(Ok((master, slave))) = (local < MAX_TERMINALS).then(|| open_terminal(size)) else {
        let variables =
            [settings::LINE_BUFFERED, "PYTHONUNBUFFERED", "GFORTRAN_UNBUFFERED_PRECONNECTED"];
        command.envs(variables.map(|name| (name, "1")));
        return None;
    };
    if display_size.is_none() {
        // Keeps colours and cursor movements out of files and pipes.
        command.env("TERM", "dumb");
    }
    command.stdout(slave);
    Some(master)
}

/// The agent's end, and an end that survives `exec`.
fn socket_pair() -> io::Result<(OwnedFd, OwnedFd)> {
    let (ours, theirs) = UnixStream::pair()?;
    let theirs = fcntl_dupfd_cloexec(theirs, FIRST_SOCKET)?;
    fcntl_setfd(&theirs, FdFlags::empty())?;
    Ok((ours.into(), theirs))
}
