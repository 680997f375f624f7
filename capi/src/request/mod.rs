//! Requests: starting, cancelling and freeing them.

pub mod complete;
pub mod general;
mod state;

use rankwise::Status;

use crate::abi;
use crate::errors::{Outcome, fail};
use crate::guarded::{Guarded, concurrent};
use crate::handle::{Handle, Held, table_of};
use crate::pointer::{Ptr, counted};
use crate::status::Reports;
use state::{Phase, State};

/// An operation that the engine has started.
pub type Running = rankwise::Request<Status>;

/// Starts a persistent request's operation once more.
pub type Starter = Box<dyn Fn() -> Outcome<Running> + Send>;

pub struct Request {
    /// One thread may cancel or complete a request while another waits for it.
    state: Guarded<State>,
    /// Whose error handler hears of its failure. The state may borrow it, and is dropped first.
    comm: Option<Held<abi::Comm>>,
}

impl Handle for abi::Request {
    table_of!(Request);
    const PRIVATE: bool = true;
}

impl Request {
    #[inline(always)]
    fn new(
        comm: Option<Held<abi::Comm>>,
        reports: Reports,
        phase: Phase,
        again: Option<Starter>,
    ) -> Request {
        Request { comm, state: Guarded::new(State { phase, reports, again, waiter: None }) }
    }

    #[inline(always)]
    pub fn comm(&self) -> abi::Comm {
        self.comm.as_ref().map_or(abi::COMM_NULL, |comm| comm.handle)
    }

    pub fn is_pending(&self) -> bool {
        self.with(|state| state.test(&mut true)) == state::Progress::Pending
    }

    #[inline(always)]
    fn with<R>(&self, work: impl FnOnce(&mut State) -> R) -> R {
        // SAFETY: only the program's calls come here. The only code of its own that runs inside
        // is an operator, which MPI forbids to communicate.
        unsafe { self.state.with(concurrent(), work) }
    }

    /// The result of a request that is not pending, and whether its handle is now to be freed.
    /// It stays as it is unless it is to `retire`.
    #[inline(always)]
    fn conclude(&self, retire: bool) -> (Outcome<Option<abi::Status>>, bool) {
        // Nearly all requests are of this kind, which leaves nothing to reset.
        match self.with(|state| state.sole_status()) {
            Some(status) => (Ok(Some(status)), retire),
            None => self.conclude_any(retire),
        }
    }

    #[inline(never)]
    fn conclude_any(&self, retire: bool) -> (Outcome<Option<abi::Status>>, bool) {
        let (result, general, persistent, reports) = self.with(|state| {
            let (result, general) = match &state.phase {
                Phase::Over(result) => (result.clone().map(Some), None),
                Phase::Stranded(failure) => (Err(failure.clone()), None),
                Phase::General(general) => (Ok(None), Some(*general)),
                Phase::Inactive | Phase::Posted(..) | Phase::Running(_) => (Ok(None), None),
            };
            if retire {
                state.phase = Phase::Inactive;
            }
            (result, general, state.again.is_some(), state.reports)
        });
        let result = match general {
            None if let Reports::File(file) = reports => {
                result.map_err(|failure| failure.on(abi::File::from(file)))
            }
            None => result.map_err(|failure| match self.comm().on() {
                Ok(on) => failure.find_message(on.comm).on(on.handle),
                Err(_) => failure.on(self.comm()),
            }),
            Some(general) => {
                let status = general.query().map(Some);
                if retire { general.free().and(status) } else { status }
            }
        };
        (result, retire && !persistent)
    }
}

/// Gives the program a request for an operation that has started.
#[inline(always)]
pub fn started(
    comm: abi::Comm,
    reports: Reports,
    running: Running,
    into: Ptr<abi::Request>,
) -> Outcome {
    if reports == Reports::Nothing && running.ended_at_once() {
        return into.write(abi::REQUEST_DONE);
    }
    Handle::create(Request::new(Some(comm.hold()?), reports, Phase::Running(running), None), into)
}

/// Gives the program a request for a transfer on `file`.
pub fn create_for_file(file: abi::File, running: Running, into: Ptr<abi::Request>) -> Outcome {
    let reports = Reports::File(file.into());
    Handle::create(Request::new(None, reports, Phase::Running(running), None), into)
}

/// Gives the program the request of one operation. An error is reported when that completes.
#[inline(always)]
pub fn posted(
    comm: abi::Comm,
    reports: Reports,
    posted: rankwise::Result<rankwise::raw::Posted<'static>>,
    into: Ptr<abi::Request>,
) -> Outcome {
    let phase = match posted {
        Ok(posted) if !posted.is_over() => {
            let held = comm.hold()?;
            let create_request =
                move || Request::new(Some(held), reports, Phase::Posted(posted), None);
            return into.write(abi::Request::insert_with(create_request)?);
        }
        Ok(_) if reports == Reports::Nothing => return into.write(abi::REQUEST_DONE),
        Ok(_) => Ok(Status::EMPTY),
        Err(error) => Err(error),
    };
    create_finished(comm, reports, phase, into)
}

#[inline(never)]
fn create_finished(
    comm: abi::Comm,
    reports: Reports,
    result: rankwise::Result<Status>,
    into: Ptr<abi::Request>,
) -> Outcome {
    Handle::create(
        Request::new(Some(comm.hold()?), reports, Phase::from_result(result, reports), None),
        into,
    )
}

/// Gives the program a request that is inactive until `MPI_Start`.
pub fn persistent(
    comm: abi::Comm,
    reports: Reports,
    starter: Starter,
    into: Ptr<abi::Request>,
) -> Outcome {
    Handle::create(Request::new(Some(comm.hold()?), reports, Phase::Inactive, Some(starter)), into)
}

pub fn start(request: Ptr<abi::Request>) -> Outcome {
    startall(1, request)
}

pub fn startall(count: i32, requests: Ptr<abi::Request>) -> Outcome {
    (0..counted(count)?).try_for_each(|index| {
        let request = requests.read_at(index)?.get()?;
        let started = request.with(|state| match (&state.phase, &state.again) {
            (Phase::Inactive, Some(start)) => start().map(|it| state.phase = Phase::Running(it)),
            (_, Some(_)) => Err(fail!(ERR_REQUEST, "the request is active already")),
            (_, None) => Err(fail!(ERR_REQUEST, "the request is not persistent")),
        });
        started.map_err(|failure| failure.on(request.comm()))
    })
}

pub fn cancel(request: Ptr<abi::Request>) -> Outcome {
    let general = match request.read()? {
        abi::REQUEST_DONE => None,
        handle => handle.get()?.with(State::cancel),
    };
    general.map_or(Ok(()), |general| general.cancel())
}

pub fn request_free(place: Ptr<abi::Request>) -> Outcome {
    let handle = place.read()?;
    if handle == abi::REQUEST_DONE {
        return place.write(abi::REQUEST_NULL);
    }
    let phase = handle.get()?.with(|state| match &mut state.phase {
        Phase::General(general) if !general.complete => {
            general.orphan = true;
            None
        }
        phase => Some(std::mem::replace(phase, Phase::Inactive)),
    });
    place.write(abi::REQUEST_NULL)?;
    let Some(phase) = phase else { return Ok(()) };
    let _comm = handle.get()?.comm.clone();
    handle.release();
    match phase {
        Phase::Posted(posted) => posted.into_request().detach(),
        Phase::Running(running) => running.detach(),
        Phase::General(general) => general.free()?,
        _ => {}
    }
    Ok(())
}
