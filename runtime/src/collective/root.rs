//! The root of a collective, and what that makes of each rank.

use crate::{Comm, raw};

/// The root of a collective. A plain rank converts to it; the other two variants are for the
/// root's own group in an intercommunicator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Root {
    /// This rank; in an intercommunicator, this rank of the other group.
    Rank(usize),
    /// The caller is the root. MPI's name is `MPI_ROOT`.
    Here,
    /// Another rank of the caller's group is the root. MPI's name is `MPI_PROC_NULL`.
    Sibling,
}

impl From<usize> for Root {
    #[inline]
    fn from(rank: usize) -> Root {
        Root::Rank(rank)
    }
}

/// One rank's part in a rooted collective. The root of an ordinary communicator has both.
#[derive(Clone, Copy)]
pub(super) struct Role {
    pub root: raw::Root,
    /// It holds every rank's block, or their reduction.
    pub leads: bool,
    /// It has a block of its own.
    pub follows: bool,
}

impl Comm {
    #[inline]
    pub(super) fn role(&self, root: impl Into<Root>) -> Role {
        match root.into() {
            Root::Rank(rank) => {
                let leads = rank == self.rank() && self.team().remote == 0;
                Role { root: raw::Root::Rank(rank), leads, follows: true }
            }
            Root::Here => Role { root: raw::Root::Here, leads: true, follows: false },
            Root::Sibling => Role { root: raw::Root::None, leads: false, follows: false },
        }
    }

    /// How many blocks a call has: one for each rank that can be addressed.
    #[inline]
    pub(super) fn block_count(&self) -> usize {
        self.addressed().size()
    }
}
