//! What ranks tell the launcher about themselves, for its reports, traces and statistics.

mod blame;
mod mark;
mod snapshot;
mod stats;

pub use blame::{Blame, MismatchedCall};
pub use mark::{Mark, Slice, TRACE_WINDOW, clock};
pub use snapshot::{Address, Attention, Communicator, Group, Pulse, Round, Snapshot, Wait, Want};
pub use stats::{Stats, Traffic};

/// What the launcher asks a rank. Each has a [`Report`](crate::bootstrap::Report) of its name.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Question {
    /// Whether it is getting anywhere.
    Pulse(Round),
    /// What it waits for. The answer repeats the number, so that a late one can be told.
    Snapshot(u32, Round),
    /// What its [`clock`] reads. The answer repeats this reading of the launcher's.
    Clock(u64),
}

/// Whether the collective with `sequence` comes before the one with `next`. The numbers wrap.
#[inline]
pub fn is_before(sequence: u32, next: u32) -> bool {
    next.wrapping_sub(sequence) as i32 > 0
}
