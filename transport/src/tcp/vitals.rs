//! What the kernel has yet to deliver on a connection.

use std::{io, net::TcpStream, os::fd::AsRawFd};

/// How many written bytes the peer would miss if the connection were reset now.
pub fn undelivered(socket: &TcpStream) -> io::Result<usize> {
    // Loopback loses nothing, so its delayed acknowledgements need not be waited for.
    let lossless = socket.peer_addr()?.ip().is_loopback();
    let request = if lossless { libc::SIOCOUTQNSD as libc::Ioctl } else { libc::TIOCOUTQ };
    let mut bytes: libc::c_int = 0;
    // SAFETY: both requests write one `int`.
    match unsafe { libc::ioctl(socket.as_raw_fd(), request, &raw mut bytes) } {
        0 => Ok(bytes as usize),
        _ => Err(io::Error::last_os_error()),
    }
}
