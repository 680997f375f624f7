//! Kills a random rank at a random moment, again and again, and times each repair: from the first
//! failed call on any survivor until the last has the whole communicator again.
//!
//! `mpirun-rs -n 8 --keep-going recoveries [COUNT]`

use std::time::{Duration, SystemTime};

use rankwise::op::{Max, Min, Sum};
use rankwise::{Comm, Program, Result};
use rankwise_tests::process::Process;
use rustix::process::Signal;

/// Microseconds on a clock that the ranks of one host share.
fn get_time() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().expect("the clock is set").as_micros() as u64
}

/// Runs collectives until one fails on any rank. Returns when this rank noticed.
async fn work_until_failure(comm: &Comm) -> Result<u64> {
    let ones = vec![1; 20_000];
    loop {
        let result = comm.allreduce(&ones, Sum).await;
        let time = get_time();
        assert!(result.iter().flatten().all(|&sum| sum == comm.size()), "wrong sums");
        if !comm.agree(result.is_ok()).await? {
            return Ok(if result.is_ok() { u64::MAX } else { time });
        }
    }
}

#[rankwise::main]
async fn main(mut comm: Comm) -> Result<()> {
    let count =
        std::env::args().nth(1).map_or(200, |text| text.parse().expect("COUNT is a number"));
    let (mut durations, mut failure_time) = (Vec::<u64>::new(), None);
    if let Some(parent) = comm.take_parent() {
        (comm, failure_time) = (parent.merge(true).await?, Some(u64::MAX));
    }
    loop {
        if let Some(failure_time) = failure_time {
            let end = comm.allreduce(&get_time(), Max).await?;
            durations.push(end - comm.allreduce(&failure_time, Min).await?);
            comm.bcast_value(&mut durations, 0).await?;
        }
        if durations.len() == count {
            break;
        }
        // No rank dies before all have the durations.
        comm.agree(true).await?;
        let mut rng = fastrand::Rng::with_seed(durations.len() as u64);
        if rng.usize(..comm.size()) == comm.rank() {
            std::thread::spawn(move || {
                std::thread::sleep(Duration::from_micros(rng.u64(..5000)));
                Process::current().signal(Signal::KILL);
            });
        }
        failure_time = Some(work_until_failure(&comm).await?);
        let survivors = comm.shrink().await?;
        assert_eq!(survivors.size(), comm.size() - 1);
        comm = survivors.spawn([Program::current()?], 0).await?.merge(false).await?;
    }
    durations.sort_unstable();
    if let (0, Some(slowest)) = (comm.rank(), durations.last()) {
        let [median, slowest] = [durations[count / 2], *slowest].map(Duration::from_micros);
        println!(
            "{count} recoveries of {} ranks: median {median:?}, slowest {slowest:?}",
            comm.size()
        );
    }
    Ok(())
}
