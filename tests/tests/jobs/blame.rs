//! The launcher's last line names the rank that caused a failure, when other ranks fail first.

use std::time::Duration;

use futures_util::FutureExt;
use rankwise::op::{Max, Sum};
use rankwise::testing::TestJob;
use rankwise::{Comm, Result};

/// Runs `body` on four ranks, which exit or abort on an error, and checks the last line.
fn assert_last_line(body: impl AsyncFn(&Comm) -> Result<()>, rank: u32, expected: &str) {
    for (transport, aborts) in [("shm", false), ("tcp", false), ("shm", true), ("tcp", true)] {
        let run_rank = async |comm: Comm| match body(&comm).await {
            Err(_) if aborts => comm.abort(9),
            result => Ok(result?),
        };
        let job = TestJob::new(4).transport(transport);
        job.launcher(|job| job.grace = Duration::from_secs(40)).inspect(run_rank, |outcome| {
            let line = outcome.failure.unwrap();
            assert!(
                line.starts_with(&format!("rank {rank} (")) && line.contains(expected),
                "{line}"
            );
            assert_eq!(outcome.failed_rank, Some(rank));
        });
    }
}

#[test]
fn a_rank_that_returns_before_a_barrier_is_blamed() {
    let body = async |comm: &Comm| if comm.rank() == 2 { Ok(()) } else { comm.barrier().await };
    assert_last_line(body, 2, "called finalize while rank ");
}

#[test]
fn a_rank_that_returns_early_is_blamed_through_a_chain_of_receives() {
    let body = async |comm: &Comm| match comm.rank() {
        3 => Ok(()),
        rank => comm.recv::<u8>(rank + 1, 0).await.map(drop),
    };
    assert_last_line(body, 3, "called finalize while rank 2 still needed it");
}

#[test]
fn a_rank_that_drops_a_collective_is_blamed() {
    let body = async |comm: &Comm| {
        if comm.rank() != 1 {
            return comm.recv::<u8>(1, 0).await.map(drop);
        }
        assert!(comm.barrier().now_or_never().is_none());
        let _ = comm.finalize().await;
        std::process::exit(0)
    };
    assert_last_line(body, 1, "dropped barrier #0 on world half-way");
}

#[test]
fn the_rank_that_disagrees_with_the_majority_is_blamed() {
    for transport in ["shm", "tcp"] {
        for odd_rank in 0..4 {
            let body = async |comm: Comm| match comm.rank() == odd_rank as usize {
                true => Ok(comm.allreduce(&1u32, Max).await.map(drop)?),
                false => Ok(comm.allreduce(&1u32, Sum).await.map(drop)?),
            };
            let job = TestJob::new(4).transport(transport);
            job.launcher(|job| job.grace = Duration::from_secs(40)).inspect(body, |outcome| {
                let line = outcome.failure.unwrap();
                assert!(line.contains("disagreed with rank "), "{line}");
                assert_eq!(outcome.failed_rank, Some(odd_rank), "{line}");
            });
        }
    }
}

#[test]
fn a_rank_that_crashes_after_it_has_handled_an_error_keeps_the_blame() {
    let body = async |comm: Comm| {
        if comm.rank() == 0 {
            comm.recv::<u8>(1, 0).await.unwrap_err();
            rankwise_tests::process::Process::current().signal(rustix::process::Signal::KILL);
        }
        Ok(())
    };
    TestJob::new(2).inspect(body, |outcome| {
        assert_eq!((outcome.status, outcome.failed_rank), (137, Some(0)));
    });
}
