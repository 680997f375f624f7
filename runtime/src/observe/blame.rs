//! Tells the launcher which rank caused an error, for the last line of a job that then fails.

use parking_lot::Mutex;
use rankwise_transport::bootstrap::Report;
use rankwise_transport::observation::{Blame, MismatchedCall};

use crate::Error;
use crate::progress::Core;

/// What the launcher already knows, so that a loop of failing calls sends nothing more.
static LAST_BLAME: Mutex<Option<Blame>> = Mutex::new(None);
static LAST_CALL: Mutex<Option<MismatchedCall>> = Mutex::new(None);

/// `None` for an error that is the caller's own, or a lost rank, which fails the job by itself.
fn assign_blame(error: &Error) -> Option<Blame> {
    let action = |rank: &usize, action| Blame::Action { rank: *rank as u32, action };
    Some(match error {
        Error::RankFinalized { rank, waiting } => {
            action(rank, format!("called finalize while rank {waiting} still needed it"))
        }
        Error::Abandoned { rank, call } => action(rank, format!("dropped {call} half-way")),
        Error::OperatorPanicked { rank, call } => {
            action(rank, format!("panicked in the operator of {call}"))
        }
        Error::UnorderedCollective { rank, call, .. } => {
            action(rank, format!("made {call} in an order that may depend on timing"))
        }
        Error::Device { rank: Some(rank), .. } => action(rank, "had a device failure".into()),
        Error::CollectiveMismatch { rank, peer, call, .. } => {
            Blame::Mismatch { rank: *rank as u32, peer: *peer as u32, call: call.clone() }
        }
        _ => return None,
    })
}

impl Core {
    /// Reports who caused `error`, which the program is about to get.
    #[cold]
    pub(crate) fn report_blame(&self, error: &Error) {
        let Some(blame) = assign_blame(error) else { return };
        if LAST_BLAME.lock().replace(blame.clone()).as_ref() != Some(&blame) {
            self.report(&Report::Blame(blame));
        }
    }

    /// Reports this rank's earliest collective that a mismatch has failed on a communicator.
    #[cold]
    pub(crate) fn report_mismatched_call(&self, call: MismatchedCall) {
        let mut last = LAST_CALL.lock();
        if last.is_none_or(|last| last.context != call.context || call.sequence < last.sequence) {
            *last = Some(call);
            self.report(&Report::MismatchedCall(call));
        }
    }
}
