//! The built-in selection table. The first rule that matches and applies decides, and without
//! one the general algorithm runs.
//!
//! - On shared memory a round costs more than a message, all the more when ranks share cores.
//! - With dozens of cores on a host, one rank's work for every other outweighs a few rounds.
//! - Over loopback on a crowded machine each message costs a system call on a busy core, whatever
//!   the rounds, so the fewest messages win.
//! - Across hosts, rounds decide for small data and bytes on the network for large.

use super::{Rule, Topology};
use crate::Kind;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

pub(super) fn rules(kind: Kind) -> &'static [Rule] {
    use Kind::*;
    match kind {
        Barrier => BARRIER,
        Bcast => BCAST,
        Gather | Scatter => GATHER_OR_SCATTER,
        Allgather | Allgatherv => ALLGATHER,
        Alltoall => ALLTOALL,
        Alltoallv => ALLTOALLV,
        Reduce => REDUCE,
        Allreduce => ALLREDUCE,
        ReduceScatterBlock | ReduceScatter => REDUCE_SCATTER,
        Scan | Exscan => SCAN,
        Gatherv | Scatterv => &[],
        NeighborAllgather | NeighborAllgatherv | NeighborAlltoall | NeighborAlltoallv => &[],
    }
}

static BARRIER: &[Rule] = &[
    any("direct").ranks(2),
    shared("direct").ranks(16),
    shared("direct").ranks(32).crowded(),
    shared("star").crowded(),
    shared("dissemination_4"),
    loopback("star"),
    hosts("two_level"),
    any("direct").ranks(8),
    any("dissemination_4"),
    any("inter_direct").ranks(16),
    any("inter_leaders"),
];

static BCAST: &[Rule] = &[
    any("direct").ranks(2),
    many_cores("knomial").bytes(4 * KIB),
    shared("direct"),
    loopback("direct").bytes(64 * KIB),
    loopback("binomial").bytes(512 * KIB),
    loopback("pipeline"),
    hosts("two_level").bytes(32 * KIB),
    hosts("two_level_large"),
    any("knomial").bytes(2 * KIB),
    any("binomial").bytes(64 * KIB),
    any("binomial").bytes(MIB).ranks_from(256),
    any("scatter_allgather"),
    any("inter_direct").ranks(8),
    any("inter_leaders"),
];

static GATHER_OR_SCATTER: &[Rule] = &[
    any("direct").ranks(16),
    many_cores("knomial").bytes(512),
    shared("direct"),
    loopback("direct"),
    any("knomial").bytes(2 * KIB),
];

static ALLGATHER: &[Rule] = &[
    any("direct").ranks(2),
    shared("star").bytes(256).ranks_from(33).crowded(),
    shared("bruck_4").bytes(256).ranks_from(33),
    shared("direct"),
    loopback("star").bytes(16 * KIB),
    loopback("recursive_doubling"),
    loopback("bruck"),
    hosts("two_level").bytes(32 * KIB),
    any("direct").ranks(8),
    any("bruck_4").bytes(KIB),
    any("recursive_doubling").bytes(128 * KIB),
    any("bruck").bytes(128 * KIB),
    any("ring"),
];

static ALLTOALL: &[Rule] = &[
    any("direct").ranks(3),
    many_cores("bruck").bytes(64),
    shared("direct").ranks(128),
    loopback("star").bytes(4 * KIB).ranks(32),
    loopback("bruck").bytes(8 * KIB),
    // A leader of 16 ranks or more takes longer over their blocks than they do over their messages.
    hosts("pairwise").bytes_from(257).ranks_from(512).hosts(32),
    hosts("two_level").bytes(512),
    any("bruck").bytes(512).ranks_from(17),
    any("direct").ranks(32),
    any("direct").bytes(8 * KIB).ranks(256),
];

static ALLTOALLV: &[Rule] = &[any("direct").ranks(128)];

static REDUCE: &[Rule] = &[
    any("direct").ranks(2),
    shared("direct").crowded(),
    shared("direct").bytes(32 * KIB).ranks(16),
    many_cores("knomial").bytes(2 * KIB),
    many_cores("halving_gather").bytes(256 * KIB),
    shared("knomial").bytes(32 * KIB),
    shared("scatter_gather"),
    loopback("direct").ranks(8),
    loopback("direct").bytes(32 * KIB),
    loopback("pipeline"),
    hosts("two_level").bytes(16 * KIB),
    hosts("two_level").bytes(32 * KIB).ranks(255),
    any("knomial").bytes(2 * KIB),
    any("binomial").bytes(64 * KIB),
    any("binomial").bytes(MIB).ranks_from(256),
    any("halving_gather"),
    any("inter_direct").ranks(8),
    any("inter_leaders"),
];

static ALLREDUCE: &[Rule] = &[
    shared("direct").bytes(32 * KIB).ranks(2),
    shared("star").bytes_from(65).bytes(64 * KIB).ranks_from(6).ranks(16).crowded(),
    shared("direct").bytes(8 * KIB).ranks(8),
    shared("direct").bytes(2 * KIB).ranks(16),
    shared("direct").bytes(256).ranks(32).crowded(),
    shared("star").bytes(16 * KIB).crowded(),
    shared("recursive_doubling_4").bytes(2 * KIB),
    many_cores("halving_doubling").bytes(64 * KIB),
    shared("knomial").bytes(16 * KIB).ranks_from(17),
    shared("scatter_allgather").bytes(512 * KIB),
    shared("segmented"),
    any("direct").ranks(2),
    loopback("star").bytes(128 * KIB),
    loopback("halving_doubling"),
    hosts("host_subtrees").bytes(KIB).hosts(8).ranks(128),
    hosts("two_level").bytes(8 * KIB),
    hosts("two_level_large"),
    any("direct").bytes(2 * KIB).ranks(8),
    any("recursive_doubling_4").bytes(2 * KIB),
    any("recursive_doubling").bytes(16 * KIB),
    any("halving_doubling"),
    any("inter_direct").ranks(8),
    any("inter_leaders"),
];

static REDUCE_SCATTER: &[Rule] = &[
    any("direct").ranks(2),
    shared("star").bytes(64).ranks_from(33).crowded(),
    many_cores("recursive_halving").bytes(KIB),
    shared("direct"),
    loopback("star").bytes(16 * KIB),
    loopback("recursive_halving"),
    any("direct").ranks(16),
];

static SCAN: &[Rule] = &[
    any("direct").ranks(3),
    shared("direct").ranks(8),
    shared("direct").bytes(8 * KIB).ranks(16),
    shared("direct").bytes(KIB).ranks(64).crowded(),
    loopback("chain"),
    any("direct").bytes(2 * KIB).ranks(8),
];

const fn any(algorithm: &'static str) -> Rule {
    Rule::new(algorithm)
}

/// All ranks share memory.
const fn shared(algorithm: &'static str) -> Rule {
    any(algorithm).on(Topology::OneHost)
}

/// More than 32 ranks that share memory, each with a core.
const fn many_cores(algorithm: &'static str) -> Rule {
    let mut rule = shared(algorithm).ranks_from(33);
    rule.crowded = Some(false);
    rule
}

/// Several ranks on each of several hosts.
const fn hosts(algorithm: &'static str) -> Rule {
    any(algorithm).on(Topology::ManyHosts)
}

/// TCP alone, within one crowded machine.
const fn loopback(algorithm: &'static str) -> Rule {
    let mut rule = any(algorithm).on(Topology::NoSharing).crowded();
    rule.one_machine = Some(true);
    rule
}

impl Rule {
    const fn on(mut self, topology: Topology) -> Rule {
        self.topology = Some(topology);
        self
    }

    const fn crowded(mut self) -> Rule {
        self.crowded = Some(true);
        self
    }

    const fn bytes(mut self, most: usize) -> Rule {
        self.max_bytes = Some(most);
        self
    }

    const fn bytes_from(mut self, fewest: usize) -> Rule {
        self.min_bytes = Some(fewest);
        self
    }

    const fn ranks(mut self, most: usize) -> Rule {
        self.max_ranks = Some(most);
        self
    }

    const fn ranks_from(mut self, fewest: usize) -> Rule {
        self.min_ranks = Some(fewest);
        self
    }

    const fn hosts(mut self, most: usize) -> Rule {
        self.max_hosts = Some(most);
        self
    }
}
