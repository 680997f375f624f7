//! The transports as the engine sees them, with threads for ranks.
#![cfg(not(loom))]

mod conformance;
mod handshake;
mod job;
mod memory;
mod network;
mod startup;
