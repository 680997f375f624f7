//! Waiting for requests and testing them: one, any, some or all.

use std::future::poll_fn;
use std::task::{Context, Poll};

use rankwise::block_on;

use super::state::{Progress, State};
use crate::abi::{self, Status};
use crate::errors::{Failure, Outcome};
use crate::handle::Handle;
use crate::pointer::{Ptr, counted};

/// What becomes of a request once its end is reported.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Then {
    Retire,
    Keep,
}

/// The program's array of requests.
#[derive(Clone, Copy)]
struct Requests {
    handles: Ptr<abi::Request>,
    count: usize,
    then: Then,
}

/// The first of a call's requests that is over.
enum Found {
    NoneActive,
    NoneYet,
    At(usize),
}

impl Requests {
    #[inline]
    fn new(count: i32, handles: Ptr<abi::Request>, then: Then) -> Outcome<Requests> {
        Ok(Requests { handles, count: counted(count)?, then })
    }

    #[inline(always)]
    fn look(self, index: usize, look: impl FnOnce(&mut State) -> Progress) -> Outcome<Progress> {
        match self.handles.read_at(index)? {
            abi::REQUEST_NULL => Ok(Progress::Inactive),
            abi::REQUEST_DONE => Ok(Progress::Over),
            handle => Ok(handle.get()?.with(look)),
        }
    }

    /// The result of a request that is not pending: `None` if it is null or inactive.
    #[inline(always)]
    fn result(self, index: usize) -> Outcome<Option<Status>> {
        let (handle, retire) = (self.handles.read_at(index)?, self.then == Then::Retire);
        let (result, gone) = match handle {
            abi::REQUEST_NULL => return Ok(None),
            abi::REQUEST_DONE => (Ok(Some(Status::EMPTY)), retire),
            _ => handle.get()?.conclude(retire),
        };
        if gone {
            handle.release();
            self.handles.write_at(index, abi::REQUEST_NULL)?;
        }
        result
    }

    /// Reports one request that is not pending.
    #[inline(always)]
    fn report_one(self, index: usize, status: Ptr<Status>) -> Outcome {
        match self.result(index) {
            Ok(result) => status.report_or_empty(0, result),
            Err(failure) => failure
                .get_status()
                .map_or(Ok(()), |message| status.report(0, message))
                .and(Err(failure)),
        }
    }

    /// Reports the requests at `indices`, which are not pending, in consecutive statuses.
    #[inline]
    fn report(self, indices: impl Iterator<Item = usize>, statuses: Ptr<Status>) -> Outcome {
        let mut first: Option<Failure> = None;
        for (position, index) in indices.enumerate() {
            let result = self.result(index);
            statuses.report_or_empty(
                position,
                result.as_ref().map_or_else(Failure::get_status, |status| *status),
            )?;
            // MPI sets the field only if a request fails. MPICH always does, and programs read it.
            statuses.report_error(
                position,
                result.as_ref().err().map_or(abi::SUCCESS, Failure::code),
            )?;
            if let Err(failure) = result {
                failure.remember();
                first.get_or_insert(failure);
            }
        }
        first.map_or(Ok(()), |failure| Err(failure.with_code(abi::ERR_IN_STATUS)))
    }

    /// Retires a request that has succeeded and is not persistent, without a status that nobody
    /// wants. Says whether its handle is null now.
    #[inline(always)]
    fn retire_unseen(self, index: usize) -> Outcome<bool> {
        match self.handles.read_at(index)? {
            abi::REQUEST_NULL => return Ok(true),
            abi::REQUEST_DONE => {}
            handle
                if handle.get()?.with(
                    #[inline(always)]
                    |state| state.finish_unseen(),
                ) =>
            {
                let comm = handle.get()?.comm();
                handle.release_empty();
                comm.release();
            }
            _ => return Ok(false),
        }
        self.handles.write_at(index, abi::REQUEST_NULL).map(|()| true)
    }

    /// Waits until none is pending, and says whether any is left to report. All advance meanwhile,
    /// so the order does not matter.
    #[inline(always)]
    fn wait_for_all(self, statuses: Ptr<Status>) -> Outcome<bool> {
        let (mut index, mut leads, mut left) = (0, true, false);
        block_on(poll_fn(|cx| {
            while index < self.count {
                if !(statuses.is_ignored() && self.retire_unseen(index)?) {
                    let first = std::mem::take(&mut leads);
                    if self.look(index, |state| state.poll(first, cx))? == Progress::Pending {
                        return Poll::Pending;
                    }
                    left |= !(statuses.is_ignored() && self.retire_unseen(index)?);
                }
                (index, leads) = (index + 1, true);
            }
            Poll::Ready(Ok(left))
        }))
    }

    /// Looks for a request that is over. A stranded one will do if `waits` and none is pending.
    fn find(self, waits: bool, mut look: impl FnMut(&mut State) -> Progress) -> Outcome<Found> {
        let (mut pending, mut stranded) = (false, None);
        for index in 0..self.count {
            match self.look(index, &mut look)? {
                Progress::Over => return Ok(Found::At(index)),
                Progress::Stranded if waits => stranded = stranded.or(Some(index)),
                Progress::Stranded | Progress::Pending => pending = true,
                Progress::Inactive => {}
            }
        }
        Ok(if pending { Found::NoneYet } else { stranded.map_or(Found::NoneActive, Found::At) })
    }

    fn test_for_one(self) -> Outcome<Found> {
        let mut nudged = false;
        let found = self.find(false, |state| state.test(&mut nudged));
        make_progress_unless(nudged);
        found
    }

    fn wait_for_one(self) -> Outcome<Found> {
        // Polling is dearer than looking, and often one is over already.
        if let found @ Found::At(_) = self.find(true, |state| state.test(&mut true))? {
            return Ok(found);
        }
        let mut leads = true;
        let mut poll = |state: &mut State, cx: &mut Context<'_>| {
            let progress = state.poll(leads, cx);
            leads &= progress != Progress::Pending;
            progress
        };
        block_on(poll_fn(|cx| match self.find(true, |state| poll(state, cx))? {
            Found::NoneYet => Poll::Pending,
            found => Poll::Ready(Ok(found)),
        }))
    }

    /// Reports the request that was found.
    fn report_any(self, found: Found, index: Ptr<i32>, status: Ptr<Status>) -> Outcome {
        index.write(if let Found::At(at) = found { at as i32 } else { abi::UNDEFINED })?;
        match found {
            Found::At(at) => self.report_one(at, status),
            Found::NoneActive => status.report_or_empty(0, None),
            Found::NoneYet => Ok(()),
        }
    }

    /// Reports the request that was found and all later ones that are over too.
    fn report_some(
        self,
        found: Found,
        count: Ptr<i32>,
        indices: Ptr<i32>,
        statuses: Ptr<Status>,
    ) -> Outcome {
        let first = match found {
            Found::NoneActive => return count.write(abi::UNDEFINED),
            Found::NoneYet => return count.write(0),
            Found::At(first) => first,
        };
        let mut over = 0;
        for index in first..self.count {
            if index == first || self.look(index, |state| state.test(&mut true))? == Progress::Over
            {
                indices.write_at(over, index as i32)?;
                over += 1;
            }
        }
        count.write(over as i32)?;
        self.report((0..over).flat_map(|at| indices.read_at(at)).map(|at| at as usize), statuses)
    }

    fn test_any(self, index: Ptr<i32>, flag: Ptr<i32>, status: Ptr<Status>) -> Outcome {
        let found = self.test_for_one()?;
        flag.write(!matches!(found, Found::NoneYet))?;
        self.report_any(found, index, status)
    }

    fn test_all(self, flag: Ptr<i32>, statuses: Ptr<Status>) -> Outcome {
        let mut nudged = false;
        for index in 0..self.count {
            let progress = self.look(index, |state| state.test(&mut nudged))?;
            if matches!(progress, Progress::Pending | Progress::Stranded) {
                make_progress_unless(nudged);
                return flag.write(false);
            }
        }
        make_progress_unless(nudged);
        flag.write(true)?;
        self.report(0..self.count, statuses)
    }
}

/// A test advances all operations, also if none of its own requests is running.
#[inline]
fn make_progress_unless(has_polled: bool) {
    if !has_polled && let Ok(world) = abi::COMM_WORLD.on() {
        world.comm.make_progress();
    }
}

pub fn wait(request: Ptr<abi::Request>, status: Ptr<Status>) -> Outcome {
    let one = Requests::new(1, request, Then::Retire)?;
    if one.wait_for_all(status)? { one.report_one(0, status) } else { Ok(()) }
}

pub fn waitall(count: i32, requests: Ptr<abi::Request>, statuses: Ptr<Status>) -> Outcome {
    let all = Requests::new(count, requests, Then::Retire)?;
    if all.wait_for_all(statuses)? { all.report(0..all.count, statuses) } else { Ok(()) }
}

pub fn waitany(
    count: i32,
    requests: Ptr<abi::Request>,
    index: Ptr<i32>,
    status: Ptr<Status>,
) -> Outcome {
    let all = Requests::new(count, requests, Then::Retire)?;
    all.report_any(all.wait_for_one()?, index, status)
}

pub fn waitsome(
    count: i32,
    requests: Ptr<abi::Request>,
    over: Ptr<i32>,
    indices: Ptr<i32>,
    statuses: Ptr<Status>,
) -> Outcome {
    let all = Requests::new(count, requests, Then::Retire)?;
    all.report_some(all.wait_for_one()?, over, indices, statuses)
}

pub fn test(request: Ptr<abi::Request>, flag: Ptr<i32>, status: Ptr<Status>) -> Outcome {
    testany(1, request, Ptr::lent(&mut 0), flag, status)
}

pub fn request_get_status(request: abi::Request, flag: Ptr<i32>, status: Ptr<Status>) -> Outcome {
    request_get_status_any(1, Ptr::lent(&mut { request }), Ptr::lent(&mut 0), flag, status)
}

/// Defines the tests of any, some and all, with what they do to a request that is over.
macro_rules! tests {
    ($($then:ident: $any:ident, $some:ident, $all:ident;)*) => {$(
        pub fn $any(
            count: i32,
            requests: Ptr<abi::Request>,
            index: Ptr<i32>,
            flag: Ptr<i32>,
            status: Ptr<Status>,
        ) -> Outcome {
            Requests::new(count, requests, Then::$then)?.test_any(index, flag, status)
        }

        pub fn $some(
            count: i32,
            requests: Ptr<abi::Request>,
            over: Ptr<i32>,
            indices: Ptr<i32>,
            statuses: Ptr<Status>,
        ) -> Outcome {
            let all = Requests::new(count, requests, Then::$then)?;
            all.report_some(all.test_for_one()?, over, indices, statuses)
        }

        pub fn $all(
            count: i32,
            requests: Ptr<abi::Request>,
            flag: Ptr<i32>,
            statuses: Ptr<Status>,
        ) -> Outcome {
            Requests::new(count, requests, Then::$then)?.test_all(flag, statuses)
        }
    )*};
}

tests! {
    Retire: testany, testsome, testall;
    Keep: request_get_status_any, request_get_status_some, request_get_status_all;
}
