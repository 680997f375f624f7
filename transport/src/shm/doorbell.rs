//! A rank's one Unix socket. It carries the shared memory at the start, and wake-ups afterwards.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::io::{Errno, retry_on_intr};
use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketAddrUnix, SocketFlags, SocketType,
};

use crate::{Secret, auth::Credentials};

/// How long the ranks of a host wait for each other, having all just met in the exchange.
const HANDOVER_LIMIT: Duration = Duration::from_secs(60);

/// Bounds the work that strangers' datagrams can cause in one call.
const MOST_DRAINED: usize = 64;

const PROOF: usize = 32;

/// The random part of a socket's name in the abstract namespace.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Name(u64);

impl Name {
    fn address(self) -> io::Result<SocketAddrUnix> {
        Ok(SocketAddrUnix::new_abstract_name(format!("rankwise-{:016x}", self.0).as_bytes())?)
    }

    /// Whether the socket has been closed, as it is when its process ends. Wakes nobody.
    pub fn is_closed(self) -> bool {
        let connect = || Ok(net::connect(datagram_socket()?, &self.address()?)?);
        connect().is_err_and(|error: io::Error| error.kind() == io::ErrorKind::ConnectionRefused)
    }
}

pub struct Doorbell {
    socket: OwnedFd,
    name: Name,
}

impl Doorbell {
    pub fn new() -> io::Result<Doorbell> {
        let name = Name(bytemuck::pod_read_unaligned(&Secret::random()?.0[..8]));
        let socket = datagram_socket()?;
        net::bind(&socket, &name.address()?)?;
        Ok(Doorbell { socket, name })
    }

    pub fn name(&self) -> Name {
        self.name
    }

    /// Makes `peer`'s socket readable, unless the peer is gone.
    #[cold]
    pub fn ring(&self, peer: Name) {
        let Ok(address) = peer.address() else { return };
        let send = |socket: &OwnedFd| net::sendto(socket, &[0], SendFlags::DONTWAIT, &address);
        // Either the peer's queue is full, which wakes it too, or wake-ups that other peers have
        // not read yet fill this socket's allowance. A new socket has its own.
        if send(&self.socket) == Err(Errno::AGAIN) {
            let _ = datagram_socket().map(|fresh| send(&fresh));
        }
    }

    pub fn drain(&self) {
        let receive = |_: &_| net::recv(&self.socket, &mut [0; 1], RecvFlags::DONTWAIT).is_err();
        (0..MOST_DRAINED).find(receive);
    }

    /// Gives `memory` to each of `others` once it has proved the secret.
    pub fn hand_out(&self, memory: &OwnedFd, others: &[Name], secret: &Secret) -> io::Result<()> {
        let (signer, deadline) = (signer(secret), Instant::now() + HANDOVER_LIMIT);
        let mut waiting = others.to_vec();
        while !waiting.is_empty() {
            let (message, _) = self.receive(deadline)?;
            let (name, proof) = message.split_at(8);
            let Some(at) = waiting.iter().position(|it| it.0.to_le_bytes() == name) else {
                continue;
            };
            if signer.verify(&[b"request", name, &self.name.0.to_le_bytes()], proof).is_ok() {
                self.send(&signer, b"memory", waiting.swap_remove(at), &[memory.as_fd()])?;
            }
        }
        Ok(())
    }

    /// Gets the memory from the host's first rank, which proves the secret too.
    pub fn fetch(&self, first: Name, secret: &Secret) -> io::Result<OwnedFd> {
        let (signer, deadline) = (signer(secret), Instant::now() + HANDOVER_LIMIT);
        self.send(&signer, b"request", first, &[])?;
        let signed: [&[u8]; 3] = [b"memory", &first.0.to_le_bytes(), &self.name.0.to_le_bytes()];
        loop {
            let (message, memory) = self.receive(deadline)?;
            if signer.verify(&signed, &message[8..]).is_ok() {
                return memory.ok_or_else(|| Errno::MFILE.into());
            }
        }
    }

    /// A message is the sender's name and a proof over `what` and the names of both ends.
    fn send(
        &self,
        signer: &Credentials,
        what: &[u8],
        to: Name,
        descriptors: &[BorrowedFd<'_>],
    ) -> io::Result<()> {
        let name = self.name.0.to_le_bytes();
        let proof = signer.sign(&[what, &name, &to.0.to_le_bytes()]);
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(descriptors));
        let (address, parts) = (to.address()?, [IoSlice::new(&name), IoSlice::new(&proof)]);
        set_socket_timeout(&self.socket, Timeout::Send, Some(HANDOVER_LIMIT))?;
        let flags = SendFlags::empty();
        retry_on_intr(|| net::sendmsg_addr(&self.socket, &address, &parts, &mut control, flags))?;
        Ok(())
    }

    fn receive(&self, deadline: Instant) -> io::Result<([u8; 8 + PROOF], Option<OwnedFd>)> {
        let mut message = [0; 8 + PROOF];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() {
                let why = "another rank of this host does not answer";
                return Err(io::Error::new(io::ErrorKind::TimedOut, why));
            }
            set_socket_timeout(&self.socket, Timeout::Recv, Some(left))?;
            let parts = &mut [IoSliceMut::new(&mut message)];
            match net::recvmsg(&self.socket, parts, &mut control, RecvFlags::CMSG_CLOEXEC) {
                Ok(_) => break,
                Err(Errno::INTR | Errno::AGAIN) => {}
                Err(error) => return Err(error.into()),
            }
        }
        let descriptor = control.drain().find_map(|item| match item {
            RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
            _ => None,
        });
        Ok((message, descriptor))
    }
}

impl AsFd for Doorbell {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

fn datagram_socket() -> io::Result<OwnedFd> {
    Ok(net::socket_with(AddressFamily::UNIX, SocketType::DGRAM, SocketFlags::CLOEXEC, None)?)
}

fn signer(secret: &Secret) -> Credentials {
    Credentials { secret: secret.clone(), purpose: "shared memory", identity: 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_passes_only_between_holders_of_the_secret() {
        let [first, second, stranger] = [(); 3].map(|()| Doorbell::new().unwrap());
        let secret = Secret([1; 32]);
        let file = |len| {
            let file = tempfile::tempfile().unwrap();
            file.set_len(len).unwrap();
            OwnedFd::from(file)
        };
        let (wrong, others) = (signer(&Secret([2; 32])), [second.name, stranger.name]);
        stranger.ring(first.name);
        stranger.send(&wrong, b"request", first.name, &[]).unwrap();
        stranger.send(&wrong, b"memory", second.name, &[file(1).as_fd()]).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| first.hand_out(&file(7), &others, &secret).unwrap());
            let memory = second.fetch(first.name, &secret).unwrap();
            let unanswered = net::recv(&stranger, &mut [0; 1], RecvFlags::DONTWAIT).is_err();
            if unanswered {
                stranger.fetch(first.name, &secret).unwrap();
            }
            assert!(unanswered);
            assert_eq!(rustix::fs::fstat(memory).unwrap().st_size, 7);
        });
    }

    #[test]
    fn unread_wake_ups_do_not_keep_others_from_being_woken() {
        let ringer = Doorbell::new().unwrap();
        net::sockopt::set_socket_send_buffer_size(&ringer, 1).unwrap();
        let sleepers = [(); 32].map(|()| Doorbell::new().unwrap());
        sleepers.iter().for_each(|sleeper| ringer.ring(sleeper.name));
        for sleeper in &sleepers {
            assert!(net::recv(sleeper, &mut [0; 1], RecvFlags::DONTWAIT).is_ok());
        }
    }
}
