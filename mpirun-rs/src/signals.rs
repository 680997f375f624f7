//! Signals: their names, hearing them, and keeping them from a thread.

#![allow(unsafe_code)]

use std::{
    io,
    mem::MaybeUninit,
    os::{
        fd::{FromRawFd, OwnedFd},
        unix::process::CommandExt,
    },
    process::Command,
    ptr,
};

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use rustix::process::{Signal, set_parent_process_death_signal};
use tokio::signal::unix::{SignalKind, signal};

/// Passed to the ranks, and the end of the job.
pub const FATAL: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];

/// Asks for the stall report. A terminal sends it for Ctrl-\\.
pub const REPORT: i32 = SIGQUIT;

/// Passed to the ranks, and nothing more.
pub const PASSED: [i32; 2] = [SIGUSR1, SIGUSR2];

pub fn name(signal: i32) -> String {
    macro_rules! names {
        ($($name:ident)+) => {
            match signal {
                $(libc::$name => stringify!($name).into(),)+
                _ => format!("signal {signal}"),
            }
        };
    }
    names!(SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV
        SIGUSR2 SIGPIPE SIGALRM SIGTERM SIGXCPU SIGXFSZ SIGSYS)
}

/// Calls `heard` for each of `signals` that arrives, for as long as the local task set runs.
pub fn listen(
    signals: impl IntoIterator<Item = i32>,
    heard: impl Fn(i32) + Clone + 'static,
) -> io::Result<()> {
    // Under nohup a hang-up stays ignored.
    for number in signals.into_iter().filter(|&number| number != SIGHUP || !is_ignored(number)) {
        let (mut arrivals, heard) = (signal(SignalKind::from_raw(number))?, heard.clone());
        tokio::task::spawn_local(async move {
            while arrivals.recv().await.is_some() {
                heard(number);
            }
        });
    }
    Ok(())
}

fn is_ignored(signal: i32) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action this only fills `action`, for which zeroes are also valid.
    unsafe {
        libc::sigaction(signal, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

fn set_of(signals: impl IntoIterator<Item = i32>) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set, and `sigaddset` refuses a bad number.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

/// Blocks `signals` in this thread, and no others. Safe between `fork` and `exec`.
pub fn block_only(signals: impl IntoIterator<Item = i32>) {
    // SAFETY: the set is initialised, and the old mask is not asked for.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &set_of(signals), ptr::null_mut()) };
}

/// Blocks every signal, and returns a descriptor that is readable after a child has ended.
pub fn hear_only_children() -> io::Result<OwnedFd> {
    block_only(1..=libc::SIGRTMAX());
    // SAFETY: the default action runs no code, the set is initialised, and the descriptor is new.
    unsafe {
        // If ignoring SIGCHLD is inherited, the kernel discards children's statuses.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        match libc::signalfd(-1, &set_of([libc::SIGCHLD]), libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(OwnedFd::from_raw_fd(descriptor)),
        }
    }
}

/// Has the kernel kill the process that `command` starts when the calling thread ends.
pub fn end_with_this_thread(command: &mut Command) {
    let request = || Ok(set_parent_process_death_signal(Some(Signal::KILL))?);
    // SAFETY: `request` makes one system call.
    unsafe { command.pre_exec(request) };
}
