//! What can go wrong, in words that say who, what and where.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The result of every call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Ranks are ranks in the whole job, as the launcher counts them.
#[derive(Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// The job could not be joined: a bad setting, or a launcher or peer out of reach.
    #[error("cannot start: {0}")]
    Start(String),

    /// A rank that this call needs has died, or left without `finalize`.
    #[error("rank {rank} is gone: {cause}")]
    RankLost {
        /// The rank that is gone.
        rank: usize,
        /// What became of it.
        cause: String,
    },

    /// A rank that this call needs has called `finalize`.
    #[error("rank {rank} called finalize while rank {waiting} waits for it")]
    RankFinalized {
        /// The rank that called it.
        rank: usize,
        /// The rank that wanted to hear from it, or wanted it to receive a message.
        waiting: usize,
    },

    /// A peer or root outside the communicator.
    #[error("rank {rank} is out of range: the communicator has {size} ranks")]
    InvalidRank {
        /// As given.
        rank: usize,
        /// How many ranks there are to choose from.
        size: usize,
    },

    /// A tag above [`MAX_TAG`](crate::MAX_TAG).
    #[error("tag {0} is out of range: the largest is {max}", max = crate::MAX_TAG)]
    InvalidTag(u32),

    /// Any other argument that makes no sense, such as buffers whose sizes do not fit together.
    #[error("{0}")]
    InvalidArgument(String),

    /// A message was longer than the buffer. It is used up, and the buffer is untouched.
    #[error(
        "rank {rank}: the message from rank {from} with tag {tag} has {sent}, \
         but the buffer holds only {room}"
    )]
    Truncated {
        /// The receiver.
        rank: usize,
        /// The sender.
        from: usize,
        /// The message's tag.
        tag: u32,
        /// What was sent.
        sent: String,
        /// What would have fitted.
        room: String,
    },

    /// A message held another type than was asked for. It is used up, and the buffer is untouched.
    #[error(
        "rank {rank}: the message from rank {from} with tag {tag} has {sent}, \
         but was received as {expected}"
    )]
    TypeMismatch {
        /// The receiver.
        rank: usize,
        /// The sender.
        from: usize,
        /// The message's tag.
        tag: u32,
        /// What was sent.
        sent: String,
        /// What was asked for.
        expected: String,
    },

    /// Two ranks disagree on a collective. The communicator has failed on every rank.
    #[error("rank {rank}: {call} does not match rank {peer}'s: {here} here, {there} there")]
    CollectiveMismatch {
        /// The rank that noticed.
        rank: usize,
        /// The rank that it disagrees with.
        peer: usize,
        /// Which call, such as `allreduce #17 on world`.
        call: String,
        /// The value on `rank`.
        here: String,
        /// The value on `peer`.
        there: String,
    },

    /// A plain collective was dropped half-way. The communicator has failed on every rank.
    #[error(
        "rank {rank} dropped {call} half-way, which fails that communicator; \
         use the `i` form for a collective that may be cancelled"
    )]
    Abandoned {
        /// The rank that dropped it.
        rank: usize,
        /// Which call.
        call: String,
    },

    /// A reduction's closure panicked. The communicator has failed on every rank.
    #[error("rank {rank}: the operator of {call} panicked")]
    OperatorPanicked {
        /// Where it panicked.
        rank: usize,
        /// Which call.
        call: String,
    },

    /// A buffer's device failed. If other ranks were to get its data, the communicator has failed
    /// on every rank.
    #[error("{}a buffer's device failed: {cause}", rank.map(|rank| format!("rank {rank}: ")).unwrap_or_default())]
    Device {
        /// The rank whose device it is, if the failure came in communicating.
        rank: Option<usize>,
        /// What the device said.
        cause: String,
    },

    /// A call on a file failed. In a collective call, every rank gets the same error.
    #[error("rank {rank}: cannot {operation} {path}: {cause}")]
    File {
        /// Where it failed, as a rank among those that opened the file.
        rank: usize,
        /// What was tried, such as `open` or `write`.
        operation: String,
        /// The file's path.
        path: String,
        /// Why it failed.
        cause: String,
        /// The operating system's error number, if it gave one.
        os_error: Option<i32>,
    },

    /// A serde value could not be encoded or decoded.
    #[error("{0}")]
    Value(String),

    /// `finalize` found messages that nobody received.
    #[error("rank {rank}: {count} message(s) were never received; the first is {first}")]
    Unreceived {
        /// The rank that they were sent to.
        rank: usize,
        /// How many.
        count: usize,
        /// The oldest one's content, sender and tag.
        first: String,
    },

    /// A call after `finalize`.
    #[error("the job has been finalized")]
    Finalized,

    /// A receive of any length could not get memory for its message, which is used up.
    #[error(
        "rank {rank}: there is no memory for the {bytes} bytes from rank {from} with tag {tag}"
    )]
    OutOfMemory {
        /// The receiver.
        rank: usize,
        /// The sender.
        from: usize,
        /// The message's tag.
        tag: u32,
        /// The message's length.
        bytes: usize,
    },

    /// A collective's order among the others on its communicator may depend on timing, and so
    /// differ between ranks. The communicator has failed on every rank.
    #[error("rank {rank}: the order of collectives may depend on timing: {call} {problem}")]
    UnorderedCollective {
        /// The rank that refused it.
        rank: usize,
        /// The call's file, line and communicator.
        call: String,
        /// What is wrong, and the remedy.
        problem: String,
    },

    /// [`Request::cancel_send`](crate::Request::cancel_send) has withdrawn the message.
    #[error("the send was cancelled")]
    Cancelled,

    /// There is no memory for a shared buffer or for a window.
    #[error("rank {rank}: cannot allocate {bytes} bytes")]
    AllocationFailed {
        /// The rank that asked for it.
        rank: usize,
        /// How much it asked for.
        bytes: usize,
    },

    /// A one-sided call was refused, and has changed nothing.
    #[error("rank {rank}: {call} on {window}: {problem}")]
    Window {
        /// The rank that made the call.
        rank: usize,
        /// The call, with its target and range.
        call: String,
        /// The window's name.
        window: String,
        /// The kind of mistake.
        fault: WindowFault,
        /// What is wrong.
        problem: String,
    },

    /// A member has [revoked](crate::Comm::revoke) the communicator.
    #[error("rank {rank} has revoked {comm}")]
    Revoked {
        /// The rank that called `revoke`.
        rank: usize,
        /// The communicator's name there.
        comm: String,
    },

    /// [`spawn`](crate::Comm::spawn) has left no new rank running.
    #[error("cannot spawn: {0}")]
    Spawn(String),

    /// A port is not open, or the launcher has no ports.
    #[error("{0}")]
    Port(String),

    /// A service name is unknown or taken, or the launcher keeps no names.
    #[error("{0}")]
    Name(String),
}

/// Why a one-sided call was refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum WindowFault {
    /// It reaches outside the target's memory.
    Range,
    /// It is outside an epoch, or conflicts with one that is open.
    Epoch,
    /// The types or lengths of its two sides differ.
    Type,
    /// The window was not created for it.
    Flavor,
    /// The memory cannot be attached or detached.
    Attach,
    /// The ranks cannot share the memory.
    Sharing,
}

// `main` prints a returned error with `Debug`, and that is where most of them are read.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Box<Error>> for Error {
    #[cold]
    fn from(error: Box<Error>) -> Error {
        *error
    }
}

impl From<rankwise_datatype::LayoutError> for Error {
    fn from(error: rankwise_datatype::LayoutError) -> Error {
        Error::InvalidArgument(error.to_string())
    }
}

impl From<rankwise_datatype::device::DeviceError> for Error {
    fn from(error: rankwise_datatype::device::DeviceError) -> Error {
        Error::Device { rank: None, cause: error.0 }
    }
}

/// A result whose error is one word, for the paths that every message takes.
pub(crate) type Fallible<T = ()> = std::result::Result<T, Box<Error>>;
