//! Starting TCP, at once or when the job grows, and adding the peers that it reaches.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::Range;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, OnceLock};

use super::connect::invalid;
use super::{Census, Mesh, MeshConfig, card::Card};
use crate::Peer;
use crate::auth::{Credentials, Port};
use crate::settings::Encryption;
use crate::tcp::{Endpoint, Tcp};

/// What a mesh needs to reach more peers.
pub(super) struct Network {
    pub config: MeshConfig,
    pub card: Card,
    pub credentials: Credentials,
    /// The ranks that were started together with this one.
    pub world: Range<usize>,
    /// The ranks of other worlds below this one have been added.
    pub added_count: usize,
    /// Whether other hosts can connect to the card's port. `None`: nothing listens on it.
    pub is_public: Option<bool>,
    pub is_oversubscribed: bool,
    pub descriptor: Arc<OnceLock<OwnedFd>>,
}

impl Mesh {
    /// Listens for ranks that are being spawned, on other hosts too if `spans_hosts`, and returns
    /// the card to give them.
    pub fn listen(&mut self, spans_hosts: bool) -> io::Result<Vec<u8>> {
        if self.network.is_public < Some(spans_hosts) {
            let port = self.network.config.reserve_port()?;
            let card = &mut self.network.card;
            (card.port, card.addresses) = (Some(port.number()), port.addresses());
            self.serve(port.listen(spans_hosts)?, spans_hosts)?;
        }
        self.network.card.encode()
    }

    /// Adds the ranks of other worlds, after [`listen`](Self::listen). `cards` has one for each
    /// rank of the job that is running, this one too. Even after an error, every index is a peer.
    pub fn add_peers(&mut self, cards: &[Option<Vec<u8>>]) -> io::Result<()> {
        self.shm.set_job_size(cards.len());
        self.shares_cpu.resize(cards.len(), false);
        self.start_tcp()?.add_peers(cards.len(), Vec::new())?;
        let added_count = std::mem::replace(&mut self.network.added_count, cards.len());

        let running = cards.iter().enumerate().filter_map(|(peer, it)| Some((peer, it.as_ref()?)));
        let decoded = running.map(|(peer, bytes)| Ok((peer, Card::decode(peer, bytes)?)));
        let (peers, mut running): (Vec<_>, Vec<_>) = decoded.collect::<io::Result<_>>()?;
        Card::separate_clones(&mut running);
        let own_index = peers.binary_search(&(self.network.credentials.identity as usize));
        let own_index = own_index.map_err(|_| invalid("this rank has no card".into()))?;
        let census = Census::take(&running, own_index);
        let mut endpoints = Vec::new();
        for (index, &peer) in peers.iter().enumerate() {
            if peer >= added_count && !self.network.world.contains(&peer) {
                endpoints.push(create_endpoint(peer, &running[index], &running[own_index])?);
                self.shares_cpu[peer] = census.shares_cpu[index];
                self.has_unsurveyed_rank |= census.shares_cpu[index] && census.crowded_here;
            }
        }
        self.tcp().add_peers(cards.len(), endpoints)
    }

    pub(super) fn serve(&mut self, listeners: Vec<TcpListener>, is_public: bool) -> io::Result<()> {
        self.start_tcp()?.listen(listeners);
        self.network.is_public = Some(is_public);
        Ok(())
    }

    pub(super) fn start_tcp(&mut self) -> io::Result<&mut Tcp> {
        if self.tcp.is_none() {
            let Network { config, credentials, is_oversubscribed, descriptor, .. } = &*self.network;
            let (me, timeout) = (credentials.clone(), config.peer_timeout);
            let mut tcp = Tcp::start(me, timeout, self.shm.as_fd(), *is_oversubscribed)?;
            tcp.add_peers(self.shares_cpu.len(), Vec::new())?;
            let copy = tcp.as_fd().try_clone_to_owned()?;
            descriptor.get_or_init(|| copy);
            self.tcp = Some(Box::new(tcp));
        }
        Ok(self.tcp())
    }
}

impl MeshConfig {
    pub(super) fn reserve_port(&self) -> io::Result<Port> {
        Port::reserve(&crate::auth::candidate_addresses(&self.interfaces)?, self.ports.clone())
    }
}

pub(super) fn create_endpoint(peer: usize, theirs: &Card, ours: &Card) -> io::Result<Endpoint> {
    let lacks = |what| invalid(format!("rank {peer} on {} has no {what}", theirs.host_name));
    let port = theirs.port.ok_or_else(|| lacks("TCP port to listen on"))?;
    let is_here = theirs.host() == ours.host();
    let addresses: Vec<SocketAddr> = match is_here {
        true => vec![(Ipv4Addr::LOCALHOST, port).into()],
        false => theirs.addresses.iter().map(|&address| (address, port).into()).collect(),
    };
    if addresses.is_empty() {
        return Err(lacks("address that other hosts can reach, on the interfaces it may use"));
    }
    if theirs.encryption != ours.encryption {
        return Err(invalid(format!("rank {peer} has another value of RANKWISE_ENCRYPTION")));
    }
    let is_encrypted = match ours.encryption {
        Encryption::BetweenHosts => !is_here,
        Encryption::Off => false,
        Encryption::Always => true,
    };
    Ok(Endpoint { peer: peer as Peer, addresses, is_encrypted })
}
