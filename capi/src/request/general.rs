//! Generalized requests, which the program completes itself.

use super::Request;
use super::state::Phase;
use crate::abi::callback::{
    Grequest_cancel_function, Grequest_free_function, Grequest_query_function,
};
use crate::abi::{self, Status};
use crate::errors::{Failure, Outcome, fail};
use crate::handle::Handle;
use crate::pointer::{Address, Ptr};
use crate::status::Reports;

/// It is copied out of its request before a function of the program's runs, which may call MPI.
#[derive(Clone, Copy)]
pub struct General {
    query: Option<Grequest_query_function>,
    free: Option<Grequest_free_function>,
    cancel: Option<Grequest_cancel_function>,
    state: Address,
    pub complete: bool,
    /// Whether the program has freed its request before completing it.
    pub orphan: bool,
}

impl General {
    pub fn query(self) -> Outcome<Status> {
        let mut status = Status::EMPTY;
        let code = self.query.map_or(abi::SUCCESS, |query| query(self.state, &mut status));
        Failure::of_callback("query", code).map(|()| status)
    }

    pub fn free(self) -> Outcome {
        self.free.map_or(Ok(()), |free| Failure::of_callback("free", free(self.state)))
    }

    pub fn cancel(self) -> Outcome {
        let code = self.cancel.map(|cancel| cancel(self.state, self.complete.into()));
        Failure::of_callback("cancel", code.unwrap_or(abi::SUCCESS))
    }
}

pub fn grequest_start(
    query: Option<Grequest_query_function>,
    free: Option<Grequest_free_function>,
    cancel: Option<Grequest_cancel_function>,
    state: Address,
    request: Ptr<abi::Request>,
) -> Outcome {
    let phase =
        Phase::General(General { query, free, cancel, state, complete: false, orphan: false });
    Handle::create(Request::new(None, Reports::Nothing, phase, None), request)
}

pub fn grequest_complete(handle: abi::Request) -> Outcome {
    let general = handle.get()?.with(|state| {
        let Phase::General(general) = &mut state.phase else {
            return Err(fail!(ERR_REQUEST, "the request is not a generalized one"));
        };
        general.complete = true;
        let general = *general;
        state.wake();
        Ok(general)
    })?;
    if !general.orphan {
        return Ok(());
    }
    handle.release();
    general.free()
}
