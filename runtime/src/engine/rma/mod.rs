//! One-sided access to windows that the origin cannot map, and locks that are contended.
//!
//! Two ranks exchange an ordered stream of commands in each direction. The target's engine
//! executes them in any pass, so its program need not make a call.

mod accumulate;
mod command;
mod control;
mod input;
mod origin;
mod output;
mod target;
mod update;

use std::ops::Range;

use rankwise_transport::Peer;

pub(crate) use accumulate::{Operands, WindowMemory};
use command::Command;
pub(crate) use command::Verb;
pub(crate) use control::ControlBlock;
pub use control::LockMode;
use input::{Context, Input};
pub(crate) use origin::{Address, Goal, RemoteAccess};
pub(crate) use target::Exposed;
pub use update::{Operator, Update};

use super::peers::{Expectation, InputFrame, Peers};
use super::transfer::Transfer;
use super::{OwnedMemory, RequestId, StartOptions, Started};
use crate::error::Fallible;

/// Its tables are empty until the first window, before which no rank sends it a command.
#[derive(Default)]
pub(crate) struct Rma {
    inputs: Vec<Input>,
    outputs: output::Outputs,
    origin: origin::Origin,
    target: target::Target,
    /// The origins that have sent commands lately. Each pass polls them.
    served: Vec<Peer>,
}

impl Rma {
    /// Whether it needs no passes, apart from those for its requests.
    #[inline(always)]
    pub(super) fn is_idle(&self) -> bool {
        self.served.is_empty() && self.outputs.is_empty()
    }

    #[inline(always)]
    pub(super) fn has_output(&self) -> bool {
        !self.outputs.is_empty()
    }

    #[inline(never)]
    pub(super) fn write_output(&mut self, peers: &mut Peers) {
        self.outputs.write_all(peers);
    }

    pub(super) fn count_references(&self) -> usize {
        self.origin.count_references()
    }

    /// Handles what has arrived of a frame, and returns whether to read on. It does not once a
    /// request has ended: the program's next command should leave before this rank serves the
    /// peer's, or the two would take turns. `None`: the frame breaks the protocol.
    pub(super) fn on_frame(&mut self, transfer: &mut Transfer, frame: &InputFrame) -> Option<bool> {
        let (Rma { inputs, outputs, origin, target, served }, peer) = (&mut *self, frame.peer);
        let input = inputs.get_mut(peer as usize)?;
        let (is_new, prefix) = (!input.is_frame_open, frame.header.get_prefix());
        let unfinished_count = transfer.requests.unfinished_count();
        // What a rank sent before it was given up has no requests left to complete.
        if transfer.peers.is_reachable(peer) {
            let context = &mut Context { peer, transfer, outputs, origin, target };
            input.feed(context, prefix.get(..if is_new { frame.header.len() } else { 0 })?)?;
            // SAFETY: the frame is still at the front, and replies are only written.
            input.feed(context, unsafe { &*frame.arrived })?;
            outputs.write(&mut transfer.peers, peer);
        }
        input.is_frame_open = transfer.peers.consume_arrived(frame);
        if target.is_empty() {
            self.stop_serving(&mut transfer.peers, false);
        } else if input.has_commanded && !std::mem::replace(&mut input.is_served, true) {
            served.push(peer);
            transfer.peers.expect(peer, Expectation::PointToPoint);
            transfer.peers.add_subscriber(peer);
        }
        let has_progressed = is_new || !frame.arrived.is_empty();
        Some(has_progressed && transfer.requests.unfinished_count() == unfinished_count)
    }

    /// Stops polling origins, except with `keeps_recent` those that have sent a command since the
    /// last call, and frees idle memory.
    #[cold]
    pub(super) fn stop_serving(&mut self, peers: &mut Peers, keeps_recent: bool) {
        self.served.retain(|&peer| {
            let input = &mut self.inputs[peer as usize];
            input.is_served = std::mem::take(&mut input.has_commanded) && keeps_recent;
            if !input.is_served {
                input.trim();
                peers.unexpect(peer, Expectation::PointToPoint);
            }
            input.is_served
        });
        self.outputs.trim();
    }

    /// Acts on a change in the liveness of `peer`.
    pub(super) fn on_peer_leaving(&mut self, transfer: &mut Transfer, peer: Peer) {
        if let Err(error) = transfer.peers.check_reachable(peer) {
            self.origin.fail_peer(transfer, peer, &error);
        }
        self.target.on_peer_leaving(&mut transfer.peers, &mut self.outputs, peer);
    }

    pub(super) fn on_grant(&mut self, transfer: &mut Transfer, request: RequestId) {
        self.origin.finish_fetch(transfer, request);
    }

    /// Stops a request from accessing its buffer.
    pub(super) fn discard_result(&mut self, request: RequestId) {
        self.origin.discard_result(request);
    }
}

/// The calls that a window makes on the locked engine.
pub(crate) struct OneSided<'a> {
    pub(super) rma: &'a mut Rma,
    pub(super) transfer: &'a mut Transfer,
}

impl OneSided<'_> {
    /// Starts serving a window, and returns its serial number.
    pub fn expose(self, window: Exposed) -> u32 {
        let OneSided { rma, transfer } = self;
        let peer_count = transfer.peers.size();
        rma.inputs.resize_with(peer_count, Input::default);
        rma.outputs.resize(peer_count);
        rma.origin.resize(peer_count, transfer.budget);
        rma.target.insert(window)
    }

    /// Runs `work` on a window that is being served.
    pub fn with_window<R>(self, serial: u32, work: impl FnOnce(&mut Exposed) -> R) -> Option<R> {
        self.rma.target.get_mut(serial).map(work)
    }

    /// Stops serving a window that no member accesses any more, and returns its memory.
    pub fn withdraw(self, serial: u32) -> Option<OwnedMemory> {
        let memory = self.rma.target.remove(serial);
        if self.rma.target.is_empty() {
            self.rma.stop_serving(&mut self.transfer.peers, false);
        }
        memory
    }

    /// Starts as much of `access` as there is room for. If some is left, the request ends when
    /// there is room again.
    ///
    /// # Safety
    /// Its operands must be valid now, and its result as rules G1 and G2 say.
    #[inline]
    pub unsafe fn start_access(
        self,
        access: &mut RemoteAccess,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        // SAFETY: by this function's contract.
        unsafe {
            self.rma.origin.start_access((self.transfer, &mut self.rma.outputs), access, options)
        }
    }

    #[inline]
    pub fn start_wait(self, to: Address, goal: Goal, options: &StartOptions<'_>) -> Started {
        self.rma.origin.start_wait((self.transfer, &mut self.rma.outputs), to, goal, options)
    }

    /// Queues `Unlock`, `Unlocked` or `Close`. Unless a wait for it `follows`, it is written at once.
    pub fn notify(self, to: Address, (verb, argument): (Verb, usize), follows: bool) {
        let OneSided { rma, transfer: Transfer { peers, .. } } = self;
        if peers.is_reachable(to.peer) {
            rma.outputs.push(to.peer, Command::new(verb, to.serial, argument, 0));
            peers.add_subscriber(to.peer);
            rma.origin.mark_dirty(to.peer);
            if !follows {
                rma.outputs.write(peers, to.peer);
            }
        }
    }

    /// A range of a dynamic window that its target has refused since the last call.
    #[inline]
    pub fn take_refusal(self, to: Address) -> Option<Range<usize>> {
        self.rma.origin.take_refusal(to)
    }
}
