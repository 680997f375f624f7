//! What progress needs from the operating system, which the simulator provides too.

use std::time::Duration;

/// A duration, or a time on [`Platform::now`]'s clock.
pub(crate) type Nanoseconds = u64;

pub(crate) trait Platform: Send + Sync {
    /// A monotonic clock that the ranks of a host share.
    fn now(&self) -> Nanoseconds;

    /// Lets the other runnable threads on this CPU run.
    fn yield_cpu(&self);

    /// Blocks this thread until the transport, which is armed for it, has an event.
    fn block(&self, timeout: Nanoseconds);

    /// Ends the background thread's current or next pause.
    fn wake_background(&self);

    /// Whether only this library's threads can make the program do anything.
    fn is_program_blocked(&self) -> bool;

    /// A waker or a destructor has panicked on the background thread.
    fn on_background_panic(&self);
}

/// The constants of waiting. The simulator scales them down.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Timing {
    /// Whether ranks outnumber their CPUs.
    pub is_crowded: bool,
    /// Idle steps of a call before it creates a request, and of one poll of a driver. More would
    /// starve the futures beside it.
    pub max_idle_steps: u32,
    /// How long a wait spins before it lets other threads run. A peer that is running on another
    /// CPU replies well within it.
    pub spin_before_yield: Nanoseconds,
    /// The same before it blocks. On a shared CPU that time is taken from a computation.
    pub spin_before_block: Nanoseconds,
    /// A thread that keeps the CPU for this long is computing, and would keep it for a whole time
    /// slice after a yield.
    pub long_run: Nanoseconds,
    /// A yield that takes this long has given some thread a whole time slice.
    pub slow_yield: Nanoseconds,
    /// How long a rank with nothing else to do lets payload wait for its buffer.
    pub deferral: Nanoseconds,
    /// How long a driver goes without progress before it leaves waiting to the background thread.
    pub park_after: Nanoseconds,
    /// The background thread's shortest tick.
    pub tick: Nanoseconds,
    /// Ticks with nothing to do before that thread sleeps on the transport, after which each
    /// message to this rank costs its sender a system call.
    pub max_quiet_ticks: u32,
    /// How often that thread looks for stalled operations.
    pub inquiry_interval: Option<Nanoseconds>,
}

impl Timing {
    /// The timing of a real job.
    pub fn new(is_crowded: bool, has_network: bool, park_after: Duration) -> Timing {
        Timing {
            is_crowded,
            max_idle_steps: if park_after.is_zero() { 0 } else { 64 },
            spin_before_yield: 30_000,
            spin_before_block: if is_crowded { 4_000 } else { 30_000 },
            long_run: 400_000,
            // Ranks on TCP do not publish their activity, and their turns add up.
            slow_yield: if is_crowded && has_network { 2_500_000 } else { 1_000_000 },
            // Each of the other ranks on the CPU may run for a long time first.
            deferral: if is_crowded { 1_000_000 } else { 100_000 },
            park_after: park_after.as_nanos().try_into().unwrap_or(Nanoseconds::MAX),
            tick: if is_crowded { 2_000_000 } else { 1_000_000 },
            max_quiet_ticks: 20,
            inquiry_interval: Some(100_000_000),
        }
    }
}
