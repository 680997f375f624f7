//! Checking a message against the receive that it has matched, and moving it into the buffer.

use rankwise_datatype::{RawBuffer, Signature};
use rankwise_transport::Peer;

use crate::engine::TypeCheck;
use crate::engine::header::Kind;
use crate::engine::peers::Expectation;
use crate::engine::requests::{Allocate, Envelope, Outcome, Receive, RequestId, Sink, Work};
use crate::engine::transfer::{InboundId, Owner, PayloadAction, Transfer};
use crate::error::{Error, Fallible};

/// Copies a whole message into `sink`, if it fits and the sink is in this process's memory.
///
/// # Safety
/// The sink's buffer must be granted.
#[inline(always)]
pub(super) unsafe fn deliver(
    sink: &Sink,
    types: TypeCheck,
    envelope: Envelope,
    bytes: &[u8],
) -> Option<Outcome> {
    match sink {
        Sink::Buffer(buffer) if types.fits(buffer, &envelope) && !buffer.is_on_device() => {
            // SAFETY: the buffer is granted and long enough.
            unsafe { buffer.unpack(0, bytes) };
            Some(Outcome { envelope, memory: None })
        }
        &Sink::Allocate(allocate) => deliver_allocating(allocate, types, envelope, bytes),
        _ => None,
    }
}

#[inline(never)]
fn deliver_allocating(
    allocate: Allocate,
    types: TypeCheck,
    envelope: Envelope,
    bytes: &[u8],
) -> Option<Outcome> {
    let (memory, buffer, signature) = allocate(envelope.len);
    if !types.fits_allocated((&buffer, signature), &envelope) {
        return None;
    }
    // SAFETY: the buffer is new, and as long as the message.
    unsafe { buffer.unpack(0, bytes) };
    Some(Outcome { envelope, memory: Some(memory) })
}

pub(super) fn get_receive(transfer: &mut Transfer, id: RequestId) -> &mut Receive {
    match &mut transfer.requests[id].work {
        Work::Receive(receive) => receive,
        _ => unreachable!("the request is a receive"),
    }
}

/// Stops polling for the message of a matched receive.
pub(super) fn stop_expecting_payload(transfer: &mut Transfer, id: RequestId) {
    if std::mem::take(&mut get_receive(transfer, id).expects_payload) {
        transfer.peers.unexpect(transfer.requests[id].envelope.peer, Expectation::PointToPoint);
    }
}

/// Releases the sender of a message that no receive has taken, if none can start any more.
pub(super) fn refuse_if_closing(transfer: &mut Transfer, message: InboundId) {
    if transfer.is_closing {
        transfer.inbound.reply(message, Kind::Refused, &mut transfer.peers);
    }
}

/// Joins a receive and a message, neither of which is in a queue.
#[inline(never)]
pub(super) fn attach(transfer: &mut Transfer, id: RequestId, message: InboundId) {
    let (envelope, arrival) =
        (transfer.inbound[message].get_envelope(), transfer.inbound[message].arrival);
    transfer.requests[id].envelope = envelope;
    let receive = get_receive(transfer, id);
    (receive.message, receive.arrival) = (Some(message), arrival);
    let result = match receive.sink {
        Sink::Claim => Ok(()),
        _ => match prepare_buffer(transfer, id, message) {
            Err(error) => Err(error),
            Ok(()) => {
                transfer.inbound.set_owner(message, Owner::Receive(id));
                if !transfer.inbound[message].has_arrived() {
                    get_receive(transfer, id).expects_payload = true;
                    transfer.peers.expect(envelope.peer, Expectation::PointToPoint);
                }
                transfer.inbound.accept(message, &mut transfer.peers);
                feed_receive(transfer, id);
                return;
            }
        },
    };
    // The message of a failed receive is dropped only when the error is taken.
    if transfer.requests[id].is_detached() {
        get_receive(transfer, id).message = None;
        transfer.inbound.discard(message, &mut transfer.peers);
    } else {
        refuse_if_closing(transfer, message);
    }
    transfer.requests.complete(id, result);
}

/// Allocates the buffer of a receive if it has none, and fails unless `message` can fill it.
fn prepare_buffer(transfer: &mut Transfer, id: RequestId, message: InboundId) -> Fallible {
    let (envelope, types, rank) =
        (transfer.requests[id].envelope, transfer.types, transfer.peers.rank());
    let receive = get_receive(transfer, id);
    match receive.sink {
        Sink::Allocate(allocate) => {
            if !can_allocate(envelope.len) {
                let Envelope { peer, tag, len: bytes, .. } = envelope;
                return Err(Error::OutOfMemory {
                    rank: rank as usize,
                    from: peer as usize,
                    tag,
                    bytes,
                }
                .into());
            }
            let (memory, buffer, expected) = allocate(envelope.len);
            if !types.fits_allocated((&buffer, expected), &envelope) {
                return Err(create_mismatch_error(rank, &buffer, expected, &envelope));
            }
            receive.sink = Sink::Buffer(buffer);
            transfer.requests.set_memory(id, memory);
        }
        Sink::Buffer(ref buffer) if !types.fits(buffer, &envelope) => {
            return Err(create_mismatch_error(rank, buffer, None, &envelope));
        }
        _ => {}
    }
    match transfer.inbound[message].is_truncated(&transfer.peers) {
        true => transfer.peers.check_active(envelope.peer),
        false => Ok(()),
    }
}

/// Moves what has arrived of a receive's message into its buffer.
pub(in crate::engine) fn feed_receive(transfer: &mut Transfer, id: RequestId) -> PayloadAction {
    let request = &transfer.requests[id];
    let &Work::Receive(Receive { sink: Sink::Buffer(ref buffer), message: Some(message), .. }) =
        &request.work
    else {
        return PayloadAction::Consumed;
    };
    if request.is_done() {
        return PayloadAction::Consumed;
    }
    // Reading an offer takes long, and its sender may be waiting for a send that is joined with
    // this receive. A program that drops each future after one poll must still get its message.
    let is_postponed = || {
        let message = &transfer.inbound[message];
        message.is_open_offer() && !message.was_put_back
    };
    if !request.is_granted() || request.is_starting_join() && is_postponed() {
        let action = transfer.await_grant(id);
        transfer.apply_to_offer(&action, message);
        return action;
    }
    // SAFETY: the buffer is granted, and `attach` saw that the message fits.
    if unsafe { transfer.inbound.pull(message, &mut transfer.peers, buffer, 0) } {
        // SAFETY: it is still granted.
        let result =
            unsafe { buffer.settle() }.map_err(|error| transfer.create_device_error(error));
        stop_expecting_payload(transfer, id);
        transfer.inbound.remove(message, &mut transfer.peers);
        get_receive(transfer, id).message = None;
        transfer.requests.complete(id, result);
    }
    PayloadAction::Consumed
}

/// Whether a buffer of a length that a peer chose can be allocated without ending the process.
#[inline]
fn can_allocate(len: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    // The optimiser may take an allocation that nobody looks at for one that succeeds.
    len <= 32 << 20
        || trial.try_reserve_exact(len).is_ok() && std::hint::black_box(trial).is_empty()
}

/// Why a message does not fit a buffer.
#[cold]
fn create_mismatch_error(
    rank: Peer,
    buffer: &RawBuffer,
    expected: Option<Signature>,
    message: &Envelope,
) -> Box<Error> {
    let (rank, from, tag) = (rank as usize, message.peer as usize, message.tag);
    let sent = message.signature.describe(message.len);
    let room = expected.unwrap_or(buffer.signature(0, buffer.len())).describe(buffer.len());
    Box::new(if message.len > buffer.len() && message.signature != Signature::VALUE {
        Error::Truncated { rank, from, tag, sent, room }
    } else {
        Error::TypeMismatch { rank, from, tag, sent, expected: room }
    })
}
