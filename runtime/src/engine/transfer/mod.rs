//! Moving payload: the messages that did not leave or arrive in one step.

mod cursor;
mod help;
mod inbound;
mod offer;
mod outbound;
mod replies;

use rankwise_datatype::device::DeviceError;
use rankwise_transport::Peer;

pub(super) use cursor::{SendMode, Source};
pub(super) use help::HelpRequest;
pub(crate) use inbound::InboundId;
pub(super) use inbound::{Inbound, Owner};
pub(super) use outbound::{Outbound, OutboundId, SendEvent};

use super::deferral::Deferral;
use super::peers::Peers;
use super::requests::{RequestId, Requests};
use super::{Config, TypeCheck};
use crate::error::Error;

/// What the owner of a message has done with the payload at the front of the transport.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PayloadAction {
    /// It took what there was.
    Consumed,
    /// It will take it soon, unless something goes wrong.
    Defer,
    /// It cannot be waited for, so the payload must be copied out of the way.
    Stage,
}

/// The modules that both matching and schedules work with.
pub(super) struct Transfer {
    pub peers: Peers,
    pub requests: Requests,
    pub outbound: Outbound,
    pub inbound: Inbound,
    pub deferral: Deferral,
    pub types: TypeCheck,
    /// The bytes of `--budget`.
    pub budget: usize,
    /// Whether this rank starts no more operations, because it is in `finalize` or has left.
    pub is_closing: bool,
}

impl Transfer {
    pub fn new(peers: Peers, config: &Config) -> Transfer {
        Transfer {
            outbound: Outbound::new(peers.size(), config),
            peers,
            requests: Requests::default(),
            inbound: Inbound::default(),
            deferral: Deferral::default(),
            types: config.types,
            budget: config.budget,
            is_closing: false,
        }
    }

    /// Whether input from `peer` that no operation waits for may stay in the transport for now.
    #[inline]
    pub fn try_defer_unexpected(&mut self, peer: Peer) -> bool {
        !self.peers.is_expected(peer) && self.peers.try_defer_read(peer, self.deferral)
    }

    /// Asks for the grant that the payload of a request needs.
    pub fn await_grant(&mut self, id: RequestId) -> PayloadAction {
        match self.requests.request_grant(id, self.deferral) {
            true => PayloadAction::Defer,
            false => PayloadAction::Stage,
        }
    }

    /// Does to an offer what `action` does to a frame. No frame would bring a pass back to it.
    #[inline]
    pub fn apply_to_offer(&mut self, action: &PayloadAction, message: InboundId) {
        match action {
            PayloadAction::Stage => self.inbound.stage_offer(message, &mut self.peers),
            _ => self.inbound.list_if_partly_read(message),
        }
    }

    #[cold]
    pub fn create_device_error(&self, DeviceError(cause): DeviceError) -> Box<Error> {
        Box::new(Error::Device { rank: Some(self.peers.rank() as usize), cause })
    }
}
