//! The life of one request.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use rankwise::Error;

use super::general::General;
use super::{Running, Starter};
use crate::abi::Status;
use crate::errors::{Failure, Outcome};
use crate::guarded::concurrent;
use crate::status::Reports;

pub struct State {
    pub phase: Phase,
    pub reports: Reports,
    /// `None` unless the request is persistent.
    pub again: Option<Starter>,
    /// A thread that waits for the request, and has to hear if another thread ends it.
    pub waiter: Option<Waker>,
}

pub enum Phase {
    Inactive,
    Running(Running),
    /// An operation that has at most been waited for.
    Posted(rankwise::raw::Posted<'static>),
    /// A receive from a rank that has finalized. No message can come, but a correct program may
    /// go on testing it and then cancel it, so it fails only a call that would wait for ever.
    Stranded(Failure),
    Over(Outcome<Status>),
    General(General),
}

impl Phase {
    /// The phase of a request whose operation has ended.
    #[inline]
    pub fn from_result(result: rankwise::Result<rankwise::Status>, reports: Reports) -> Phase {
        match result {
            Ok(status) => Phase::Over(Ok(reports.translate(status))),
            Err(Error::Cancelled) => Phase::Over(Ok(Status::EMPTY.with_cancelled(true))),
            Err(error @ Error::RankFinalized { .. }) if reports == Reports::Message => {
                Phase::Stranded(error.into())
            }
            Err(error) => Phase::Over(Err(error.into())),
        }
    }
}

/// How far a request has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Inactive,
    Pending,
    Stranded,
    Over,
}

impl State {
    /// Takes a request from `Posted` to `Over` or `Running`.
    #[inline(always)]
    fn look_in(&mut self) {
        let Phase::Posted(posted) = &mut self.phase else { return };
        if let Some(status) = posted.finish() {
            self.phase = Phase::Over(Ok(self.reports.translate(status)));
        } else if let Phase::Posted(posted) = std::mem::replace(&mut self.phase, Phase::Inactive) {
            self.phase = Phase::Running(posted.into_request());
        }
    }

    #[inline(always)]
    pub fn progress(&self) -> Progress {
        match &self.phase {
            Phase::Inactive => Progress::Inactive,
            Phase::Posted(..)
            | Phase::Running(_)
            | Phase::General(General { complete: false, .. }) => Progress::Pending,
            Phase::Stranded(_) => Progress::Stranded,
            Phase::Over(_) | Phase::General(_) => Progress::Over,
        }
    }

    /// Finishes a request that has succeeded and is not persistent, which then owns nothing.
    #[inline(always)]
    pub fn finish_unseen(&mut self) -> bool {
        let succeeded = match &mut self.phase {
            Phase::Posted(posted) => posted.finish().is_some(),
            _ => self.sole_status().is_some(),
        };
        if !succeeded {
            return false;
        }
        // Nothing is left to drop, and a destructor would look at every other phase first.
        std::mem::forget(std::mem::replace(&mut self.phase, Phase::Inactive));
        self.waiter = None;
        true
    }

    /// Its status, if it has succeeded and is not persistent.
    #[inline(always)]
    pub fn sole_status(&self) -> Option<Status> {
        match (&self.phase, &self.again) {
            (Phase::Over(Ok(status)), None) => Some(*status),
            _ => None,
        }
    }

    /// Polls it. `leads`: the wait has just begun, and this request is to drive the engine.
    #[inline(always)]
    pub fn poll(&mut self, leads: bool, cx: &mut Context<'_>) -> Progress {
        if let Phase::Posted(posted) = &mut self.phase
            && posted.poll(leads, cx.waker())
        {
            self.look_in();
        }
        if let Phase::Running(running) = &mut self.phase {
            if leads {
                running.take_the_lead();
            }
            if let Poll::Ready(result) = Pin::new(running).poll(cx) {
                self.phase = Phase::from_result(result, self.reports);
            }
        }
        let progress = self.progress();
        if progress == Progress::Pending && concurrent() {
            self.waiter.get_or_insert_with(|| cx.waker().clone()).clone_from(cx.waker());
        }
        progress
    }

    /// Looks at it without waiting. If it is running and the engine has not been `nudged` yet in
    /// this call, that is done first.
    #[inline]
    pub fn test(&mut self, nudged: &mut bool) -> Progress {
        self.look_in();
        let Phase::Running(running) = &mut self.phase else { return self.progress() };
        let over = running.is_over() || !std::mem::replace(nudged, true) && running.test();
        if !over {
            return Progress::Pending;
        }
        rankwise::block_on(std::future::poll_fn(|cx| Poll::Ready(self.poll(false, cx))))
    }

    /// Cancels it, if it is a receive or a send that is unmatched. A generalized request is given back
    /// instead, for its own function to cancel.
    pub fn cancel(&mut self) -> Option<General> {
        self.look_in();
        let cancelled = Phase::Over(Ok(Status::EMPTY.with_cancelled(true)));
        self.phase = match std::mem::replace(&mut self.phase, Phase::Inactive) {
            Phase::Running(running) if self.reports == Reports::Message => match running.cancel() {
                None => cancelled,
                Some(running) => Phase::Running(running),
            },
            Phase::Running(mut running) => {
                running.cancel_send();
                Phase::Running(running)
            }
            phase => phase,
        };
        // A receive that the engine would not cancel may have been stranded since its last poll.
        if self.test(&mut true) == Progress::Stranded {
            self.phase = Phase::Over(Ok(Status::EMPTY.with_cancelled(true)));
        }
        self.wake();
        if let Phase::General(general) = self.phase { Some(general) } else { None }
    }

    pub fn wake(&mut self) {
        if let Some(waiter) = self.waiter.take() {
            waiter.wake();
        }
    }
}
