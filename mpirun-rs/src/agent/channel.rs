//! A socket to a rank that never makes the agent wait: what does not fit is queued.

use std::{io, os::fd::OwnedFd};

use rustix::{
    buffer::spare_capacity,
    io::Errno,
    net::{RecvFlags, SendFlags, recv, send},
};
use tokio::{io::Interest, net::UnixStream};

/// More than a socket's buffer holds, so one [`Channel::receive`] gets all that a dead rank wrote.
const MOST_AT_ONCE: usize = 4 << 20;

/// Hands a Unix socket of any type to the reactor.
pub fn register(socket: OwnedFd) -> io::Result<UnixStream> {
    rustix::io::ioctl_fionbio(&socket, true)?;
    UnixStream::from_std(socket.into())
}

pub struct Channel {
    socket: UnixStream,
    pub received: Vec<u8>,
    unsent: Vec<u8>,
    open: bool,
}

impl Channel {
    pub fn new(socket: OwnedFd) -> io::Result<Channel> {
        let socket = register(socket)?;
        Ok(Channel { socket, received: Vec::new(), unsent: Vec::new(), open: true })
    }

    /// Waits for the socket, and moves bytes both ways. Cancel safe; never returns once closed.
    pub async fn turn(&mut self) {
        let interest = match (self.open, self.unsent.is_empty()) {
            (false, _) => std::future::pending().await,
            (true, true) => Interest::READABLE,
            (true, false) => Interest::READABLE | Interest::WRITABLE,
        };
        self.open = self.socket.ready(interest).await.is_ok();
        self.send(&[]);
        let drained = self.receive();
        // What was just found to block is waited for next time.
        for (blocks, interest) in
            [(drained, Interest::READABLE), (!self.unsent.is_empty(), Interest::WRITABLE)]
        {
            if blocks {
                let _ =
                    self.socket.try_io(interest, || Err::<(), _>(io::ErrorKind::WouldBlock.into()));
            }
        }
    }

    /// Reads all that has arrived, whether or not the reactor has noticed it. True if it
    /// found the socket empty.
    pub fn receive(&mut self) -> bool {
        let start = self.received.len();
        while self.open && self.received.len() - start < MOST_AT_ONCE {
            self.received.reserve(1024);
            match recv(&self.socket, spare_capacity(&mut self.received), RecvFlags::DONTWAIT) {
                Err(Errno::AGAIN) => return true,
                Ok((0, _)) | Err(_) => self.open = false,
                Ok(_) => {}
            }
        }
        false
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.unsent.extend_from_slice(bytes);
        while !self.unsent.is_empty() {
            match send(&self.socket, &self.unsent, SendFlags::DONTWAIT | SendFlags::NOSIGNAL) {
                Ok(sent) => drop(self.unsent.drain(..sent)),
                Err(Errno::AGAIN) => break,
                Err(_) => self.unsent.clear(),
            }
        }
    }

    /// Gives up on a rank that talks nonsense.
    pub fn close(&mut self) {
        self.open = false;
        self.received = Vec::new();
    }
}
