//! What a rank is waiting for. Ranks are numbered as in the whole job.

use serde::{Deserialize, Serialize};

/// The launcher's time, which stands still while the job is suspended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// Counts the launcher's rounds of pulses from 1.
    pub number: u32,
    /// Operations that have been blocked since this round or longer are already reported.
    pub reported: u32,
}

/// Whether a rank is getting anywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pulse {
    /// Grows whenever anything moves.
    pub moved: u64,
    /// Whether the program waits for something, rather than computes.
    pub waits: bool,
    /// The earliest [`Wait::blocked_since`] after [`Round::reported`].
    pub blocked_since: Option<u32>,
}

/// A rank's unfinished operations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Taken at the same moment.
    pub pulse: Pulse,
    /// The first few operations: collectives, then those that are awaited.
    pub waits: Vec<Wait>,
    /// How many more there are.
    pub omitted: usize,
    /// For the first few communicators: the id, and the number of its next collective.
    pub places: Vec<(u64, u32)>,
}

impl Snapshot {
    /// The most communicators in [`Snapshot::places`].
    pub const MOST_PLACES: usize = 1024;
}

/// One unfinished operation, or several from one call site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    /// What it needs.
    pub want: Want,
    /// Whether the program is waiting for it.
    pub attention: Attention,
    /// The file and line of the call, in a Rust program.
    pub site: Option<String>,
    /// The library call that it is part of, as in `gmove`.
    pub call: Option<String>,
    /// The first of the consecutive rounds that have found the program blocked on it.
    pub blocked_since: Option<u32>,
    /// All the operations that this one stands for, if there are several.
    pub group: Option<Group>,
}

/// Operations of one kind, from one call site and on one communicator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// How many they are.
    pub count: usize,
    /// The sources of unmatched receives, ascending. Empty if one accepts any source.
    pub sources: Vec<u32>,
    /// The lowest and the highest tag of unmatched receives. `None` if one accepts any tag.
    pub tags: Option<(u32, u32)>,
}

/// What the program is doing about an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Attention {
    /// It waits for it.
    Awaited,
    /// Nothing, though the operation cannot finish unless its future is polled.
    Unpolled,
    /// Nothing, and the operation advances by itself.
    Background,
}

/// What an operation needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Want {
    /// That this message is taken.
    Send {
        /// Where it goes.
        to: Address,
        /// Its type and length.
        content: String,
        /// Whether it has yet to meet its receive.
        unmatched: bool,
    },
    /// A message.
    Receive {
        /// The pattern, or the sender once a message has matched.
        from: Address,
        /// Whether it only looks.
        probe: bool,
        /// Whether no message has matched yet.
        unmatched: bool,
        /// A queued message that differs from the pattern in one thing.
        near: Option<Address>,
    },
    /// The other ranks' parts in a collective.
    Collective {
        /// As in `allreduce`.
        name: String,
        /// Its number on the communicator.
        sequence: u32,
        /// The communicator.
        on: Communicator,
        /// Whether that has all the ranks of the job.
        everyone: bool,
        /// The first few ranks that the current step waits for.
        peers: Vec<u32>,
    },
    /// The other ranks' parts in `agree` or `shrink`.
    Consensus {
        /// Which of the two.
        name: String,
        /// Its number among those on the communicator.
        sequence: u32,
        /// The communicator.
        on: Communicator,
        /// The first few ranks that it waits for.
        peers: Vec<u32>,
    },
    /// An answer from the target of a window.
    Window {
        /// What it is for, as in `an exclusive lock`.
        awaited: String,
        /// The target.
        target: u32,
        /// The window.
        on: Communicator,
    },
    /// Something outside the library, in a future given to `Comm::start_task`.
    Task,
    /// That the other ranks finalize too.
    Finalize,
}

/// The far end of a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    /// `None` for any.
    pub peer: Option<u32>,
    /// `None` for any.
    pub tag: Option<u32>,
    /// The communicator.
    pub on: Communicator,
}

/// A communicator, as one rank knows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Communicator {
    /// The same on all its ranks.
    pub id: u64,
    /// What errors call it.
    pub name: String,
}
