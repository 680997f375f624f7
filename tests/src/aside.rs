//! A channel between ranks 0 and 1 that the library knows nothing of.
//!
//! It orders events without sleeping, and a rank blocked on it stands for one that computes.

use std::io::{Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};

use rankwise::Comm;

use crate::process::Process;
use crate::wait_until;

/// One end of the channel.
pub struct Aside {
    stream: UnixStream,
    /// The process at the other end.
    pub peer: Process,
}

impl Aside {
    /// Blocks until the other of the two ranks has made this call.
    pub fn open(comm: &Comm) -> Aside {
        let name = format!("rankwise-aside-{}", std::os::unix::process::parent_id());
        let address = SocketAddr::from_abstract_name(name).unwrap();
        let mut stream = None;
        if comm.rank() == 0 {
            stream = Some(UnixListener::bind_addr(&address).unwrap().accept().unwrap().0);
        }
        wait_until("rank 0 listens", || {
            stream = stream.take().or_else(|| UnixStream::connect_addr(&address).ok());
            stream.is_some()
        });
        let stream = stream.unwrap();
        let peer = Process(rustix::net::sockopt::socket_peercred(&stream).unwrap().pid);
        Aside { stream, peer }
    }

    /// Ends one [`wait`](Self::wait) of the other rank.
    pub fn signal(&self) {
        (&self.stream).write_all(&[0]).unwrap();
    }

    /// Blocks the thread until the other rank signals.
    pub fn wait(&self) {
        (&self.stream).read_exact(&mut [0]).unwrap();
    }
}
