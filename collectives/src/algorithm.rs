//! What an algorithm declares about itself, and the list of them for each collective.

use crate::build::Builder;
use crate::{Call, Kind, Plan, Team};

/// One way to carry out a collective.
#[derive(Debug, Clone, Copy)]
pub struct Algorithm {
    /// Its name, unique among the algorithms of one collective.
    pub name: &'static str,
    /// What it asks of a call.
    pub needs: Needs,
    /// The most rounds: stages that send or receive, along the longest chain of them.
    pub rounds: Cost,
    /// The most bytes that one rank sends, or receives. A multicast counts once for each peer.
    pub bytes: Cost,
    build: fn(&mut Builder),
}

/// The conditions under which an algorithm applies. Every rank sees them alike.
///
/// None concerns layouts or calling in place, since ranks may differ in those.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Needs {
    /// An operator that gives the same bits in any order and grouping.
    pub exact: bool,
    /// A number of ranks that is a power of two.
    pub power_of_two: bool,
    /// No more ranks than this.
    pub max_ranks: Option<usize>,
    /// An intercommunicator. An algorithm without this need serves one group only.
    pub two_groups: bool,
}

impl Needs {
    pub(crate) const NOTHING: Needs =
        Needs { exact: false, power_of_two: false, max_ranks: None, two_groups: false };
    pub(crate) const EXACT: Needs = Needs { exact: true, ..Needs::NOTHING };
    pub(crate) const TWO_GROUPS: Needs = Needs { two_groups: true, ..Needs::NOTHING };

    /// The first need that a call fails to meet, in words.
    pub fn unmet(&self, team: &Team, call: &Call) -> Option<&'static str> {
        if self.two_groups != (team.remote > 0) {
            Some(if self.two_groups { "an intercommunicator" } else { "a single group" })
        } else if self.exact && !call.exact {
            Some("an exact operator")
        } else if self.power_of_two && !team.size.is_power_of_two() {
            Some("a power of two of ranks")
        } else if self.max_ranks.is_some_and(|most| team.size > most) {
            Some("fewer ranks")
        } else {
            None
        }
    }
}

/// The quantities that a [`Cost`] depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scale {
    /// `p`: ranks, of both groups if there are two. For a neighbourhood, the most edges of a rank.
    pub ranks: usize,
    /// `n`: bytes of the message, or of the largest block.
    pub bytes: usize,
    /// `h`: the most ranks on one host.
    pub host_ranks: usize,
}

/// An upper bound, apart from the rounding of slices to whole elements.
#[derive(Debug, Clone, Copy)]
pub struct Cost {
    /// The bound in terms of a [`Scale`]. `log(k, p)` is the logarithm to base k, rounded up.
    pub formula: &'static str,
    pub(crate) value: fn(Scale) -> usize,
}

impl Cost {
    /// The value of the formula.
    pub fn at(&self, scale: Scale) -> usize {
        (self.value)(scale)
    }
}

/// Bounds on rounds and on bytes, each as text and as a function, from one expression.
macro_rules! cost {
    (|$p:ident, $n:ident $(, $h:ident)?| $rounds:expr, $bytes:expr) => {
        [cost!(@ $rounds, $p, $n $(, $h)?), cost!(@ $bytes, $p, $n $(, $h)?)]
    };
    (@ $bound:expr, $p:ident, $n:ident $(, $h:ident)?) => {
        $crate::Cost {
            formula: stringify!($bound),
            #[allow(unused_variables)] // Few bounds depend on every quantity.
            value: |$crate::Scale { ranks: $p, bytes: $n, $(host_ranks: $h,)? .. }| $bound,
        }
    };
}
pub(crate) use cost;

/// The logarithm of `value` to `base`, rounded up.
pub(crate) fn log(base: usize, value: usize) -> usize {
    if value <= 1 { 0 } else { (value - 1).ilog(base) as usize + 1 }
}

impl Algorithm {
    pub(crate) const fn new(name: &'static str, cost: [Cost; 2], build: fn(&mut Builder)) -> Self {
        Algorithm { name, needs: Needs::NOTHING, rounds: cost[0], bytes: cost[1], build }
    }

    pub(crate) const fn needing(self, needs: Needs) -> Self {
        Algorithm { needs, ..self }
    }

    /// Whether a call meets this algorithm's needs.
    pub fn applies(&self, team: &Team, call: &Call) -> bool {
        self.needs.unmet(team, call).is_none()
    }

    pub(crate) fn build_plan(&self, team: &Team, call: &Call) -> Plan {
        let mut builder = Builder::new(team, call);
        (self.build)(&mut builder);
        builder.finish(self.name)
    }
}

/// The algorithms of a collective. The first is the general one, which serves any call on one
/// group; the first that needs two groups serves any call between two.
pub fn algorithms(kind: Kind) -> &'static [Algorithm] {
    use Kind::*;
    match kind {
        Barrier => crate::barrier::ALL,
        Bcast => crate::bcast::ALL,
        Gather => crate::gather::ALL,
        Gatherv => crate::gather::RAGGED,
        Scatter => crate::scatter::ALL,
        Scatterv => crate::scatter::RAGGED,
        Allgather | Allgatherv => crate::allgather::ALL,
        Alltoall => crate::alltoall::ALL,
        Alltoallv => crate::alltoall::RAGGED,
        Reduce => crate::reduce::ALL,
        Allreduce => crate::allreduce::ALL,
        ReduceScatterBlock | ReduceScatter => crate::reduce_scatter::ALL,
        Scan | Exscan => crate::scan::ALL,
        NeighborAllgather | NeighborAllgatherv | NeighborAlltoall | NeighborAlltoallv => {
            &[crate::neighbour::DIRECT]
        }
    }
}
