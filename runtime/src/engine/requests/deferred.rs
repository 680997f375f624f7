//! What must not run under the engine's lock: wakers, destructors and the launcher's socket.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Waker;

use rankwise_datatype::Reducer;
use rankwise_transport::bootstrap::Report;
use rankwise_transport::observation::MismatchedCall;

use super::OwnedMemory;
use crate::Error;

/// Collected under the lock, and done by whoever releases it.
pub(crate) enum Deferred {
    Wake(Waker),
    DropWaker(Waker),
    DropReducer(Reducer),
    DropMemory(OwnedMemory),
    Report(Box<Report>),
    /// The program gets this error, which another rank may have caused.
    Blame(Box<Error>),
    MismatchedCall(Box<MismatchedCall>),
}

/// Runs the program's code, and returns whether it returned. The panic hook has reported it
/// otherwise.
#[inline]
pub(crate) fn run_catching_panics(work: impl FnOnce()) -> bool {
    let Err(panic) = catch_unwind(AssertUnwindSafe(work)) else { return true };
    // The payload may panic in turn when it is dropped.
    std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(panic))));
    false
}
