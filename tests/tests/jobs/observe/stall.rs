//! The stall report.

use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use rankwise::Comm;
use rankwise::raw::{Conventions, TypeCheck, init_with};
use rankwise::testing::{TestJob, TestResult};
use rankwise_array::{Distributed, Distribution, Split, gmove_within};
use rustix::process::{Signal, getpid, kill_process};

use super::command::Launcher;
use super::{has_line, stderr};

/// Long enough for a stall to be reported on a loaded machine.
const LIMIT: Duration = Duration::from_secs(10);

/// Runs a job until it is reported as stalled, and checks the report.
fn stalls(flags: &str, body: impl AsyncFnOnce(Comm) -> TestResult, check: impl FnOnce(&str)) {
    let flags: Vec<_> = ["--stall-after=1s"].into_iter().chain(flags.split(' ')).collect();
    let mut launcher = Launcher::start(&flags, body);
    has_line(&launcher.read_until("progress"), &["mpirun-rs: no rank has made progress for 1s"]);
    launcher.signal(Signal::TERM);
    let (status, report) = launcher.finish();
    assert_eq!(status, Some(143), "{report}");
    check(&report);
}

async fn receive_from_the_right(comm: Comm) -> TestResult {
    Ok(comm.recv::<u8>((comm.rank() + 1) % comm.size(), 7).await.map(drop)?)
}

const LINE_OF_THE_RECEIVE: u32 = line!() - 3;

#[test]
fn two_ranks_that_receive_first_are_a_cycle_with_file_and_line() {
    stalls("-n 2", receive_from_the_right, |report| {
        let site = format!("at {}:{LINE_OF_THE_RECEIVE}", file!());
        has_line(report, &["rank 0 (", "receiving from rank 1 with tag 7 on world", &site]);
        has_line(report, &["rank 1 (", "receiving from rank 0 with tag 7 on world", &site]);
        has_line(report, &["cycle: 0 -> 1 -> 0"]);
    });
}

#[test]
fn a_cycle_of_three_is_named_in_order() {
    stalls("-n 3 --transport tcp", receive_from_the_right, |report| {
        has_line(report, &["cycle: 0 -> 1 -> 2 -> 0"]);
    });
}

#[test]
fn a_ring_folds_into_one_line() {
    stalls("-n 6", receive_from_the_right, |report| {
        has_line(report, &["ranks 0-5: receiving from rank+1 with tag 7"]);
        assert_eq!(report.matches("receiving").count(), 1, "{report}");
    });
}

#[test]
fn a_rank_that_skips_a_barrier_is_named() {
    let body = async |comm: Comm| match comm.rank() {
        3 => Ok(comm.recv::<u8>(0, 1).await.map(drop)?),
        _ => Ok(comm.barrier().await?),
    };
    stalls("-n 4", body, |report| {
        has_line(report, &["ranks 0-2: in barrier #0 on world"]);
        has_line(report, &["rank 3 has not reached barrier #0 on world"]);
        has_line(report, &["cycle: 0 -> 3 -> 0"]);
    });
}

#[test]
fn a_wrong_tag_is_a_near_miss_and_a_sleeping_rank_still_answers() {
    let body = async |comm: Comm| {
        if comm.rank() == 0 {
            comm.send(&1u8, 1, 7).await?;
            std::thread::sleep(4 * LIMIT);
        }
        Ok(comm.recv::<u8>(0, 8).await.map(drop)?)
    };
    stalls("-n 2", body, |report| {
        has_line(report, &["rank 1 waits for tag 8; a message with tag 7 from rank 0 is queued"]);
        has_line(report, &["rank 0 (", "in no operation"]);
        assert!(!report.contains("cycle"), "{report}");
    });
}

#[test]
fn a_message_on_another_communicator_is_a_near_miss() {
    let body = async |comm: Comm| {
        let copy = comm.dup().await?;
        copy.set_name("the\x1b\ncopy");
        comm.send(&1u8, 0, 7).await?;
        Ok(copy.recv::<u8>(0, 7).await.map(drop)?)
    };
    stalls("-n 1", body, |report| {
        has_line(
            report,
            &["a message on the  copy; one from rank 0 with tag 7 is queued on world"],
        );
    });
}

#[test]
fn a_future_that_is_not_polled_is_pointed_out() {
    let body = async |comm: Comm| {
        let mut buffer = vec![0u8; 4 << 20];
        if comm.rank() == 0 {
            return Ok(comm.recv_into(&mut buffer, 1, 0).await.map(drop)?);
        }
        let (sending, _idle) = (pin!(comm.send(&buffer, 0, 0)), comm.irecv::<u8>(0, 5));
        assert!(sending.now_or_never().is_none());
        std::future::pending().await
    };
    stalls("-n 2", body, |report| {
        has_line(report, &["rank 0 (", "receiving the rest of a message from rank 1"]);
        has_line(report, &["rank 1 (", "sending 4194304", "its future is not being polled"]);
        has_line(report, &["rank 1 (", "tag 5", "not awaited yet"]);
    });
}

#[test]
fn a_rank_that_tests_in_a_loop_counts_as_waiting() {
    let body = async |comm: Comm| {
        let mut receiving = comm.irecv::<u8>(0, 3);
        while !receiving.test() {
            std::thread::sleep(Duration::from_millis(30));
        }
        Ok(())
    };
    stalls("-n 1", body, |report| has_line(report, &["receiving from rank 0 with tag 3"]));
}

async fn both_send_first(comm: Comm) -> TestResult {
    comm.send(&1u32, 1 - comm.rank(), 2).await?;
    Ok(comm.recv::<u32>(1 - comm.rank(), 2).await.map(drop)?)
}

#[test]
fn small_sends_are_buffered_by_default() {
    TestJob::new(2).run(both_send_first);
}

#[test]
fn sync_sends_show_a_deadlock_that_buffering_hides() {
    stalls("-n 2 --sync-sends", both_send_first, |report| {
        has_line(report, &["sending 1 x u32 to rank 1 with tag 2", "no receive has matched"]);
        has_line(report, &["cycle: 0 -> 1 -> 0"]);
    });
}

#[test]
fn a_stopped_rank_does_not_hold_up_the_report() {
    let body = async |comm: Comm| {
        if comm.rank() == 1 {
            kill_process(getpid(), Signal::STOP)?;
            std::thread::sleep(LIMIT);
        }
        Ok(comm.barrier().await?)
    };
    stalls("-n 2", body, |report| {
        has_line(report, &["rank 0 (", "in barrier #0"]);
        has_line(report, &["rank 1 (", "not answering"]);
    });
}

#[test]
fn a_rank_that_never_joins_is_named() {
    stalls("-n 1 sleep 600 : -n 2", receive_from_the_right, |report| {
        has_line(report, &["ranks 1-2: in init"]);
        has_line(report, &["rank 0 (", "not an MPI program"]);
    });
}

#[test]
fn a_stall_is_reported_once_and_again_at_the_time_limit_with_no_sites_for_c() {
    let conventions =
        Conventions { types: TypeCheck::ByWidth, background_operators: false, sites: false };
    TestJob::new(2).setting("stall_after", "1s").timeout(LIMIT).inspect_process(
        || rankwise::block_on(receive_from_the_right(init_with(conventions).wait()?)),
        |outcome| {
            let text = stderr(&outcome);
            let count = |part| text.matches(part).count();
            let parts = ["no rank has made", "at the time limit", "cycle: 0 -> 1 -> 0", ".rs:"];
            assert_eq!(parts.map(count), [1, 1, 2, 0], "{text}");
            assert!(text.lines().last().unwrap().contains("timed out"), "{text}");
        },
    );
}

#[test]
fn ranks_that_compute_or_make_slow_progress_are_not_reported() {
    let body = async |comm: Comm| {
        let posted = comm.irecv::<u8>(1 - comm.rank(), 0);
        std::thread::sleep(Duration::from_secs(6));
        comm.send(&0u8, 1 - comm.rank(), 0).await?;
        posted.await?;
        for _ in 0..40 {
            std::thread::sleep(Duration::from_millis(150) * comm.rank() as u32);
            comm.barrier().await?;
        }
        Ok(())
    };
    TestJob::new(2).setting("stall_after", "3s").inspect(body, |outcome| {
        assert_eq!((outcome.status, stderr(&outcome).as_str()), (0, ""));
    });
}

#[test]
fn a_receive_from_any_rank_when_all_others_are_in_finalize_is_explained() {
    let body = async |comm: Comm| match comm.rank() {
        1 => Ok(comm.recv::<u8>(rankwise::Any, 0).await.map(drop)?),
        _ => Ok(()),
    };
    stalls("-n 3", body, |report| {
        has_line(report, &["rank 1 waits for any rank, but all others are in finalize"]);
    });
}

#[test]
fn ranks_that_make_different_groups_and_never_meet_show_their_groups() {
    let body = async |comm: Comm| {
        let group = comm.group().include([comm.rank(), (comm.rank() + 1) % 3])?;
        Ok(comm.create_from_group(&group, 5).await.map(drop)?)
    };
    stalls("-n 3", body, |report| {
        has_line(report, &["rank 0 (", "from rank 1", "create_from_group of the group [0, 1]"]);
        has_line(report, &["rank 1 (", "from rank 2", "create_from_group of the group [1, 2]"]);
    });
}

/// Runs a job whose ranks exchange a heartbeat while they run `body`, until it is reported.
fn check_report_despite_heartbeat(
    flags: &str,
    make_heartbeat_comm: impl AsyncFnOnce(&Comm) -> rankwise::Result<Comm>,
    body: impl AsyncFnOnce(&Comm) -> TestResult,
    check: impl FnOnce(&str),
) {
    let flags: Vec<_> = ["--stall-after=1s"].into_iter().chain(flags.split(' ')).collect();
    let mut launcher = Launcher::start(&flags, async |comm: Comm| {
        let (heartbeat_comm, peer) = (make_heartbeat_comm(&comm).await?, 1 - comm.rank());
        std::thread::spawn(move || {
            while heartbeat_comm.sendrecv(&0u8, peer, 1, peer, 1).wait().is_ok() {
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        body(&comm).await
    });
    has_line(&launcher.read_until("progress"), &["for 1s, while other traffic continues"]);
    launcher.signal(Signal::TERM);
    check(&launcher.finish().1);
}

#[test]
fn a_heartbeat_on_another_communicator_does_not_hide_a_deadlock() {
    let body = async |comm: &Comm| receive_from_the_right(comm.clone()).await;
    let duplicate = async |comm: &Comm| comm.dup().await;
    check_report_despite_heartbeat("-n 2", duplicate, body, |report| {
        has_line(report, &["rank 0 (", "receiving from rank 1 with tag 7 on world"]);
        has_line(report, &["cycle: 0 -> 1 -> 0"]);
        assert!(!report.contains("tag 1 "), "{report}");
    });
}

#[test]
fn a_heartbeat_on_the_same_communicator_does_not_hide_a_skipped_barrier() {
    let body = async |comm: &Comm| match comm.rank() {
        0 => Ok(comm.barrier().await?),
        _ => std::future::pending().await,
    };
    let share = async |comm: &Comm| Ok(comm.clone());
    check_report_despite_heartbeat("-n 2 --transport tcp", share, body, |report| {
        has_line(report, &["rank 1 has not reached barrier #0 on world"]);
    });
}

#[test]
fn collectives_are_listed_first_and_receives_are_grouped_by_call_site() {
    let body = async |comm: Comm| {
        let receives = (1..=500).map(|tag| comm.recv::<u8>(1 - comm.rank(), tag));
        let last_call = async {
            match comm.rank() {
                0 => comm.recv::<u8>(1, 900).await.map(drop),
                _ => comm.barrier().await,
            }
        };
        Ok(tokio::try_join!(futures_util::future::try_join_all(receives), last_call).map(drop)?)
    };
    stalls("-n 2", body, |report| {
        let lines: Vec<_> = report.lines().filter(|line| line.contains(", at ")).collect();
        assert_eq!(lines.len(), 4, "{report}");
        has_line(lines[0], &["rank 1 (", "in barrier #0 on world"]);
        has_line(lines[1], &["rank 0 (", "receiving from rank 1 with tag 900"]);
        has_line(lines[2], &["receiving 500 messages from rank 1 with tags 1 to 500 on world"]);
    });
}

#[test]
fn a_gmove_is_reported_with_its_name_and_the_line_of_its_caller() {
    let line = line!() + 6;
    let body = async |comm: Comm| {
        let distribution = Distribution::new([Split::block(8, 2)])?;
        let mut array = Distributed::from_buffer(&comm, &distribution, vec![0u8; 4])?;
        match comm.rank() {
            0 => std::future::pending().await,
            _ => Ok(gmove_within(&mut array, .., ..).await?),
        }
    };
    stalls("-n 2", body, |report| {
        has_line(report, &["rank 1 (", "in gmove_within (", &format!("at {}:{line}", file!())]);
        has_line(report, &["rank 0 has not reached gmove_within"]);
    });
}
