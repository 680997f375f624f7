//! Taking over the sockets that a launcher left open for this process.
//!
//! Variables outlive descriptors: a rank's child inherits `PMI_FD` but not the socket, and the
//! number may by then stand for something else. So nothing is written before the checks here.

use std::{
    io,
    os::{
        fd::{AsRawFd, BorrowedFd, FromRawFd, RawFd},
        unix::net::UnixStream,
    },
    sync::atomic::{AtomicBool, Ordering},
};

use rustix::io::FdFlags;

use super::reconnect;
use crate::settings::CONTROL;

/// The value of `RANKWISE_CONTROL` for a rank that inherits these two sockets.
pub fn describe_sockets(pmi: BorrowedFd<'_>, control: BorrowedFd<'_>) -> io::Result<String> {
    Ok(format!("{},{}", describe(pmi)?, describe(control)?))
}

fn describe(socket: BorrowedFd<'_>) -> io::Result<String> {
    Ok(format!("{}:{}", socket.as_raw_fd(), rustix::fs::fstat(socket)?.st_ino))
}

/// The PMI socket, and under mpirun-rs the control socket.
pub(super) fn adopt(pmi: RawFd) -> io::Result<(UnixStream, Option<UnixStream>)> {
    static ADOPTED: AtomicBool = AtomicBool::new(false);
    if ADOPTED.swap(true, Ordering::Relaxed) {
        return Err(io::Error::other("this process has already joined its job"));
    }
    let number = |description: &str| description.split_once(':')?.0.parse::<RawFd>().ok();
    let described = std::env::var(CONTROL).unwrap_or_default();
    // Another PMI descriptor means another launcher, itself started by mpirun-rs.
    let sockets = match described.split_once(',').filter(|(first, _)| number(first) == Some(pmi)) {
        Some((first, second)) => take(pmi, Some(first))
            .zip(number(second).and_then(|control| take(control, Some(second))))
            .or_else(reconnect::request_sockets)
            .map(|(pmi, control)| (pmi, Some(control))),
        None => take(pmi, None).map(|pmi| (pmi, None)),
    };
    sockets.ok_or_else(|| {
        io::Error::other(format!(
            "PMI_FD={pmi} is not the launcher's socket. Except under mpirun-rs, a wrapper must leave \
             inherited descriptors open; a rank's child that is a job of its own must not inherit PMI_FD, PMI_SIZE and \
             RANKWISE_SIZE"
        ))
    })
}

/// Owns descriptor `number` if it is an inherited socket that fits `description`.
fn take(number: RawFd, description: Option<&str>) -> Option<UnixStream> {
    // SAFETY: F_GETFD only reads a descriptor's flags, and fails if there is no such descriptor.
    let flags = unsafe { libc::fcntl(number, libc::F_GETFD) };
    // A descriptor that closes on exec was opened by this process.
    if flags != 0 {
        return None;
    }
    // SAFETY: the descriptor is open, and is only inspected through this borrow.
    let socket = unsafe { BorrowedFd::borrow_raw(number) };
    let fits = match description {
        Some(description) => describe(socket).ok()? == description,
        None => is_half_of_anothers_pair(socket),
    };
    if !fits {
        return None;
    }
    rustix::io::fcntl_setfd(socket, FdFlags::CLOEXEC).ok()?;
    // SAFETY: the launcher opened it for this purpose alone, and `adopt` runs once.
    let socket = unsafe { UnixStream::from_raw_fd(number) };
    socket.set_nonblocking(false).ok()?;
    Some(socket)
}

/// Whether another process made `socket` with `socketpair`, as Slurm, Hydra and Flux do.
fn is_half_of_anothers_pair(socket: BorrowedFd<'_>) -> bool {
    let mut maker = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut length = size_of_val(&maker) as libc::socklen_t;
    // SAFETY: `maker` is writable for `length` bytes. (rustix's wrapper cannot hold the pid 0 that
    // a launcher outside this pid namespace has.)
    let failed = unsafe {
        let maker = (&raw mut maker).cast();
        libc::getsockopt(
            socket.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            maker,
            &mut length,
        )
    };
    let unnamed = socket2::SockRef::from(&socket).peer_addr().is_ok_and(|peer| peer.is_unnamed());
    failed == 0 && unnamed && maker.pid as u32 != std::process::id()
}
