//! Waiting for another process to leave a short critical section.

use std::time::Duration;

/// Polls before the first yield. They outlast a critical section whose process is running.
const SPIN_COUNT: u32 = 512;
/// Yields before the first sleep. They let a process that was preempted on this CPU finish.
const YIELD_COUNT: u32 = 64;
const SLEEP: Duration = Duration::from_micros(100);

/// Waits until `is_done`, or else until `has_ended` says that the process which is waited for
/// no longer exists. Returns whether it is done.
#[inline(never)]
pub fn wait_for_process(mut is_done: impl FnMut() -> bool, has_ended: impl Fn() -> bool) -> bool {
    let mut poll_count = 0;
    while !is_done() {
        match poll_count {
            ..SPIN_COUNT => std::hint::spin_loop(),
            _ if poll_count < SPIN_COUNT + YIELD_COUNT => std::thread::yield_now(),
            _ if has_ended() => return is_done(),
            _ => std::thread::sleep(SLEEP),
        }
        poll_count = poll_count.saturating_add(1);
    }
    true
}
