//! Ordered sets of the job's ranks.

use std::fmt;
use std::sync::{Arc, OnceLock};

use rankwise_transport::Peer;
use rustc_hash::FxHashMap;

use crate::error::{Error, Result};

/// How alike two groups or two communicators are, from most to least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// One communicator; or groups with the same members in the same order.
    Identical,
    /// Two communicators with the same members in the same order.
    Congruent,
    /// The same members in another order.
    Similar,
    /// Other members.
    Unequal,
}

/// An ordered set of the job's ranks. Cloning it is cheap. MPI's name is `MPI_Group`.
#[derive(Clone)]
pub struct Group(Arc<Members>);

struct Members {
    peers: Arc<[Peer]>,
    /// Each member's rank in the group, made when first needed.
    ranks: OnceLock<FxHashMap<Peer, usize>>,
}

impl Group {
    /// A group of distinct ranks of the job.
    pub(crate) fn of(peers: Arc<[Peer]>) -> Group {
        Group(Arc::new(Members { peers, ranks: OnceLock::new() }))
    }

    /// The group with no members. MPI's name is `MPI_GROUP_EMPTY`.
    pub fn empty() -> Group {
        Group::of(Arc::default())
    }

    /// How many ranks it has.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.peers.len()
    }

    /// The rank in the job of a member, as the launcher and error messages count.
    pub fn job_rank(&self, rank: usize) -> Option<usize> {
        self.0.peers.get(rank).map(|&peer| peer as usize)
    }

    /// Each member's rank in the job.
    pub fn job_ranks(&self) -> impl ExactSizeIterator<Item = usize> {
        self.0.peers.iter().map(|&peer| peer as usize)
    }

    /// The members with these ranks, in this order. MPI's name is `MPI_Group_incl`.
    ///
    /// It is an error if a rank is repeated or out of range.
    pub fn include(&self, ranks: impl IntoIterator<Item = usize>) -> Result<Group> {
        let mut chosen = vec![false; self.size()];
        let choose = |rank| {
            let peer = self.peer(rank)?;
            match std::mem::replace(&mut chosen[rank], true) {
                true => Err(Error::InvalidArgument(format!("rank {rank} is listed twice"))),
                false => Ok(peer),
            }
        };
        ranks.into_iter().map(choose).collect::<Result<_>>().map(Group::of)
    }

    /// The members but those with these ranks. MPI's name is `MPI_Group_excl`.
    ///
    /// It is an error if a rank is repeated or out of range.
    pub fn exclude(&self, ranks: impl IntoIterator<Item = usize>) -> Result<Group> {
        Ok(self.difference(&self.include(ranks)?))
    }

    /// These members, and then those that only `other` has. MPI's name is `MPI_Group_union`.
    pub fn union(&self, other: &Group) -> Group {
        Group::of(self.0.peers.iter().copied().chain(other.sifted(self, false)).collect())
    }

    /// The members that `other` has too. MPI's name is `MPI_Group_intersection`.
    pub fn intersection(&self, other: &Group) -> Group {
        Group::of(self.sifted(other, true).collect())
    }

    /// The members that `other` lacks. MPI's name is `MPI_Group_difference`.
    pub fn difference(&self, other: &Group) -> Group {
        Group::of(self.sifted(other, false).collect())
    }

    /// The rank in `other` of this group's `rank`, if it has one. MPI's name is
    /// `MPI_Group_translate_ranks`.
    pub fn translate(&self, rank: usize, other: &Group) -> Result<Option<usize>> {
        Ok(other.rank_of_peer(self.peer(rank)?))
    }

    /// Compares members and their order. MPI's name is `MPI_Group_compare`.
    pub fn compare(&self, other: &Group) -> Likeness {
        if self == other {
            Likeness::Identical
        } else if self.size() == other.size() && self.sifted(other, false).next().is_none() {
            Likeness::Similar
        } else {
            Likeness::Unequal
        }
    }

    fn peer(&self, rank: usize) -> Result<Peer> {
        self.0.peers.get(rank).copied().ok_or(Error::InvalidRank { rank, size: self.size() })
    }

    /// The members that are, or are not, in `other`.
    fn sifted(&self, other: &Group, inside: bool) -> impl Iterator<Item = Peer> {
        let peers = self.0.peers.iter().copied();
        peers.filter(move |&peer| other.rank_of_peer(peer).is_some() == inside)
    }

    /// The members' ranks in the job.
    #[inline]
    pub(crate) fn peers(&self) -> &Arc<[Peer]> {
        &self.0.peers
    }

    /// The rank in this group of a rank of the job.
    #[inline(always)]
    pub(crate) fn rank_of_peer(&self, peer: Peer) -> Option<usize> {
        if self.0.peers.get(peer as usize) == Some(&peer) {
            return Some(peer as usize);
        }
        self.find_rank_in_index(peer)
    }

    #[inline(never)]
    fn find_rank_in_index(&self, peer: Peer) -> Option<usize> {
        let index = || self.0.peers.iter().copied().zip(0..).collect();
        self.0.ranks.get_or_init(index).get(&peer).copied()
    }
}

impl PartialEq for Group {
    fn eq(&self, other: &Group) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.peers == other.0.peers
    }
}

impl Eq for Group {}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(&self.0.peers).finish()
    }
}
