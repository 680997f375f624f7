//! One simulated rank's clock and scheduler, on which the real waiting policy runs.

use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;

use super::network::{Event, Network};
use crate::progress::{Nanoseconds, Platform, Timing};

/// No other rank runs during a poll, so giving up the CPU only lets frames under way arrive.
pub(super) struct SimulatedPlatform {
    pub rank: usize,
    pub network: Arc<Mutex<Network>>,
}

impl Platform for SimulatedPlatform {
    fn now(&self) -> Nanoseconds {
        self.network.lock().nodes[self.rank].clock
    }

    fn yield_cpu(&self) {
        self.network.lock().pass_time(self.rank, Step::Yield, 400);
    }

    fn block(&self, timeout: Nanoseconds) {
        self.network.lock().pass_time(self.rank, Step::Block, timeout);
    }

    fn wake_background(&self) {
        self.network.lock().plan_soon(self.rank, Event::Alarm);
    }

    fn is_program_blocked(&self) -> bool {
        false
    }

    fn on_background_panic(&self) {}
}

/// The ways of waiting that take simulated time.
#[derive(Debug, Clone, Copy)]
pub(super) enum Step {
    Spin,
    Yield,
    Block,
}

/// The constants of waiting: chosen by the seed, or for a model such that waiting costs no time.
pub(super) fn create_timing(mut rng: Option<&mut Rng>, is_crowded: bool) -> Timing {
    let mut choose =
        |choices: &[u64]| rng.as_mut().map_or(0, |rng| choices[rng.usize(..choices.len())]);
    Timing {
        is_crowded,
        max_idle_steps: choose(&[0, 2, 8]) as u32,
        spin_before_yield: choose(&[0, 50, 200]),
        spin_before_block: choose(&[0, 50]),
        long_run: choose(&[100, 300, 5000]),
        slow_yield: choose(&[100, 300, 5000]),
        deferral: choose(&[0, 200, 2000]),
        park_after: choose(&[0, 0, 500, 3000]),
        tick: choose(&[0, 100, 1000]),
        max_quiet_ticks: choose(&[0, 1, 2]) as u32,
        // The world makes inquiries at random, and whenever nothing else can happen.
        inquiry_interval: None,
    }
}
