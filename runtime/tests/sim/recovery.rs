//! Survivors agree and shrink, whoever dies at whatever step.

use std::assert_matches;
use std::time::Duration;

use rankwise::op::Sum;
use rankwise::sim::Control;
use rankwise::{Any, Comm, Error};

use crate::harness::{job, run_clean, seeds};

const RANKS: usize = 5;
/// More frames than a coordinator sends in `agree_and_shrink`.
const STEP_COUNT: usize = 28;

/// Two decisions, and the members of the new communicator.
async fn agree_and_shrink(comm: &Comm, dissenter: usize) -> (bool, Vec<usize>, bool) {
    let first = comm.agree(comm.rank() != dissenter).await.unwrap();
    let survivors = comm.shrink().await.unwrap();
    // This one runs only if all have the same context.
    let second = survivors.agree(true).await.unwrap();
    (first, survivors.group().job_ranks().collect(), second)
}

/// Runs it with each of `victims` dying after so many frames, and returns how many did die.
fn check_deaths(seed: u64, victims: &[(usize, usize)]) -> usize {
    let dissenter = seed as usize % (RANKS + 1);
    let find_victim = |rank| victims.iter().find(|victim| victim.0 == rank);
    let run = job(RANKS, seed).run(async |comm, control: Control| {
        find_victim(comm.rank()).inspect(|victim| control.die_after_frames(victim.1));
        let result = agree_and_shrink(&comm, dissenter).await;
        // On odd seeds ranks leave at once, while others may still need their answers.
        if seed.is_multiple_of(2) || find_victim(comm.rank()).is_some() {
            control.settle().await;
        }
        result
    });
    let results = run.unwrap_or_else(|failure| panic!("{failure}, killing {victims:?}")).results;
    let mut decided = results.iter().flatten();
    let expected = decided.next().expect("some ranks survive");
    assert!(decided.all(|result| result == expected), "seed {seed}, {victims:?}: {results:?}");
    for rank in (0..RANKS).filter(|&rank| find_victim(rank).is_none()) {
        assert!(results[rank].is_some() && expected.1.contains(&rank), "{results:?}");
        assert!(!(expected.0 && rank == dissenter), "the flag of rank {rank} is lost");
    }
    assert!(expected.2 && (expected.0 || dissenter < RANKS));
    for &(rank, _) in victims.iter().filter(|victim| victim.1 == 0) {
        assert!(!expected.1.contains(&rank), "rank {rank} never took part, but is in {expected:?}");
    }
    results.iter().filter(|result| result.is_none()).count()
}

#[test]
fn one_rank_dies_at_every_step() {
    for (seed, rank) in seeds(4).flat_map(|seed| (0..RANKS).map(move |rank| (seed, rank))) {
        // The first step at which the rank has sent all its frames ends the series.
        let is_killed = |&step: &usize| check_deaths(seed, &[(rank, step)]) == 1;
        assert_matches!((0..=STEP_COUNT + 8).take_while(is_killed).count(), 4..=STEP_COUNT);
    }
}

#[test]
fn two_coordinators_die_at_every_pair_of_steps() {
    for round in seeds(1) {
        for (seed, index) in (round * 1000..).zip(0..STEP_COUNT * STEP_COUNT) {
            check_deaths(seed, &[(0, index / STEP_COUNT), (1, index % STEP_COUNT)]);
        }
    }
}

#[test]
fn three_ranks_die_at_random_steps() {
    for seed in seeds(600) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let ranks = if seed % 4 < 2 { vec![0, 1, 2] } else { rng.choose_multiple(0..RANKS, 3) };
        let victims: Vec<_> = ranks.into_iter().map(|rank| (rank, rng.usize(..16))).collect();
        check_deaths(seed, &victims);
    }
}

#[test]
fn a_revocation_reaches_all_even_if_its_sender_dies_half_way() {
    for seed in seeds(60) {
        let run = job(RANKS, seed).run(async |comm, control| {
            if comm.rank() == 0 {
                control.die_after_frames(1 + seed as usize % 4);
                comm.revoke();
                return control.settle().await;
            }
            let next = 1 + comm.rank() % (RANKS - 1);
            let unreceived = comm.isend(vec![7u64; 100], next, 1);
            let result = comm.recv::<u8>(next, 0).await;
            assert_matches!(result, Err(Error::Revoked { rank: 0, .. }));
            assert!(comm.is_revoked());
            drop(unreceived.await);
            assert!(comm.agree(true).await.unwrap());
            control.settle().await;
            comm.finalize().await.unwrap();
        });
        // A frame that was in flight on a socket is lost with its sender, and then nobody is told.
        if let Err(failure) = run {
            assert_eq!(failure.cause.matches("a receive at").count(), RANKS - 1, "{failure}");
        }
    }
}

#[test]
fn a_revocation_ends_the_messages_of_a_communicator_that_has_lost_a_rank() {
    for seed in seeds(20) {
        let run = job(4, seed).run(async |comm, control| {
            if comm.rank() == 3 {
                control.kill(3, Duration::ZERO);
                std::future::pending::<()>().await;
            }
            assert_matches!(comm.allreduce(&1, Sum).await, Err(Error::RankLost { rank: 3, .. }));
            control.settle().await;
            assert_eq!(comm.failed_ranks(), [3]);
            comm.acknowledge_failures(&comm.failed_group());
            control.settle().await;
            match comm.rank() {
                0 => comm.revoke(),
                _ => assert_matches!(comm.recv::<u8>(Any, 0).await, Err(Error::Revoked { .. })),
            }
            let survivors = comm.shrink().await.unwrap();
            survivors.allreduce(&1, Sum).await.unwrap()
        });
        assert_eq!(run.unwrap().results, [Some(3), Some(3), Some(3), None]);
    }
}

#[test]
fn agreements_overlap_and_each_group_gets_the_other_groups_flags() {
    for seed in seeds(20) {
        run_clean(&job(5, seed), async |comm, _| {
            let (none, parity) = (rankwise::Group::empty(), comm.rank() % 2);
            let [first, second] =
                [1, 2].map(|it| comm.start_agreement(!(it << comm.rank()), &none));
            assert_eq!((second.await.unwrap().flags, first.await.unwrap().flags), (!62, !31));

            let half = comm.split(Some(parity), 0).await.unwrap().unwrap();
            let inter = half.intercomm(0, comm, 1 - parity, 0).await.unwrap();
            assert_eq!(inter.agree(parity == 0).await.unwrap(), parity == 1);
            assert_eq!(inter.shrink().await.unwrap().remote_size(), 2 + parity);

            let mixed = match parity {
                0 => comm.agree(true).await.map(drop),
                _ => comm.shrink().await.map(drop),
            };
            assert!(mixed.unwrap_err().to_string().contains("agree and others shrink"));
        });
    }
}
