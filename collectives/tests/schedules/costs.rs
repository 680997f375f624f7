//! Algorithms stay within the rounds and bytes that they declare.

use rankwise_collectives::{Algorithm, Kind, Selector, algorithms};

use crate::case::{Case, IN_PLACE, PLACEMENTS, Placement, forcing, global_kinds};
use crate::interpreter::Trace;
use crate::results::sweep;

fn within_bounds(algorithm: &Algorithm, selector: &Selector, case: &Case) -> Trace {
    let (trace, scale) = (case.trace(selector), case.scale());
    let (name, Trace { rounds, bytes, .. }) = (algorithm.name, &trace);
    let sliced = matches!(case.kind, Kind::Bcast | Kind::Reduce | Kind::Allreduce);
    let rounding = if sliced { (2 * scale.ranks * case.element).min(scale.bytes / 8) } else { 0 };
    assert!(*rounds <= algorithm.rounds.at(scale), "{name} takes {rounds} rounds: {case:?}");
    assert!(*bytes <= algorithm.bytes.at(scale) + rounding, "{name} moves {bytes}: {case:?}");
    trace
}

#[test]
fn every_algorithm_stays_within_its_bounds_on_few_ranks() {
    sweep(global_kinds(), |algorithm, selector, case| {
        within_bounds(algorithm, selector, &Case { count: 99_999, in_place: IN_PLACE[2], ..case });
    });
}

#[test]
fn algorithms_between_two_groups_stay_within_their_bounds() {
    for kind in global_kinds() {
        for algorithm in algorithms(kind).iter().filter(|a| a.needs.two_groups) {
            for groups in [[1, 1], [1, 70], [70, 1], [65, 64]] {
                let case = Case::new(kind, groups, 6, PLACEMENTS[1]);
                within_bounds(algorithm, &forcing(kind, algorithm), &case);
            }
        }
    }
}

/// Checks each algorithm that the table selects, at the smallest size where it does.
fn selected_stay_within_bounds(kinds: impl Iterator<Item = Kind>, size: usize, place: Placement) {
    let selector = Selector::default();
    for kind in kinds {
        let mut seen = Vec::new();
        for count in [3, 48, 768, 12_288, 196_608, 3_145_728] {
            let case = Case { root: size / 3, ..Case::new(kind, [size, 0], count, place) };
            let algorithm = selector.choose(&case.team(0), &case.call(0));
            if !seen.contains(&algorithm.name) {
                let trace = within_bounds(algorithm, &selector, &case);
                // Only a ragged alltoall cannot forward, and so needs rounds that grow with p.
                let slow = count == 3 && kind != Kind::Alltoallv && trace.rounds > 16;
                assert!(!slow, "{} takes {} rounds for little data", algorithm.name, trace.rounds);
                seen.push(algorithm.name);
            }
        }
    }
}

#[test]
fn selected_algorithms_stay_within_their_bounds_at_1024_ranks() {
    selected_stay_within_bounds(global_kinds(), 1024, |id| id);
    selected_stay_within_bounds(global_kinds(), 1024, |id| id / 16);
}

#[test]
fn selected_algorithms_stay_within_their_bounds_at_64_ranks_on_one_host() {
    selected_stay_within_bounds(global_kinds(), 64, |_| 0);
}

#[test]
fn reductions_stay_within_their_bounds_just_past_a_power_of_two() {
    let kinds = [Kind::Reduce, Kind::Allreduce, Kind::ReduceScatterBlock, Kind::Scan];
    for placement in [|id| id, |id| id / 24, |id| id % 10] {
        selected_stay_within_bounds(kinds.into_iter(), 1025, placement);
    }
}

#[test]
fn small_calls_on_shared_memory_take_one_round() {
    for kind in global_kinds() {
        for size in 2..=16 {
            let case = Case::new(kind, [size, 0], 8, PLACEMENTS[0]);
            assert_eq!(case.trace(&Selector::default()).rounds, 1, "{case:?}");
        }
    }
}

#[test]
fn small_calls_over_crowded_loopback_take_two_messages_a_rank() {
    for kind in global_kinds().filter(|&kind| kind != Kind::Alltoallv) {
        let case = Case::new(kind, [8, 0], 8, PLACEMENTS[1]);
        let case = Case { crowded: true, one_machine: true, ..case };
        assert!(case.trace(&Selector::default()).messages <= 2 * 7, "{case:?}");
    }
}
