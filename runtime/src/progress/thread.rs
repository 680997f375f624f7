//! The operating system as a [`Platform`], and the thread that runs the [`Background`] on it.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rankwise_transport::machine::spawn_without_signals;
use rankwise_transport::observation::clock;
use rankwise_transport::{Mesh, Sleeper};
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};

use super::{Background, Core, Nanoseconds, Pause, Platform, block_on};

/// Ticks that find the program active before its lock may be biased. Enabling the bias blocks, and
/// would hold up the exit of a job that is over at once.
const TICKS_BEFORE_BIAS: u64 = 4;

struct System {
    wake_event: Arc<OwnedFd>,
    sleeper: Sleeper,
}

impl Platform for System {
    fn now(&self) -> Nanoseconds {
        clock()
    }

    fn yield_cpu(&self) {
        std::thread::yield_now();
    }

    fn block(&self, timeout: Nanoseconds) {
        self.sleeper.block(Duration::from_nanos(timeout));
    }

    fn wake_background(&self) {
        // It fails only if the count is at its limit, and then the descriptor is readable already.
        let _ = rustix::io::write(&self.wake_event, &1u64.to_ne_bytes());
    }

    fn is_program_blocked(&self) -> bool {
        block_on::is_program_blocked()
    }

    /// With the whole program asleep, the job would hang on a task that nobody wakes.
    fn on_background_panic(&self) {
        std::process::abort();
    }
}

/// What the background thread sleeps on, besides the launcher's socket.
pub(crate) struct BackgroundThread {
    /// An eventfd.
    wake_event: Arc<OwnedFd>,
    /// Its descriptor is what arming the transport makes readable.
    transport: Sleeper,
}

impl BackgroundThread {
    /// Also returns the platform for the core that the thread will serve.
    pub fn prepare(mesh: &Mesh) -> io::Result<(BackgroundThread, Box<dyn Platform>)> {
        let wake_event = Arc::new(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?);
        let platform = System { wake_event: wake_event.clone(), sleeper: mesh.create_sleeper()? };
        Ok((BackgroundThread { wake_event, transport: mesh.create_sleeper()? }, Box::new(platform)))
    }

    /// Is the background thread until [`Core::stop`].
    pub fn run(self, core: &Arc<Core>) {
        // Without this thread nothing wakes a sleeping rank, and the job would hang.
        if catch_unwind(AssertUnwindSafe(|| self.step_until_stopped(core))).is_err() {
            std::process::abort();
        }
    }

    fn step_until_stopped(&self, core: &Arc<Core>) {
        // One long takeover would otherwise cost the program its bias for good.
        core.state.forgo_bias();
        let (mut background, mut pause) = (Background::default(), Pause::Sleep(core.timing.tick));
        let mut has_enabled_bias = false;
        loop {
            match pause {
                Pause::None => {}
                Pause::Yield => core.platform.yield_cpu(),
                Pause::Sleep(timeout) => self.sleep(core, None, Some(timeout)),
                Pause::AwaitTransport(timeout) => {
                    self.sleep(core, Some(self.transport.as_fd()), timeout)
                }
            }
            if core.signals.must_stop.load(Relaxed) {
                return;
            }
            pause = background.step(core);
            if background.busy_tick_count() >= TICKS_BEFORE_BIAS
                && !std::mem::replace(&mut has_enabled_bias, true)
            {
                let core = core.clone();
                drop(spawn_without_signals("rankwise-bias", move || core.state.enable()));
            }
        }
    }

    /// Waits for the wake event, the launcher, `transport` or `timeout`.
    fn sleep(&self, core: &Core, transport: Option<BorrowedFd<'_>>, timeout: Option<Nanoseconds>) {
        let wake_event = self.wake_event.as_fd();
        let mut fds =
            [Some(wake_event), core.control.as_ref().map(AsFd::as_fd), transport].map(|fd| {
                PollFd::from_borrowed_fd(
                    fd.unwrap_or(wake_event),
                    fd.map_or(PollFlags::empty(), |_| PollFlags::IN),
                )
            });
        let timeout =
            timeout.and_then(|timeout| Timespec::try_from(Duration::from_nanos(timeout)).ok());
        // An interrupted sleep is only a short one.
        let _ = poll(&mut fds, timeout.as_ref());
        if !fds[0].revents().is_empty() {
            let _ = rustix::io::read(wake_event, &mut [0; 8]);
        }
        if let Some(control) = core.control.as_ref().filter(|_| !fds[1].revents().is_empty()) {
            core.handle_notices(control);
        }
    }
}

impl Core {
    /// Ends the background thread.
    pub fn stop(&self) {
        self.signals.must_stop.store(true, Relaxed);
        self.platform.wake_background();
    }
}
