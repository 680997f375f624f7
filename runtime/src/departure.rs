//! The one departure of this process from its job, whichever of `finalize`, the last
//! communicator's drop, `exit` and `abort` comes first.

mod exit_handler;
mod last_thread;

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, ReentrantMutex};
use rankwise_transport::bootstrap::Launch;

use crate::progress::Core;
pub(crate) use last_thread::watch_current_thread;

/// How long an exiting rank waits for peers that take none of what it still has to deliver,
/// and how long if it is panicking.
const LINGER: Duration = Duration::from_secs(60);
const LINGER_IN_PANIC: Duration = Duration::from_millis(100);

pub(crate) struct Departure {
    core: Arc<Core>,
    /// `None` in a simulator.
    launch: Option<Mutex<Launch>>,
    /// A forked child has a copy of all this, and must not act on it.
    process: u32,
    begun: AtomicBool,
    /// Held while a thread leaves, so that another's `exit` waits for it.
    under_way: ReentrantMutex<()>,
}

impl Departure {
    pub fn prepare(core: Arc<Core>, launch: Option<Launch>, has_peers: bool) -> Arc<Departure> {
        let departure = Arc::new(Departure {
            core,
            launch: launch.map(Mutex::new),
            process: std::process::id(),
            begun: false.into(),
            under_way: ReentrantMutex::new(()),
        });
        if departure.launch.is_some() && has_peers {
            exit_handler::register(&departure);
        }
        departure
    }

    /// Whether this process is a child of the rank, forked after it joined the job.
    pub fn is_forked_child(&self) -> bool {
        self.process != std::process::id()
    }

    /// Whether [`leave`](Self::leave) has nothing to do or to wait for.
    fn is_finished(&self) -> bool {
        self.is_forked_child() || self.begun.load(Relaxed) && !self.under_way.is_locked()
    }

    /// Delivers nothing more, has the launcher end the job, and exits.
    pub fn abort(&self, status: i32) -> ! {
        self.begun.store(true, Relaxed);
        let _ = std::io::stdout().flush();
        // SAFETY: a null stream flushes all of C's, which the launcher is about to cut off.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        self.core.end_reporting();
        if let Some(launch) = &self.launch {
            launch.lock().abort(status, "");
        }
        // SAFETY: it only ends the process. `exit` would run handlers that may wait for other
        // ranks, and may be what called this.
        unsafe { libc::_exit(status) }
    }

    /// Delivers what has been sent, and leaves. `together`: all ranks are known to be leaving.
    pub fn leave(&self, together: bool) {
        if self.is_forked_child() {
            return;
        }
        let _under_way = self.under_way.lock();
        if self.begun.swap(true, Relaxed) {
            return;
        }
        self.core.lock().start_exit(together);
        let Some(launch) = &self.launch else { return };
        let limit = if std::thread::panicking() { LINGER_IN_PANIC } else { LINGER };
        let mut last_progress = Instant::now();
        while last_progress.elapsed() < limit {
            let (has_progressed, can_exit) = self.core.advance_exit();
            if has_progressed {
                last_progress = Instant::now();
            }
            if can_exit {
                self.core.lock().peers().transport().linger();
                break;
            }
            std::thread::sleep((last_progress.elapsed() / 4).min(Duration::from_millis(10)));
        }
        self.core.end_reporting();
        self.core.stop();
        // The launcher may be gone already, and then there is nobody to tell.
        let _ = launch.lock().finalize();
    }
}
