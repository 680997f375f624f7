//! docs/algorithms.md says what the code does.

use rankwise_collectives::{Algorithm, Kind, Table, algorithms};

const MANUAL: &str = include_str!("../../../docs/algorithms.md");

fn row(algorithm: &Algorithm) -> String {
    let Algorithm { name, needs, rounds, bytes, .. } = algorithm;
    let needs = [
        needs.exact.then(|| "exact operator".to_owned()),
        needs.power_of_two.then(|| "p a power of two".to_owned()),
        needs.max_ranks.map(|most| format!("p up to {most}")),
        needs.two_groups.then(|| "two groups".to_owned()),
    ];
    let needs = needs.into_iter().flatten().collect::<Vec<_>>().join(", ");
    format!("| `{name}` | {needs} | `{}` | `{}` |", rounds.formula, bytes.formula)
}

#[test]
fn the_manual_lists_every_algorithm_with_its_needs_and_costs() {
    for kind in Kind::ALL {
        let names = |section: &&str| {
            section.lines().next().is_some_and(|title| title.split(", ").any(|k| k == kind.name()))
        };
        let section = MANUAL.split("\n### ").find(names).unwrap_or_default();
        // The last column is prose.
        let listed = section.lines().filter(|line| line.starts_with("| `"));
        let listed = listed.map(|line| line.split_inclusive('|').take(5).collect::<String>());
        let actual: Vec<String> = algorithms(kind).iter().map(row).collect();
        assert_eq!(listed.collect::<Vec<_>>(), actual, "{}", kind.name());
    }
}

#[test]
fn the_manuals_tuning_table_is_valid() {
    let text = MANUAL.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
    assert_eq!(Table::parse(text).unwrap().rules(Kind::Allreduce).len(), 2);
}
