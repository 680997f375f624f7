//! A reused planner gives the schedules of a fresh selector, with no plan for each length.

use std::collections::HashMap;

use rankwise_collectives::{
    Call, Kind, Plan, Planner, Root, Selector, Sizes, Span, Step, Table, algorithms,
};

use crate::case::{Case, IN_PLACE, PLACEMENTS, forcing, global_kinds};
use crate::hazards::target;

/// `star` serves two ranges of sizes, and `ring` only exact operators.
const TUNING: &str = r#"version = 1
[rules]
allreduce = [
    { algorithm = "ring", min_bytes = 1000, max_bytes = 5000 },
    { algorithm = "star", min_bytes = 0, max_bytes = 128 },
    { algorithm = "star", min_bytes = 4000, max_bytes = 4000 },
]
allgatherv = [{ algorithm = "by_bcast", min_bytes = 10, max_bytes = 99 }]
reduce_scatter = [{ algorithm = "pairwise", min_bytes = 77 }]
bcast = [{ algorithm = "pipeline", min_bytes = 300_000 }]
"#;

/// A linear congruential generator.
struct Random(u64);

impl Random {
    fn next_below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    /// A count below 2^`max_bits`, of any magnitude and often 0.
    fn next_count(&mut self, max_bits: usize) -> usize {
        let bits = self.next_below(max_bits + 1);
        self.next_below(1 << bits)
    }

    /// A call of `case` on process `id`, with random lengths, counts, root and flags.
    fn next_call(&mut self, case: &Case, id: usize) -> Call {
        let case = Case {
            root: self.next_below(case.hosts.len()),
            count: self.next_count(19),
            element: case.element * (1 + self.next_below(3)),
            exact: self.next_below(2) == 0,
            in_place: IN_PLACE[self.next_below(2)],
            ..case.clone()
        };
        let mut call = Call { sparse: self.next_below(2) == 0, ..case.call(id) };
        if let Some(counts) = call.counts.as_mut().map(std::sync::Arc::make_mut) {
            for count in counts.send.iter_mut().chain(&mut counts.recv) {
                *count = self.next_count(12) * case.element;
            }
        }
        call
    }
}

/// The nonempty spans that `plan` receives or reduces into, by the executor's interface.
fn resolve_targets(plan: &Plan, call: &Call, sizes: &mut Sizes) -> Vec<Span> {
    let mut targets = Vec::new();
    plan.bind(call, sizes);
    loop {
        for step in &plan.steps {
            if let Step::Recv { into, .. } | Step::Reduce { into, .. } = step {
                targets.extend(Some(sizes.resolve(*into)).filter(|span| span.len > 0));
            }
        }
        if !plan.bind_next_segment(call, sizes) {
            return targets;
        }
    }
}

/// Runs `calls` through one planner and one `Sizes`, against a fresh schedule for each.
fn verify_calls(selector: &Selector, case: &Case, id: usize, calls: impl Iterator<Item = Call>) {
    let (team, mut planner, mut sizes) = (case.team(id), Planner::default(), Sizes::default());
    let mut plan_ids = HashMap::new();
    for call in calls {
        let expected = selector.plan(&team, &call);
        let plan_id = planner.get_plan(selector, &team, &call);
        assert_eq!(planner.find_plan(&team, &call), Some(plan_id));
        let key = (call.kind, expected.algorithm, call.root, call.in_place, call.exact);
        assert_eq!(*plan_ids.entry(key).or_insert(plan_id), plan_id, "rebuilt for {call:?}");

        let plan = &planner[plan_id];
        assert_eq!(plan.instantiate(&call), expected, "{call:?}");
        let is_reduce = |step: &Step| matches!(step, Step::Reduce { .. });
        assert_eq!(plan.reduces(), expected.steps.iter().any(is_reduce));
        let steps =
            expected.steps.iter().filter(|s| is_reduce(s) || matches!(s, Step::Recv { .. }));
        let targets: Vec<Span> = steps.filter_map(target).filter(|span| span.len > 0).collect();
        assert_eq!(resolve_targets(plan, &call, &mut sizes), targets, "{call:?}");
        assert_eq!(sizes.scratch(), expected.scratch);
    }
}

#[test]
fn a_reused_planner_matches_a_fresh_selector_over_random_calls_of_all_kinds() {
    let mut random = Random(1);
    for tuning in [None, Some(TUNING)] {
        let selector = Selector::new("", tuning).unwrap();
        for groups in [[1, 0], [2, 0], [7, 0], [20, 0], [40, 0], [3, 2], [9, 10]] {
            let kinds = global_kinds().filter(|kind| groups[1] == 0 || kind.between_groups());
            let kinds: Vec<Kind> = kinds.collect();
            for placement in &PLACEMENTS[..3] {
                let create_case = |kind| Case::new(kind, groups, 0, *placement);
                let id = random.next_below(groups[0] + groups[1]);
                let calls = (0..400)
                    .map(|turn| random.next_call(&create_case(kinds[turn % kinds.len()]), id));
                verify_calls(&selector, &create_case(Kind::Barrier), id, calls);
            }
        }
    }
}

#[test]
fn a_reused_planner_matches_a_fresh_selector_for_every_forced_algorithm() {
    let mut random = Random(2);
    for kind in global_kinds() {
        for algorithm in algorithms(kind) {
            for size in [4, 11] {
                let groups = [size, if algorithm.needs.two_groups { 3 } else { 0 }];
                let (case, id) =
                    (Case::new(kind, groups, 0, PLACEMENTS[2]), random.next_below(size));
                let calls = (0..60).map(|_| random.next_call(&case, id));
                verify_calls(&forcing(kind, algorithm), &case, id, calls);
            }
        }
    }
}

#[test]
fn thresholds_select_as_the_rules_do_on_both_sides_of_every_bound() {
    let tables = [Table::built_in(), Table::parse(TUNING).unwrap()];
    let selector = Selector::new("", Some(TUNING)).unwrap();
    for kind in global_kinds() {
        let rules = tables.iter().flat_map(|table| table.rules(kind));
        let bounds = rules.flat_map(|rule| [rule.min_bytes, rule.max_bytes]).flatten();
        let lengths: Vec<usize> = bounds.flat_map(|n| [n.saturating_sub(1), n, n + 1]).collect();
        for (size, crowded) in [(2, false), (8, false), (8, true), (40, false), (40, true)] {
            for placement in &PLACEMENTS[..3] {
                let case = Case::new(kind, [size, 0], 0, *placement);
                let case = Case { element: 1, crowded, one_machine: crowded, ..case };
                let calls = [false, true].into_iter().flat_map(|exact| {
                    let call = Call { exact, ..case.call(1) };
                    lengths.iter().map(move |&bytes| {
                        // Equal counts make the mean block `bytes`.
                        let mut call = Call { bytes, ..call.clone() };
                        if let Some(counts) = &mut call.counts {
                            std::sync::Arc::make_mut(counts).recv.fill(bytes);
                        }
                        call
                    })
                });
                verify_calls(&selector, &case, 1, calls);
            }
        }
    }
}

#[test]
fn a_new_length_is_a_lookup_whether_or_not_the_call_has_counts() {
    let selector = Selector::new("allgatherv=bruck", None).unwrap();
    let case = Case::new(Kind::Allgatherv, [6, 0], 1, PLACEMENTS[0]);
    let (team, mut planner) = (case.team(2), Planner::default());
    assert_eq!(planner.find_plan(&team, &case.call(2)), None);
    let plan_id = planner.get_plan(&selector, &team, &case.call(2));
    for count in [0, 5, 1 << 30] {
        let ragged = Case { count, ..case.clone() }.call(2);
        let uniform = Call { bytes: count, counts: None, ..ragged.clone() };
        assert_eq!(planner.find_plan(&team, &ragged), Some(plan_id));
        assert_eq!(planner.find_plan(&team, &uniform), Some(plan_id));
        let allgather = Call { kind: Kind::Allgather, ..uniform.clone() };
        let expected = Selector::new("allgather=bruck", None).unwrap().plan(&team, &allgather);
        assert_eq!(planner[plan_id].instantiate(&uniform), expected);
    }
}

#[test]
fn slices_differ_by_at_most_one_element_at_any_length() {
    let selector = Selector::new("bcast=scatter_allgather", None).unwrap();
    for slice_count in [1, 3, 7, 64, 1000] {
        let case = Case::new(Kind::Bcast, [slice_count + 1, 0], 0, PLACEMENTS[1]);
        for bytes in [0, 1, slice_count - 1, slice_count, 3 * slice_count, (1 << 40) + 5] {
            let steps = selector.plan(&case.team(0), &Call { bytes, ..case.call(0) }).steps;
            assert_eq!(steps.len(), slice_count);
            for (index, step) in steps.iter().enumerate() {
                let Step::Send { from, .. } = step else { panic!("{step:?} is not a send") };
                let expected = [index, index + 1].map(|index| bytes * index / slice_count);
                assert_eq!([from.offset, from.offset + from.len], expected);
            }
        }
    }
}

#[test]
fn a_sparse_alltoallv_has_no_empty_messages_and_gives_the_serial_result() {
    let selector = Selector::new("alltoallv=sparse", None).unwrap();
    for in_place in IN_PLACE {
        let case = Case { in_place, ..Case::new(Kind::Alltoallv, [9, 0], 3, PLACEMENTS[0]) };
        let count_blocks = |id: usize| {
            let counts = case.call(id).counts.unwrap();
            (0..9).filter(|&from| from != id && counts.recv[from] > 0).count()
        };
        let expected: usize = (0..9).map(count_blocks).sum();
        assert!(expected < 9 * 8);
        assert_eq!(case.check(&selector).unwrap().messages, expected);
    }
}

#[test]
fn trim_drops_the_plans_only_above_the_memory_limit() {
    let selector = Selector::new("reduce=scatter_gather", None).unwrap();
    let case = Case::new(Kind::Reduce, [1024, 0], 8, PLACEMENTS[0]);
    let (team, mut planner) = (case.team(0), Planner::default());
    let create_call = |root| Call { root: Root::Rank(root), ..case.call(0) };
    for (root_count, is_kept) in [(16, true), (256, false)] {
        for root in 0..root_count {
            planner.get_plan(&selector, &team, &create_call(root));
        }
        planner.trim();
        assert_eq!(planner.find_plan(&team, &create_call(0)).is_some(), is_kept);
    }
    let plan_id = planner.get_plan(&selector, &team, &create_call(5));
    assert_eq!(
        planner[plan_id].instantiate(&create_call(5)),
        selector.plan(&team, &create_call(5))
    );
}
