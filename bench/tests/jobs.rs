//! The benchmark's commands, as whole jobs.

use std::time::Duration;

use rankwise::collectives::Table;
use rankwise::testing::{Job, Outcome};

fn bench(ranks: usize, arguments: &[&str], variables: &[(&str, &str)]) -> Outcome {
    let command = [env!("CARGO_BIN_EXE_rankwise-bench")].into_iter();
    let mut job = Job::new(ranks, command.chain(arguments.iter().copied()));
    job.timeout = Some(Duration::from_secs(120));
    job.bind = mpirun_rs::Bind::None;
    job.variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    job.capture()
}

fn stderr(outcome: &Outcome) -> String {
    String::from_utf8_lossy(&outcome.stderr).into_owned()
}

/// Runs cases, each of which must pass its check and print a time.
fn passes(ranks: usize, cases: &str, variables: &[(&str, &str)]) {
    let cases: Vec<_> = cases.split_whitespace().collect();
    let outcome = bench(ranks, &cases, variables);
    assert_eq!(outcome.status, 0, "{}", stderr(&outcome));
    let stdout = String::from_utf8(outcome.stdout).unwrap();
    let printed: Vec<_> = stdout.lines().map(|line| line.split_once(' ').unwrap().0).collect();
    assert_eq!(printed, Vec::from_iter(cases.into_iter().filter(|case| !case.starts_with("--"))));
}

#[test]
fn every_wide_case_passes_its_check() {
    passes(2, "value:800 structs:800 threads:8 joined:16 requests:800 huge:1048576", &[]);
    passes(3, "join_halo:800 anysource:80 alltoallv:808 dup:0 split:0", &[]);
    passes(3, "allreduce_f32:800 allreduce_bf16:800 closure:800", &[]);
}

#[test]
fn every_program_case_passes_its_check() {
    let names = ["stencil", "particles", "shuffle", "mixed", "farm", "wavefront", "gradients"];
    for (ranks, size, transport) in
        [(1, 80, "shm"), (2, 8, "shm"), (2, 65536, "shm"), (5, 1000, "shm"), (3, 2048, "tcp")]
    {
        let cases = names.map(|name| format!("{name}:{size}")).join(" ");
        passes(ranks, &cases, &[("RANKWISE_TRANSPORT", transport)]);
    }
}

#[test]
fn every_file_case_passes_its_check() {
    passes(3, "write_blocks:800 read_blocks:800 write_columns:40008 read_columns:40008", &[]);
}

#[test]
fn shared_buffers_and_windows_pass_their_checks() {
    let shared = "--alloc-mem echo:262144 allreduce:262144 shuffle:131072 gradients:262144";
    let windows = "put:65536 get:65536 accumulate:65536 fetch_add:8 updates:64 locked:8 fence:4096";
    passes(2, &format!("{shared} {windows} --own-memory {windows}"), &[]);
    passes(3, windows, &[("RANKWISE_TRANSPORT", "tcp")]);
}

#[test]
fn a_short_tune_writes_a_table_that_a_job_runs_with() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("tuning.toml");
    let path = path.to_str().unwrap();
    let outcome = bench(3, &["tune", "--time", "2s", "-o", path], &[]);
    assert_eq!(outcome.status, 0, "{}", stderr(&outcome));
    assert!(stderr(&outcome).contains("0/11 sizes"), "{}", stderr(&outcome));
    Table::parse(&std::fs::read_to_string(path).unwrap()).unwrap();
    passes(3, "barrier:0 allreduce:8 bcast:32 alltoall:8 scan:8", &[("RANKWISE_TUNING", path)]);
}

#[test]
fn tune_refuses_a_path_that_it_cannot_write_before_it_times_anything() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("missing/tuning.toml");
    let outcome = bench(2, &["tune", "-o", path.to_str().unwrap()], &[]);
    let errors = stderr(&outcome);
    assert_ne!(outcome.status, 0);
    assert!(errors.contains("cannot write") && !errors.contains("sizes"), "{errors}");
}
