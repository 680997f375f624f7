//! `#[rankwise::test]` and `TestJob` themselves.

use std::time::Duration;

use rankwise::testing::TestJob;
use rankwise::{Comm, Result};
use tokio::runtime::{Handle, RuntimeFlavor};

#[rankwise::test(ranks = [1, 3], transports = [shm, tcp])]
async fn every_rank_runs_the_body(comm: Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    let left = (rank + size - 1) % size;
    comm.send(&rank, (rank + 1) % size, 0).await?;
    assert_eq!(comm.recv::<usize>(left, 0).await?.0, [left]);
    Ok(())
}

#[rankwise::test(ranks = 2, transports = tcp, flavor = multi_thread, settings(eager_limit = "1KiB"))]
async fn options_reach_the_ranks(comm: Comm) {
    assert_eq!(comm.size(), 2);
    assert_eq!(Handle::current().runtime_flavor(), RuntimeFlavor::MultiThread);
    assert_eq!(std::env::var("RANKWISE_TRANSPORT").unwrap(), "tcp");
    assert_eq!(std::env::var("RANKWISE_EAGER_LIMIT").unwrap(), "1KiB");
}

#[rankwise::test(ranks = 2)]
async fn the_body_may_finalize(comm: Comm) -> Result<()> {
    comm.finalize().await
}

#[rankwise::test(ranks = 3)]
#[should_panic(expected = "the job failed: rank 2 ")]
async fn a_failure_names_the_rank(comm: Comm) -> Result<()> {
    assert_ne!(comm.rank(), 2);
    comm.barrier().await
}

#[rankwise::test(ranks = 2)]
#[should_panic(expected = "[1] Error: \"no good\"")]
async fn a_failure_shows_the_ranks_output(comm: Comm) -> Result<(), &'static str> {
    if comm.rank() == 1 { Err("no good") } else { Ok(()) }
}

#[rankwise::test(ranks = 2)]
#[should_panic(expected = "never received")]
async fn the_job_is_finalized(comm: Comm) -> Result<()> {
    comm.send(&1u8, 0, 0).await
}

#[rankwise::test(ranks = 1, seed = random)]
#[should_panic(expected = "cargo test -- --exact harness::a_failure_says_how_to_replay::ranks_1")]
async fn a_failure_says_how_to_replay(_: Comm) {
    assert!(std::env::var_os("RANKWISE_TEST_SEED").is_none());
}

#[rankwise::test(ranks = 1, settings(bugdet = 1))]
#[should_panic(expected = "RANKWISE_BUGDET is not a setting")]
async fn an_unknown_setting_fails_the_test(_: Comm) {}

#[test]
fn a_job_that_hangs_is_ended_by_its_time_limit() {
    TestJob::new(2).timeout(Duration::from_millis(500)).inspect(
        async |comm| Ok(comm.recv::<u8>(1 - comm.rank(), 0).await.map(drop)?),
        |outcome| assert_eq!(outcome.status, 124),
    );
}

#[test]
fn each_job_of_a_test_runs_its_own_body_and_gives_only_its_own_output() {
    for status in [0, 3] {
        TestJob::new(1).inspect_process(
            || {
                println!("\nstatus {status}");
                std::process::exit(status)
            },
            |outcome| {
                assert_eq!(outcome.status, status);
                assert_eq!(outcome.stdout, format!("\nstatus {status}\n").as_bytes());
            },
        );
    }
}

#[test]
fn a_job_that_the_ranks_cannot_find_does_not_pass() {
    let elsewhere = std::thread::spawn(|| rankwise::testing::run(2, async |_| Ok(())));
    let panic = elsewhere.join().unwrap_err();
    assert!(panic.downcast_ref::<&str>().unwrap().contains("no rank reached the job"));
}
