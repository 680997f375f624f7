//! Running a job from code.

use std::time::Duration;

use mpirun_rs::Job;

fn shell(ranks: usize, script: &str) -> Job {
    Job { timeout: Some(Duration::from_secs(90)), ..Job::new(ranks, ["sh", "-c", script]) }
}

#[tokio::test]
async fn the_outcome_has_the_output_and_the_failed_rank_also_inside_a_runtime() {
    let script = "[ $RANKWISE_RANK = 1 ] || exec sleep 600; echo out; echo err >&2; exit 4";
    let outcome = Job { tag_output: true, ..shell(2, script) }.capture();
    assert_eq!((outcome.status, outcome.failed_rank), (4, Some(1)));
    assert_eq!(outcome.stdout, b"[1] out\n");
    let stderr = format!("[1] err\nmpirun-rs: {}\n", outcome.failure.unwrap());
    assert_eq!(outcome.stderr, stderr.as_bytes());
}

#[test]
fn jobs_run_side_by_side() {
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                for _ in 0..5 {
                    let outcome = shell(3, &format!("echo {thread}")).capture();
                    assert_eq!(outcome.status, 0, "{outcome:?}");
                    assert_eq!(outcome.stdout, format!("{thread}\n").repeat(3).as_bytes());
                }
            });
        }
    });
}

#[test]
fn a_job_that_cannot_start_is_an_outcome() {
    assert!(shell(0, "").capture().failure.unwrap().contains("not 0"));
    assert!(Job::new(1, [""; 0]).capture().failure.unwrap().contains("no program"));
}
