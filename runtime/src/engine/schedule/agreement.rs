//! Finding out that ranks disagree on a collective, also when no message shows it.
//!
//! Every envelope carries its call's [`Check`]. Ranks that disagree may run different plans and
//! never exchange a message, so a stalled rank also sends its check to the peers that it waits
//! for. They compare it, and reply if they will send it nothing more.

use rankwise_collectives::{Call, Step};
use rankwise_transport::Peer;
use rankwise_transport::observation::is_before;

use super::check::Check;
use super::executor::Executor;
use super::run::SlotState;
use super::{CallKey, Checked, RunId, Schedules};
use crate::engine::comms::{Comms, FINALIZE};
use crate::engine::header::{Header, Kind};
use crate::engine::transfer::Transfer;
use crate::error::{Error, Fallible};

/// The id of a `NoMore` from a rank that is finalizing without having made the call.
const NEVER_CALLED: u32 = 1;
/// Stands in an error for the side that is not known: ragged counts travel as a hash.
pub(super) const OTHER_COUNTS: &str = "other counts";

fn create_frame(kind: Kind, (context, sequence): CallKey, check: Check) -> Header {
    Header::envelope(context, sequence, 0, check.signature, check.word).with_kind(kind)
}

fn describe_content(header: &Header) -> String {
    header.signature().describe(header.len())
}

/// Describes a call's counts, in few enough words that an error with two lists fits in a frame.
pub(super) fn describe_counts(call: &Call) -> String {
    let counts = call.counts.as_ref().map_or(&[][..], |counts| &counts.recv);
    let (shown, rest) = counts.split_at(counts.len().min(16));
    match rest.iter().fold(0, |sum: usize, &count| sum.saturating_add(count)) {
        _ if rest.is_empty() => format!("blocks of {shown:?} bytes"),
        sum => format!("blocks of {shown:?} bytes and {} more of {sum} in all", rest.len()),
    }
}

/// The error for a disagreement between `ranks`, this one first. `otherwise` describes it if the
/// checks cannot.
#[cold]
fn create_mismatch_error(
    (sequence, label): (u32, String),
    ranks: [Peer; 2],
    (here, there): (Option<Check>, Option<Check>),
    otherwise: (String, String),
) -> Box<Error> {
    let call = here.or(there).unwrap_or(Check::NONE).describe_call(sequence, &label);
    let (here, there) =
        here.zip(there).and_then(|(a, b)| a.find_difference(b)).unwrap_or(otherwise);
    let [rank, peer] = ranks.map(|rank| rank as usize);
    Box::new(Error::CollectiveMismatch { rank, peer, call, here, there })
}

/// The error for a message that the plan of this rank's call, `here`, had no step for.
#[cold]
pub(super) fn create_surplus_error(
    label: String,
    ranks: [Peer; 2],
    here: Option<Check>,
    header: &Header,
) -> Box<Error> {
    let otherwise = ("nothing to receive".into(), format!("{} sent", describe_content(header)));
    create_mismatch_error((header.tag, label), ranks, (here, Some(Check::of(header))), otherwise)
}

impl Executor<'_> {
    fn create_error(
        &self,
        peer: Peer,
        checks: (Check, Option<Check>),
        otherwise: (String, String),
    ) -> Box<Error> {
        let (call, ranks) =
            ((self.cursor.key.1, self.comm.get_label()), [self.transfer.peers.rank(), peer]);
        create_mismatch_error(call, ranks, (Some(checks.0), checks.1), otherwise)
    }

    /// Fails if `there`, from `peer`, is the check of another call than this one.
    pub fn check_call(&self, peer: Peer, there: Check) -> Fallible {
        let here = self.cursor.check;
        let types_agree =
            !self.cursor.has_uniform_type || here.has_type_of(there, self.transfer.types);
        let otherwise = match types_agree {
            true if here.word == there.word => return Ok(()),
            true => (describe_counts(&self.arguments.call), OTHER_COUNTS.into()),
            false => (here.signature.describe(0), there.signature.describe(0)),
        };
        Err(self.create_error(peer, (here, Some(there)), otherwise))
    }

    /// The error for a message that is not the `len` bytes of `here` that a step waits for.
    #[cold]
    pub fn create_message_error(
        &self,
        (here, len): (Check, usize),
        peer: Peer,
        header: &Header,
    ) -> Box<Error> {
        let mut otherwise = (here.signature.describe(len), describe_content(header));
        if otherwise.0 == otherwise.1 {
            otherwise = (describe_counts(&self.arguments.call), OTHER_COUNTS.into());
        }
        self.create_error(peer, (here, Some(Check::of(header))), otherwise)
    }

    /// Compares a new call with the messages and inquiries that came before it.
    #[inline(never)]
    pub fn check_early_arrivals(&mut self) -> Fallible {
        for &id in self.queues.early.get(&self.cursor.key).into_iter().flatten() {
            let message = &self.transfer.inbound[id];
            let there = Check::of(&message.header);
            // A message that a step waits for gives a better error there.
            if there.find_difference(self.cursor.check).is_some() {
                self.check_call(message.peer, there)?;
            }
        }
        let inquiries = self.queues.inquiries.remove(&self.cursor.key).unwrap_or_default();
        inquiries.into_iter().try_for_each(|(peer, check)| self.answer_inquiry(peer, check))
    }

    /// Fails if a call that has taken all its steps has left a message over.
    #[inline(never)]
    pub fn check_leftovers(&self) -> Fallible {
        let Some(left) = self.queues.early.get(&self.cursor.key) else { return Ok(()) };
        let message = &self.transfer.inbound[left[0]];
        let ranks = [self.transfer.peers.rank(), message.peer];
        Err(create_surplus_error(
            self.comm.get_label(),
            ranks,
            Some(self.cursor.check),
            &message.header,
        ))
    }

    fn answer_inquiry(&mut self, peer: Peer, there: Check) -> Fallible {
        self.check_call(peer, there)?;
        let (cursor, plan) = (&*self.cursor, self.comm.get_plan(self.cursor.plan));
        let mut queued = cursor
            .sends
            .iter()
            .filter_map(|&id| self.transfer.outbound.inspect(id, cursor.request));
        let sends_to_peer = |step: &Step<_>| match step {
            Step::Send { from, to } if !plan.skips_empty || cursor.sizes.resolve(*from).len > 0 => {
                to.iter().any(|&index| self.comm.peers()[index] == peer)
            }
            _ => false,
        };
        let first_step = if cursor.sizes.has_next_segment() { 0 } else { cursor.next_step };
        if !queued.any(|message| !message.is_announced && message.to[0] == peer)
            && !plan.steps[first_step..].iter().any(sends_to_peer)
        {
            self.transfer.peers.send_control(
                peer,
                create_frame(Kind::NoMore, cursor.key, cursor.check),
                &[],
            );
        }
        Ok(())
    }
}

impl Schedules {
    /// Whether this rank has been through a collective that is not running now.
    pub(super) fn is_past(&self, comms: &Comms, key @ (context, sequence): CallKey) -> bool {
        comms.find(context).is_some_and(|comm| is_before(sequence, comm.next_sequence()))
            && self.reserved.get(&key).is_none()
    }

    /// Sends the check of a stalled run to the peers that it waits for.
    pub fn inquire(&mut self, transfer: &mut Transfer, comms: &mut Comms, id: RunId) -> Checked {
        if self.has_failed(id) {
            return Ok(());
        }
        self.drive(transfer, comms, id, |executor| {
            executor.clear_senders();
            let inquiry = create_frame(Kind::Inquiry, executor.cursor.key, executor.cursor.check);
            for slot in executor.cursor.slots.iter().filter(|slot| slot.state == SlotState::Waiting)
            {
                executor.transfer.peers.send_control(slot.peer, inquiry, &[]);
            }
            Ok(())
        })
    }

    pub fn on_inquiry(
        &mut self,
        transfer: &mut Transfer,
        comms: &mut Comms,
        peer: Peer,
        header: &Header,
    ) -> Checked {
        let (key, there) = ((header.context, header.tag), Check::of(header));
        if let Some(&id) = self.live.get(&key) {
            return self
                .drive(transfer, comms, id, |executor| executor.answer_inquiry(peer, there));
        }
        if comms.get_failure(key.0).is_some() {
            // The peer learns of that too, from the rank that failed it.
        } else if self.is_past(comms, key) || comms.was_freed_after(key.0, key.1) {
            let here = comms.find(key.0).and_then(|comm| comm.get_past_check(key.1));
            transfer.peers.send_control(
                peer,
                create_frame(Kind::NoMore, key, here.unwrap_or(Check::NONE)),
                &[],
            );
        } else if transfer.is_closing && key.0 != FINALIZE {
            send_never_called(transfer, peer, key);
        } else {
            self.queues.inquiries.get_or_default(key).push((peer, there));
        }
        Ok(())
    }

    /// Releases the ranks that wait for a collective that this rank, now finalizing, never called.
    pub fn refuse_uncalled(&mut self, transfer: &mut Transfer) {
        for (key, inquiries) in self.queues.inquiries.extract(|key| key.0 != FINALIZE) {
            inquiries.into_iter().for_each(|(peer, _)| send_never_called(transfer, peer, key));
        }
        for (key, messages) in self.queues.early.iter() {
            if key.0 != FINALIZE && self.live.get(key).is_none() {
                messages
                    .iter()
                    .for_each(|&id| transfer.inbound.reply(id, Kind::Refused, &mut transfer.peers));
            }
        }
    }

    pub fn on_no_more(
        &mut self,
        transfer: &mut Transfer,
        comms: &mut Comms,
        peer: Peer,
        header: &Header,
    ) -> Checked {
        let Some(&id) = self.live.get(&(header.context, header.tag)) else { return Ok(()) };
        self.drive(transfer, comms, id, |executor| match executor.cursor.find_slot(peer) {
            None => Ok(()),
            Some(_) if header.id == NEVER_CALLED => {
                Err(executor.transfer.peers.create_finalized_error(peer))
            }
            Some(_) => {
                let there = header.is_collective().then(|| Check::of(header));
                let otherwise = ("a message to receive".into(), "nothing to send".into());
                Err(executor.create_error(peer, (executor.cursor.check, there), otherwise))
            }
        })
    }
}

fn send_never_called(transfer: &mut Transfer, peer: Peer, key: CallKey) {
    let mut header = create_frame(Kind::NoMore, key, Check::NONE);
    header.id = NEVER_CALLED;
    transfer.peers.send_control(peer, header, &[]);
}
