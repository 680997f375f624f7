//! What a test prints about its job.

use mpirun_rs::{Job, Outcome};

use super::{SEED, rerun};

/// Passes the job's output to the test harness, which shows it on failure or on request.
pub fn show(outcome: &Outcome) {
    print!("{}", String::from_utf8_lossy(&outcome.stdout));
    eprint!("{}", String::from_utf8_lossy(&outcome.stderr));
}

/// The panic message for a failed job whose output is tagged.
pub fn failure(job: &Job, outcome: &Outcome) -> String {
    let output = [&outcome.stdout, &outcome.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let verdict = outcome.failure.as_deref().unwrap_or_default();
    let tag = outcome.failed_rank.map(|rank| format!("[{rank}] "));
    let (blamed, others): (Vec<_>, Vec<_>) = (output.iter().flat_map(|text| text.lines()))
        .filter(|line| line.strip_prefix("mpirun-rs: ") != Some(verdict))
        .partition(|line| tag.as_ref().is_some_and(|tag| line.starts_with(tag)));

    let mut message = format!("the job failed: {verdict}\n");
    for lines in [blamed, others].iter().filter(|lines| !lines.is_empty()) {
        message += &format!("\n{}\n", lines.join("\n"));
    }
    if let Some((_, seed)) = job.variables.iter().rfind(|(name, _)| name == SEED) {
        let only = rerun::test_name().map(|name| format!(" -- --exact {name}")).unwrap_or_default();
        message +=
            &format!("\nto replay this timing: {SEED}={} cargo test{only}\n", seed.display());
    }
    message
}
