//! Starts many jobs, to find what goes wrong once in a thousand.
//!
//! Given anything but one of its own commands, this program is `mpirun-rs`. So it is the launcher,
//! the agent and the rank of its jobs, and needs nothing installed.

mod job;
mod kills;

use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use clap::{Parser, Subcommand};
use fastrand::Rng;

use job::Job;

/// Starts many jobs, to find what goes wrong once in a thousand.
#[derive(Parser)]
enum Command {
    /// Kills a rank, a keeper, an agent or the launcher of each job, at a random moment.
    Kills {
        #[arg(default_value_t = 200)]
        count: u64,
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// How soon after the kill every process must have ended.
        #[arg(long, default_value = "2s", value_parser = humantime::parse_duration)]
        within: Duration,
    },
    /// Runs short jobs, four at a time, each of which must pass.
    Jobs {
        #[arg(default_value_t = 2000)]
        count: u64,
    },
    /// Is a rank of those jobs.
    Rank {
        /// Prints "ready" and then waits for ever, in place of finalizing.
        #[arg(long)]
        hang: bool,
    },
}

fn short_jobs(count: u64) {
    let next = AtomicU64::new(0);
    let run = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        for number in numbers.take_while(|&number| number < count) {
            let mut job = Job::start(&mut Rng::with_seed(number), number % 4 == 3);
            let status = job.wait();
            assert!(status == 0 && job.is_complete(), "job {number}: status {status} of {job}");
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(run))));
    println!("{count} jobs passed");
}

fn main() -> ExitCode {
    let first = std::env::args().nth(1).unwrap_or("--help".into());
    if first != "--help" && !Command::has_subcommand(&first) {
        return mpirun_rs::main();
    }
    match Command::parse() {
        Command::Kills { count, seed, within } => kills::run(count, seed, within),
        Command::Jobs { count } => short_jobs(count),
        Command::Rank { hang } => {
            if let Err(error) = rankwise::block_on(job::rank(hang)) {
                eprintln!("{error}");
                return ExitCode::FAILURE;
            }
        }
    }
    ExitCode::SUCCESS
}
