//! Running the current test again, as the ranks of a job.

use std::cell::Cell;
use std::ffi::OsString;

use mpirun_rs::{Job, Outcome};

/// Tells a rank which of its test's jobs it belongs to.
const TICKET: &str = "RANKWISE_TEST_JOB";

/// A rank prints this on reaching its job. Without it, a rerun that found no test would pass.
const ARRIVED: &str = "\u{1e}rankwise: the test's job begins";

/// What the standard test harness prints first, after an empty line.
const BANNER: &str = "running 1 test";

/// Makes that harness run one test. With one thread it prints no warning about a slow one.
const ALONE: [&str; 5] =
    ["--exact", "--include-ignored", "--nocapture", "--quiet", "--test-threads=1"];

/// What this process does with a job that its test starts.
pub enum Role {
    /// Launches it, as the test's job of this number.
    Launcher(usize),
    Rank,
    /// Skips it, on the way to its own.
    Bystander,
}

pub fn next_role() -> Role {
    thread_local!(static JOBS: Cell<usize> = const { Cell::new(0) });
    let job = JOBS.replace(JOBS.get() + 1);
    match std::env::var(TICKET) {
        Err(_) => Role::Launcher(job),
        Ok(ticket) if ticket != job.to_string() => Role::Bystander,
        Ok(_) => {
            println!("{ARRIVED}");
            Role::Rank
        }
    }
}

/// The standard harness runs each test on a thread of that name. A doctest runs on the main one.
pub fn test_name() -> Option<String> {
    let thread = std::thread::current();
    let name = thread.name().unwrap_or("an unnamed thread");
    (rustix::thread::gettid() != rustix::process::getpid()).then(|| name.to_owned())
}

/// The command that runs the current test alone.
pub fn command() -> Vec<OsString> {
    let executable = std::env::current_exe().expect("/proc/self/exe names the test's executable");
    let arguments = match test_name() {
        Some(name) => [&name[..]].iter().chain(&ALONE).map(OsString::from).collect::<Vec<_>>(),
        None => std::env::args_os().skip(1).collect(),
    };
    [vec![executable.into()], arguments].concat()
}

/// Runs the job. Its output is what the ranks printed themselves.
#[track_caller]
pub fn capture(job: &Job, ticket: usize) -> Outcome {
    let mut job = job.clone();
    job.variables.push((TICKET.into(), ticket.to_string().into()));
    let mut outcome = job.capture();
    let (stdout, arrived) = without_preamble(&outcome.stdout, job.tag_output);
    assert!(
        arrived || outcome.status != 0 || job.output_dir.is_some(),
        "no rank reached the job: start it from the test's own thread, on every run of the test"
    );
    outcome.stdout = stdout;
    outcome
}

/// Takes out the harness's lines and ours, and tells whether there were any of ours.
fn without_preamble(output: &[u8], tagged: bool) -> (Vec<u8>, bool) {
    let (mut kept, mut arrived) = (Vec::<&[u8]>::new(), false);
    for line in output.split_inclusive(|&byte| byte == b'\n') {
        let tag_end = line.iter().position(|&byte| byte == b' ').filter(|_| tagged);
        let (tag, text) = line.split_at(tag_end.map_or(0, |at| at + 1));
        if text.trim_ascii_end() == ARRIVED.as_bytes() {
            arrived = true;
        } else if text.trim_ascii_end() == BANNER.as_bytes() {
            let empty = kept.iter().rposition(|line| line.strip_prefix(tag) == Some(b"\n"));
            empty.map(|at| kept.remove(at));
        } else {
            kept.push(line);
        }
    }
    (kept.concat(), arrived)
}
