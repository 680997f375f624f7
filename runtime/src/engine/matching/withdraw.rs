//! Undoing matches: receives that fail or are dropped, and sends that are cancelled.

use rankwise_datatype::{BufferMut, RawBuffer};
use rankwise_transport::Peer;

use super::Matching;
use super::deliver::{get_receive, stop_expecting_payload};
use crate::engine::comms::CommFailure;
use crate::engine::header::{Header, Kind};
use crate::engine::requests::{Deferred, Envelope, Outcome, Receive, RequestId, Sink, Work};
use crate::engine::transfer::{InboundId, Owner, Transfer};
use crate::error::Error;

impl Matching {
    /// Ends an unfinished receive or probe with an error.
    pub fn fail(&mut self, transfer: &mut Transfer, id: RequestId, error: Box<Error>) {
        if transfer.requests.is_unmatched(id) {
            self.unpost(transfer, id);
        } else {
            let receive = get_receive(transfer, id);
            let message = receive.message.take().expect("an unfinished receive has its message");
            if let Sink::Buffer(buffer) = &receive.sink {
                buffer.abandon();
            }
            stop_expecting_payload(transfer, id);
            transfer.inbound.discard(message, &mut transfer.peers);
        }
        transfer.requests.complete(id, Err(error));
    }

    /// Removes a receive or probe as if it had never been started. If a device has lost its
    /// message, the communicator must fail, since a later receive would wait for ever.
    ///
    /// # Safety
    /// Its buffer must be valid.
    pub unsafe fn withdraw(
        &mut self,
        transfer: &mut Transfer,
        id: RequestId,
    ) -> Result<(), Box<CommFailure>> {
        transfer.requests.record_withdrawal(id);
        let is_matched = !transfer.requests.is_unmatched(id);
        if !transfer.requests.is_done(id) {
            match is_matched {
                true => stop_expecting_payload(transfer, id),
                false => self.unpost(transfer, id),
            }
        }
        let (work, Outcome { envelope, memory }, result) = transfer.requests.remove(id);
        // A buffer that the engine allocated is read below, and freed once the lock is released.
        memory.into_iter().for_each(|memory| transfer.requests.defer(Deferred::DropMemory(memory)));
        let Work::Receive(Receive { pattern, sink, message, arrival, .. }) = work else {
            return Ok(());
        };
        let fail = |transfer: &Transfer, error| {
            CommFailure::new(pattern.context, transfer.create_device_error(error))
        };
        let Envelope { peer, tag, len, signature } = envelope;
        let (message, delivered_len) = match (message, &sink) {
            (Some(message), _) => (message, transfer.inbound[message].count_delivered()),
            (None, _) if is_matched && result.is_ok() => {
                let header = Header::envelope(pattern.context, tag, len, signature, 0);
                (transfer.inbound.create_message(peer, header, arrival), len)
            }
            (None, Sink::Buffer(buffer)) if is_matched => {
                return buffer.health().map_err(|it| fail(transfer, it));
            }
            (None, _) => return Ok(()),
        };
        if let (Sink::Buffer(buffer), 1..) = (&sink, delivered_len) {
            let mut delivered = vec![0; delivered_len];
            // SAFETY: by this function's contract.
            let read =
                unsafe { RawBuffer::copy(buffer, 0, &delivered.raw_mut(), 0, delivered_len) };
            transfer.inbound.restore_payload(message, delivered);
            if let Err(error) = read {
                transfer.inbound.discard(message, &mut transfer.peers);
                return Err(fail(transfer, error));
            }
        }
        self.put_back(transfer, message);
        Ok(())
    }

    /// Returns a message to its position in the order of arrival.
    pub fn put_back(&mut self, transfer: &mut Transfer, message: InboundId) {
        transfer.inbound.mark_put_back(message);
        let found = self.receives.find(transfer.inbound[message].get_address());
        self.assign(transfer, message, found);
    }

    /// Handles `Cancel` and `CancelRefused`.
    pub fn on_cancel(&mut self, transfer: &mut Transfer, peer: Peer, header: &Header) {
        let Transfer { peers, inbound, .. } = transfer;
        let message = match header.is(Kind::Cancel) {
            true => inbound.find_unanswered(peer, header.id),
            false => inbound
                .find_all(|it| it.is_refused && it.get_address() == header.get_address(peer))
                .pop(),
        };
        let Some(message) = message.filter(|&id| !inbound[id].header.is_collective()) else {
            return;
        };
        if inbound[message].owner == Owner::Unexpected {
            self.unexpected.remove(message, inbound);
            inbound.discard_with_reply(message, Kind::Cancelled, peers);
        } else {
            // A probe has claimed it. The sender must not have to wait for the receive.
            inbound.reply(message, Kind::ClearToSend, peers);
        }
    }
}
