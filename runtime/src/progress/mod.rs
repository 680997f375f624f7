//! Who runs the engine, and when: the lock around it, the futures that drive it, how they wait,
//! and the thread that takes over when they stop.

mod answer;
mod background;
mod block_on;
mod compound;
mod drive;
mod guard;
mod launcher;
mod lock;
mod platform;
mod sync;
mod thread;
mod wait;

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use rankwise_transport::bootstrap::{Control, Report};

pub(crate) use background::{Background, Pause};
pub use block_on::block_on;
pub(crate) use compound::{is_running as is_compound_running, spawn_compound};
pub(crate) use drive::Polling;
pub(crate) use guard::Guard;
pub(crate) use platform::{Nanoseconds, Platform, Timing};
pub(crate) use thread::BackgroundThread;

use crate::engine::Engine;
use guard::Caller;
use lock::BiasedLock;

struct State {
    engine: Engine,
    /// Who holds the lock.
    caller: Caller,
    driving: drive::Driving,
    idle_timer: wait::IdleTimer,
    /// The last tick that the engine has been told of.
    tick: u32,
    /// The engine's progress count when the background thread went to sleep on the transport.
    asleep_at: Option<u64>,
    /// Whether a thread of the program is blocked on the transport.
    is_thread_blocked: bool,
}

/// What the background thread reads without the lock. All are hints, so all are relaxed.
#[derive(Default)]
struct Signals {
    /// The program has used the engine since the last tick.
    is_active: AtomicBool,
    /// A driver has given up the CPU inside a call, which can outlast a tick.
    is_off_cpu: AtomicBool,
    /// The driver has stored its waker, so the transport must be armed.
    has_parked: AtomicBool,
    /// Frames wait to share a write, or user operators for a call that runs them.
    has_leftovers: AtomicBool,
    must_stop: AtomicBool,
    tick: AtomicU32,
}

/// A rank's engine and everything that makes it run.
pub(crate) struct Core {
    state: BiasedLock<State>,
    signals: Signals,
    platform: Box<dyn Platform>,
    timing: Timing,
    contention: wait::Contention,
    /// Under `--stats`: the time that calls have waited before they had a request.
    unrecorded_wait: Option<AtomicU64>,
    /// Whether user operators may run on the background thread.
    has_background_operators: bool,
    /// Whether the sites of calls are in the program, and so worth showing.
    shows_sites: bool,
    control: Option<Control>,
    conversation: parking_lot::Mutex<launcher::Conversation>,
}

impl Core {
    pub fn new(mut engine: Engine, platform: Box<dyn Platform>, timing: Timing) -> Core {
        Core {
            unrecorded_wait: engine.requests().is_measuring().then(AtomicU64::default),
            state: BiasedLock::new(State {
                engine,
                caller: Caller::Start,
                driving: Default::default(),
                idle_timer: Default::default(),
                tick: 0,
                asleep_at: None,
                is_thread_blocked: false,
            }),
            signals: Signals::default(),
            platform,
            timing,
            contention: Default::default(),
            has_background_operators: true,
            shows_sites: true,
            control: None,
            conversation: Default::default(),
        }
    }

    /// Connects it to the launcher, and applies the conventions of the program's interface.
    pub fn configure(self, control: Option<Control>, conventions: crate::raw::Conventions) -> Core {
        let (has_background_operators, shows_sites) =
            (conventions.background_operators, conventions.sites);
        Core { control, has_background_operators, shows_sites, ..self }
    }

    /// Tells the launcher, if it is ours. If it is gone, so is the job.
    pub fn report(&self, report: &Report) {
        if let Some(control) = &self.control {
            let _ = control.send(report);
        }
    }
}
