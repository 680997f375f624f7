//! From a job's exchange to a mesh, in one allgather and, across hosts, a barrier.

use std::io;

use super::network::{Network, create_endpoint};
use super::{Census, Mesh, MeshConfig, card::Card};
use crate::auth::Credentials;
use crate::shm::{Doorbell, Geometry, Shm};
use crate::{Exchange, Peer, machine};

impl Mesh {
    /// Meets the world's other ranks, who all make this call, and tells them `note`. Blocks.
    ///
    /// Shared memory is ready on return; TCP connections are made on first use. The census is
    /// indexed by rank in the world, and the mesh by rank in the job.
    pub fn connect(
        exchange: &mut dyn Exchange,
        config: &MeshConfig,
        note: &[u8],
    ) -> io::Result<(Mesh, Census)> {
        let (me, size) = (exchange.rank(), exchange.size());
        let first_peer = exchange.get_first_peer() as usize;
        let world = first_peer..first_peer + size;
        if config.tcp_only && config.shm_only {
            return Err(invalid("a job cannot use only TCP and only shared memory".into()));
        }
        // A job that turns out to need no TCP runs even where no port can be had.
        let port = (size > 1 && !config.shm_only).then(|| config.reserve_port());
        let port = match port {
            Some(Err(error)) if error.kind() == io::ErrorKind::InvalidInput => return Err(error),
            port => port,
        };
        let doorbell = Doorbell::new()?;
        let own_card = Card::new(config, doorbell.name(), port.iter().flatten().next(), note)?;

        let cards = exchange.allgather(&own_card.encode()?)?;
        let cards = cards.iter().enumerate().map(|(rank, bytes)| Card::decode(rank, bytes));
        let mut cards = cards.collect::<io::Result<Vec<_>>>()?;
        Card::separate_clones(&mut cards);
        let card = &cards[me];
        if let Some(other) = cards.iter().position(|it| it.encryption != config.encryption) {
            return Err(invalid(format!(
                "ranks {me} and {other} have different values of RANKWISE_ENCRYPTION"
            )));
        }
        if let Some(other) = cards.iter().position(|it| it.tcp_only != config.tcp_only) {
            return Err(invalid(format!("ranks {me} and {other} ask for different transports")));
        }
        let census = Census::take(&cards, me);
        let is_near = |rank: &usize| census.hosts[*rank] == census.hosts[me];

        let spans_hosts = cards.iter().any(|it| it.host() != card.host());
        let listeners = match ((0..size).find(|rank| !is_near(rank)), port) {
            (None, _) => None,
            (Some(far), None) => {
                return Err(invalid(format!(
                    "shared memory alone cannot connect rank {me} on {} to rank {far} on {}",
                    census.names[me], census.names[far]
                )));
            }
            (Some(_), Some(port)) => {
                let listeners = port?.listen(spans_hosts)?;
                if spans_hosts {
                    // Once all listen, a refused connection means that its rank is gone.
                    exchange.barrier()?;
                }
                Some(listeners)
            }
        };
        let far_ranks = (0..size).filter(|rank| !is_near(rank));
        let endpoints =
            far_ranks.map(|rank| create_endpoint(first_peer + rank, &cards[rank], card));
        let endpoints = endpoints.collect::<io::Result<_>>()?;

        let get_peer = |rank: usize| (first_peer + rank) as Peer;
        let on_host = (0..size).filter(|&rank| cards[rank].host() == card.host());
        let on_host: Vec<_> = on_host.map(|rank| (get_peer(rank), cards[rank].doorbell)).collect();
        let first = &cards[(0..size).find(is_near).unwrap_or(me)];
        let geometry =
            Geometry::new((0..size).filter(is_near).count(), first.ring_bytes, first.pool_bytes);
        // Every rank checks, so that none waits for memory that the first cannot make.
        machine::check_file_size_limit(geometry.get_segment_bytes())?;
        let mut shm =
            Shm::join(doorbell, &on_host, (get_peer(me), world.end), geometry, exchange.secret())
                .map_err(|error| {
                io::Error::new(error.kind(), format!("cannot set up shared memory: {error}"))
            })?;
        let cpu_mates = (0..size).filter(|&rank| rank != me && census.shares_cpu[rank]);
        // A launcher that binds nothing leaves all masks equal, also with a CPU for each rank.
        let cpu_mates = cpu_mates.filter(|_| census.crowded_here).map(get_peer);
        let has_unsurveyed_rank = !shm.set_cpu_mates(cpu_mates);
        let shares_cpu = [&vec![false; first_peer][..], &census.shares_cpu].concat();
        let (secret, identity) = (exchange.secret().clone(), get_peer(me).into());
        let network = Box::new(Network {
            config: config.clone(),
            card: own_card,
            credentials: Credentials { secret, purpose: "ranks", identity },
            world: world.clone(),
            added_count: 0,
            is_public: None,
            is_oversubscribed: census.crowded_here,
            descriptor: Default::default(),
        });
        let mut mesh = Mesh { shares_cpu, has_unsurveyed_rank, shm, tcp: None, network };
        if listeners.is_some() || first_peer > 0 {
            mesh.start_tcp()?.add_peers(world.end, endpoints)?;
        }
        listeners.map_or(Ok(()), |listeners| mesh.serve(listeners, spans_hosts))?;
        Ok((mesh, census))
    }
}

pub(super) fn invalid(why: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, why)
}
