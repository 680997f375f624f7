//! The keeper: a forked process that is the parent of a host's ranks, and outlives them all.
//!
//! As a subreaper it inherits every orphan among their descendants, daemons included. When its
//! socket to the agent closes, by order or because the agent was killed, it kills children until
//! it has none. It has its own name and process group, so what kills the launcher misses it.

#![allow(unsafe_code)]

use std::{
    collections::HashMap,
    fs,
    io::{self, IoSlice, IoSliceMut},
    mem::MaybeUninit,
    os::fd::{AsFd, AsRawFd, OwnedFd, RawFd},
    panic::{AssertUnwindSafe, catch_unwind},
};

use rustix::{
    event::{PollFd, PollFlags, poll},
    io::{Errno, retry_on_intr},
    net::{
        self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags,
        SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
    },
    process::{self, Pid, Signal, WaitOptions},
};
use serde::{Deserialize, Serialize};
use tokio::{io::Interest, net::UnixStream};

use super::{
    channel,
    spawn::{self, RankSetup},
};
use crate::{
    protocol::{Ending, Plan},
    signals,
};

/// Room for the most descriptors that come with one packet.
const ENDS_SPACE: usize = rustix::cmsg_space!(ScmRights(5));

/// From the keeper to the agent, one to a packet. `local` is an index into the plan's ranks.
#[derive(Debug, Serialize, Deserialize)]
pub enum News {
    /// Comes with the agent's ends of the rank's sockets and pipes.
    Started {
        local: usize,
        pid: i32,
        cpus: Vec<usize>,
    },
    Ended {
        local: usize,
        ending: Ending,
    },
    Failed {
        status: i32,
        message: String,
    },
}

/// The agent's handle on its keeper.
pub struct Keeper {
    pid: Pid,
    socket: UnixStream,
    packet: Vec<u8>,
    /// The process groups of ranks that have not ended.
    groups: HashMap<usize, i32>,
}

impl Keeper {
    /// Starts the keeper, which starts the ranks with their `setups`.
    pub fn fork(plan: &Plan, setups: &[RankSetup]) -> io::Result<Keeper> {
        let (ours, theirs) = net::socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        let socket = channel::register(ours)?;
        // SAFETY: the child shares no lock with the parent's other threads but the allocator's,
        // which the C library keeps usable across fork, and the environment's, which nothing may
        // hold for writing while there are threads. It never returns into the parent's code.
        let pid = match unsafe { libc::fork() } {
            0 => {
                let _ = catch_unwind(AssertUnwindSafe(|| keep(plan, setups, &theirs)));
                // SAFETY: ends the process without running the parent's exit handlers.
                unsafe { libc::_exit(0) }
            }
            -1 => return Err(io::Error::last_os_error()),
            pid => Pid::from_raw(pid).expect("fork returns a positive number"),
        };
        Ok(Keeper { pid, socket, packet: vec![0; 16 << 10], groups: HashMap::new() })
    }

    /// The next news, or `None` once the keeper has exited. Cancel safe.
    pub async fn next(&mut self) -> io::Result<Option<(News, Vec<OwnedFd>)>> {
        let mut space = [MaybeUninit::uninit(); ENDS_SPACE];
        let mut ancillary = RecvAncillaryBuffer::new(&mut space);
        let flags = RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC;
        let mut receive = || loop {
            match net::recvmsg(
                &self.socket,
                &mut [IoSliceMut::new(&mut self.packet)],
                &mut ancillary,
                flags,
            ) {
                // Reported once if the keeper left a signal unread; its last packets follow.
                Err(Errno::CONNRESET) => {}
                result => return Ok(result?.bytes),
            }
        };
        let length = self.socket.async_io(Interest::READABLE, &mut receive).await?;
        if length == 0 {
            return Ok(None);
        }
        let mut ends = Vec::new();
        for message in ancillary.drain() {
            if let RecvAncillaryMessage::ScmRights(descriptors) = message {
                ends.extend(descriptors);
            }
        }
        let news = postcard::from_bytes(&self.packet[..length]).map_err(io::Error::other)?;
        match news {
            News::Started { local, pid, .. } => drop(self.groups.insert(local, pid)),
            News::Ended { local, .. } => drop(self.groups.remove(&local)),
            News::Failed { .. } => {}
        }
        Ok(Some((news, ends)))
    }

    /// Sends `signal` to the process group of every rank that has not ended.
    pub fn signal(&self, signal: i32) {
        let _ = net::send(&self.socket, &[signal as u8], SendFlags::DONTWAIT | SendFlags::NOSIGNAL);
    }

    /// Has every process killed. News of the ranks' endings still comes.
    pub fn kill(&self) {
        let _ = net::shutdown(&self.socket, net::Shutdown::Write);
    }

    /// Reaps the keeper, and does its last duty if it was killed.
    pub fn finish(self) {
        drop(self.socket);
        for group in self.groups.into_values().filter_map(Pid::from_raw) {
            let _ = process::kill_process_group(group, Signal::KILL);
        }
        let _ = retry_on_intr(|| process::waitpid(Some(self.pid), WaitOptions::empty()));
    }
}

/// The keeper's whole life.
fn keep(plan: &Plan, setups: &[RankSetup], agent: &OwnedFd) {
    let mut ranks = HashMap::new();
    if let Err(error) = watch(plan, setups, agent, &mut ranks) {
        let message = format!("cannot watch ranks on {}: {error}", plan.host);
        tell(agent, &News::Failed { status: 1, message }, &[]);
    }
    signal_ranks(&ranks, Signal::KILL);
    while reap(agent, &mut ranks, WaitOptions::NOHANG) {
        for child in children() {
            let _ = process::kill_process(child, Signal::KILL);
        }
        reap(agent, &mut ranks, WaitOptions::empty());
    }
}

/// Starts the ranks, and returns when no child is left or the agent's side closes.
fn watch(
    plan: &Plan,
    setups: &[RankSetup],
    agent: &OwnedFd,
    ranks: &mut HashMap<Pid, usize>,
) -> io::Result<()> {
    close_the_launchers_descriptors(agent.as_raw_fd())?;
    let endings = signals::hear_only_children()?;
    // This is 0 if the group's leader is outside the PID namespace, which a `Pid` cannot hold.
    // SAFETY: it takes no arguments and cannot fail.
    let foreground = unsafe { libc::getpgrp() };
    process::setpgid(None, None)?;
    process::set_child_subreaper(Some(process::getpid()))?;
    rustix::thread::set_name(c"rankwise-keeper")?;

    for (local, setup) in setups.iter().enumerate() {
        match spawn::rank(plan, local, setup, foreground) {
            Ok((pid, ends)) => {
                ranks.insert(pid, local);
                let news = News::Started { local, pid: pid.as_raw_pid(), cpus: setup.cpus.clone() };
                if !tell(agent, &news, &ends) {
                    return Ok(());
                }
            }
            Err(failure) => {
                tell(agent, &failure, &[]);
                break;
            }
        }
    }
    while reap(agent, ranks, WaitOptions::NOHANG) {
        let mut waits = [PollFd::new(agent, PollFlags::IN), PollFd::new(&endings, PollFlags::IN)];
        retry_on_intr(|| poll(&mut waits, None))?;
        let _ = rustix::io::read(&endings, &mut [0; size_of::<libc::signalfd_siginfo>()]);
        let mut order = [0];
        match net::recv(agent, &mut order, RecvFlags::DONTWAIT) {
            Err(Errno::AGAIN) => {}
            Ok((0, _)) | Err(_) => break,
            Ok(_) => {
                if let Some(signal) = Signal::from_named_raw(order[0].into()) {
                    signal_ranks(ranks, signal);
                }
            }
        }
    }
    Ok(())
}

fn signal_ranks(ranks: &HashMap<Pid, usize>, signal: Signal) {
    for &pid in ranks.keys() {
        // The rank with the terminal leads no group.
        let _ = process::kill_process_group(pid, signal)
            .or_else(|_| process::kill_process(pid, signal));
    }
}

/// Collects the children that have ended, and says whether any is left.
fn reap(agent: &OwnedFd, ranks: &mut HashMap<Pid, usize>, mut options: WaitOptions) -> bool {
    loop {
        match retry_on_intr(|| process::wait(options)) {
            Ok(Some((pid, status))) => {
                let ending = match status.terminating_signal() {
                    Some(signal) => Ending::Killed(signal),
                    None => Ending::Exited(status.exit_status().unwrap_or(1)),
                };
                if let Some(local) = ranks.remove(&pid) {
                    tell(agent, &News::Ended { local, ending }, &[]);
                }
                options = WaitOptions::NOHANG;
            }
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// False if the agent is gone.
fn tell(agent: &OwnedFd, news: &News, ends: &[OwnedFd]) -> bool {
    let packet = postcard::to_vec(news).expect("news is plain data");
    let ends: Vec<_> = ends.iter().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); ENDS_SPACE];
    let mut ancillary = SendAncillaryBuffer::new(&mut space);
    ancillary.push(SendAncillaryMessage::ScmRights(&ends));
    net::sendmsg(agent, &[IoSlice::new(&packet)], &mut ancillary, SendFlags::NOSIGNAL).is_ok()
}

fn numbered_entries(directory: &str) -> io::Result<Vec<i32>> {
    let entries = fs::read_dir(directory)?.flatten();
    Ok(entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect())
}

/// This process's children. Their numbers cannot be reused, since only this process reaps them.
fn children() -> impl Iterator<Item = Pid> {
    let options = process::WaitIdOptions::EXITED
        | process::WaitIdOptions::NOHANG
        | process::WaitIdOptions::NOWAIT;
    let all = numbered_entries("/proc").unwrap_or_default().into_iter().filter_map(Pid::from_raw);
    all.filter(move |&pid| process::waitid(process::WaitId::Pid(pid), options).is_ok())
}

/// Closes what `exec` would. A copy held here would keep a peer from seeing the launcher's end.
fn close_the_launchers_descriptors(kept: RawFd) -> io::Result<()> {
    for descriptor in numbered_entries("/proc/self/fd")?.into_iter().filter(|&open| open != kept) {
        // SAFETY: the values that own these descriptors are never used or dropped in this process.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) == libc::FD_CLOEXEC {
                libc::close(descriptor);
            }
        }
    }
    Ok(())
}
