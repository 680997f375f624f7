//! What a receive or a probe says about a message.

use rankwise_datatype::{Datatype, Signature};

/// A message's sender, tag and size. MPI's name is `MPI_Status`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The sender's rank in the communicator, or [`Status::NOBODY`].
    pub source: usize,
    /// The message's tag.
    pub tag: u32,
    /// Its length in bytes, without padding and gaps.
    pub bytes: usize,
    /// The types that it holds.
    pub signature: Signature,
}

impl Status {
    /// The source of a receive from `None`.
    pub const NOBODY: usize = usize::MAX;

    /// What operations report that receive no message.
    pub const EMPTY: Status =
        Status { source: Status::NOBODY, tag: 0, bytes: 0, signature: Signature::ANY };

    /// How many whole elements of type `T` the message has. MPI's name is `MPI_Get_count`.
    pub fn count<T: Datatype>(&self) -> usize {
        self.bytes.checked_div(T::PACKED).unwrap_or(0)
    }
}
