//! From the winners at each size to the rules of a table.

use rankwise::collectives::{Kind, Rule, Team, Topology};

/// The ratio of one timed size to the one before.
pub const STEP: usize = 4;
/// A size speaks for those within this factor, which is half-way to its neighbours.
const REACH: usize = STEP.isqrt();

/// Rules for teams like this one. `winners` may stop short of `sizes`.
pub fn rules(
    kind: Kind,
    team: &Team,
    sizes: &[usize],
    winners: &[Option<&'static str>],
) -> Vec<Rule> {
    let here = |algorithm| Rule {
        min_ranks: Some(team.size),
        max_ranks: Some(team.size),
        topology: Some(Topology::of(team)),
        crowded: Some(team.crowded),
        one_machine: Some(team.one_machine),
        ..Rule::new(algorithm)
    };
    let mut end = 0;
    let runs = winners.chunk_by(Option::eq).filter_map(|run| {
        let start = end;
        end += run.len();
        let rule = here(run[0]?);
        if kind == Kind::Barrier || !kind.shares_bytes() {
            return (run.len() == sizes.len()).then_some(rule);
        }
        let min_bytes = (start > 0).then(|| sizes[start] / REACH + 1);
        Some(Rule { min_bytes, max_bytes: Some(sizes[end - 1] * REACH), ..rule })
    });
    runs.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZES: [usize; 5] = [8, 32, 128, 512, 2048];

    fn team() -> Team {
        let (hosts, neighbours) = ([0; 3].into(), None);
        Team { rank: 0, size: 3, remote: 0, hosts, crowded: true, one_machine: true, neighbours }
    }

    #[test]
    fn neighbouring_sizes_with_one_winner_share_a_rule_and_others_get_none() {
        let winners = [Some("star"), Some("star"), None, Some("direct")];
        let rules = rules(Kind::Allreduce, &team(), &SIZES, &winners);
        let found: Vec<_> =
            rules.iter().map(|rule| (&*rule.algorithm, rule.min_bytes, rule.max_bytes)).collect();
        assert_eq!(found, [("star", None, Some(64)), ("direct", Some(257), Some(1024))]);
        let Rule { min_ranks, max_ranks, topology, crowded, .. } = rules[0];
        assert_eq!((min_ranks, max_ranks), (Some(3), Some(3)));
        assert_eq!((topology, crowded), (Some(Topology::OneHost), Some(true)));
    }

    #[test]
    fn a_collective_with_no_common_size_needs_one_winner_at_all_sizes() {
        let winners = [Some("direct"); 5];
        assert_eq!(rules(Kind::Alltoallv, &team(), &SIZES, &winners[..4]), []);
        let rules = rules(Kind::Alltoallv, &team(), &SIZES, &winners);
        assert_eq!((rules.len(), rules[0].min_bytes, rules[0].max_bytes), (1, None, None));
    }
}
