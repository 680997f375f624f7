//! A seeded simulator: hundreds of ranks of the real engine, with the real [`Comm`], in one thread.
//!
//! The seed decides where ranks are placed, how late frames arrive, how they are cut, how little
//! the links hold, and who runs next. The same seed gives the same run, and a job that can no
//! longer move is a [`Failure`], not a hang.
//!
//! ```
//! use rankwise::sim::Sim;
//!
//! for seed in 0..10 {
//!     let run = Sim::new(8).seed(seed).run(async |comm, _| {
//!         let (right, left) = ((comm.rank() + 1) % 8, (comm.rank() + 7) % 8);
//!         let (got, _) = comm.sendrecv(&comm.rank(), right, 0, left, 0).await.unwrap();
//!         comm.finalize().await.unwrap();
//!         got[0]
//!     });
//!     assert_eq!(run.unwrap().results[0], Some(7));
//! }
//! ```
//!
//! With a [`Model`], times follow from latencies and bandwidths instead of the seed. Programs must
//! not block: no `wait`, and no tokio timers or I/O.

#![allow(unexpected_cfgs, reason = "cargo fuzz sets `fuzzing`")]

mod control;
mod endpoint;
mod network;
mod platform;
mod shuffle;
#[cfg(test)]
mod tests;
mod timing;
mod world;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

use rankwise_transport::settings::Settings;

pub use control::Control;
pub use shuffle::SEED_VARIABLE;
pub(crate) use shuffle::shuffled_if_asked;
pub use timing::{Hop, Model};

use crate::Comm;
pub use crate::engine::Holdings;
use world::World;

/// A job to simulate.
#[derive(Debug, Clone)]
pub struct Sim {
    ranks: usize,
    seed: u64,
    hosts: Option<Vec<u32>>,
    settings: Settings,
    model: Option<Model>,
}

/// A job that has ended.
#[derive(Debug)]
pub struct Run<T> {
    /// What each rank's program returned; `None` if the rank was killed or halted.
    pub results: Vec<Option<T>>,
    /// What each rank's engine still held at the end.
    pub holdings: Vec<Holdings>,
    #[cfg(test)]
    pub(crate) coverage: network::Coverage,
}

/// A job that could not start, deadlocked or panicked.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("seed {seed}: {cause}")]
pub struct Failure {
    /// The seed that repeats it.
    pub seed: u64,
    /// What happened. A deadlock lists the calls that wait.
    pub cause: String,
}

// Most failures are read through `unwrap`.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

type Task<'a, T> = Option<Pin<Box<dyn Future<Output = T> + 'a>>>;

impl Sim {
    /// A job of `ranks` ranks with seed 0 and the default settings. No variable is read.
    pub fn new(ranks: usize) -> Sim {
        Sim { ranks, seed: 0, hosts: None, settings: Settings::default(), model: None }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Sim {
        Sim { seed, ..self }
    }

    /// Gives each rank's host, which the seed otherwise does. Ranks of one host share memory.
    pub fn hosts(self, host_of: impl FnMut(usize) -> usize) -> Sim {
        Sim { hosts: Some((0..self.ranks).map(host_of).map(|host| host as u32).collect()), ..self }
    }

    /// Sets what `RANKWISE_BUDGET` sets, in bytes.
    pub fn budget(mut self, bytes: usize) -> Sim {
        self.settings.budget = bytes;
        self
    }

    /// Sets what `RANKWISE_EAGER_LIMIT` sets, in bytes.
    pub fn eager_limit(mut self, bytes: usize) -> Sim {
        self.settings.eager_limit = bytes;
        self
    }

    /// Sets what `RANKWISE_ALGORITHM` sets, such as `allreduce=ring,bcast=binomial`.
    pub fn algorithm(mut self, forced: &str) -> Sim {
        self.settings.algorithm = forced.into();
        self
    }

    /// Times the job by `model`, with a core for each rank, and with none of the seed's mischief.
    pub fn model(self, model: Model) -> Sim {
        Sim { model: Some(model), ..self }
    }

    /// Runs `program` on every rank, until all have returned and exited, or been killed.
    pub fn run<T>(&self, program: impl AsyncFn(Comm, Control) -> T) -> Result<Run<T>, Failure> {
        let failure = |cause| Failure { seed: self.seed, cause };
        let (world, comms) = World::new(self).map_err(|error| failure(error.to_string()))?;
        let world = Rc::new(world);
        let start = |(rank, comm)| -> Task<'_, T> {
            let task = program(comm, Control::new(world.clone(), rank));
            Some(Box::pin(tokio::task::coop::unconstrained(task)))
        };
        let mut tasks: Vec<_> = comms.into_iter().enumerate().map(start).collect();
        let mut results: Vec<_> = tasks.iter().map(|_| None).collect();
        let run = || {
            while let Some(rank) = world.next_task()? {
                if !world.is_killed(rank)
                    && let Some(task) = &mut tasks[rank]
                {
                    match world
                        .turn(rank, |waker| task.as_mut().poll(&mut Context::from_waker(waker)))
                    {
                        Poll::Ready(result) => results[rank] = Some(result),
                        Poll::Pending => continue,
                    }
                }
                tasks[rank] = None;
                world.end_task(rank);
            }
            Ok(())
        };
        match catch_unwind(AssertUnwindSafe(run)) {
            Ok(ended) => ended.map_err(failure)?,
            Err(panic) => {
                // An engine that has panicked may do so again in a destructor.
                std::mem::forget(tasks);
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
                return Err(failure(format!("rank {} panicked: {text}", world.running())));
            }
        }
        let holdings = (0..self.ranks).map(|rank| world.holdings(rank)).collect();
        #[cfg(test)]
        let coverage = world.network.lock().coverage;
        Ok(Run {
            results,
            holdings,
            #[cfg(test)]
            coverage,
        })
    }
}

/// Simulated nanoseconds.
type Time = u64;

fn nanoseconds(duration: Duration) -> Time {
    duration.as_nanos() as Time
}
