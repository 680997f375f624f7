//! Communicators, and the ways to make them.
//!
//! A new communicator's context is an id that one of its members makes up and tells the others.
//! Nothing has to be agreed on or given back, so creation may be concurrent and has no cap.

mod cartesian;
mod create;
mod dup;
mod dynamic;
mod graph;
mod grid;
mod inter;
mod meeting;
mod order;
mod private;
mod recovery;
mod split;
mod topology;

use std::fmt;
use std::sync::Arc;

use rankwise_collectives::Team;
use rankwise_transport::Peer;

pub use self::dynamic::Program;
pub use self::graph::{Edge, Graph, Weights};
pub use self::grid::{Grid, dims_create};
use self::order::{Lease, Order};
pub(crate) use self::order::{Ordered, Shape};
pub use self::recovery::Agreement;
pub use self::topology::Topology;
use crate::engine::{CommSlot, ContextId};
use crate::error::{Error, Fallible};
use crate::group::{Group, Likeness};
use crate::progress::Core;
use crate::session::Session;

/// A group of ranks with a private space for their messages. MPI's name is `MPI_Comm`.
///
/// A clone is the same communicator, and may be used from any task or thread. It is freed when
/// its last clone and its last operation are gone.
///
/// Its collectives come from one task at a time, in program order. Concurrent tasks or branches
/// each need a [`dup`](Self::dup), or they get [`Error::UnorderedCollective`].
pub struct Comm(Arc<Inner>, Lease);

impl Clone for Comm {
    #[inline]
    fn clone(&self) -> Comm {
        Comm(self.0.clone(), self.order().clone_lease(&self.1))
    }
}

struct Inner {
    core: Arc<Core>,
    session: Arc<Session>,
    context: ContextId,
    slot: CommSlot,
    team: Team,
    local: Group,
    /// The ranks that messages are addressed to: the other group of an intercommunicator,
    /// otherwise `local` again.
    addressed: Group,
    /// `local`, and then the other group.
    peers: Arc<[Peer]>,
    topology: Option<Arc<Topology>>,
    order: Order,
}

/// What a new communicator is made of. All its ranks must give the same context and groups.
pub(crate) struct Parts {
    pub context: ContextId,
    /// It includes this rank.
    pub local: Group,
    pub remote: Option<Group>,
    pub topology: Option<Topology>,
}

impl Comm {
    pub(crate) fn assemble(session: Arc<Session>, parts: Parts) -> Comm {
        let Parts { context, local, remote, topology } = parts;
        let peers: Arc<[Peer]> = match &remote {
            None => local.peers().clone(),
            Some(remote) => local.peers().iter().chain(remote.peers().iter()).copied().collect(),
        };
        let job = &session.job;
        let rank = local.rank_of_peer(job.rank).expect("a communicator includes its own rank");
        let hosts = job.find_hosts(&peers);
        if hosts.is_none() {
            session.core.lock().peers().add_foreign_subscribers(&peers);
        }
        let team = Team {
            rank,
            size: local.size(),
            remote: remote.as_ref().map_or(0, Group::size),
            crowded: job.crowded && hosts.is_some(),
            one_machine: job.one_machine && hosts.is_some(),
            // Members of several worlds choose their algorithms as if each had its own host.
            hosts: hosts.unwrap_or_else(|| (0..peers.len() as u32).collect()),
            neighbours: topology.as_ref().map(|topology| Arc::new(topology.neighbours(rank))),
        };
        let core = session.core.clone();
        let slot = core.lock().comms().open(context, team.clone(), peers.clone());
        let addressed = remote.unwrap_or_else(|| local.clone());
        let topology = topology.map(Arc::new);
        let order = Order::new(true);
        let inner =
            Inner { core, session, context, slot, team, local, addressed, peers, topology, order };
        Comm(Arc::new(inner), Lease::default())
    }

    /// A communicator that shares all but its context with this one.
    fn twin(&self, context: ContextId) -> Comm {
        let Inner { core, session, team, local, addressed, peers, topology, .. } = &*self.0;
        let inner = Inner {
            slot: core.lock().comms().open(context, team.clone(), peers.clone()),
            core: core.clone(),
            session: session.clone(),
            context,
            team: team.clone(),
            local: local.clone(),
            addressed: addressed.clone(),
            peers: peers.clone(),
            topology: topology.clone(),
            order: Order::new(self.order().is_checked()),
        };
        Comm(Arc::new(inner), Lease::default())
    }

    /// A cheaper clone, which only keeps the communicator alive for an operation.
    #[inline(always)]
    pub(crate) fn share(&self) -> Comm {
        Comm(self.0.clone(), Lease::stale())
    }

    /// Another communicator of this job.
    fn offspring(
        &self,
        context: ContextId,
        (local, remote): (Group, Option<Group>),
        topology: Option<Topology>,
    ) -> Comm {
        let comm =
            Comm::assemble(self.session().clone(), Parts { context, local, remote, topology });
        if !self.order().is_checked() {
            comm.assume_ordered();
        }
        comm
    }

    fn allocate_context(&self) -> ContextId {
        self.core().lock().comms().allocate_context()
    }

    /// A new communicator of this rank alone, made without communication. MPI's name is
    /// `MPI_COMM_SELF`.
    pub fn alone(&self) -> Comm {
        let local = Group::of([self.session().job.rank].into());
        self.offspring(self.allocate_context(), (local, None), None)
    }

    /// This rank's number in the communicator.
    #[inline]
    pub fn rank(&self) -> usize {
        self.0.team.rank
    }

    /// How many ranks the communicator has; of an intercommunicator, this rank's group.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.team.size
    }

    /// The communicator's ranks; of an intercommunicator, this rank's group.
    pub fn group(&self) -> &Group {
        &self.0.local
    }

    /// This rank's number in `group`, if it is a member. MPI's name is `MPI_Group_rank`.
    pub fn rank_in(&self, group: &Group) -> Option<usize> {
        group.rank_of_peer(self.session().job.rank)
    }

    /// Compares contexts, members and their order. MPI's name is `MPI_Comm_compare`.
    pub fn compare(&self, other: &Comm) -> Likeness {
        if self.context() == other.context() {
            return Likeness::Identical;
        }
        let local = self.group().compare(other.group());
        local.max(self.addressed().compare(other.addressed())).max(Likeness::Congruent)
    }

    /// The name that errors call the communicator by on this rank.
    pub fn name(&self) -> String {
        self.core().lock().comms()[self.slot()].get_label()
    }

    /// Sets the name that errors call the communicator by on this rank.
    pub fn set_name(&self, name: &str) {
        self.core().lock().comms()[self.slot()].set_name(name);
    }

    /// The algorithm of the collective that this rank started last on the communicator.
    pub fn last_algorithm(&self) -> Option<&'static str> {
        self.core().lock().comms()[self.slot()].get_last_algorithm()
    }

    #[inline]
    pub(crate) fn core(&self) -> &Core {
        &self.0.core
    }

    pub(crate) fn session(&self) -> &Arc<Session> {
        &self.0.session
    }

    #[inline]
    pub(crate) fn context(&self) -> ContextId {
        self.0.context
    }

    #[inline]
    pub(crate) fn slot(&self) -> CommSlot {
        self.0.slot
    }

    /// What the choice of an algorithm sees of this communicator.
    #[inline]
    pub fn team(&self) -> &Team {
        &self.0.team
    }

    /// The ranks that a peer or a root is chosen from.
    #[inline]
    pub(crate) fn addressed(&self) -> &Group {
        &self.0.addressed
    }

    /// The rank in the job of a peer or root.
    #[inline(always)]
    pub(crate) fn peer(&self, rank: usize) -> Fallible<Peer> {
        let peers = self.addressed().peers();
        peers
            .get(rank)
            .copied()
            .ok_or_else(|| Error::InvalidRank { rank, size: peers.len() }.into())
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.core.lock_for_poll().comms().release(self.slot);
    }
}

impl fmt::Debug for Comm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Comm(rank {} of {} on {})", self.rank(), self.size(), self.name())
    }
}
