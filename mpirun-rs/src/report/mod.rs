//! What the launcher shows of the inside of a job.

mod ranges;
pub mod stall;
pub mod stats;
pub mod trace;

use std::{fs::File, io};

/// Creates the file that `flag` names, before any rank starts, so that a slip costs no run.
fn create(flag: &str, path: &str) -> io::Result<File> {
    File::create(path).map_err(|error| io::Error::other(format!("{flag} {path}: {error}")))
}
