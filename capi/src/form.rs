//! The blocking, nonblocking and persistent forms of a call.

use rankwise::raw::{Done, Operation};
use rankwise::{Comm, Status, block_on};

use crate::abi::{self, Encoded};
use crate::errors::{Failure, Outcome};
use crate::guarded::concurrent;
use crate::handle::Handle;
use crate::pointer::Ptr;
use crate::request::{self, Running};
use crate::status::Reports;

/// Which form the program called, with the argument that only that form has.
#[derive(Clone, Copy)]
pub enum Form {
    Blocking(Ptr<abi::Status>),
    Started(Ptr<abi::Request>),
    Persistent(Ptr<abi::Request>),
}

/// A communicator, and the handle whose error handler hears of failures on it.
#[derive(Clone, Copy)]
pub struct On<'a> {
    pub handle: abi::Comm,
    pub comm: &'a Comm,
}

impl On<'_> {
    /// Runs a call that waits. Another thread may free the communicator meanwhile.
    #[inline(always)]
    pub fn waiting<T>(self, call: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        match self.handle.index().is_some() && concurrent() {
            true => self.waiting_held(call),
            false => call(),
        }
    }

    /// Fails a blocking call, and names the message in its status if it is a receive that had one.
    #[cold]
    fn report_failure(self, error: rankwise::Error, status: Ptr<abi::Status>) -> Outcome {
        let failure = Failure::from(error).find_message(self.comm);
        failure.get_status().map_or(Ok(()), |message| status.report(0, message))?;
        Err(failure)
    }

    #[inline(never)]
    fn waiting_held<T>(self, call: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        let held = self.handle.hold()?;
        call().map_err(|failure| failure.on(held.handle))
    }
}

/// Starts an operation on the program's buffers.
#[inline(always)]
pub fn launch(comm: &Comm, operation: impl Operation) -> Running {
    // SAFETY: MPI has the program leave its buffers alone until the request completes.
    unsafe { comm.launch(operation, (), |(), done| done.map(|done: Done| done.status)) }
}

impl Form {
    pub const BLOCKING: Form = Form::Blocking(Ptr::mark(abi::STATUS_IGNORE));

    /// Runs the operation that `make` makes of `arguments`, which a persistent request keeps.
    #[inline(always)]
    pub fn run<A: Clone + Send + 'static, O: Operation>(
        self,
        on: On<'_>,
        reports: Reports,
        arguments: A,
        make: impl Fn(A) -> O + Send + 'static,
    ) -> Outcome {
        match self {
            Form::Persistent(request) => {
                let comm = on.comm.clone();
                let start = move || Ok(launch(&comm, make(arguments.clone())));
                request::persistent(on.handle, reports, Box::new(start), request)
            }
            _ => self.run_once(on, reports, make(arguments)),
        }
    }

    /// Runs an operation that has no persistent form.
    #[inline(always)]
    pub fn run_once(self, on: On<'_>, reports: Reports, mut operation: impl Operation) -> Outcome {
        match self {
            Form::Blocking(status) => on.waiting(
                #[inline(always)]
                move || {
                    // SAFETY: the program's buffers are the call's until it returns.
                    match unsafe { on.comm.perform_blocking(&mut operation) } {
                        Ok(done) => status.report(0, reports.translate(done.status)),
                        Err(error) => on.report_failure(error, status),
                    }
                },
            ),
            Form::Started(request) | Form::Persistent(request) => {
                let request = request.checked()?;
                // SAFETY: MPI has the program leave its buffers alone until the request completes.
                request::posted(
                    on.handle,
                    reports,
                    unsafe { on.handle.on()?.comm.post(&mut operation) },
                    request,
                )
            }
        }
    }

    /// Runs several operations as one, which has no persistent form.
    pub fn run_future(
        self,
        on: On<'_>,
        reports: Reports,
        work: impl Future<Output = rankwise::Result<Status>> + Send + 'static,
    ) -> Outcome {
        match self {
            Form::Blocking(status) => on.waiting(|| match block_on(work) {
                Ok(received) => status.report(0, reports.translate(received)),
                Err(error) => on.report_failure(error, status),
            }),
            Form::Started(request) | Form::Persistent(request) => {
                let request = request.checked()?;
                request::started(on.handle, reports, on.comm.start_task(work), request)
            }
        }
    }
}
