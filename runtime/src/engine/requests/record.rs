//! The record of one operation, and what starting or finishing one yields.

use std::any::Any;
use std::task::Waker;

use rankwise_datatype::{RawBuffer, Signature};
use rankwise_transport::Peer;

use crate::engine::rma::Goal;
use crate::engine::schedule::RunId;
use crate::engine::transfer::OutboundId;
use crate::engine::{ContextId, FrameWait, InboundId, Key, Purpose};
use crate::error::Error;
use crate::raw::Site;

/// An operation that has a record, and has not been taken or released yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct RequestId(pub u32);

/// Memory that the engine keeps alive, or has allocated, for an operation.
pub(crate) type OwnedMemory = Box<dyn Any + Send>;

/// How an operation is started.
#[derive(Clone, Copy)]
pub(crate) struct StartOptions<'a> {
    /// Whether its buffers are borrowed, and so usable only while granted (rule G2).
    pub is_borrowed: bool,
    /// Whether a result goes to the program at once, so that it need not be possible to undo.
    pub is_final: bool,
    /// How to wait for input, if the program does nothing else until the operation is over.
    pub wait: Option<&'a dyn FrameWait>,
    /// Where the program made the call.
    pub site: Site,
}

impl StartOptions<'_> {
    /// For a call after which the program continues while the operation runs.
    #[inline(always)]
    pub fn nonblocking(is_borrowed: bool, site: Site) -> Self {
        StartOptions { is_borrowed, is_final: false, wait: None, site }
    }
}

/// What is known of a message without its payload.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Envelope {
    pub peer: Peer,
    pub tag: u32,
    pub len: usize,
    pub signature: Signature,
}

impl Envelope {
    /// What operations report that receive no message.
    pub const NONE: Envelope =
        Envelope { peer: Peer::MAX, tag: 0, len: 0, signature: Signature::ANY };

    #[inline]
    pub fn sender(&self) -> Option<Peer> {
        (self.peer != Peer::MAX).then_some(self.peer)
    }
}

/// What an operation yields.
pub(crate) struct Outcome {
    pub envelope: Envelope,
    /// The buffer that a receive allocated, or the message that a matched probe claimed.
    pub memory: Option<OwnedMemory>,
}

impl Outcome {
    pub const NONE: Outcome = Outcome { envelope: Envelope::NONE, memory: None };
}

/// The result of starting: many operations finish within the call, and need no record.
pub(crate) enum Started {
    /// It has finished, and has no outcome.
    Finished,
    Received(Outcome),
    Pending(RequestId),
}

/// Allocates a buffer for a message of some packed length, and gives the signature that the
/// message must have if that is not the buffer's.
pub(crate) type Allocate = fn(usize) -> (OwnedMemory, RawBuffer, Option<Signature>);

/// Where a received message goes.
pub(crate) enum Sink {
    /// Into this buffer, which it may not overflow.
    Buffer(RawBuffer),
    /// Into a buffer that is allocated for it.
    Allocate(Allocate),
    /// Nowhere yet: the message is only taken out of the queue.
    Claim,
}

pub(in crate::engine) struct Receive {
    pub pattern: Key,
    pub sink: Sink,
    /// The message, from the match until its last byte is in the sink.
    pub message: Option<InboundId>,
    /// The message's arrival number; 0 while the receive is posted.
    pub arrival: u64,
    /// Whether more of the message was to come at the match, so that its peer is polled.
    pub expects_payload: bool,
}

pub(in crate::engine) enum Work {
    Send {
        to: Key,
        message: OutboundId,
    },
    Receive(Receive),
    Probe(Key),
    Collective(RunId),
    /// A collective that has failed, and waits for another rank's counts to put in its error.
    FailedCollective,
    /// An access to a window, a flush or a lock.
    OneSided {
        target: Peer,
        goal: Goal,
    },
    Consensus(Purpose),
    /// Several operations in sequence, run above the engine, which also reports their end.
    Compound,
    /// The part of `finalize` before its barrier.
    Finalize,
}

pub(crate) struct Request {
    pub(in crate::engine) work: Work,
    pub context: ContextId,
    pub site: Site,
    /// Of the message that a receive or probe has matched.
    pub envelope: Envelope,
    /// Starts at 0, and belongs to the stall report.
    pub blocked_since: u32,
    pub(super) is_borrowed: bool,
    pub(super) is_granted: bool,
    /// Whether its future is in a first poll, after which joined futures may start their operations.
    pub(super) is_starting_join: bool,
    pub(super) is_done: bool,
    /// Whether nobody will take the outcome.
    pub(super) is_detached: bool,
    /// Rounds of inquiry that it has waited through without progress.
    pub(super) age: u8,
    /// The epoch since which there has been work for it that needs a grant.
    pub(super) needs_grant_since: Option<u32>,
    pub(super) error: Option<Box<Error>>,
    pub(super) memory: Option<OwnedMemory>,
    pub(super) waker: Option<Waker>,
    /// Its index in [`Requests::waiters`](super::Requests).
    pub(super) waiter_index: Option<u32>,
}

impl Request {
    pub fn is_borrowed(&self) -> bool {
        self.is_borrowed
    }

    /// Whether the engine may access the operation's buffers now.
    #[inline(always)]
    pub fn is_granted(&self) -> bool {
        self.is_granted
    }

    #[inline(always)]
    pub fn is_starting_join(&self) -> bool {
        self.is_starting_join
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.is_done
    }

    pub fn is_detached(&self) -> bool {
        self.is_detached
    }

    /// Whether a future sleeps until it is done.
    pub fn has_waker(&self) -> bool {
        self.waker.is_some()
    }

    pub fn is_stalled(&self) -> bool {
        self.age >= crate::engine::constants::STALLED_AGE
    }

    /// The pattern of a probe, or of a receive that no message has matched.
    pub fn get_unmatched_pattern(&self) -> Option<Key> {
        match self.work {
            Work::Receive(Receive { pattern, arrival: 0, .. }) | Work::Probe(pattern) => {
                Some(pattern)
            }
            _ => None,
        }
    }
}
