//! The choices that shape a mesh.

use std::{ops::RangeInclusive, time::Duration};

use crate::settings::Encryption;

/// How a [`Mesh`](crate::Mesh) reaches its peers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MeshConfig {
    /// Use TCP also between the ranks of one host. All ranks must agree.
    pub tcp_only: bool,
    /// Make it an error if the job spans hosts.
    pub shm_only: bool,
    /// Which TCP connections are encrypted. All ranks must agree.
    pub encryption: Encryption,
    /// The interfaces to offer to other hosts, as names or CIDRs. Empty: all.
    pub interfaces: Vec<String>,
    /// The ports to listen on, one for each rank of a host. `None`: any.
    pub ports: Option<RangeInclusive<u16>>,
    /// How long a peer's host may stay silent. Choose more than the network's longest hiccup.
    pub peer_timeout: Duration,
    /// The size of a ring, rounded down to a power of two from 1 KiB to 16 MiB. `None`: by the
    /// number of ranks on the host. The choice of a host's first rank holds for all of them.
    pub ring_bytes: Option<usize>,
    /// The size of a rank's pool of cells, from 8 KiB to 1 GiB. `None`: 2 MiB. The choice of a
    /// host's first rank holds for all of them.
    pub pool_bytes: Option<usize>,
}

impl Default for MeshConfig {
    fn default() -> MeshConfig {
        MeshConfig {
            tcp_only: false,
            shm_only: false,
            encryption: Encryption::default(),
            interfaces: Vec::new(),
            ports: None,
            peer_timeout: Duration::from_secs(30),
            ring_bytes: None,
            pool_bytes: None,
        }
    }
}
