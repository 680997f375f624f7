//! The division of a team into units that share memory, for two-level algorithms.

use std::collections::BTreeMap;

use super::Group;
use crate::Team;

/// Sets of ranks, each within one host, that together cover a team.
pub(crate) struct Units {
    /// The ranks of each unit in ascending order, and the units in the order of their first ranks.
    pub all: Vec<Vec<usize>>,
    /// The unit of each rank.
    pub unit_of: Vec<usize>,
    /// This rank's unit.
    pub local: Group,
    rank: usize,
}

impl Units {
    /// Ranks with equal keys form a unit.
    fn by(team: &Team, mut key: impl FnMut(usize) -> usize) -> Units {
        let mut numbers = BTreeMap::new();
        let mut all: Vec<Vec<usize>> = Vec::new();
        let mut unit_of = Vec::with_capacity(team.size);
        for rank in 0..team.size {
            let unit = *numbers.entry(key(rank)).or_insert_with(|| {
                all.push(Vec::new());
                all.len() - 1
            });
            all[unit].push(rank);
            unit_of.push(unit);
        }
        let mine = all[unit_of[team.rank]].iter().copied();
        let local = Group::of(mine, team.rank).expect("a rank is in its own unit");
        Units { all, unit_of, local, rank: team.rank }
    }

    /// The whole team as one unit, wherever its ranks are.
    pub fn single(team: &Team) -> Units {
        Units::by(team, |_| 0)
    }

    /// One unit for each host.
    pub fn hosts(team: &Team) -> Units {
        Units::by(team, |rank| team.hosts[rank] as usize)
    }

    /// Runs of consecutive ranks on one host, whose blocks lie side by side.
    pub fn runs(team: &Team) -> Units {
        let mut run = 0;
        Units::by(team, |rank| {
            run += usize::from(starts_run(team, rank));
            run
        })
    }

    /// Units that may each be reduced on their own: hosts for an exact operator, and otherwise
    /// the subtrees of the highest level at which none spans two hosts.
    pub fn reducible(team: &Team, exact: bool) -> Units {
        if exact {
            return Units::hosts(team);
        }
        let borders = (0..team.size).filter(|&rank| starts_run(team, rank));
        let level = borders.map(usize::trailing_zeros).min().unwrap_or(usize::BITS - 1);
        Units::by(team, |rank| rank >> level)
    }

    /// Member `lane` of every unit, if this rank is one of those.
    pub fn across(&self, lane: usize) -> Option<Group> {
        (self.local.me == lane).then(|| Group::of(self.all.iter().map(|u| u[lane]), self.rank))?
    }

    /// With `root` leading its unit and first members leading the rest: the member that leads
    /// this rank's unit, and the leaders if this rank is one. The root is leader `unit_of[root]`.
    pub fn led_by(&self, root: usize) -> (usize, Option<Group>) {
        let leader = |unit: &Vec<usize>| unit.binary_search(&root).unwrap_or(0);
        let leaders = Group::of(self.all.iter().map(|unit| unit[leader(unit)]), self.rank);
        (leader(&self.all[self.unit_of[self.rank]]), leaders)
    }
}

fn starts_run(team: &Team, rank: usize) -> bool {
    rank > 0 && team.hosts[rank] != team.hosts[rank - 1]
}
