//! What the tests of whole jobs and the two stress programs, `chaos` and `soak`, are made of.

pub mod aside;
#[cfg(any(test, doctest))]
mod manual;
pub mod pattern;
pub mod process;

use std::time::{Duration, Instant};

/// Blocks until `condition` holds.
///
/// # Panics
/// With `what`, if that takes longer than even a loaded machine explains.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(40);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}
