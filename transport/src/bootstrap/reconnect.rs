//! New sockets to the agent, for a rank whose wrapper has closed the inherited ones.
//!
//! The rank sends the agent one end each of two socket pairs, in a datagram to an abstract Unix
//! socket. A token from the rank's environment shows that it belongs to the job.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixStream};
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

use crate::{Secret, auth::Credentials};

/// Holds `SOCKET_NAME:TOKEN`.
pub const VARIABLE: &str = "PMI_RANKWISE_AGENT";
/// The agent's first byte on a PMI socket that it accepts. It closes one that it refuses.
pub const ACCEPTED: u8 = b'+';

const REPLY_TIMEOUT: Duration = Duration::from_secs(60);
/// A rank as a little-endian `u32`, and its token.
const REQUEST_BYTES: usize = 4 + 32;
const CONTROL_SPACE: usize = rustix::cmsg_space!(ScmRights(2));

/// The agent's socket for requests.
#[derive(Debug)]
pub struct Listener {
    socket: UnixDatagram,
    name: String,
    signer: Credentials,
}

/// A rank's request to be served on new sockets.
#[derive(Debug)]
pub struct Request {
    /// The rank in the job.
    pub rank: u32,
    /// The agent's ends of the PMI socket and the control socket.
    pub sockets: [OwnedFd; 2],
}

impl Listener {
    /// Binds a socket with a random name.
    pub fn bind() -> io::Result<Listener> {
        let name = format!("rankwise-agent-{}", hex::encode(&Secret::random()?.0[..8]));
        let socket = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(&name)?)?;
        let signer = Credentials { secret: Secret::random()?, purpose: "reconnect", identity: 0 };
        Ok(Listener { socket, name, signer })
    }

    /// The value of [`VARIABLE`] for `rank`.
    pub fn describe(&self, rank: u32) -> String {
        format!("{}:{}", self.name, hex::encode(self.signer.sign(&[&rank.to_le_bytes()])))
    }

    /// Takes one datagram without blocking. It is `None` unless it is a valid request.
    pub fn receive(&self) -> io::Result<Option<Request>> {
        let (mut bytes, mut space) = ([0; REQUEST_BYTES], [MaybeUninit::uninit(); CONTROL_SPACE]);
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let flags = RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC;
        recvmsg(&self.socket, &mut [IoSliceMut::new(&mut bytes)], &mut control, flags)?;
        let sockets = control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(sockets) => Vec::from_iter(sockets).try_into().ok(),
            _ => None,
        });
        let (rank, token) = bytes.split_first_chunk().expect("a request starts with a rank");
        let sockets = sockets.filter(|_| self.signer.verify(&[rank], token).is_ok());
        Ok(sockets.map(|sockets| Request { rank: u32::from_le_bytes(*rank), sockets }))
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

/// This rank's new PMI socket and control socket, unless the agent refuses or cannot be reached.
pub(super) fn request_sockets() -> Option<(UnixStream, UnixStream)> {
    let rank = std::env::var("PMI_RANK").ok()?.parse().ok()?;
    let (mut pmi, control) = send_request(&std::env::var(VARIABLE).ok()?, rank).ok()?;
    let mut reply = [0];
    pmi.set_read_timeout(Some(REPLY_TIMEOUT)).and_then(|()| pmi.read_exact(&mut reply)).ok()?;
    pmi.set_read_timeout(None).ok()?;
    (reply == [ACCEPTED]).then_some((pmi, control))
}

fn send_request(description: &str, rank: u32) -> io::Result<(UnixStream, UnixStream)> {
    let (name, token) = description.split_once(':').ok_or(io::ErrorKind::InvalidInput)?;
    let (rank, token) = (rank.to_le_bytes(), hex::decode(token).map_err(io::Error::other)?);
    let socket = UnixDatagram::unbound()?;
    socket.connect_addr(&SocketAddr::from_abstract_name(name)?)?;
    let ((pmi, agent_pmi), (control, agent_control)) = (UnixStream::pair()?, UnixStream::pair()?);
    let ends = [agent_pmi.as_fd(), agent_control.as_fd()];
    let mut space = [MaybeUninit::uninit(); CONTROL_SPACE];
    let mut rights = SendAncillaryBuffer::new(&mut space);
    rights.push(SendAncillaryMessage::ScmRights(&ends));
    let parts = [IoSlice::new(&rank), IoSlice::new(&token)];
    retry_on_intr(|| sendmsg(&socket, &parts, &mut rights, SendFlags::NOSIGNAL))?;
    Ok((pmi, control))
}

#[test]
fn a_token_is_valid_only_for_its_own_rank() {
    let listener = Listener::bind().unwrap();
    for (claimed_rank, expected) in [(3, Some(3)), (4, None)] {
        send_request(&listener.describe(3), claimed_rank).unwrap();
        assert_eq!(listener.receive().unwrap().map(|request| request.rank), expected);
    }
}
