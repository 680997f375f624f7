//! Every algorithm gives the serial result. Inexact operators are symbolic, so for them equal
//! results mean exactly the binomial tree over ranks.

use rankwise_collectives::{Algorithm, Buffer, Kind, Selector, Step, algorithms};

use crate::case::{Case, IN_PLACE, PLACEMENTS, forcing, global_kinds, is_rooted, reduces};
use crate::hazards::target;

/// Calls `visit` with each size from 1 to 33 and each root, for every algorithm of one group.
pub fn sweep(kinds: impl Iterator<Item = Kind>, visit: impl Fn(&Algorithm, &Selector, Case)) {
    for kind in kinds {
        for algorithm in algorithms(kind).iter().filter(|a| !a.needs.two_groups) {
            let selector = forcing(kind, algorithm);
            let sizes =
                (1..=33usize).filter(|p| p.is_power_of_two() || !algorithm.needs.power_of_two);
            for size in sizes {
                // Placements take turns as the root moves, and all get one where they matter.
                let placed = ["two_level", "host"].iter().any(|word| algorithm.name.contains(word));
                let roots = if is_rooted(kind) { size } else { 1 };
                let turns = roots.max(if placed { PLACEMENTS.len() } else { 1 });
                for turn in 0..turns {
                    let mut case = Case::new(kind, [size, 0], 3, PLACEMENTS[(turn + size) % 7]);
                    (case.root, case.exact) = (turn % size, algorithm.needs.exact);
                    visit(algorithm, &selector, case);
                }
            }
        }
    }
}

fn verify(algorithm: &Algorithm, selector: &Selector, case: &Case) {
    assert_eq!(selector.choose(&case.team(0), &case.call(0)).name, algorithm.name);
    if let Err(error) = case.check(selector) {
        panic!("{}: {error}: {case:?}", algorithm.name);
    }
}

fn verify_lengths_and_places(algorithm: &Algorithm, selector: &Selector, case: Case) {
    // A vector must also be long enough for every rank to get a slice.
    let sliced = matches!(case.kind, Kind::Bcast | Kind::Reduce | Kind::Allreduce);
    let long = if sliced { case.groups[0] + 2 } else { 1 };
    for (count, place) in [(0, 2), (3, 0), (3, 1), (long, 0), (long, 1), (long, 2)] {
        verify(algorithm, selector, &Case { count, in_place: IN_PLACE[place], ..case.clone() });
    }
}

#[test]
fn every_algorithm_moves_data_as_a_serial_program_would() {
    sweep(global_kinds().filter(|&kind| !reduces(kind)), verify_lengths_and_places);
}

#[test]
fn every_reduction_builds_the_binomial_tree_unless_it_needs_an_exact_operator() {
    sweep(global_kinds().filter(|&kind| reduces(kind)), verify_lengths_and_places);
}

#[test]
fn exact_operators_give_the_serial_result_on_any_placement() {
    sweep(global_kinds().filter(|&kind| reduces(kind)), |algorithm, selector, case| {
        let case = Case { exact: true, count: 7, in_place: IN_PLACE[2], ..case };
        verify(algorithm, selector, &case);
    });
}

#[test]
fn segmented_algorithms_are_right_across_many_segments() {
    sweep([Kind::Bcast, Kind::Reduce, Kind::Allreduce].into_iter(), |algorithm, selector, case| {
        if matches!(algorithm.name, "pipeline" | "segmented") {
            let count = if case.kind == Kind::Allreduce { 9 * case.groups[0] + 1 } else { 11 };
            let in_place = IN_PLACE[(case.root + case.groups[0]) % 3];
            verify(algorithm, selector, &Case { count, element: 100_000, in_place, ..case });
        }
    });
}

#[test]
fn deep_trees_with_short_last_subtrees_keep_the_order() {
    for kind in [Kind::Reduce, Kind::Allreduce, Kind::ReduceScatter, Kind::Scan, Kind::Exscan] {
        for algorithm in algorithms(kind).iter().filter(|a| !a.needs.two_groups && !a.needs.exact) {
            for (size, placement) in [(65, 1), (67, 2), (81, 1), (97, 3), (127, 4)] {
                let case = Case::new(kind, [size, 0], 3, PLACEMENTS[placement]);
                let case = Case { root: size - 2, in_place: IN_PLACE[2], ..case };
                verify(algorithm, &forcing(kind, algorithm), &case);
            }
        }
    }
}

#[test]
fn each_group_of_an_intercommunicator_gets_what_the_other_gives() {
    for kind in global_kinds() {
        assert_eq!(kind.between_groups(), !matches!(kind, Kind::Scan | Kind::Exscan));
        for algorithm in algorithms(kind).iter().filter(|a| a.needs.two_groups) {
            let selector = forcing(kind, algorithm);
            for groups in [1, 2, 5, 11].into_iter().flat_map(|a| [1, 3, 9].map(|b| [a, b])) {
                for root in 0..if is_rooted(kind) { groups[0] + groups[1] } else { 1 } {
                    for count in [0, 3] {
                        let case = Case { root, ..Case::new(kind, groups, count, PLACEMENTS[2]) };
                        verify(algorithm, &selector, &case);
                    }
                }
            }
        }
    }
}

#[test]
fn the_output_of_a_broadcasts_root_and_of_exscans_first_rank_is_never_written() {
    sweep([Kind::Bcast, Kind::Exscan].into_iter(), |algorithm, selector, case| {
        let id = if case.kind == Kind::Bcast { case.root } else { 0 };
        for in_place in IN_PLACE {
            let case = Case { in_place, ..case.clone() };
            let steps = selector.plan(&case.team(id), &case.call(id)).steps;
            let mut written = steps.iter().filter_map(target);
            assert!(written.all(|span| span.buffer != Buffer::Output), "{}", algorithm.name);
        }
    });
}

#[test]
fn ragged_calls_send_and_receive_whole_blocks_only() {
    sweep([Kind::Allgatherv, Kind::ReduceScatter].into_iter(), |algorithm, selector, case| {
        let counts = case.call(0).counts.unwrap();
        let cuts: Vec<usize> =
            (0..=case.groups[0]).map(|i| counts.recv[..i].iter().sum()).collect();
        let blocked = if case.kind == Kind::Allgatherv { Buffer::Output } else { Buffer::Input };
        for step in case.plan(selector).iter().flat_map(|process| &process.schedule.steps) {
            if let Step::Send { from: span, .. } | Step::Recv { into: span, .. } = step
                && span.buffer == blocked
            {
                let whole = cuts.contains(&span.offset) && cuts.contains(&(span.offset + span.len));
                assert!(whole, "{}: {step:?}", algorithm.name);
            }
        }
    });
}
