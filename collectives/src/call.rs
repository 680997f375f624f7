//! What an algorithm is given: who takes part, and the shape of the call.

use std::sync::Arc;

macro_rules! kinds {
    ($($kind:ident = $name:literal,)*) => {
        /// A collective operation. The `w` forms are the `v` forms, since both count packed bytes.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Kind {
            $(#[doc = concat!("MPI's `", $name, "`.")] $kind,)*
        }

        impl Kind {
            /// Every kind, in the order of the discriminants.
            pub const ALL: [Kind; [$($name),*].len()] = [$(Kind::$kind),*];

            /// MPI's name, in snake case.
            pub fn name(self) -> &'static str {
                match self {
                    $(Kind::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    Barrier = "barrier",
    Bcast = "bcast",
    Gather = "gather",
    Gatherv = "gatherv",
    Scatter = "scatter",
    Scatterv = "scatterv",
    Allgather = "allgather",
    Allgatherv = "allgatherv",
    Alltoall = "alltoall",
    Alltoallv = "alltoallv",
    Reduce = "reduce",
    Allreduce = "allreduce",
    ReduceScatterBlock = "reduce_scatter_block",
    ReduceScatter = "reduce_scatter",
    Scan = "scan",
    Exscan = "exscan",
    NeighborAllgather = "neighbor_allgather",
    NeighborAllgatherv = "neighbor_allgatherv",
    NeighborAlltoall = "neighbor_alltoall",
    NeighborAlltoallv = "neighbor_alltoallv",
}

/// The root of a collective.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Root {
    /// The operation has none; or, between two groups, another rank of this group is the root.
    None,
    /// This rank; between two groups, this rank of the other group.
    Rank(usize),
    /// Between two groups: the caller is the root.
    Here,
}

/// Packed bytes of each block of a ragged call. A side that this rank lacks is empty.
#[derive(Debug, Clone, Default, Eq)]
pub struct Counts {
    /// One for each destination: scatterv's root and both kinds of alltoallv.
    pub send: Vec<usize>,
    /// One for each source: gatherv's root, both kinds of allgatherv and of alltoallv.
    /// For reduce_scatter, each rank's share.
    pub recv: Vec<usize>,
}

// A derived comparison hands an empty side's dangling pointer to `memcmp`, whose masked load of it
// takes some processors over 100 ns.
impl PartialEq for Counts {
    #[inline]
    fn eq(&self, other: &Counts) -> bool {
        self.send.iter().eq(&other.send) && self.recv.iter().eq(&other.recv)
    }
}

impl std::hash::Hash for Counts {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.send, &self.recv).hash(state);
    }
}

/// The shape of one call on one rank.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Call {
    /// The operation.
    pub kind: Kind,
    /// Its root.
    pub root: Root,
    /// Packed bytes of the message (bcast, reduce, allreduce, scans), of one block (the uniform
    /// calls), or of this rank's own block (gatherv, scatterv, both kinds of allgatherv).
    ///
    /// Allgather and alltoall between two groups may send blocks of one size and receive
    /// another: this is the size sent, and `counts.recv` has the sizes received.
    pub bytes: usize,
    /// The blocks of a ragged call.
    pub counts: Option<Arc<Counts>>,
    /// Packed bytes of one element of a reduction, which no span may split; otherwise 1.
    pub element: usize,
    /// Whether the operator gives the same bits in any order and grouping.
    pub exact: bool,
    /// Whether this rank's input lies in its output buffer, where MPI_IN_PLACE puts it. For
    /// scatter, whether the root leaves its own block in the input. Ranks may differ in this.
    pub in_place: bool,
    /// Whether the ranks of an alltoallv know that their counts fit together, so that no empty
    /// block has to travel just to be compared.
    pub sparse: bool,
}

/// A rank's edges in a process topology. `None` is a neighbour beyond a grid's edge.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Neighbours {
    /// Who fills each block of the output. A rank may appear twice, or be this rank.
    pub sources: Vec<Option<usize>>,
    /// Who gets each block of the input.
    pub destinations: Vec<Option<usize>>,
    /// Whether the lists are a grid's (lower, upper) pairs, in which a block sent downwards
    /// arrives from above even when both neighbours are one rank.
    pub cartesian: bool,
}

/// The ranks of a communicator, as one of them sees it.
///
/// Peers `0..size` are this group. Between two groups, `size..size + remote` are the other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Team {
    /// This rank.
    pub rank: usize,
    /// Ranks in this group.
    pub size: usize,
    /// Ranks in the other group; 0 unless this is an intercommunicator.
    pub remote: usize,
    /// For each peer, a label that is equal for peers that share memory.
    pub hosts: Arc<[u32]>,
    /// Whether any machine of the job has more ranks than cores.
    pub crowded: bool,
    /// Whether the whole job runs on one kernel, so that TCP costs system calls but no latency.
    pub one_machine: bool,
    /// This rank's edges, if the communicator has a topology.
    pub neighbours: Option<Arc<Neighbours>>,
}
