//! Tests that run on several ranks, with no launcher installed.
//!
//! [`#[rankwise::test]`](macro@crate::test) is the usual form. [`run`] is the one for doctests:
//!
//! ```
//! rankwise::testing::run(2, async |comm| {
//!     let other = 1 - comm.rank();
//!     comm.send(&comm.rank(), other, 0).await?;
//!     assert_eq!(comm.recv::<usize>(other, 0).await?.0, [other]);
//!     Ok(())
//! });
//! ```
//!
//! [`TestJob`] has the options, and shows a job that is meant to fail to its test:
//!
//! ```
//! use rankwise::testing::TestJob;
//!
//! TestJob::new(3).transport("tcp").inspect(
//!     async |comm| match comm.rank() {
//!         1 => comm.abort(7),
//!         _ => Ok(comm.barrier().await?),
//!     },
//!     |outcome| assert_eq!((outcome.status, outcome.failed_rank), (7, Some(1))),
//! );
//! ```
//!
//! Each rank is the test's own executable, which runs the test again from its first line. It
//! skips the jobs that the test starts before its own, and exits at the end of that one. So a
//! test starts its jobs from its own thread, in the same order every time.

mod rank;
mod report;
mod rerun;

use std::ffi::OsString;
use std::time::Duration;

pub use mpirun_rs::{Job, Outcome};
pub use rank::Flavor;
#[doc(hidden)]
pub use rank::Returned;

use crate::Comm;
use crate::sim::SEED_VARIABLE as SEED;
use rerun::Role;

/// What the ranks of a test return.
pub type TestResult = Result<(), Box<dyn std::error::Error>>;

/// Runs `body` on each of `ranks` ranks, as [`TestJob::run`] does.
#[track_caller]
pub fn run(ranks: usize, body: impl AsyncFnOnce(Comm) -> TestResult) {
    TestJob::new(ranks).run(body);
}

/// A job whose ranks run a part of the current test.
#[derive(Clone, Debug)]
#[must_use = "the job has not been run"]
pub struct TestJob {
    job: Job,
    flavor: Flavor,
    seed: Option<u64>,
}

impl TestJob {
    /// A job of this many ranks on this host, with a time limit of 60 s.
    pub fn new(ranks: usize) -> TestJob {
        let mut job = Job::new(ranks, rerun::command());
        job.timeout = Some(Duration::from_secs(60));
        // Tests run side by side, and would all bind their rank 0 to the same core.
        job.bind = mpirun_rs::Bind::None;
        TestJob { job, flavor: Flavor::default(), seed: None }
    }

    /// Chooses `auto`, `shm` or `tcp`.
    pub fn transport(self, name: &str) -> TestJob {
        self.setting("transport", name)
    }

    /// Gives a setting this value: `eager_limit` stands for `RANKWISE_EAGER_LIMIT`.
    pub fn setting(self, name: &str, value: impl ToString) -> TestJob {
        let name = name.to_uppercase().replace('-', "_");
        self.variable(format!("{}{name}", rankwise_transport::settings::PREFIX), value.to_string())
    }

    /// Sets an environment variable of every rank.
    pub fn variable(self, name: impl Into<OsString>, value: impl Into<OsString>) -> TestJob {
        self.launcher(|job| job.variables.push((name.into(), value.into())))
    }

    /// Chooses the tokio runtime of each rank.
    pub fn flavor(self, flavor: Flavor) -> TestJob {
        TestJob { flavor, ..self }
    }

    /// Ends the job after this long, as `mpirun-rs --timeout` does.
    pub fn timeout(self, limit: Duration) -> TestJob {
        self.launcher(|job| job.timeout = Some(limit))
    }

    /// Shuffles the timing of messages by this seed, unless `RANKWISE_TEST_SEED` gives another.
    pub fn seed(self, seed: u64) -> TestJob {
        TestJob { seed: Some(seed), ..self }
    }

    /// Shuffles the timing of messages by a fresh seed, which a failure prints.
    pub fn random_seed(self) -> TestJob {
        self.seed(fastrand::u64(..))
    }

    /// Changes any other option of the launcher.
    pub fn launcher(mut self, change: impl FnOnce(&mut Job)) -> TestJob {
        change(&mut self.job);
        self
    }

    /// Runs `body` on each rank, between `init` and `finalize`.
    ///
    /// # Panics
    /// If the job fails. The message names the rank to blame and has every rank's output.
    #[track_caller]
    pub fn run(self, body: impl AsyncFnOnce(Comm) -> TestResult) {
        let flavor = self.flavor;
        self.run_process(|| rank::join_and_run(flavor, body));
    }

    /// Like [`run`](Self::run), but `main` is all that a rank does: it joins the job itself.
    #[track_caller]
    pub fn run_process(self, main: impl FnOnce() -> TestResult) {
        let job = self.launcher(|job| job.tag_output = true);
        let Some((job, outcome)) = job.launch(main) else { return };
        assert!(outcome.status == 0, "{}", report::failure(&job, &outcome));
        report::show(&outcome);
    }

    /// Runs `body` on each rank, between `init` and `finalize`, and then `check` in the test's own
    /// process, whether or not the job failed. A rank whose `body` returns an error prints it and
    /// exits with status 1; one that panics exits with 101.
    #[track_caller]
    pub fn inspect(self, body: impl AsyncFnOnce(Comm) -> TestResult, check: impl FnOnce(Outcome)) {
        let flavor = self.flavor;
        self.inspect_process(|| rank::join_and_run(flavor, body), check);
    }

    /// Like [`inspect`](Self::inspect), but `main` is all that a rank does.
    #[track_caller]
    pub fn inspect_process(self, main: impl FnOnce() -> TestResult, check: impl FnOnce(Outcome)) {
        let Some((_, outcome)) = self.launch(main) else { return };
        report::show(&outcome);
        check(outcome);
    }

    /// Gives `None` in a rank of a later job, and does not return in a rank of this one.
    #[track_caller]
    fn launch(self, main: impl FnOnce() -> TestResult) -> Option<(Job, Outcome)> {
        let mut job = self.job;
        match rerun::next_role() {
            Role::Bystander => None,
            Role::Rank => rank::exit_after(main),
            Role::Launcher(ticket) => {
                let given = std::env::var_os(SEED).filter(|seed| !seed.is_empty());
                let seed = given.or(self.seed.map(|seed| seed.to_string().into()));
                job.variables.extend(seed.map(|seed| (SEED.into(), seed)));
                let outcome = rerun::capture(&job, ticket);
                Some((job, outcome))
            }
        }
    }
}
