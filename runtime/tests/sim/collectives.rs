//! Collectives that are given up, that overlap, or that run the program's closures.

use rankwise::datatype::Loc;
use rankwise::op::{MinLoc, Sum};
use rankwise::raw::Kind::Allreduce;
use rankwise::sim::Sim;
use rankwise::{Error, Result};

use crate::harness::Fate::{Dropped, Forgotten};
use crate::harness::*;
use crate::reference::forcible;
use crate::values::Operator;

/// What reducing `message(name + rank, len)` over `size` ranks gives.
fn serial(function: fn(u64, u64) -> u64, size: usize, name: usize, len: usize) -> Vec<u64> {
    let inputs: Vec<_> = (0..size).map(|rank| message(name + rank, len)).collect();
    let column = |at| Operator::Function(function).tree(inputs.iter().map(|it| it[at]).collect());
    (0..len).map(column).collect()
}

/// Calls `visit` with a job for each allreduce algorithm that takes any operator, its size, a
/// length and a number of polls.
fn sweep(visit: impl Fn(&Sim, usize, usize, usize)) {
    for seed in seeds(24) {
        let size = 2 + seed as usize % 5;
        for (turn, (algorithm, forced)) in (seed as usize..).zip(forcible(Allreduce, size)) {
            if !algorithm.needs.exact {
                let sim = job(size, seed * 101 + turn as u64).algorithm(&forced);
                visit(&sim, size, [1, 40, 400][turn % 3], 1 + turn / 3 % 6);
            }
        }
    }
}

#[test]
fn a_plain_collective_dropped_half_way_fails_its_communicator_on_every_rank_and_no_other() {
    sweep(|sim, size, len, polls| {
        let results = run(sim, async |world, control| {
            let comm = world.dup().await.unwrap();
            let mut data = message(comm.rank(), len);
            let call = comm.allreduce_in_place(&mut data, tangle);
            let result = match comm.rank() {
                1 => give_up_after((polls, Dropped), control, call).await,
                _ => Some(call.await),
            };
            assert!(result != Some(Ok(())) || data == serial(tangle, size, 0, len));
            data.fill(0);
            let later = comm.barrier().await;
            let sum = world.allreduce(&message(world.rank(), len), Sum).await.unwrap();
            assert!(sum == serial(u64::wrapping_add, size, 0, len));
            control.settle().await;
            assert!(data.iter().all(|&element| element == 0));
            assert_eq!(control.holdings(), Default::default());
            assert!((0..size).all(|rank| control.tokens_away(rank) == 0), "tokens have leaked");
            control.settle().await;
            world.finalize().await.unwrap();
            (result, later)
        });
        for (_, later) in &results {
            match later {
                Ok(()) => assert_eq!(results[1].0, Some(Ok(()))),
                Err(error) => assert!(matches!(error, Error::Abandoned { rank: 1, .. }), "{error}"),
            }
        }
    });
}

#[test]
fn a_forgotten_collective_never_touches_its_buffer_again_and_ends_in_finalize() {
    sweep(|sim, size, len, polls| {
        run(sim, async |comm, control| {
            let mut data = message(comm.rank(), len);
            let call = comm.allreduce_in_place(&mut data, tangle);
            if comm.rank() == 1 {
                give_up_after((polls, Forgotten), control, call).await;
            } else if call.await.is_ok() {
                assert!(data == serial(tangle, size, 0, len));
            }
            data.fill(0);
            if comm.rank() == 1 {
                control.settle().await;
            }
            drop(comm.finalize().await);
            assert!(data.iter().all(|&element| element == 0));
        });
    });
}

#[test]
fn a_dropped_i_collective_runs_to_its_end_also_in_finalize() {
    sweep(|sim, size, len, polls| {
        run(sim, async |comm, control| {
            control.pause().await;
            let request = comm.iallreduce(message(comm.rank(), len), tangle);
            if comm.rank() == 0 {
                assert!(request.await.unwrap() == serial(tangle, size, 0, len));
            } else {
                give_up_after((polls - 1, Dropped), control, request).await;
            }
            comm.finalize().await.unwrap();
            assert_eq!(control.holdings().operations, 0);
        });
    });
}

#[test]
fn a_closure_that_panics_fails_the_communicator_on_every_rank() {
    sweep(|sim, _, len, polls| {
        let panics = |_: u64, _: u64| -> u64 { std::panic::resume_unwind(Box::new(())) };
        run(sim, async |comm, control| {
            let result = match polls % 2 {
                0 => comm.allreduce(&message(0, len), panics).await,
                _ => comm.iallreduce(message(0, len), panics).await,
            };
            assert!(matches!(result, Err(Error::OperatorPanicked { .. })), "{result:?}");
            control.settle().await;
            assert_eq!(control.holdings(), Default::default());
        });
    });
}

#[test]
fn a_closure_in_a_loop_gives_each_calls_result_until_it_panics() {
    sweep(|sim, size, len, _| {
        run(sim, async |comm, control| {
            for name in 0..5 {
                let own = message(name + comm.rank(), len);
                control.pause().await;
                assert!(
                    comm.allreduce(&own, tangle).await.unwrap() == serial(tangle, size, name, len)
                );
            }
            control.settle().await;
            let panics = |_: u64, _: u64| -> u64 { std::panic::resume_unwind(Box::new(())) };
            let result = comm.allreduce(&message(0, len), panics).await;
            assert!(matches!(result, Err(Error::OperatorPanicked { .. })), "{result:?}");
            control.settle().await;
            assert!(comm.barrier().await.is_err());
        });
    });
}

#[test]
fn a_closure_reduces_a_message_of_several_pieces_in_order() {
    let each = |a: [u64; 3], b: [u64; 3]| std::array::from_fn(|at| tangle(a[at], b[at]));
    for seed in seeds(8) {
        let (size, len) = (2 + seed as usize % 3, 3 * 4_000);
        run_clean(&job(size, seed), async |comm, _| {
            let own = message(comm.rank(), len).as_chunks().0.to_vec();
            let all = comm.allreduce(&own, each).await.unwrap();
            assert!(all.as_flattened() == serial(tangle, size, 0, len));
        });
    }
}

#[test]
fn elements_that_frames_can_split_are_reduced_whole() {
    sweep(|sim, size, len, _| {
        run_clean(sim, async |comm, _| {
            let own =
                |at| Loc { value: ((comm.rank() + at) % size) as f64, index: comm.rank() as i32 };
            let least = comm.allreduce(&(0..len).map(own).collect::<Vec<_>>(), MinLoc).await;
            for (at, least) in least.unwrap().into_iter().enumerate() {
                assert_eq!((least.value, (least.index as usize + at) % size), (0.0, 0));
            }
        });
    });
}

#[test]
fn many_collectives_in_flight_on_several_communicators_finish_in_any_order() {
    for seed in seeds(40) {
        let size = 2 + seed as usize / 4 % 6;
        run_clean(&job(size, seed), async |world, control| -> Result<_> {
            let first = world.idup();
            let comms = [world.clone(), world.dup().await?, first.await?];
            let (mut started, mut requests) = ([0; 3], Vec::new());
            // Each rank interleaves the communicators in its own way.
            while requests.len() < 18 {
                let which = control.random(2);
                if started[which] == 6 {
                    continue;
                }
                let name = which * 6 + started[which];
                started[which] += 1;
                let len = LENGTHS[(name + seed as usize) % 5];
                let (comm, own) = (&comms[which], message(name + world.rank(), len));
                requests.push(match name % 3 {
                    0 => (comm.iallreduce(own, Sum), serial(u64::wrapping_add, size, name, len)),
                    1 => (comm.iallreduce(own, tangle), serial(tangle, size, name, len)),
                    _ => (comm.iscan(own, tangle), serial(tangle, world.rank() + 1, name, len)),
                });
                control.pause().await;
            }
            while !requests.is_empty() {
                let (request, expected) = requests.swap_remove(control.random(requests.len() - 1));
                assert!(request.await? == expected);
            }
            // An inquiry that comes after its communicator is freed is kept until `finalize`.
            control.settle().await;
            Ok(())
        })
        .into_iter()
        .for_each(Result::unwrap);
    }
}
