//! A moment of the chaos program, which checks everything itself.

use std::time::Duration;

use mpirun_rs::{Bind, Job};

const TINY: [(&str, &str); 4] = [
    ("RANKWISE_RING_BYTES", "1"),
    ("RANKWISE_POOL_BYTES", "1"),
    ("RANKWISE_BUDGET", "16KiB"),
    ("RANKWISE_EAGER_LIMIT", "2KiB"),
];

fn chaos(ranks: usize, transport: &str, settings: &[(&str, &str)]) {
    let mut job = Job::new(ranks, [env!("CARGO_BIN_EXE_chaos"), &ranks.to_string(), "1s"]);
    let variables = [&[("RANKWISE_TRANSPORT", transport)], settings].concat();
    job.variables =
        variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    (job.bind, job.timeout) = (Bind::None, Some(Duration::from_secs(180)));
    let outcome = job.capture();
    assert_eq!(outcome.status, 0, "{}", String::from_utf8_lossy(&outcome.stderr));
}

#[test]
fn over_shared_memory() {
    chaos(2, "shm", &[]);
}

#[test]
fn over_tcp() {
    chaos(3, "tcp", &[]);
}

#[test]
fn with_tiny_rings_and_budgets() {
    chaos(5, "shm", &TINY);
    chaos(4, "tcp", &TINY);
}
