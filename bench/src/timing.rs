//! How every case is timed: the median of five batches, each counted on its slowest rank.

use std::time::{Duration, Instant};

use rankwise::op::Max;
use rankwise::{Comm, Result};

const BATCHES: usize = 5;
/// Batches grow until they take this many nanoseconds.
const SHORTEST_BATCH: f64 = 5e6;

/// Something to time.
pub trait Timed {
    /// Does it once.
    async fn run(&mut self) -> Result<()>;

    /// The time spent since the last call that is not to be counted.
    fn uncounted(&mut self) -> Duration {
        Duration::ZERO
    }

    /// The calls in a batch, if that is not to be found by timing.
    fn calls(&self) -> Option<usize> {
        None
    }
}

async fn batch(comm: &Comm, timed: &mut impl Timed, calls: usize) -> Result<f64> {
    comm.barrier().await?;
    timed.uncounted();
    let start = Instant::now();
    for _ in 0..calls {
        timed.run().await?;
    }
    let mine = (start.elapsed() - timed.uncounted()).as_nanos() as f64;
    comm.allreduce(&mine, Max).await
}

/// Nanoseconds for one call of `timed`.
pub async fn time(comm: &Comm, timed: &mut impl Timed) -> Result<f64> {
    batch(comm, timed, 1).await?;
    let mut calls = timed.calls().unwrap_or(1);
    while timed.calls().is_none() && batch(comm, timed, calls).await? < SHORTEST_BATCH {
        calls *= 2;
    }
    let mut times = [0.0; BATCHES];
    for time in &mut times {
        *time = batch(comm, timed, calls).await? / calls as f64;
    }
    times.sort_by(f64::total_cmp);
    Ok(times[BATCHES / 2])
}
