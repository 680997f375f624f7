//! What each rank tells all others at the start.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::{io, net::IpAddr};

use crate::auth::{Dialect, Port, digest_addresses};
use crate::machine::{self, Quota};
use crate::{MeshConfig, settings::Encryption, shm::Name};

/// Travels as the sender's [`Dialect`], followed by these fields in postcard's format.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Card {
    /// The boot id. Where `/proc/sys` is hidden, a digest of the host's name and addresses.
    pub kernel: u128,
    pub network_namespace: u64,
    pub address_digest: u64,
    pub host_name: String,
    /// The affinity mask, a bit for each CPU.
    pub cpus: Vec<u8>,
    pub quota: Option<Quota>,
    pub doorbell: Name,
    pub tcp_only: bool,
    pub encryption: Encryption,
    pub ring_bytes: Option<usize>,
    pub pool_bytes: Option<usize>,
    pub port: Option<u16>,
    pub addresses: Vec<IpAddr>,
    pub note: Vec<u8>,
}

impl Card {
    pub fn new(
        config: &MeshConfig,
        doorbell: Name,
        port: Option<&Port>,
        note: &[u8],
    ) -> io::Result<Card> {
        let mut cpus = Vec::new();
        for cpu in machine::affinity()? {
            cpus.resize(cpu / 8 + 1, 0);
            cpus[cpu / 8] |= 1 << (cpu % 8);
        }
        let (host_name, address_digest) = (machine::host_name(), digest_addresses());
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let hash_identity = || hasher.hash_one((&host_name, address_digest)).into();
        Ok(Card {
            kernel: machine::boot_id().unwrap_or_else(hash_identity),
            network_namespace: machine::network_namespace()?,
            address_digest,
            host_name,
            cpus,
            quota: machine::cpu_quota(),
            doorbell,
            tcp_only: config.tcp_only,
            encryption: config.encryption,
            ring_bytes: config.ring_bytes,
            pool_bytes: config.pool_bytes,
            port: port.map(Port::number),
            addresses: port.map(Port::addresses).unwrap_or_default(),
            note: note.to_vec(),
        })
    }

    /// Equal for ranks that can reach each other's Unix sockets and loopback addresses.
    pub fn host(&self) -> (u128, u64) {
        (self.kernel, self.network_namespace)
    }

    /// Gives different `kernel`s to virtual machines that were restored from one snapshot. They
    /// have one boot id and one namespace number, but not the same addresses.
    pub fn separate_clones(cards: &mut [Card]) {
        let mut digests = HashMap::new();
        let is_clone = |card: &&Card| {
            *digests.entry(card.host()).or_insert(card.address_digest) != card.address_digest
        };
        let cloned: HashSet<_> = cards.iter().filter(is_clone).map(|card| card.kernel).collect();
        for card in cards.iter_mut().filter(|card| cloned.contains(&card.kernel)) {
            card.kernel ^= u128::from(card.address_digest);
        }
    }

    pub fn encode(&self) -> io::Result<Vec<u8>> {
        let mut bytes = bytemuck::bytes_of(&Dialect::OURS).to_vec();
        postcard::to_extend(self, &mut bytes).map_err(io::Error::other)?;
        Ok(bytes)
    }

    pub fn decode(rank: usize, bytes: &[u8]) -> io::Result<Card> {
        let garbled = || {
            let why = format!("rank {rank} did not introduce itself as a rankwise program");
            io::Error::new(io::ErrorKind::InvalidData, why)
        };
        let (dialect, fields) = bytes.split_at_checked(size_of::<Dialect>()).ok_or_else(garbled)?;
        bytemuck::from_bytes::<Dialect>(dialect).check(format_args!("rank {rank}"))?;
        postcard::from_bytes(fields).map_err(|_| garbled())
    }
}
