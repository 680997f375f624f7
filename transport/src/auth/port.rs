//! One port number, held on loopback and on a host's other addresses.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::ops::RangeInclusive;

use socket2::{Domain, Socket, Type};

/// The kernel lowers this to its own limit.
const BACKLOG: i32 = 4096;

/// How often to ask the kernel for a port, if those it picks are taken on other addresses.
const PICKS: usize = 64;

/// A port that can be announced before it is known whether other hosts need it.
///
/// It listens on 127.0.0.1 from the start, and elsewhere only after [`listen`](Self::listen).
#[derive(Debug)]
pub struct Port {
    number: u16,
    loopback: Socket,
    outward: Vec<(IpAddr, Socket)>,
}

impl Port {
    /// Takes a port that is free on loopback and all `addresses`, within `range` if one is given.
    pub fn reserve(addresses: &[IpAddr], range: Option<RangeInclusive<u16>>) -> io::Result<Port> {
        let numbers: Box<dyn Iterator<Item = u16>> = match range.clone() {
            Some(range) => Box::new(range),
            None => Box::new(std::iter::repeat_n(0, PICKS)),
        };
        let wanted = range.map_or(String::new(), |it| format!(" in {}-{}", it.start(), it.end()));
        for number in numbers {
            match Port::take(addresses, number) {
                Ok(port) => return Ok(port),
                Err(error) if error.kind() == ErrorKind::AddrInUse => {}
                Err(error) => {
                    let why = format!("cannot listen on a TCP port{wanted}: {error}");
                    return Err(io::Error::new(error.kind(), why));
                }
            }
        }
        let why = format!("no TCP port is free{wanted}; each rank of a host needs its own");
        Err(io::Error::new(ErrorKind::AddrInUse, why))
    }

    fn take(addresses: &[IpAddr], number: u16) -> io::Result<Port> {
        let loopback = bind((Ipv4Addr::LOCALHOST, number).into())?;
        // Sockets that reuse addresses exclude each other only once one of them listens.
        loopback.listen(BACKLOG)?;
        let number = loopback.local_addr()?.as_socket().map_or(number, |bound| bound.port());
        let mut outward = Vec::new();
        for &address in addresses {
            match bind((address, number).into()) {
                Ok(socket) => outward.push((address, socket)),
                // An IPv6 address is listed before it may be used.
                Err(error) if error.kind() == ErrorKind::AddrNotAvailable => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Port { number, loopback, outward })
    }

    /// The port's number.
    pub fn number(&self) -> u16 {
        self.number
    }

    /// The addresses, loopback aside, on which the port is held.
    pub fn addresses(&self) -> Vec<IpAddr> {
        self.outward.iter().map(|&(address, _)| address).collect()
    }

    /// The listening sockets: loopback's, and with `other_hosts` those of all addresses.
    pub fn listen(self, other_hosts: bool) -> io::Result<Vec<TcpListener>> {
        let mut listeners = vec![self.loopback.into()];
        for (_, socket) in self.outward.into_iter().filter(|_| other_hosts) {
            socket.listen(BACKLOG)?;
            listeners.push(socket.into());
        }
        Ok(listeners)
    }
}

fn bind(address: SocketAddr) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    // An earlier job's closed connections must not use up a narrow range.
    socket.set_reuse_address(true)?;
    socket.bind(&address.into())?;
    Ok(socket)
}
