//! Seeing inside a job: statistics, the timeline of `mpirun-rs --trace`, and logs.
//!
//! A program with no `tracing` subscriber needs nothing from here: its spans go to the timeline,
//! and `RUST_LOG` shows its events. One that has its own subscriber adds [`layer`] to it.

mod blame;
mod caller;
mod logs;
mod spans;
mod stall;
mod timeline;

pub use caller::Named;
pub(crate) use caller::{resolve_site, with_caller};
pub use rankwise_transport::observation::{Stats, Traffic};
use rankwise_transport::settings::Settings;
use rankwise_transport::{Peer, log};
pub use spans::{TraceLayer, layer};
pub(crate) use stall::{Activity, take_pulse, take_snapshot};
pub(crate) use timeline::{Entry, Timeline};

use crate::comm::Comm;
use crate::engine::observe::Recorder;

impl Comm {
    /// What this rank has done since it joined the job, on all its communicators.
    ///
    /// ```
    /// # rankwise::testing::run(2, async |comm| {
    /// let other = 1 - comm.rank();
    /// let sending = comm.isend(vec![0u8; 1000], other, 0);
    /// comm.recv::<u8>(other, 0).await?;
    /// sending.await?;
    /// assert_eq!(comm.stats().sent_to[&other].bytes, 1000);
    /// # Ok(()) });
    /// ```
    pub fn stats(&self) -> Stats {
        self.core().get_stats()
    }
}

/// Sets up the logs and the timeline. `launched`: by mpirun-rs, which is what writes a trace.
pub(crate) fn start(settings: &Settings, rank: usize, launched: bool) {
    let traces = settings.trace.is_some();
    if traces && launched {
        Timeline::start();
    }
    logs::start(rank, traces && launched);
    if traces && !launched && rank == 0 {
        log!(WARN, "RANKWISE_TRACE has no effect, since mpirun-rs did not start this job");
    }
}

/// What the engine needs for the settings, if anything. `sites`: calls' sites are worth showing.
pub(crate) fn create_recorder(settings: &Settings, rank: Peer, sites: bool) -> Option<Recorder> {
    let (measures, timeline) = (settings.stats || settings.stats_json.is_some(), Timeline::get());
    (measures || timeline.is_some()).then(|| Recorder::new(rank, measures, timeline, sites))
}
