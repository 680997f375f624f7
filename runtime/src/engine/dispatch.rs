//! Progress passes: writing what is queued, and handing each frame that arrives to its module.

#[cfg(test)]
mod tests;

use rankwise_transport::{Peer, WHOLE};
use smallvec::SmallVec;

use super::comms::FINALIZE;
use super::constants::{BURST_BYTES, FRAME_WEIGHT, FULL_SCAN_INTERVAL, SMALL_MESSAGE};
use super::deferral::Deferral;
use super::header::Kind;
use super::peers::InputFrame;
use super::requests::Work;
use super::transfer::{HelpRequest, Owner, PayloadAction, SendEvent, Transfer};
use super::{Engine, InboundId, matching};
use crate::error::Error;

#[derive(Default)]
pub(super) struct Dispatcher {
    pass_count: u32,
    /// The peers that a scan has found, kept for its allocation.
    ready: Vec<Peer>,
    /// Whether a compound operation makes the passes. It leaves full links to whoever drives: its
    /// waker polls it, so two that woke each other to try again would never return.
    is_in_compound: bool,
}

impl Engine {
    /// Moves whatever can move for the pending operations, and returns whether anything did.
    #[inline]
    pub fn make_pass(&mut self) -> bool {
        self.dispatcher.pass_count = self.dispatcher.pass_count.wrapping_add(1);
        self.run_pass(self.dispatcher.pass_count.is_multiple_of(FULL_SCAN_INTERVAL))
    }

    /// A pass that also polls every peer that nothing is expected from.
    pub fn poll_all_peers(&mut self) -> bool {
        self.run_pass(true)
    }

    /// A pass over all peers that leaves nothing in the transport, and waits for no future.
    pub fn drain_input(&mut self) -> bool {
        self.transfer.deferral.set_forbidden(true);
        let has_progressed = self.run_pass(true);
        self.transfer.deferral.set_forbidden(false);
        has_progressed
    }

    pub fn deferral(&mut self) -> &mut Deferral {
        &mut self.transfer.deferral
    }

    pub fn set_in_compound(&mut self, is_in_compound: bool) {
        self.dispatcher.is_in_compound = is_in_compound;
    }

    fn run_pass(&mut self, is_full_scan: bool) -> bool {
        let progress_before = self.transfer.peers.progress_count();
        self.transfer.requests.set_needs_poll(false);
        self.write_output();
        if self.transfer.inbound.has_partly_read() {
            self.continue_offers();
        }

        let (mut index, mut needs_scan) =
            (0, is_full_scan || self.transfer.peers.expects_any_source());
        let progress_after_output = self.transfer.peers.progress_count();
        while let Some(peer) = self.transfer.peers.get_awaited(index) {
            index += 1;
            match self.transfer.peers.prefers_scan(peer) {
                true => needs_scan = true,
                false => self.read_input(peer, false),
            }
        }
        if needs_scan {
            self.scan_input(is_full_scan);
        }
        if is_full_scan || self.transfer.peers.has_network() {
            while let Some(closed) = self.transfer.peers.transport().closed() {
                self.on_closed(closed);
            }
        }
        if self.shutdown.is_in_progress() {
            self.advance_finalize();
        }
        if self.transfer.peers.has_network()
            && self.transfer.peers.progress_count() != progress_after_output
        {
            self.write_output();
        }
        if is_full_scan {
            let Transfer { peers, inbound, deferral, .. } = &mut self.transfer;
            inbound.buffer_early_offers(peers, *deferral);
            peers.transport().signal();
        }
        self.transfer.peers.progress_count() != progress_before
    }

    #[cold]
    fn continue_offers(&mut self) {
        for listed in self.transfer.inbound.take_partly_read() {
            if self.transfer.inbound.is_still_listed(listed) {
                self.offer_payload(listed.0);
            }
        }
    }

    /// Writes what is queued or held, and finishes the messages that have left the process.
    #[inline(always)]
    pub fn write_output(&mut self) {
        if self.transfer.peers.is_congested() {
            self.transfer.peers.write_queued_control();
        }
        if self.rma.has_output() {
            self.rma.write_output(&mut self.transfer.peers);
        }
        match self.transfer.outbound.is_idle() {
            true => self.transfer.peers.flush(),
            false => self.advance_outbound(),
        }
    }

    #[inline(never)]
    fn advance_outbound(&mut self) {
        let Transfer { peers, requests, outbound, deferral, .. } = &mut self.transfer;
        // While the transport is armed, it will tell when a full link has room again.
        let skips_full_links = peers.is_armed() || self.dispatcher.is_in_compound;
        outbound.advance(peers, requests, *deferral, skips_full_links);
        peers.flush();
        outbound.collect_flushed(peers);
        self.handle_send_events();
    }

    pub(super) fn handle_send_events(&mut self) {
        while let Some((id, event)) = self.transfer.outbound.take_event() {
            self.transfer.peers.note_progress();
            // An earlier event may have failed the request.
            let Some(request) = self.transfer.requests.get_unfinished(id) else { continue };
            match (event, &request.work) {
                (SendEvent::Finished, &Work::Collective(run)) => {
                    let result = self.schedules.on_sent(&mut self.transfer, &mut self.comms, run);
                    self.revoke_on_error(result);
                }
                (SendEvent::Finished, Work::Send { .. }) => {
                    self.transfer.requests.complete(id, Ok(()))
                }
                (SendEvent::Finished, _) => {}
                (SendEvent::Cancelled, _) => {
                    self.transfer.requests.complete(id, Err(Error::Cancelled.into()))
                }
                (SendEvent::Refused(peer), _) => {
                    self.fail_request(id, self.transfer.peers.create_finalized_error(peer))
                }
                (SendEvent::DeviceFailed(error), _) => {
                    // Its receiver would wait for ever. The communicator may have been freed.
                    let (context, error) =
                        (request.context, self.transfer.create_device_error(error));
                    self.fail_request(id, error.clone());
                    self.revoke(context, error);
                }
            }
        }
    }

    /// Whether there is anything that a pass could advance.
    pub fn has_work(&self) -> bool {
        let Transfer { peers, requests, outbound, .. } = &self.transfer;
        requests.unfinished_count() > 0
            || !outbound.is_idle()
            || !self.rma.is_idle()
            || peers.is_congested()
            || !peers.is_flushed()
    }

    /// Whether all that the pending operations wait for is input.
    #[inline(always)]
    pub fn waits_only_for_input(&self) -> bool {
        let Transfer { peers, outbound, inbound, .. } = &self.transfer;
        outbound.is_idle()
            && !peers.is_congested()
            && !inbound.has_partly_read()
            && !self.rma.has_output()
    }

    /// Whether one operation is pending, which needs a frame from each peer that it expects one of.
    pub fn needs_all_awaited(&self) -> bool {
        self.transfer.requests.unfinished_count() == 1
            && self.transfer.inbound.is_empty()
            && self.rma.is_idle()
    }

    fn scan_input(&mut self, is_full_scan: bool) {
        let mut ready = std::mem::take(&mut self.dispatcher.ready);
        let has_network = self.transfer.peers.has_network();
        self.transfer.peers.transport().scan(has_network, &mut ready);
        // Starting at another peer each time keeps one busy sender from starving the rest.
        if ready.len() > 1 {
            let first = self.transfer.inbound.arrival_count() as usize % ready.len();
            ready.rotate_left(first);
        }
        for peer in ready.drain(..) {
            if is_full_scan || self.transfer.peers.is_expected(peer) {
                self.read_input(peer, is_full_scan);
            }
        }
        self.dispatcher.ready = ready;
    }

    /// Handles `peer`'s input: all of it if `reads_all`, otherwise while some is expected.
    #[inline]
    pub(super) fn read_input(&mut self, peer: Peer, reads_all: bool) {
        let mut budget = BURST_BYTES as isize;
        // Only the first poll may cost a system call.
        let (mut has_polled, mut has_delivered) = (false, false);
        while budget > 0 {
            if let Some((id, len)) = self.transfer.peers.get_open_frame(peer) {
                if !self.deliver_open_frame(peer, id, len) {
                    return;
                }
                budget -= len as isize;
            } else if !std::mem::replace(&mut has_polled, true) && !self.transfer.peers.poll(peer) {
                return;
            } else if self.matching.deliver_posted(&mut self.transfer, peer, &mut budget) {
                has_delivered = true;
            } else {
                let Some(frame) = self.transfer.peers.get_frame(peer) else { return };
                if !self.on_frame(&frame, has_delivered) {
                    return;
                }
                if self.transfer.peers.get_open_frame(peer).is_some() {
                    continue;
                }
                budget -= (frame.len + FRAME_WEIGHT) as isize;
            }
            // The next slot is in the sender's cache, so polling it costs as much as a message.
            if !reads_all && !self.transfer.peers.is_expected(peer) {
                return;
            }
        }
    }

    /// Offers the `len` bytes of the open frame to the owner of message `id`. Returns whether to
    /// continue with this peer.
    fn deliver_open_frame(&mut self, peer: Peer, id: InboundId, len: usize) -> bool {
        let action = self.offer_payload(id);
        let get_open_len = |engine: &Engine| {
            engine
                .transfer
                .peers
                .get_open_frame(peer)
                .filter(|&(open, _)| open == id)
                .map(|it| it.1)
        };
        if get_open_len(self).is_some()
            && let message = &self.transfer.inbound[id]
            && (action == PayloadAction::Stage
                || action == PayloadAction::Defer && message.len() <= SMALL_MESSAGE)
        {
            let is_operand = matches!(message.owner, Owner::Collective(..));
            self.transfer.inbound.stage(id, &mut self.transfer.peers);
            if is_operand {
                self.offer_payload(id);
            }
        }
        // Another operand of the same reduction may have been the shorter one.
        get_open_len(self).is_none_or(|left| left < len && action == PayloadAction::Consumed)
    }

    fn offer_payload(&mut self, id: InboundId) -> PayloadAction {
        let (peer, owner) = (self.transfer.inbound[id].peer, self.transfer.inbound[id].owner);
        match owner {
            Owner::Receive(request) => matching::feed_receive(&mut self.transfer, request),
            Owner::Collective(run, slot) => {
                let result = self.schedules.feed(&mut self.transfer, &mut self.comms, run, slot);
                self.revoke_on_error(result).unwrap_or(PayloadAction::Consumed)
            }
            Owner::Unexpected | Owner::Unassigned if self.transfer.try_defer_unexpected(peer) => {
                PayloadAction::Defer
            }
            _ => PayloadAction::Stage,
        }
    }

    /// Handles a frame's header. Returns false if nothing more is to be read from its peer now.
    #[inline(never)]
    fn on_frame(&mut self, frame: &InputFrame, is_read_ahead: bool) -> bool {
        let Transfer { peers, inbound, .. } = &mut self.transfer;
        let header = &frame.header;
        // A longer frame might never be shown whole.
        let is_arriving = frame.arrived.len() < frame.len && frame.len <= WHOLE;
        let is_valid = match header.kind() {
            _ if is_arriving && header.is_request() => return false,
            _ if header.is_envelope() && !inbound.is_valid_envelope(peers, frame) => false,
            _ if header.is_envelope() && !header.is_collective() => {
                return self.matching.on_envelope(&mut self.transfer, frame, is_read_ahead);
            }
            _ if header.is_envelope() => {
                let result = self.schedules.on_envelope(&mut self.transfer, &mut self.comms, frame);
                return self.revoke_on_error(result).unwrap_or(true);
            }
            Some(Kind::Data) => inbound.on_data(peers, frame),
            Some(Kind::OneSided) => match self.rma.on_frame(&mut self.transfer, frame) {
                Some(reads_on) => return reads_on,
                None => false,
            },
            Some(_) if is_arriving => return false,
            Some(kind) if frame.arrived.len() == frame.len => self.on_control(kind, frame),
            _ => false,
        };
        if !is_valid {
            self.on_protocol_violation(frame.peer);
        }
        is_valid
    }

    /// Returns false if the frame breaks the protocol.
    fn on_control(&mut self, kind: Kind, frame: &InputFrame) -> bool {
        let InputFrame { peer, ref header, .. } = *frame;
        // SAFETY: the transport has not been asked anything since it showed these bytes.
        let payload = SmallVec::<u8, 64>::from(unsafe { &*frame.arrived });
        let Transfer { peers, outbound, inbound, .. } = &mut self.transfer;
        peers.consume_frame(frame);
        let mut result = Ok(());
        match kind {
            Kind::ClearToSend | Kind::Taken | Kind::Skipped | Kind::Refused | Kind::Cancelled => {
                if !outbound.on_reply(peers, peer, kind, header.id) {
                    return false;
                }
                // The receiver of an offer waits for the confirmation.
                if kind == Kind::Taken {
                    self.advance_outbound()
                } else {
                    self.handle_send_events()
                }
            }
            Kind::Confirm => match inbound.on_confirm(peers, peer, header.id) {
                Ok(message) => message.into_iter().for_each(|id| _ = self.offer_payload(id)),
                Err(()) => return false,
            },
            Kind::Help => match bytemuck::try_pod_read_unaligned(&payload) {
                Ok(request) => _ = self.help_receiver(peer, header.id, request),
                Err(_) => return false,
            },
            Kind::Cancel | Kind::CancelRefused => {
                self.matching.on_cancel(&mut self.transfer, peer, header)
            }
            Kind::Abort => inbound.on_abort(peers, peer, header.id),
            Kind::AbortAck => outbound.on_abort_ack(peers, peer, header.id),
            Kind::Revoke => self.on_revoke(peer, header, &payload),
            Kind::Consensus => {
                if !self.consensus.on_frame(&mut self.transfer, (peer, header), &payload) {
                    return false;
                }
                self.on_subscribe(peer);
            }
            Kind::Inquiry => {
                result =
                    self.schedules.on_inquiry(&mut self.transfer, &mut self.comms, peer, header);
                if header.context != FINALIZE {
                    self.on_subscribe(peer);
                }
            }
            Kind::NoMore => {
                result =
                    self.schedules.on_no_more(&mut self.transfer, &mut self.comms, peer, header)
            }
            Kind::Subscribe => self.on_subscribe(peer),
            Kind::Finalizing | Kind::Exiting => self.on_shutdown_notice(peer, kind),
            Kind::ShutdownAck => peers.on_shutdown_ack(peer),
            _ => {}
        }
        self.revoke_on_error(result);
        true
    }

    /// Helps `peer` with message `id`. `None`: it cannot, so `peer` does all the work.
    fn help_receiver(&self, peer: Peer, id: u32, help: HelpRequest) -> Option<()> {
        let (owner, source, len) = self.transfer.outbound.find_offered(peer, id)?;
        let request = self.transfer.requests.get_unfinished(owner).filter(|it| it.is_granted())?;
        let reducer = match request.work {
            Work::Collective(run) => self.schedules.get_builtin_reducer(run),
            _ => None,
        };
        // SAFETY: the request is granted.
        unsafe { help.serve((&self.transfer.peers, peer), (source, len), reducer) }
    }
}
