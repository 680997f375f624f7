//! Promise 7: a rank that fails or leaves ends the job, gets the blame, and leaves nobody waiting.

use std::assert_matches;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use rankwise::testing::{Outcome, TestJob, TestResult};
use rankwise::{Any, Comm, Error, Result};
use rankwise_tests::aside::Aside;
use rankwise_tests::process::Process;
use rankwise_tests::wait_until;
use rustix::process::{Resource, Rlimit, Signal, setrlimit};

const TRANSPORTS: [&str; 2] = ["shm", "tcp"];

/// A job whose survivors are not hurried, however loaded the machine is.
fn patient(ranks: usize, transport: &str) -> TestJob {
    TestJob::new(ranks).transport(transport).launcher(|job| job.grace = Duration::from_secs(40))
}

/// Checks the status, and that the last line of all blames `rank` for `cause`.
#[track_caller]
fn assert_blames(outcome: &Outcome, status: i32, rank: u32, cause: &str) {
    let stderr = String::from_utf8_lossy(&outcome.stderr);
    let last = stderr.lines().last().unwrap_or_default();
    assert!(
        last.starts_with(&format!("mpirun-rs: rank {rank} ")) && last.contains(cause),
        "{last}"
    );
    assert_eq!((outcome.status, outcome.failed_rank), (status, Some(rank)));
}

fn count(outcome: &Outcome, line: &str) -> usize {
    String::from_utf8_lossy(&outcome.stdout).lines().filter(|it| *it == line).count()
}

fn die() -> ! {
    Process::current().signal(Signal::KILL);
    unreachable!()
}

fn our_rank() -> u32 {
    std::env::var("RANKWISE_RANK").unwrap().parse().unwrap()
}

/// Rank 1 is killed once rank 0 waits for it in every way, and rank 2 has never spoken to it.
async fn outlive_rank_1(comm: Comm) -> TestResult {
    let lost = |result: Result<()>| {
        assert_matches!(result, Err(Error::RankLost { rank: 1, .. }));
    };
    match comm.rank() {
        0 => {
            let (large, _aside) = (vec![0u8; 8 << 20], Aside::open(&comm));
            let all = tokio::join!(
                biased;
                comm.recv::<u8>(1, 0),
                comm.irecv::<u8>(Any, 0),
                comm.probe(1, 0),
                comm.ssend(&0u8, 1, 0),
                comm.send(&large, 1, 0),
                comm.send(&0u8, 1, 1),
            );
            [all.0.map(drop), all.1.map(drop), all.2.map(drop), all.3, all.4]
                .into_iter()
                .for_each(lost);
            lost(comm.recv::<u8>(1, 0).await.map(drop));
        }
        1 => {
            let _aside = Aside::open(&comm);
            comm.recv::<u8>(0, 1).await?;
            // By now the others' operations are old, and they sleep.
            std::thread::sleep(Duration::from_millis(400));
            die();
        }
        _ => lost(comm.recv::<u8>(1, 0).await.map(drop)),
    }
    lost(comm.barrier().await);
    let other = 2 - comm.rank();
    assert_eq!(comm.sendrecv(&5u8, other, 2, other, 2).await?.0, [5]);
    comm.finalize().await?;
    println!("survived");
    Ok(())
}

fn both_survive(outcome: Outcome) {
    assert_blames(&outcome, 137, 1, "SIGKILL");
    assert_eq!(count(&outcome, "survived"), 2);
}

#[test]
fn a_killed_rank_gives_those_who_wait_for_it_rank_lost() {
    for transport in TRANSPORTS {
        patient(3, transport).inspect(outlive_rank_1, both_survive);
    }
}

#[test]
fn a_killed_rank_is_noticed_under_a_launcher_that_does_not_tell() {
    for transport in TRANSPORTS {
        // Without the control channel, the launcher is one that speaks plain PMI.
        let words = ["env", "-u", "RANKWISE_CONTROL"].map(String::from).to_vec();
        let job = patient(3, transport).launcher(|job| {
            job.wraps.push(mpirun_rs::Wrap { ranks: None, words });
            job.keep_going = true;
        });
        job.inspect(outlive_rank_1, both_survive);
    }
}

#[test]
fn with_keep_going_the_survivors_outlast_the_grace() {
    for transport in TRANSPORTS {
        let job = TestJob::new(3).transport(transport);
        let job = job.launcher(|job| (job.keep_going, job.grace) = (true, Duration::ZERO));
        job.inspect(outlive_rank_1, both_survive);
    }
}

#[test]
fn a_rank_killed_in_the_middle_of_its_message_fails_the_receive() {
    for transport in TRANSPORTS {
        let body = async |comm: Comm| {
            if comm.rank() == 1 {
                let _sending = comm.isend(vec![0u8; 1 << 30], 0, 0);
                comm.recv::<u8>(0, 0).await?;
                die();
            }
            comm.probe(1, 0).await?;
            let (received, _) = tokio::join!(comm.irecv::<u8>(1, 0), comm.send(&0u8, 1, 0));
            if let Err(Error::RankLost { rank: 1, .. }) = received {
                println!("lost");
            }
            Ok(())
        };
        patient(2, transport).inspect(body, |outcome| assert_eq!(count(&outcome, "lost"), 1));
    }
}

/// When a rank leaves, relative to its `init`.
#[derive(Clone, Copy, PartialEq)]
enum Moment {
    Before,
    During,
    After,
}

fn leaves(moment: Moment, transport: &str) {
    for (status, cause) in [(0, "status 0"), (3, "status 3")] {
        let main = || {
            match moment {
                Moment::Before if our_rank() == 1 => std::process::exit(status),
                // The others come late, so that it leaves while it waits for them.
                Moment::During if our_rank() == 1 => {
                    let mut init = Box::pin(rankwise::init());
                    rankwise::block_on(futures_util::future::poll_immediate(&mut init));
                    wait_until("init waits", || Process::current().states().contains('S'));
                    std::process::exit(status)
                }
                Moment::During => std::thread::sleep(Duration::from_millis(100)),
                _ => {}
            }
            let comm = rankwise::init().wait()?;
            if comm.rank() == 1 {
                std::process::exit(status);
            }
            Ok(comm.barrier().wait()?)
        };
        let job = TestJob::new(3).transport(transport);
        job.inspect_process(main, |outcome| assert_blames(&outcome, status.max(1), 1, cause));
    }
}

#[test]
fn a_rank_that_leaves_before_init_fails_the_job() {
    leaves(Moment::Before, "auto");
}

#[test]
fn a_rank_that_leaves_during_init_fails_the_job() {
    leaves(Moment::During, "auto");
}

#[test]
fn a_rank_that_leaves_after_init_fails_the_job() {
    for transport in TRANSPORTS {
        leaves(Moment::After, transport);
    }
}

#[test]
fn a_rank_that_panics_or_aborts_during_a_barrier_gets_the_blame() {
    type Failure = (fn(&Comm), i32, &'static str);
    let failures: [Failure; 4] = [
        (|_| panic!("on purpose"), 101, "status 101"),
        (|comm| comm.abort(42), 42, "aborted with status 42"),
        (|comm| comm.abort(0), 1, "aborted with status 0"),
        (|comm| comm.abort(256), 1, "aborted with status 256"),
    ];
    for transport in TRANSPORTS {
        for (fail, status, cause) in failures {
            let main = || {
                let comm = rankwise::init().wait()?;
                comm.barrier().wait()?;
                if comm.rank() == 2 {
                    print!("last words");
                    fail(&comm);
                }
                Ok(comm.barrier().wait()?)
            };
            patient(4, transport).inspect_process(main, |outcome| {
                assert_blames(&outcome, status, 2, cause);
                assert_eq!(count(&outcome, "last words"), 1);
            });
        }
    }
}

#[test]
fn a_panic_on_the_background_thread_ends_the_job() {
    struct Faulty;
    impl Wake for Faulty {
        fn wake(self: Arc<Self>) {
            assert_ne!(std::thread::current().name(), Some("rankwise"));
        }
    }
    let body = async |comm: Comm| {
        let aside = Aside::open(&comm);
        if comm.rank() == 0 {
            aside.wait();
            return Ok(comm.sendrecv(&0u8, 1, 0, 1, 0).await.map(drop)?);
        }
        // No core file.
        setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
        let (mut receive, waker) = (comm.irecv::<u8>(0, 0), Waker::from(Arc::new(Faulty)));
        // With no time to spin, it leaves its waker after a few polls.
        for _ in 0..100 {
            assert!(Pin::new(&mut receive).poll(&mut Context::from_waker(&waker)).is_pending());
        }
        aside.signal();
        std::future::pending().await
    };
    let job = TestJob::new(2).setting("spin", "0");
    job.inspect(body, |outcome| assert_blames(&outcome, 134, 1, "SIGABRT"));
}

#[test]
fn when_every_rank_exits_with_3_after_init_so_does_the_job() {
    for transport in TRANSPORTS.repeat(4) {
        let job = TestJob::new(4).transport(transport);
        job.inspect(async |_| std::process::exit(3), |outcome| assert_eq!(outcome.status, 3));
    }
}

#[rankwise::test(ranks = 2, transports = [shm, tcp], settings(peer_timeout = "1s"))]
async fn a_stopped_rank_is_not_taken_for_lost(comm: Comm) -> Result<()> {
    let (aside, data) = (Aside::open(&comm), vec![1u8; 1 << 20]);
    comm.barrier().await?;
    if comm.rank() == 0 {
        aside.peer.signal(Signal::STOP);
        let sends: Vec<_> = (0..16).map(|_| comm.isend(data.clone(), 1, 0)).collect();
        tokio::time::sleep(Duration::from_millis(1600)).await;
        aside.peer.signal(Signal::CONT);
        return futures_util::future::try_join_all(sends).await.map(drop);
    }
    for _ in 0..16 {
        assert!(comm.recv::<u8>(0, 0).await?.0 == data);
    }
    Ok(())
}

#[test]
fn completed_sends_arrive_although_their_sender_is_killed_at_once() {
    const MESSAGE_COUNT: u32 = 30;
    for transport in TRANSPORTS {
        let check =
            |outcome: Outcome| assert_eq!(count(&outcome, "received all"), 1, "{transport}");
        let body = async |comm: Comm| {
            comm.barrier().await?;
            if comm.rank() == 1 {
                for first in (0..MESSAGE_COUNT).step_by(6) {
                    comm.send(&first, 0, 0).await?;
                    for request in [1, 2, 3].map(|offset| comm.isend(vec![first + offset], 0, 0)) {
                        request.await?;
                    }
                    let last = [first + 4, first + 5];
                    comm.scope(|scope| last.iter().for_each(|value| scope.send(value, 0, 0)))
                        .await?;
                }
                die();
            }
            for expected in 0..MESSAGE_COUNT {
                assert_eq!(comm.recv::<u32>(1, 0).await?.0, [expected]);
            }
            println!("received all");
            Ok(())
        };
        patient(2, transport).inspect(body, check);
    }
}
