//! A rank's timeline, as the stream of marks that it sends to the launcher.

use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

/// A rank holds its marks back while this many bytes of them are sent and not yet written.
pub const TRACE_WINDOW: usize = 2 << 20;

/// Nanoseconds on a clock that all processes of a host share.
pub fn clock() -> u64 {
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Something that takes time. The number is unique among a rank's unfinished ones of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Slice {
    /// A send, a receive, a probe or a collective.
    Operation(u32),
    /// The steps that the collective of this number is running together.
    Stage(u32),
    /// One of the program's `tracing` spans.
    Span(u64),
}

/// One entry of a timeline. Details and arrows belong to the next `Begin` or `End`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mark<'a> {
    /// A detail's name and value.
    Number(&'a str, u64),
    /// A detail's name and value.
    Text(&'a str, &'a str),
    /// One end of the arrow with this number, which is unique in the job: its tail at a `Begin`,
    /// and its head at an `End`.
    Arrow(u64),
    /// A slice begins.
    Begin {
        /// The rank's [`clock`].
        time: u64,
        /// Which one.
        slice: Slice,
        /// The slice that it is a part of, which ends after it.
        parent: Option<Slice>,
        /// What to call it.
        name: &'a str,
    },
    /// A slice ends. Its beginning may not have been recorded.
    End {
        /// The rank's [`clock`].
        time: u64,
        /// Which one.
        slice: Slice,
    },
    /// This many beginnings and ends found no room, and are missing here.
    Lost(u64),
}

impl<'a> Mark<'a> {
    /// Appends the mark to `bytes`.
    pub fn write(&self, bytes: &mut Vec<u8>) {
        postcard::to_extend(self, bytes).expect("marks are plain data");
    }

    /// The marks in `bytes`, up to the first that makes no sense.
    pub fn read(mut bytes: &'a [u8]) -> impl Iterator<Item = Mark<'a>> {
        std::iter::from_fn(move || {
            let mark;
            (mark, bytes) = postcard::take_from_bytes(bytes).ok()?;
            Some(mark)
        })
    }
}
