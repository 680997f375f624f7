//! What a rank may do while it exits, and what the library leaves running. `.ci/c/exits.c` has the
//! cases that need a C `main`.

use std::sync::OnceLock;

use rankwise::op::Sum;
use rankwise::testing::TestJob;
use rankwise::{Comm, Result};
use rankwise_tests::wait_until;
use rankwise_transport::machine::count_library_threads;
use rustix::process::{Pid, WaitOptions, waitpid};

static WORLD: OnceLock<Comm> = OnceLock::new();

fn join_job() -> Result<&'static Comm> {
    let world = rankwise::init().wait()?;
    Ok(WORLD.get_or_init(|| world))
}

fn register_exit_handler(handler: extern "C" fn()) {
    // SAFETY: the handler is a function of this executable.
    assert_eq!(unsafe { libc::atexit(handler) }, 0);
}

extern "C" fn reduce_and_finalize() {
    let world = WORLD.get().unwrap();
    let sum = world.allreduce(&(world.rank() + 1), Sum).wait().unwrap();
    world.finalize().wait().unwrap();
    println!("sum {sum}");
}

#[test]
fn an_exit_handler_may_communicate_whenever_it_was_registered() {
    for (transport, before_init) in [("shm", true), ("tcp", true), ("shm", false), ("tcp", false)] {
        let main = || {
            if before_init {
                register_exit_handler(reduce_and_finalize);
            }
            join_job()?.barrier().wait()?;
            if !before_init {
                register_exit_handler(reduce_and_finalize);
            }
            Ok(())
        };
        TestJob::new(2).transport(transport).inspect_process(main, |outcome| {
            assert_eq!((outcome.status, &outcome.stdout[..]), (0, &b"sum 3\nsum 3\n"[..]));
        });
    }
}

#[test]
fn an_exit_handler_may_abort() {
    extern "C" fn abort_job() {
        WORLD.get().unwrap().abort(7)
    }
    let main = || {
        register_exit_handler(abort_job);
        Ok(join_job()?.barrier().wait()?)
    };
    TestJob::new(2).inspect_process(main, |outcome| {
        assert_eq!(outcome.status, 7);
        assert!(!String::from_utf8_lossy(&outcome.stderr).contains("panicked"));
    });
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn finalize_in_a_forked_child_leaves_the_job_alone(comm: Comm) -> Result<()> {
    comm.barrier().await?;
    // SAFETY: the child takes no lock, and ends with `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let status = comm.finalize().await.is_err().into();
        // SAFETY: it only ends the process.
        unsafe { libc::_exit(status) }
    }
    let (_, status) = waitpid(Pid::from_raw(child), WaitOptions::empty()).unwrap().unwrap();
    assert_eq!(status.exit_status(), Some(0));
    comm.barrier().await
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn no_thread_of_the_library_outlives_finalize(comm: Comm) -> Result<()> {
    assert_ne!(count_library_threads(), 0);
    comm.finalize().await?;
    wait_until("the library's threads have ended", || count_library_threads() == 0);
    Ok(())
}

#[test]
fn the_thread_that_joined_the_job_may_end_first() {
    for transport in ["shm", "tcp"] {
        TestJob::new(2).transport(transport).run_process(|| {
            let world = std::thread::spawn(join_job).join().unwrap()?;
            assert_eq!(world.allreduce(&1, Sum).wait()?, 2);
            world.finalize().wait()?;
            wait_until("the library's threads have ended", || count_library_threads() == 0);
            Ok(())
        });
    }
}
