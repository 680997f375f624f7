//! The commands of the one-sided stream between two ranks.

use bytemuck::{Pod, Zeroable};

use super::Update;

/// What a command does. Those up to `Release` go to a window; the others are answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    /// `len` bytes follow, for the memory at `offset`.
    Put,
    /// Asks for a `Reply` with the `len` bytes at `offset`.
    Get,
    /// `Put`, through an operator.
    Accumulate,
    /// `Accumulate`, and a `Reply` with the previous contents.
    Fetch,
    /// Nothing, for the sake of [`ACKNOWLEDGE`].
    Flush,
    /// The member with rank `offset` asks for the lock in mode `operator`. It gets one `Granted`.
    Lock,
    /// That member releases the lock, or stops waiting for it.
    Unlock,
    /// A member has released the lock in shared memory while others were queued.
    Unlocked,
    /// To the first member: the sender has dropped its window, whose serial number is `offset`.
    Close,
    /// All members have done so.
    Release,
    /// `len` bytes follow, for the oldest command that has no reply yet.
    Reply,
    /// The lock is held. If it [`FAILED`], the job's rank `offset` will never release it, and
    /// `operator` is 1 if that rank is in `finalize`.
    Granted,
    /// The `len` bytes at `offset` are not attached to the window.
    Refused,
}

const VERBS: [Verb; 13] = {
    use Verb::*;
    [
        Put, Get, Accumulate, Fetch, Flush, Lock, Unlock, Unlocked, Close, Release, Reply, Granted,
        Refused,
    ]
};

/// The receiver sends an empty `Reply` once it has executed the command.
pub(super) const ACKNOWLEDGE: u8 = 0x80;
/// `offset` counts the [`StridedBlocks`](rankwise_datatype::StridedBlocks) that come before the payload.
pub(super) const STRIDED: u8 = 0x40;
pub(super) const FAILED: u8 = 0x20;

#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Command {
    /// The verb, and above it the flags. It is the first byte.
    pub code: u8,
    pub operator: u8,
    pub element: u16,
    /// The target's serial number for the window.
    pub window: u32,
    pub offset: usize,
    pub len: usize,
}

pub(super) const COMMAND_LEN: usize = size_of::<Command>();

impl Command {
    #[inline]
    pub fn new(verb: Verb, window: u32, offset: usize, len: usize) -> Command {
        Command { code: verb as u8, window, offset, len, ..Command::default() }
    }

    #[inline]
    pub fn with_flag(self, flag: u8, is_set: bool) -> Command {
        Command { code: self.code | if is_set { flag } else { 0 }, ..self }
    }

    #[inline]
    pub fn with_update(self, update: Option<Update>) -> Command {
        let (operator, element) = update.map_or((0, 0), Update::encode);
        Command { operator, element, ..self }
    }

    #[inline]
    pub fn has_flag(&self, flag: u8) -> bool {
        self.code & flag != 0
    }

    #[inline]
    pub fn get_verb(&self) -> Option<Verb> {
        VERBS.get(usize::from(self.code & !(ACKNOWLEDGE | STRIDED | FAILED))).copied()
    }
}
