//! What a rank knows of the cause of an error. Ranks are numbered as in the whole job.

use serde::{Deserialize, Serialize};

/// Who caused an error that a rank's program got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Blame {
    /// One rank did.
    Action {
        /// That rank.
        rank: u32,
        /// What it did, as the rest of a sentence: "dropped barrier #3 on world half-way".
        action: String,
    },
    /// Two ranks disagree on a collective. [`MismatchedCall`]s tell which is in the minority.
    Mismatch {
        /// The rank that noticed.
        rank: u32,
        /// The other.
        peer: u32,
        /// As in `allreduce #17 on world`.
        call: String,
    },
}

/// One rank's version of a collective that has failed because some ranks disagree.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MismatchedCall {
    /// The communicator's id.
    pub context: u64,
    /// The collective's number on it.
    pub sequence: u32,
    /// Equal on ranks that agree on the kind, root, operator, size and type.
    pub digest: u64,
}
