//! Counts primes with a manager, rank 0, that hands out tasks to workers as they become free.
//!
//! `cargo run --release -- -n 8 --example farm [LIMIT]`
//!
//! With `--keep-going` it outlives a worker, whose task goes to another:
//!
//! `cargo run --release -- -n 8 --keep-going --example farm --crash 3`

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use rankwise::{Any, Comm, Error};
use serde::{Deserialize, Serialize};

const TASKS: u64 = 64;
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Parser)]
struct Args {
    /// Count the primes below this.
    #[arg(default_value_t = 3_000_000)]
    limit: u32,
    /// A worker that dies when it gets its first task.
    #[arg(long, value_name = "RANK")]
    crash: Option<usize>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Task {
    from: u64,
    to: u64,
}

impl Task {
    fn primes(self) -> usize {
        let prime = |&n: &u64| n > 1 && (2..=n.isqrt()).all(|d| !n.is_multiple_of(d));
        (self.from..self.to).filter(prime).count()
    }
}

#[rankwise::main]
async fn main(comm: Comm) -> Result<()> {
    run(&comm, Args::parse()).await
}

/// Does tasks until the manager sends `None`.
async fn work(comm: &Comm, crash: bool) -> Result<()> {
    while let (Some(task), _) = comm.recv_value::<Option<Task>>(0, 0).await? {
        if crash {
            std::process::exit(1);
        }
        comm.send_value(&task.primes(), 0, 0).await?;
    }
    Ok(())
}

/// Sends to a worker. If that is dead, the manager hears of it in its next receive.
async fn tell(comm: &Comm, worker: usize, task: Option<Task>) -> Result<()> {
    match comm.send_value(&task, worker, 0).await {
        Err(Error::RankLost { .. }) => Ok(()),
        sent => Ok(sent?),
    }
}

async fn manage(comm: &Comm, mut tasks: Vec<Task>) -> Result<usize> {
    let mut idle: Vec<usize> = (1..comm.size()).collect();
    let (mut busy, mut primes) = (BTreeMap::new(), 0);
    loop {
        while let Some(&worker) = idle.last()
            && let Some(task) = tasks.pop()
        {
            tell(comm, worker, Some(task)).await?;
            busy.insert(worker, task);
            idle.pop();
        }
        if busy.is_empty() {
            break;
        }
        // A receive that loses the race is dropped, which loses no message.
        tokio::select! {
            reply = comm.recv_value::<usize>(Any, 0) => match reply {
                // A last reply can follow the news of its sender's death, and then counts for nothing.
                Ok((count, status)) => if busy.remove(&status.source).is_some() {
                    primes += count;
                    idle.push(status.source);
                },
                Err(Error::RankLost { rank, cause }) => {
                    eprintln!("farm: going on without rank {rank}: {cause}");
                    tasks.extend(busy.remove(&rank));
                    idle.retain(|&worker| worker != rank);
                }
                Err(error) => return Err(error.into()),
            },
            () = tokio::time::sleep(PATIENCE) => eprintln!("farm: waiting for ranks {:?}", busy.keys()),
        }
    }
    for worker in idle {
        tell(comm, worker, None).await?;
    }
    // Tasks are left only if no worker is.
    Ok(primes + tasks.into_iter().map(Task::primes).sum::<usize>())
}

async fn run(comm: &Comm, Args { limit, crash }: Args) -> Result<()> {
    let (size, limit) = (comm.size(), u64::from(limit));
    ensure!(crash.is_none_or(|rank| (1..size).contains(&rank)), "--crash needs a worker's rank");
    if comm.rank() > 0 {
        return work(comm, crash == Some(comm.rank())).await;
    }
    let task = |i| Task { from: limit * i / TASKS, to: limit * (i + 1) / TASKS };
    let start = Instant::now();
    let primes = manage(comm, (0..TASKS).map(task).collect()).await?;
    let time = start.elapsed();

    let serial = Task { from: 0, to: limit }.primes();
    ensure!(primes == serial, "there are {primes} primes, but {serial} in a serial run");
    println!("farm: {primes} primes (bits {primes:016x}) below {limit} in {time:.2?}");
    Ok(())
}

#[cfg(test)]
#[rankwise::test(ranks = [1, 2, 5])]
async fn it_equals_a_serial_run(comm: Comm) -> Result<()> {
    run(&comm, Args { limit: 10_000, crash: None }).await
}

#[test]
fn it_finishes_after_losing_a_worker() {
    for (ranks, transport) in [(2, "shm"), (4, "shm"), (4, "tcp")] {
        let job = rankwise::testing::TestJob::new(ranks).transport(transport);
        job.launcher(|job| job.keep_going = true).inspect(
            async |comm| Ok(run(&comm, Args { limit: 10_000, crash: Some(1) }).await?),
            |outcome| {
                let (out, err) = (outcome.stdout.escape_ascii(), outcome.stderr.escape_ascii());
                let (out, err) = (out.to_string(), err.to_string());
                assert!(out.contains("farm: 1229 primes"), "{out}\n{err}");
                assert!(err.contains("going on without rank 1"), "{err}");
                assert!(!err.contains("Error"), "{err}");
            },
        );
    }
}
