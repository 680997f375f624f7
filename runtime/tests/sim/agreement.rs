//! Promise 6: ranks that disagree on a collective get an error, and never wrong data.

use rankwise::op::{Max, Sum};
use rankwise::raw::Counts;
use rankwise::raw::Kind::{self, *};
use rankwise::sim::{Model, Sim};
use rankwise::{Comm, Error, Result};

use crate::harness::*;
use crate::reference::{Style, case, forcible, perform};
use crate::schedules::case::{Case, global_kinds, is_ragged, is_rooted};

/// Runs `call`, which is told whether its rank is the odd one out, then correct broadcasts, then
/// `finalize`. Some rank must get an error that names the odd rank and another; gives their values.
fn disagree(sim: &Sim, odd: usize, call: impl AsyncFn(&Comm, bool) -> Result<()>) -> [String; 2] {
    let errors = run(sim, async |comm, control| {
        control.pause().await;
        let mut errors = Vec::from_iter(call(comm, comm.rank() == odd).await.err());
        for name in 90..92 {
            let mut data = if comm.rank() == 0 { message(name, 2) } else { vec![0; 2] };
            match comm.bcast(&mut data, 0).await {
                Ok(()) => assert!(data == message(name, 2) && errors.is_empty()),
                Err(error) => errors.push(error),
            }
        }
        errors.extend(comm.finalize().await.err());
        errors
    })
    .concat();
    let sides = errors.iter().find_map(|error| match error.clone() {
        Error::CollectiveMismatch { rank, here, there, .. } if rank == odd => Some([here, there]),
        Error::CollectiveMismatch { peer, here, there, .. } if peer == odd => Some([there, here]),
        _ => None,
    });
    sides.unwrap_or_else(|| panic!("{errors:?} in {sim:?}"))
}

/// The odd rank makes the first call, and the others the second.
async fn either(comm: &Comm, odd: bool, cases: &[Case; 2]) -> Result<()> {
    perform(comm, &cases[usize::from(!odd)], Style::default()).await.map(drop)
}

fn sizes(seed: u64) -> (usize, usize) {
    let size = 2 + seed as usize / 4 % 5;
    (size, seed as usize / 3 % size)
}

#[test]
fn any_two_operations_are_told_apart() {
    let pairs = global_kinds().flat_map(|a| global_kinds().map(move |b| [a, b]));
    for (turn, kinds) in (0..).zip(pairs.filter(|[a, b]| a != b)) {
        for seed in seeds(2).map(|seed| seed * 1009 + turn) {
            let (size, odd) = sizes(seed);
            let count = [0, 3, 200][seed as usize % 3];
            let cases = kinds.map(|kind| case(kind, size, count));
            let call = async |comm: &Comm, odd| either(comm, odd, &cases).await;
            assert_eq!(disagree(&job(size, seed), odd, call), kinds.map(Kind::name), "seed {seed}");
        }
    }
}

/// Calls `visit` with a job for each algorithm of `kinds`, and for the built-in choice.
fn for_each_algorithm(kinds: impl Iterator<Item = Kind>, visit: impl Fn(&Sim, Kind, usize, usize)) {
    for kind in kinds {
        for seed in seeds(8).map(|seed| seed * 3 + kind as u64) {
            let (size, odd) = sizes(seed);
            for forced in forcible(kind, size).map(|it| it.1).chain([String::new()]) {
                visit(&job(size, seed).algorithm(&forced), kind, size, odd);
            }
        }
    }
}

#[test]
fn another_root_is_an_error_also_if_both_send_or_neither_does() {
    for_each_algorithm(global_kinds().filter(|&kind| is_rooted(kind)), |sim, kind, size, odd| {
        for roots in [[odd, (odd + 1) % size], [(odd + 1) % size, odd]] {
            let cases = roots.map(|root| Case { root, ..case(kind, size, 3) });
            let call = async |comm: &Comm, odd| either(comm, odd, &cases).await;
            assert_eq!(disagree(sim, odd, call), roots.map(|root| format!("root {root}")));
        }
    });
}

#[test]
fn another_size_is_an_error_also_if_it_picks_another_algorithm_or_is_zero() {
    let kinds = global_kinds().filter(|&kind| kind != Barrier && !is_ragged(kind));
    for_each_algorithm(kinds, |sim, kind, size, odd| {
        let large = if matches!(kind, Bcast | Reduce | Allreduce) { 4200 } else { 300 };
        let counts = [[12, 1], [0, 2], [2, 0], [1, large], [large, 1]][(size + odd) % 5];
        let cases = counts.map(|count| case(kind, size, count));
        let sides = disagree(sim, odd, async |comm, odd| either(comm, odd, &cases).await);
        for (side, count) in sides.iter().zip(counts) {
            assert!(count == 0 || *side == format!("{count} x u64"), "{sides:?} in {sim:?}");
        }
    });
}

#[test]
fn other_ragged_counts_are_an_error() {
    for_each_algorithm(global_kinds().filter(|&kind| is_ragged(kind)), |sim, kind, size, odd| {
        for counts in [[30, 3], [0, 300], [300, 0]] {
            let cases = counts.map(|count| Case { root: odd, ..case(kind, size, count) });
            // A block that a rank keeps for itself is nobody else's business.
            let known_to_others = |case: &Case| {
                let Counts { send, recv } = &*case.call(odd).counts.unwrap();
                let others = |side: &Vec<usize>| {
                    (0..side.len()).filter(|&at| at != odd).map(|at| side[at]).collect::<Vec<_>>()
                };
                [others(send), others(recv)]
            };
            if known_to_others(&cases[0]) != known_to_others(&cases[1]) {
                let sides = disagree(sim, odd, async |comm, odd| either(comm, odd, &cases).await);
                assert_ne!(sides[0], sides[1]);
            }
        }
    });
}

#[test]
fn every_rank_is_shown_both_sides_of_ragged_counts() {
    let both_lists = std::cell::Cell::new(0);
    for_each_algorithm([Allgatherv, ReduceScatter].into_iter(), |sim, kind, size, odd| {
        let cases = [30, 3].map(|count| case(kind, size, count));
        // A seed's mischief can make an answer count as overdue at once.
        let sim = sim.clone().model(Model::default());
        let results = run(&sim, async |comm, _| either(comm, comm.rank() == odd, &cases).await);
        for result in results {
            if let Err(Error::CollectiveMismatch { here, there, .. }) = result {
                let lists = [&here, &there].map(|side| side.starts_with("blocks of ["));
                assert!(here != there && lists[0] == lists[1], "{here}, {there} in {sim:?}");
                both_lists.update(|count| count + usize::from(lists[0]));
            }
        }
    });
    assert!(both_lists.get() > 20, "only {both_lists:?} errors had lists");
}

#[test]
fn another_operator_or_type_is_an_error() {
    for_each_algorithm([Allreduce, Bcast].into_iter(), |sim, kind, _, odd| {
        let types = disagree(sim, odd, async |comm, odd| match (kind, odd) {
            (Bcast, true) => comm.bcast(&mut [0i32; 4], 0).await,
            (Bcast, false) => comm.bcast(&mut [0u32; 4], 0).await,
            (_, true) => comm.allreduce(&[0i32; 4], Sum).await.map(|_| panic!("it has a result")),
            (_, false) => comm.allreduce(&[0u32; 4], Sum).await.map(|_| panic!("it has a result")),
        });
        assert_eq!(types, ["4 x i32", "4 x u32"]);
        let operators = disagree(sim, odd, async |comm, odd| match odd {
            true => comm.allreduce(&1u64, Max).await.map(|_| panic!("it has a result")),
            false => comm.allreduce(&1u64, Sum).await.map(|_| panic!("it has a result")),
        });
        assert_eq!(operators, ["operator Max", "operator Sum"]);
    });
}

#[test]
fn a_collective_that_one_rank_never_calls_is_an_error_by_finalize() {
    for_each_algorithm([Bcast, Reduce, Allreduce].into_iter(), |sim, kind, size, odd| {
        let results = run(sim, async |comm, control| {
            control.pause().await;
            let mut result = Ok(true);
            if comm.rank() != odd {
                result = perform(comm, &case(kind, size, 3), Style::default()).await;
            }
            assert_ne!(result, Ok(false));
            result.and(comm.finalize().await)
        });
        assert!(results.iter().any(Result::is_err), "{sim:?}");
    });
}

#[test]
fn a_short_buffer_or_a_wrong_type_is_an_error_that_harms_no_later_message() {
    for seed in seeds(72) {
        let len = 2 + LENGTHS[seed as usize / 4 % 6];
        run_clean(&job(2, seed), async |comm, control| {
            control.pause().await;
            if comm.rank() == 0 {
                return (0..3).for_each(|name| drop(comm.isend(message(name, len), 1, 0)));
            }
            let (mut short, mut wrong) = (vec![7u64; len], vec![7i64; len]);
            let error = comm.recv_into(&mut short[1..], 0, 0).await.unwrap_err();
            assert!(matches!(error, Error::Truncated { rank: 1, from: 0, .. }), "{error}");
            let error = comm.recv_into(&mut wrong, 0, 0).await.unwrap_err().to_string();
            assert!(error.contains("x u64") && error.contains("x i64"), "{error}");
            assert!(short.iter().all(|&it| it == 7) && wrong.iter().all(|&it| it == 7));
            assert!(comm.recv::<u64>(0, 0).await.unwrap().0 == message(2, len));
        });
    }
}
