//! Starting and ending jobs of real ranks, where the launcher's own tests have shell scripts.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use rankwise::testing::TestJob;
use rankwise_tests::process::Process;
use rankwise_tests::wait_until;
use rustix::process::{Pid, Resource, Rlimit, Signal, setrlimit};

/// Both `mpirun-rs` and, with the argument `rank`, a program for it.
const SOAK: &str = env!("CARGO_BIN_EXE_soak");

#[test]
fn an_interrupted_or_killed_launcher_leaves_no_process_and_no_file() {
    for (signal, spin, transport) in [
        (Signal::KILL, "0", "shm"),
        (Signal::KILL, "1h", "tcp"),
        (Signal::INT, "0", "tcp"),
        (Signal::INT, "1h", "shm"),
    ] {
        let directory = tempfile::tempdir().unwrap();
        let mut launcher = Command::new(SOAK)
            .args(["-n", "3", "--timeout", "60s", "--spin", spin, "--transport", transport])
            .args(["sh", "-c", "\"$0\" rank --hang; echo the wrapper goes on", SOAK])
            .current_dir(&directory)
            .env("TMPDIR", directory.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(launcher.stdout.take().unwrap()).lines();
        (0..3).for_each(|_| assert_eq!(lines.next().unwrap().unwrap(), "ready"));
        let top = Process(Pid::from_child(&launcher));
        let family = top.descendants();
        assert_eq!(family.len(), 1 + 3 + 3, "a keeper, the wrappers and the ranks");
        for process in &family {
            let maps = std::fs::read_to_string(process.path().join("maps")).unwrap();
            assert!(!maps.contains("/dev/shm"), "{maps}");
        }

        top.signal(signal);
        let status = launcher.wait().unwrap();
        assert!(status.code() == Some(130) || status.signal() == Some(signal.as_raw()), "{status}");
        wait_until("the job has ended", || family.iter().all(|process| process.has_ended()));
        assert_eq!(directory.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_slurm_step_without_pmi_is_told_the_flag() {
    let output = Command::new(SOAK).arg("rank").env("SLURM_STEP_NUM_TASKS", "4").output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b""[..]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--mpi=pmi2"), "{output:?}");
}

#[test]
fn a_job_of_128_ranks_runs_under_a_soft_limit_of_1024_descriptors() {
    for transport in ["shm", "tcp"] {
        let output = Command::new("sh")
            .args(["-c", "ulimit -Sn 1024 && exec \"$@\"", "sh", SOAK, "-n", "128"])
            .args(["--timeout", "4min", "--transport", transport, SOAK, "rank"])
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(output.stdout, "done\n".repeat(128).as_bytes());
    }
}

#[test]
fn a_rank_with_too_few_descriptors_for_its_peers_says_how_many_it_needs() {
    TestJob::new(24).transport("tcp").inspect_process(
        || {
            let limit = Some(40);
            setrlimit(Resource::Nofile, Rlimit { current: limit, maximum: limit })?;
            Ok(rankwise::init().wait()?.finalize().wait()?)
        },
        |outcome| {
            assert_eq!(outcome.status, 1);
            assert!(String::from_utf8_lossy(&outcome.stderr).contains("descriptors"));
        },
    );
}

fn soak(arguments: &[&str]) {
    let output = Command::new(SOAK).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn jobs_killed_at_random_moments_end_and_leave_nothing() {
    soak(&["kills", "10", "--within", "30s"]);
}

#[test]
fn short_jobs_pass_four_at_a_time() {
    soak(&["jobs", "16"]);
}
