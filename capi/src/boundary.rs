//! Where a call leaves Rust: failures go to error handlers, and no panic gets past.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::abi;
use crate::errors::owner::HandlerOwner;
use crate::errors::{Failure, Outcome, fail, handler};
use crate::pointer::Ptr;

/// Runs the MPI function `name`, whose failures concern `owner`, and gives its error code.
#[inline(always)]
pub fn cross(name: &'static str, owner: impl HandlerOwner, call: impl FnOnce() -> Outcome) -> i32 {
    let failure = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => return abi::SUCCESS,
        Ok(Err(failure)) => failure,
        Err(panic) => panicked(panic),
    };
    handler::raise(name, owner, failure)
}

/// Makes the output handle of a function that has failed null.
#[cold]
#[inline(never)]
pub fn reset<H: abi::Encoded>(output: Ptr<H>) {
    // The failure may be that the pointer is null.
    drop(output.write(H::NULL));
}

#[cold]
fn panicked(panic: Box<dyn Any + Send>) -> Failure {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    fail!(ERR_INTERN, "rankwise panicked: {text}")
}

#[test]
fn a_panic_becomes_an_error_code() {
    handler::set(abi::COMM_SELF.into(), abi::ERRORS_RETURN).unwrap();
    assert_eq!(cross("MPI_Send", abi::COMM_SELF, || panic!("a bug")), abi::ERR_INTERN);
}
