//! One row of a selection table, and the facts that it is matched against.

use std::borrow::Cow;
use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

use crate::{Call, Kind, Needs, Team};

/// How the ranks of a communicator share memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topology {
    /// All ranks share memory.
    OneHost,
    /// There are several hosts, and some have several ranks.
    ManyHosts,
    /// No two ranks share memory.
    NoSharing,
    /// An intercommunicator, wherever its ranks are.
    TwoGroups,
}

impl Topology {
    /// The topology of a team.
    pub fn of(team: &Team) -> Topology {
        Topology::with(team, || count_hosts(team))
    }

    fn with(team: &Team, hosts: impl FnOnce() -> usize) -> Topology {
        match (team.remote == 0).then(hosts) {
            None => Topology::TwoGroups,
            Some(1) => Topology::OneHost,
            Some(hosts) if hosts == team.size => Topology::NoSharing,
            Some(_) => Topology::ManyHosts,
        }
    }
}

fn count_hosts(team: &Team) -> usize {
    let runs = |hosts: &[u32]| hosts.chunk_by(u32::eq).count();
    if team.hosts.is_sorted() {
        return runs(&team.hosts);
    }
    let mut hosts = team.hosts.to_vec();
    hosts.sort_unstable();
    runs(&hosts)
}

/// An algorithm, and the calls that it is for. Bounds are inclusive, and `None` matches any call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// The name of the algorithm. The rule is passed over where that does not apply.
    pub algorithm: Cow<'static, str>,
    /// The fewest bytes, as [`Call::shared_bytes`] counts them.
    pub min_bytes: Option<usize>,
    /// The most bytes.
    pub max_bytes: Option<usize>,
    /// The fewest ranks, of both groups if there are two.
    pub min_ranks: Option<usize>,
    /// The most ranks.
    pub max_ranks: Option<usize>,
    /// The most hosts.
    pub max_hosts: Option<usize>,
    /// How the ranks share memory.
    pub topology: Option<Topology>,
    /// The value of [`Team::crowded`].
    pub crowded: Option<bool>,
    /// The value of [`Team::one_machine`].
    pub one_machine: Option<bool>,
}

impl Rule {
    /// A rule that matches every call.
    pub const fn new(algorithm: &'static str) -> Rule {
        Rule {
            algorithm: Cow::Borrowed(algorithm),
            min_bytes: None,
            max_bytes: None,
            min_ranks: None,
            max_ranks: None,
            max_hosts: None,
            topology: None,
            crowded: None,
            one_machine: None,
        }
    }

    pub(super) fn matches(&self, facts: &Facts) -> bool {
        let team = facts.team;
        let within = |min: Option<usize>, max: Option<usize>, value: Option<usize>| {
            min.is_none_or(|min| value.is_some_and(|value| min <= value))
                && max.is_none_or(|max| value.is_some_and(|value| value <= max))
        };
        within(self.min_bytes, self.max_bytes, facts.bytes)
            && within(self.min_ranks, self.max_ranks, Some(team.size + team.remote))
            && self.crowded.is_none_or(|crowded| crowded == team.crowded)
            && self.one_machine.is_none_or(|one| one == team.one_machine)
            && self.topology.is_none_or(|wanted| wanted == Topology::with(team, || facts.hosts()))
            && self.max_hosts.is_none_or(|max| facts.hosts() <= max)
    }

    /// Why no call of this kind could match, if none could.
    pub(super) fn flaw(&self, kind: Kind, needs: Needs) -> Option<String> {
        let bounds =
            [("bytes", self.min_bytes, self.max_bytes), ("ranks", self.min_ranks, self.max_ranks)];
        for (what, min, max) in bounds {
            if let Some((min, max)) = min.zip(max).filter(|(min, max)| min > max) {
                return Some(format!("min_{what} = {min} is above max_{what} = {max}"));
            }
        }
        let between = needs.two_groups;
        if self.topology.is_some_and(|topology| (topology == Topology::TwoGroups) != between) {
            let groups = if between { "two groups" } else { "one group" };
            return Some(format!("{} serves {groups} only, not this topology", self.algorithm));
        }
        let sized = self.min_bytes.or(self.max_bytes).is_some();
        (sized && (between || !kind.shares_bytes())).then(|| {
            let (kind, place) = (kind.name(), if between { " between two groups" } else { "" });
            format!(
                "the ranks of {kind}{place} know no size in common: drop min_bytes and max_bytes"
            )
        })
    }
}

/// What every rank of a call knows alike.
pub(super) struct Facts<'a> {
    team: &'a Team,
    pub bytes: Option<usize>,
    /// Counting takes a pass over all ranks, so it waits until a rule asks.
    hosts: OnceCell<usize>,
}

impl<'a> Facts<'a> {
    pub fn new(team: &'a Team, call: &Call) -> Self {
        Facts { team, bytes: call.shared_bytes(team), hosts: OnceCell::new() }
    }

    fn hosts(&self) -> usize {
        *self.hosts.get_or_init(|| count_hosts(self.team))
    }
}

impl Kind {
    /// Whether MPI defines this collective on an intercommunicator.
    pub fn between_groups(self) -> bool {
        crate::algorithms(self).iter().any(|algorithm| algorithm.needs.two_groups)
    }

    /// Whether all ranks of one group know a size of this collective in common.
    #[inline]
    pub fn shares_bytes(self) -> bool {
        use Kind::*;
        !matches!(
            self,
            Gatherv
                | Scatterv
                | Alltoallv
                | NeighborAllgather
                | NeighborAllgatherv
                | NeighborAlltoall
                | NeighborAlltoallv
        )
    }
}

impl Call {
    /// The size that rules see: bytes of the message, of a block, or of a ragged call's mean
    /// block. `None` if the ranks have none in common, as between two groups.
    #[inline]
    pub fn shared_bytes(&self, team: &Team) -> Option<usize> {
        (team.remote == 0 && self.kind.shares_bytes()).then(|| match (self.kind, &self.counts) {
            (Kind::Allgatherv | Kind::ReduceScatter, Some(counts)) => {
                counts.recv.iter().sum::<usize>() / team.size
            }
            _ => self.bytes,
        })
    }
}
