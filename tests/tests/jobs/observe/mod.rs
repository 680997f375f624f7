//! Seeing inside a job: stall reports, traces, statistics and logs.

mod command;
mod hosts;
mod logs;
mod stall;
mod stats;
mod timeline;
mod trace;

use rankwise::testing::Outcome;

fn stderr(outcome: &Outcome) -> String {
    String::from_utf8_lossy(&outcome.stderr).into_owned()
}

/// Asserts that some line of `text` has all of `parts`.
#[track_caller]
fn has_line(text: &str, parts: &[&str]) {
    let found = text.lines().any(|line| parts.iter().all(|part| line.contains(part)));
    assert!(found, "no line has {parts:?} in:\n{text}");
}
