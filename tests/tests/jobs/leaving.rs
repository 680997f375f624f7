//! Promise 7: leaving the job, with `finalize` or without, loses no message in silence.

use std::process::Command;
use std::time::Duration;

use rankwise::testing::TestJob;
use rankwise::{Comm, Error, Result};
use rankwise_tests::aside::Aside;
use rankwise_tests::pattern::{assert_same, pattern};
use rankwise_tests::process::Process;
use rankwise_tests::wait_until;
use rustix::process::Signal;

/// Enough to overfill rings and sockets, and little enough for every send to complete at once.
fn messages() -> impl Iterator<Item = Vec<u32>> {
    (0..600).map(|index| pattern(index, if index % 100 == 50 { 250_000 } else { 10 }))
}

/// Stops `process` for a moment, whether or not this one lives that long.
fn stop_for_a_moment(process: Process) {
    process.signal(Signal::STOP);
    wait_until("it is stopped", || process.states().chars().all(|state| state == 'T'));
    let script = format!("sleep 0.3; kill -CONT {}", process.0);
    let mut waker = Command::new("sh").args(["-c", &script]).spawn().unwrap();
    std::thread::spawn(move || waker.wait());
}

/// Rank 1 sends and then does `leave`; rank 0 receives only after its end.
///
/// An `awkward` rank 0 is stopped meanwhile, and sends as soon as it runs again. That resets a
/// connection which was closed too early, and fails the job, since rank 1 is needed.
fn loses_no_completed_send(leave: fn(Comm)) {
    for (transport, awkward) in [("shm", false), ("tcp", false), ("shm", true), ("tcp", true)] {
        let messages = || messages().take(if awkward { 60 } else { usize::MAX });
        let main = || {
            let comm = rankwise::init().wait()?;
            let aside = Aside::open(&comm);
            comm.barrier().wait()?;
            if comm.rank() == 1 {
                aside.wait();
                if awkward {
                    stop_for_a_moment(aside.peer);
                }
                messages().try_for_each(|data| comm.send(&data, 0, 0).wait())?;
                leave(comm);
                return Ok(());
            }
            aside.signal();
            wait_until("rank 1 has ended", || {
                let _ = comm.send(&0u8, awkward.then_some(1), 0).wait();
                aside.peer.has_ended()
            });
            for data in messages() {
                assert_same(&comm.recv(1, 0).wait()?.0, &data);
            }
            println!("all arrived");
            Ok(comm.finalize().wait()?)
        };
        let job = TestJob::new(2).transport(transport).launcher(|job| job.keep_going = true);
        job.inspect_process(main, |outcome| {
            assert_eq!(outcome.stdout, b"all arrived\n");
            assert!(awkward || outcome.status == 0);
        });
    }
}

#[test]
fn forgetting_finalize_loses_no_completed_send() {
    loses_no_completed_send(drop);
}

#[test]
fn process_exit_loses_no_completed_send() {
    loses_no_completed_send(|_comm| std::process::exit(0));
}

#[test]
fn exiting_while_another_thread_leaves_loses_no_completed_send() {
    loses_no_completed_send(|comm| {
        std::thread::spawn(|| drop(comm));
        std::thread::sleep(Duration::from_millis(50));
    });
}

#[test]
fn ranks_that_all_forget_finalize_end_well() {
    for transport in ["shm", "tcp"].repeat(3) {
        TestJob::new(5).transport(transport).run_process(|| {
            let comm = rankwise::init().wait()?;
            let (left, right) = crate::point_to_point::neighbours(&comm);
            comm.barrier().wait()?;
            assert_eq!(comm.sendrecv(&comm.rank(), right, 0, left, 0).wait()?.0, [left]);
            Ok(())
        });
    }
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn finalize_delivers_dropped_sends(comm: Comm) -> Result<()> {
    let (aside, data) = (Aside::open(&comm), pattern(0, 1 << 20));
    if comm.rank() == 0 {
        drop((comm.isend(data.clone(), 1, 0), comm.issend(data, 1, 0)));
        return tokio::join!(biased; comm.finalize(), async { aside.signal() }).0;
    }
    aside.wait();
    for _ in 0..2 {
        assert_same(&comm.recv(0, 0).await?.0, &data);
    }
    Ok(())
}

#[test]
fn finalize_reports_messages_that_nobody_received() {
    for (transport, len) in [("shm", 3), ("tcp", 3), ("shm", 1 << 20), ("tcp", 1 << 20)] {
        TestJob::new(3).transport(transport).run(async |comm| {
            if comm.rank() == 2 {
                drop((comm.isend(vec![0f64; len], 1, 7), comm.isend(vec![0u8], 1, 8)));
            }
            match (comm.rank(), comm.finalize().await) {
                (1, Err(Error::Unreceived { rank: 1, count: 2, first })) => {
                    assert_eq!(first, format!("{len} x f64 from rank 2 with tag 7 on world"));
                }
                (2, Err(Error::RankFinalized { rank: 1, .. })) if len > 3 => {}
                (0 | 2, Ok(())) => {}
                (_, other) => panic!("{other:?}"),
            }
            Ok(())
        });
    }
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn waiting_for_a_rank_that_has_called_finalize_is_an_error(comm: Comm) {
    if comm.rank() == 0 {
        let expected = Error::RankFinalized { rank: 1, waiting: 0 };
        assert_eq!(comm.recv::<u8>(1, 0).await.unwrap_err(), expected);
    }
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_rank_may_go_on_working_after_the_others_have_ended(comm: Comm) -> Result<()> {
    let aside = Aside::open(&comm);
    comm.finalize().await?;
    if comm.rank() == 0 {
        wait_until("rank 1 has ended", || aside.peer.has_ended());
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn the_exit_of_a_forked_child_is_not_the_ranks(comm: Comm) -> Result<()> {
    comm.barrier().await?;
    // SAFETY: the child only runs the exit handlers.
    match unsafe { libc::fork() } {
        // SAFETY: as above.
        0 => unsafe { libc::exit(0) },
        child => {
            let child = rustix::process::Pid::from_raw(child);
            rustix::process::waitpid(child, rustix::process::WaitOptions::empty()).unwrap();
        }
    }
    comm.barrier().await
}

#[test]
fn a_receive_from_any_rank_fails_once_the_others_finalize_and_this_one_cannot_send() {
    for transport in ["shm", "tcp"] {
        let mut job = mpirun_rs::Job::new(4, [env!("CARGO_BIN_EXE_lonely")]);
        job.variables.push(("RANKWISE_TRANSPORT".into(), transport.into()));
        (job.bind, job.timeout) = (mpirun_rs::Bind::None, Some(Duration::from_secs(60)));
        let outcome = job.capture();
        assert_eq!(outcome.status, 0, "{}", String::from_utf8_lossy(&outcome.stderr));
    }
}
