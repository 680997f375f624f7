//! What a rank can ask mpirun-rs to do: start more ranks, and bring groups together.

use std::{ffi::OsString, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::Peer;

/// One of the programs that a rank spawns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramRequest {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    /// How many ranks run it.
    pub rank_count: usize,
    /// The working directory, as an absolute path.
    pub directory: PathBuf,
    /// Variables over the job's.
    pub variables: Vec<(OsString, OsString)>,
    /// One of the job's hosts. `None`: any with a free slot.
    pub host: Option<String>,
}

/// One group of an intercommunicator that is being made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Side {
    /// The context that the group proposes; in a reply, the one that both groups take.
    pub context: u64,
    /// Its members, in order.
    pub peers: Vec<Peer>,
}

/// A call to the launcher.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Starts a world. The reply, its side, comes once all ranks of the job can reach it.
    Spawn(Vec<ProgramRequest>, Side),
    /// A spawned rank has initialized. The reply is the side that spawned it.
    Join,
    /// The reply is a new port's name.
    OpenPort,
    /// Fails those who wait at the port.
    ClosePort(String),
    /// Waits for a [`Request::Connect`] to the port. The reply is that one's side.
    Accept(String, Side),
    /// Waits for a [`Request::Accept`] on the port. The reply is that one's side.
    Connect(String, Side),
    /// Gives a service name a value.
    Publish(String, String),
    /// Removes a service name.
    Unpublish(String),
    /// The reply is a service name's value.
    Lookup(String),
}

/// The result of a [`Request`] that has succeeded. What the request does not give is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// The other group.
    pub side: Side,
    /// A port's name.
    pub port: String,
}
