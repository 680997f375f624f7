//! The progress rule: one pending future at a time drives the engine, and the others sleep.

use std::sync::atomic::Ordering::Relaxed;
use std::task::Waker;

use super::{Guard, compound};
use crate::engine::{FrameWait, OwnedMemory, RequestId};
use crate::raw::Site;

/// Passes that find something in one poll of a driver. More would starve the futures beside it.
const MAX_BUSY_PASSES: u32 = 64;
/// New futures in a row that take over from a driver, which may no longer be polled. In a large
/// join the rest go to sleep at once.
const MAX_TAKEOVERS: u8 = 2;
/// Polls of futures that are joined with the driver for each reading of the clock.
const FOLLOWER_CLOCK_INTERVAL: u8 = 16;
/// Entries of [`Driving::credits`].
const SITE_SLOTS: usize = 64;

/// Which poll of a future this is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Polling {
    /// The first. It must not wait: a future joined with it may be yet to start its operation.
    First,
    /// The first, of a call that nothing is joined with.
    Alone,
    Again,
}

/// What a poll that has made passes does next.
enum Next {
    Finish,
    PollAgain,
    Park,
}

pub(super) struct Driving {
    /// The one pending future that wakes itself to wait for all.
    pub driver: Option<RequestId>,
    /// The address of its waker's data, by which the futures joined with it are known.
    driver_task: usize,
    takeover_count: u8,
    follower_poll_count: u8,
    /// The progress count when the driver last ended a poll for the sake of another future.
    deferred_at: Option<u64>,
    /// By the hash of a call site: that site, and how many more of its calls count as not joined. A call earns
    /// that by getting its second poll before any other operation starts.
    credits: [(Option<Site>, u8); SITE_SLOTS],
    /// The site of a driver that has had only its first poll.
    on_trial: Option<Site>,
    /// Whether this rank has published that it waits, and has not been polled since.
    is_parked: bool,
}

impl Default for Driving {
    fn default() -> Driving {
        let credits = [(None, 0); SITE_SLOTS];
        Driving {
            driver: None,
            driver_task: 0,
            takeover_count: 0,
            follower_poll_count: 0,
            deferred_at: None,
            credits,
            on_trial: None,
            is_parked: false,
        }
    }
}

impl Driving {
    #[inline(always)]
    fn get_entry(&mut self, site: Site) -> &mut (Option<Site>, u8) {
        &mut self.credits[std::ptr::from_ref(site).addr() / align_of_val(site) % SITE_SLOTS]
    }

    #[inline(always)]
    fn find_credit(&mut self, site: Site) -> Option<&mut u8> {
        let (owner, credit) = self.get_entry(site);
        owner.is_some_and(|owner| std::ptr::eq(owner, site)).then_some(credit)
    }

    /// Notes that the program starts or ends an operation.
    #[inline(always)]
    pub fn note_start(&mut self) {
        if let Some(site) = self.on_trial {
            self.on_trial = None;
            self.find_credit(site).into_iter().for_each(|credit| *credit = 0);
        }
    }
}

/// Ends the grants of a poll that a waker or a destructor panics in, since the future may be
/// forgotten afterwards (rule G2).
struct RevokeOnUnwind<'a, 'core> {
    engine: &'a mut Guard<'core>,
    ids: &'a [RequestId],
}

impl Drop for RevokeOnUnwind<'_, '_> {
    #[cold]
    fn drop(&mut self) {
        self.engine.relock();
        self.engine.set_in_compound(false);
        self.engine.revoke_grants(self.ids);
    }
}

impl<'core> Guard<'core> {
    /// Classifies the first poll of a future of the call at `site`.
    #[inline(always)]
    pub fn begin_first_poll(&mut self, site: Site) -> Polling {
        match self.state().driving.find_credit(site) {
            Some(credit @ 1..) => {
                *credit -= 1;
                Polling::Alone
            }
            _ => Polling::First,
        }
    }

    /// Classifies a poll of the future of request `id`, which `was_polled` before or not.
    #[inline(always)]
    pub fn classify_poll(&mut self, id: RequestId, was_polled: &mut bool) -> Polling {
        let request = &self.requests()[id];
        let (site, is_first) = (request.site, !std::mem::replace(was_polled, true));
        if is_first && !request.is_done() { self.begin_first_poll(site) } else { Polling::Again }
    }

    /// Whether some future is about to make a pass.
    #[inline(always)]
    pub fn has_driver(&mut self) -> bool {
        self.state().driving.driver.is_some()
    }

    /// How a call waits for input before it has a request.
    #[inline(always)]
    pub fn get_frame_wait(&self) -> &'core dyn FrameWait {
        self.core
    }

    /// Polls a future that consists of the requests `ids`, and returns whether it can finish.
    /// If not, `waker` will be woken, and the lock may have been released.
    #[inline(always)]
    pub fn poll_requests(&mut self, ids: &[RequestId], polling: Polling, waker: &Waker) -> bool {
        let is_ready = matches!(*ids, [id] if self.requests().is_done(id))
            || self.poll_unfinished(ids, polling, waker);
        if is_ready {
            self.resign(ids);
        }
        is_ready
    }

    #[inline(never)]
    fn poll_unfinished(&mut self, ids: &[RequestId], polling: Polling, waker: &Waker) -> bool {
        let unwinding = RevokeOnUnwind { engine: self, ids };
        let has_waited =
            ids.iter().fold(false, |has_waited, &id| unwinding.engine.grant(id) | has_waited);
        let is_ready = unwinding.engine.requests().is_ready(ids)
            || unwinding.engine.work_on(ids, polling, has_waited, waker);
        std::mem::forget(unwinding);
        is_ready
    }

    pub fn revoke_grants(&mut self, ids: &[RequestId]) {
        ids.iter().for_each(|&id| self.requests().revoke(id));
    }

    #[inline(always)]
    fn work_on(
        &mut self,
        ids: &[RequestId],
        polling: Polling,
        has_waited: bool,
        waker: &Waker,
    ) -> bool {
        self.requests().record_wait(ids);
        if compound::is_running() {
            return self.work_in_compound(ids, has_waited, waker);
        }
        let (driving, task) = (&mut self.state().driving, waker.data().addr());
        let is_vacant = driving.driver.is_none();
        let is_joined = !is_vacant && driving.driver_task == task;
        let drives = match polling {
            Polling::First => is_vacant || is_joined || driving.takeover_count < MAX_TAKEOVERS,
            Polling::Alone => true,
            Polling::Again => driving.driver.is_none_or(|driver| ids.contains(&driver)),
        };
        let next = match (drives, polling) {
            (true, Polling::First) if is_vacant || has_waited => self.pass_once(ids),
            (_, Polling::First) if !has_waited && !self.has_jobs() => Next::PollAgain,
            (true, Polling::Alone | Polling::Again) => self.drive(ids, polling),
            _ if has_waited || is_joined || self.has_jobs() => self.pass_once(ids),
            _ => Next::PollAgain,
        };
        let sleeps = match next {
            Next::Finish => return true,
            Next::Park => true,
            Next::PollAgain => !drives && (!is_joined || self.is_follower_overdue()),
        };
        // Deciding that may make a pass or release the lock, and a finished request wakes nobody.
        if sleeps && self.requests().is_ready(ids) {
            return true;
        }
        self.revoke_grants(ids);
        if drives && !sleeps {
            let site = self.requests()[ids[0]].site;
            let driving = &mut self.state().driving;
            (driving.driver, driving.driver_task) = (Some(ids[0]), task);
            driving.on_trial = (polling != Polling::Again).then_some(site);
            driving.takeover_count = if is_vacant || polling != Polling::First {
                0
            } else {
                driving.takeover_count.saturating_add(1)
            };
        } else if sleeps {
            ids.iter().for_each(|&id| self.requests().register_waker(id, waker, true));
            if drives {
                self.park();
            }
            return false;
        }
        // A future that is joined with the driver is polled with it anyway, and needs no waker.
        self.release();
        waker.wake_by_ref();
        false
    }

    /// A future in a compound operation cannot drive, since its waker polls it.
    #[inline(never)]
    fn work_in_compound(&mut self, ids: &[RequestId], has_waited: bool, waker: &Waker) -> bool {
        self.set_in_compound(true);
        let is_ready =
            (has_waited || self.has_jobs()) && matches!(self.pass_once(ids), Next::Finish);
        self.set_in_compound(false);
        if !is_ready {
            self.revoke_grants(ids);
            ids.iter().for_each(|&id| self.requests().register_waker(id, waker, false));
        }
        is_ready
    }

    /// Makes a pass and runs the user operators that are ready. Returns whether anything moved.
    #[inline(always)]
    fn advance(&mut self, ids: &[RequestId]) -> bool {
        let has_progressed = !self.has_jobs() && self.make_pass();
        self.has_jobs() && self.advance_with_jobs(ids) || has_progressed
    }

    #[inline(never)]
    fn advance_with_jobs(&mut self, ids: &[RequestId]) -> bool {
        let has_progressed = self.run_jobs(ids);
        (!self.requests().is_ready(ids) && self.make_pass()) | self.run_jobs(ids) || has_progressed
    }

    fn pass_once(&mut self, ids: &[RequestId]) -> Next {
        self.advance(ids);
        if self.requests().is_ready(ids) { Next::Finish } else { Next::PollAgain }
    }

    /// Makes passes and waits, until the future can finish or another may need to be polled.
    #[inline(always)]
    fn drive(&mut self, ids: &[RequestId], polling: Polling) -> Next {
        let driving = &mut self.state().driving;
        if let (Some(site), Polling::Again) = (driving.on_trial.take(), polling) {
            *driving.get_entry(site) = (Some(site), u8::MAX);
        }
        let unfinished_count = self.requests().unfinished_count();
        let (mut pass_count, mut step_count) = (0, 0u32);
        loop {
            let has_progressed = self.advance(ids);
            let (max_idle_steps, requests) = (self.core.timing.max_idle_steps, self.requests());
            if requests.is_ready(ids) {
                return Next::Finish;
            }
            // The caller may be waiting for any of several requests.
            let has_completed = requests.unfinished_count() != unfinished_count;
            pass_count += u32::from(has_progressed);
            if !has_progressed && (requests.needs_poll() || requests.has_deferred()) {
                return self.defer_to_other_futures();
            }
            if requests.has_deferred()
                || pass_count >= MAX_BUSY_PASSES
                || step_count > max_idle_steps
            {
                return Next::PollAgain;
            }
            if has_progressed {
                continue;
            }
            if has_completed && ids.len() == 1 {
                return Next::PollAgain;
            }
            match self.take_idle_step(!has_completed) {
                Some(steps) => step_count = step_count.saturating_add(steps),
                None => return Next::Park,
            }
        }
    }

    /// Ends a poll because another future must be polled. If that did not help last time, as with
    /// a send to a full link, this rank is waiting for another.
    fn defer_to_other_futures(&mut self) -> Next {
        let progress_count = self.peers().progress_count();
        if self.state().driving.deferred_at.replace(progress_count) != Some(progress_count) {
            return Next::PollAgain;
        }
        self.pause_polling();
        if self.is_driver_overdue() { Next::Park } else { Next::PollAgain }
    }

    /// Whether nothing has moved for so long that the driver should have parked.
    fn is_driver_overdue(&mut self) -> bool {
        self.measure_idle_time().is_some_and(|(_, waited)| waited >= self.core.timing.park_after)
    }

    /// The same for a future that is joined with the driver. It matters only if the driver is no
    /// longer polled, so the clock is seldom read.
    fn is_follower_overdue(&mut self) -> bool {
        let poll_count = &mut self.state().driving.follower_poll_count;
        *poll_count = poll_count.wrapping_add(1);
        poll_count.is_multiple_of(FOLLOWER_CLOCK_INTERVAL) && self.is_driver_overdue()
    }

    /// Leaves the waiting to the background thread, and releases the lock.
    #[cold]
    fn park(&mut self) {
        let core = self.core;
        self.publish_wait(core.platform.now(), true);
        core.signals.is_off_cpu.store(false, Relaxed);
        let state = self.state();
        (state.driving.driver, state.driving.is_parked) = (None, true);
        let is_watched = state.asleep_at == Some(state.engine.peers().progress_count());
        self.release();
        if !is_watched {
            core.signals.is_active.store(false, Relaxed);
            core.signals.has_parked.store(true, Relaxed);
            core.platform.wake_background();
        }
    }

    /// Passes the driving on, unless another future is doing it.
    #[inline(always)]
    pub fn resign(&mut self, ids: &[RequestId]) {
        let core = self.core;
        let super::State { driving, engine, .. } = self.state();
        if driving.driver.is_none_or(|driver| ids.contains(&driver)) {
            if driving.is_parked {
                std::hint::cold_path();
                driving.is_parked = false;
                engine.peers().transport().set_running(core.platform.now());
            }
            (driving.driver, driving.driver_task) = (engine.requests().wake_one_waiter(), 0);
            (driving.on_trial, driving.takeover_count) = (None, 0);
        }
    }

    /// Makes progress for a polling call, and returns whether the request, which owns its
    /// buffers, is done.
    pub fn test(&mut self, id: RequestId) -> bool {
        let has_progressed = self.advance(&[id]);
        let is_done = self.requests().is_done(id);
        if is_done {
            self.resign(&[id]);
        } else if !has_progressed {
            self.pause_polling();
        }
        is_done
    }

    /// Gives up a request whose future is dropped.
    ///
    /// # Safety
    /// As for [`Engine::release`](crate::engine::Engine::release).
    pub unsafe fn give_up(&mut self, id: RequestId, memory: Option<OwnedMemory>) {
        // SAFETY: by this function's contract.
        unsafe { crate::engine::Engine::release(self, id, memory) };
        self.resign(&[id]);
    }
}
