//! What the members of a communicator contribute to a consensus, and what they decide.

use rankwise_transport::Peer;
use serde::{Deserialize, Serialize};

use crate::engine::ContextId;

/// The call that a consensus serves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    Agree,
    Shrink,
    /// The members made different calls.
    Mixed,
}

/// One member's contribution, or the combination of several.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub purpose: Purpose,
    /// Combined with a bitwise and. Each group of an intercommunicator has its own.
    pub flags: [u32; 2],
    /// The least context that was proposed.
    pub context: ContextId,
    /// The members that any contributor knew to have left, in ascending order.
    pub departed: Vec<Peer>,
    /// The failures that every contributor had acknowledged.
    pub acknowledged: Vec<Peer>,
}

impl Decision {
    pub(super) fn merge(&mut self, other: Decision) {
        if self.purpose != other.purpose {
            self.purpose = Purpose::Mixed;
        }
        self.flags = [0, 1].map(|index| self.flags[index] & other.flags[index]);
        self.context = self.context.min(other.context);
        self.acknowledged.retain(|peer| other.acknowledged.contains(peer));
        self.add_departed(other.departed);
    }

    pub(super) fn add_departed(&mut self, peers: impl IntoIterator<Item = Peer>) {
        self.departed.extend(peers);
        self.departed.sort_unstable();
        self.departed.dedup();
    }
}
