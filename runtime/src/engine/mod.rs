//! The protocol, as a state machine over a [`Transport`](rankwise_transport::Transport): no I/O,
//! clock or thread of its own.
//!
//! Each module keeps its state private and reports by return value. `start`, `dispatch`, `failure`
//! and `finalize` connect them.
//!
//! # Grants
//!
//! The engine holds raw pointers to callers' buffers, under four rules that `unsafe` blocks cite.
//!
//! - **G1.** An owned buffer is valid, and used by nobody else, from the start of its operation
//!   until that is done or released. A released operation keeps the buffer alive itself.
//! - **G2.** A borrowed buffer is accessed only during the call that starts its operation,
//!   between [`Engine::grant`] and [`Requests::revoke`], and in [`Engine::release`]. Its future
//!   makes all those calls, so forgetting the future is harmless.
//! - **G3.** An operation is not done while a [`Job`] of its is running outside the lock.
//! - **G4.** A peer may read an offered buffer at any time, but what it has read counts only once
//!   the sender confirms it, under a grant. So dropping or forgetting a send waits for no peer. A
//!   peer writes to a buffer only while this rank holds its grant and waits for that write.

mod comms;
mod consensus;
mod constants;
mod deferral;
mod dispatch;
mod failure;
mod finalize;
mod header;
mod hot_map;
mod matching;
pub(crate) mod observe;
mod peers;
mod requests;
pub(crate) mod rma;
mod schedule;
mod start;
mod table;
mod transfer;
mod types;

use rankwise_collectives::Selector;

pub(crate) use comms::{
    CommSlot, Comms, ContextId, FINALIZE, Space, derive_context, get_world_context,
};
pub(crate) use consensus::{Decision, Purpose};
pub(crate) use constants::MIN_OFFERED;
#[cfg(test)]
pub(crate) use header::Kind as FrameKind;
pub(crate) use matching::{ANY, Key};
pub use observe::Holdings;
pub(crate) use peers::{AnyTransport, FrameWait, Peers};
pub(crate) use requests::{
    Allocate, Deferred, Envelope, Outcome, OwnedMemory, RequestId, Requests, Sink, StartOptions,
    Started, run_catching_panics,
};
pub(crate) use schedule::{Arguments, Job};
pub(crate) use transfer::InboundId;
pub use types::TypeCheck;

/// What an engine is set up with. All ranks have the same budget and selector.
pub(crate) struct Config {
    pub budget: usize,
    pub eager_limit: usize,
    /// As [`constants::MIN_OFFERED`], which the simulator scales down.
    pub min_offered: [usize; 2],
    pub sync_sends: bool,
    pub types: TypeCheck,
    pub selector: Selector,
    /// Whether a launcher reports each rank's end, and ends a rank that others cannot reach.
    pub is_supervised: bool,
}

/// One rank's end of the protocol.
pub(crate) struct Engine {
    transfer: transfer::Transfer,
    comms: Comms,
    matching: matching::Matching,
    schedules: schedule::Schedules,
    rma: rma::Rma,
    consensus: consensus::Consensus,
    dispatcher: dispatch::Dispatcher,
    shutdown: finalize::Shutdown,
    /// Whether every send is synchronous.
    sync_sends: bool,
    is_supervised: bool,
    /// Whether a start must make checks or records first: something has failed or is finalizing,
    /// or there is a recorder. The operation then continues on the same path as any other.
    has_start_hooks: bool,
}
