//! Shared-memory and TCP transports and job bootstrap for rankwise.

// tokio has no sockets under loom, so `tests/loom` includes the files that it checks by path.
#![cfg(not(loom))]

pub mod auth;
pub mod bootstrap;
mod exchange;
mod frame;
mod interface;
pub mod log;
pub mod machine;
mod mesh;
pub mod observation;
pub mod settings;
mod shm;
mod tcp;

pub use exchange::{Exchange, Secret};
pub use frame::{Frame, GRAIN, Header, Payload, WHOLE};
pub use interface::{Awaited, Closed, CpuDemand, Peer, Route, Transport};
pub use mesh::{Census, Mesh, MeshConfig, Sleeper};
pub use shm::RingInflow;
