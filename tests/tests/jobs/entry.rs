//! `#[rankwise::main]`.

use std::process::ExitCode;

use rankwise::testing::{Outcome, TestJob};
use rankwise::{Comm, Result, op::Sum};
use tokio::runtime::{Handle, RuntimeFlavor};

fn run(job: TestJob, main: fn(), check: impl FnOnce(i32, &str, &str)) {
    let run_main = || {
        main();
        Ok(())
    };
    job.inspect_process(run_main, |Outcome { status, stdout, stderr, .. }| {
        check(status, &String::from_utf8_lossy(&stdout), &String::from_utf8_lossy(&stderr))
    });
}

#[test]
fn the_runtime_has_one_thread_unless_options_say_otherwise() {
    #[rankwise::main]
    async fn plain(_: Comm) {
        assert_eq!(Handle::current().runtime_flavor(), RuntimeFlavor::CurrentThread);
    }
    #[rankwise::main(worker_threads = 3)]
    async fn with_workers(_: Comm) -> std::io::Result<()> {
        assert_eq!(Handle::current().metrics().num_workers(), 3);
        Ok(())
    }
    for main in [plain, with_workers] {
        run(TestJob::new(1), main, |status, _, stderr| assert_eq!((status, stderr), (0, "")));
    }
}

#[test]
fn success_is_followed_by_finalize_and_a_failure_is_not() {
    #[rankwise::main]
    async fn succeed(comm: Comm) -> Result<()> {
        comm.send(&1u8, 0, 0).await
    }
    #[rankwise::main]
    async fn fail(comm: Comm) -> Result<(), Box<dyn std::error::Error>> {
        comm.send(&1u8, 0, 0).await?;
        tokio::task::spawn_blocking(|| std::thread::sleep(std::time::Duration::MAX));
        Err("no input".into())
    }
    #[rankwise::main]
    async fn exit(_: Comm) -> ExitCode {
        ExitCode::from(5)
    }
    let rows: [(fn(), _, _); 3] = [
        (succeed, 1, "rank 0: 1 message(s) were never"),
        (fail, 1, "no input\n"),
        (exit, 5, "mpirun-rs"),
    ];
    for (main, expected, start) in rows {
        run(TestJob::new(1), main, |status, _, stderr| {
            assert!(status == expected && stderr.starts_with(start), "{status}: {stderr}")
        });
    }
}

#[test]
fn a_loop_of_agreements_goes_on_without_rank_0() {
    #[rankwise::main]
    async fn main(mut comm: Comm) -> Result<()> {
        let (mut step, mut ranks) = (0, 0);
        while step < 100 {
            if (comm.size(), comm.rank(), step) == (5, 0, 40) {
                std::process::abort();
            }
            let outcome = comm.allreduce(&1usize, Sum).await;
            if comm.agree(outcome.is_ok()).await? {
                (step, ranks) = (step + 1, outcome?);
            } else {
                comm = comm.shrink().await?;
            }
        }
        println!("{ranks}");
        Ok(())
    }
    for transport in ["shm", "tcp"] {
        let job = TestJob::new(5).transport(transport).launcher(|job| job.keep_going = true);
        run(job, main, |status, stdout, _| assert_eq!((status, stdout), (134, "4\n4\n4\n4\n")));
    }
}
