//! The parts of MPI that the library lacks.

use std::collections::BTreeSet;
use std::io::Write;

use parking_lot::Mutex;

use crate::errors::{Failure, Outcome, fail};

/// Prints the first failure of the function `name`, since callers often ignore its error code.
pub fn report(name: &'static str, failure: &Failure) {
    static REPORTED_NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    if REPORTED_NAMES.lock().insert(name) {
        let line = format!("{name} is not implemented: {}\n", failure.get_message());
        // The call fails whether or not this can be written.
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}

/// Ends the job in the function `symbol`, which has no way to return an error.
pub fn end_job(symbol: &'static str) -> ! {
    let failure =
        fail!(ERR_UNSUPPORTED_OPERATION, "rankwise lacks MPICH's C++ bindings and internals");
    report(symbol, &failure);
    crate::environment::end_job(failure.code())
}

fn lacks(feature: &str) -> Outcome {
    Err(fail!(ERR_UNSUPPORTED_OPERATION, "rankwise has no {feature}"))
}

pub fn extensions() -> Outcome {
    lacks("streams, thread communicators or other extensions of MPICH")
}

/// MPI returns the errors of the tool interface, whatever the handler.
pub fn tools() -> Outcome {
    lacks("tool information interface").map_err(|failure| failure.only_returned())
}
