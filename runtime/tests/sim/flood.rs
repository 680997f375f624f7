//! Promise 5: unmatched payload stays within the budget.

use std::cell::Cell;

use rankwise::Any;
use rankwise::sim::Sim;

use crate::harness::*;

const BUDGET: usize = 32 << 10;

#[test]
fn a_flood_stays_in_budget_and_a_posted_receive_still_finds_its_message() {
    for seed in seeds(24) {
        let len = |number: usize| LENGTHS[(number * (seed as usize % 3) + seed as usize) % 6];
        run_clean(&Sim::new(4).seed(seed).budget(BUDGET), async |comm, control| {
            if comm.rank() > 0 {
                (0..60).for_each(|n| drop(comm.isend(message(n, len(n)), 0, 0)));
                return comm.send(&message(60, 1500), 0, 1).await.unwrap();
            }
            for _ in 1..4 {
                assert!(comm.recv::<u64>(Any, 1).await.unwrap().0 == message(60, 1500));
            }
            for n in 0..60 {
                let held = control.holdings();
                assert!(held.staged_bytes <= BUDGET && held.incoming == 3 * (60 - n), "{held:?}");
                for from in 1..4 {
                    assert!(comm.recv::<u64>(from, 0).await.unwrap().0 == message(n, len(n)));
                }
            }
        });
    }
}

/// How many of 200 calls rank 0 gets through before rank 1 makes its first, twice over.
fn leads(seed: u64, len: usize, collective: bool) -> [usize; 2] {
    let finished = Cell::new(0);
    let leads = run_clean(&Sim::new(2).seed(seed).budget(BUDGET), async |comm, control| {
        let mut leads = [0; 2];
        for number in 0..400 {
            if comm.rank() == 1 && number % 200 == 0 {
                control.settle().await;
                assert!(control.holdings().staged_bytes <= BUDGET / 2);
                leads[number / 200] = finished.get() - number;
            }
            let mut data = if comm.rank() == 0 { message(number, len) } else { vec![0; len] };
            match (collective, comm.rank()) {
                (true, _) => comm.bcast(&mut data, 0).await.unwrap(),
                (false, 0) => comm.send(&data, 1, 0).await.unwrap(),
                (false, _) => drop(comm.recv_into(&mut data, 0, 0).await.unwrap()),
            }
            assert!(data == message(number, len));
            finished.update(|count| count + usize::from(comm.rank() == 0));
        }
        leads
    });
    leads[1]
}

#[test]
fn a_sender_or_a_root_that_races_ahead_is_held_back_and_gets_its_tokens_again() {
    for seed in seeds(12) {
        let len = [1, 40, 200][seed as usize % 3];
        for lead in leads(seed, len, seed % 2 == 0) {
            assert!(lead > 0 && lead * (8 * len).max(256) <= BUDGET / 2, "seed {seed}: {lead}");
        }
    }
}

#[test]
fn one_sender_may_use_much_more_than_an_equal_share_of_the_budget() {
    const RANK_COUNT: usize = 32;
    // Each costs 448 bytes, so that an equal share is 18 of them and half the budget is 292.
    const MESSAGE_COUNT: u32 = 250;
    for seed in seeds(3) {
        run_clean(&Sim::new(RANK_COUNT).seed(seed).budget(256 << 10), async |comm, _| {
            for number in 0..MESSAGE_COUNT {
                comm.send(&number, (comm.rank() + 1) % RANK_COUNT, 0).await.unwrap();
            }
            for number in 0..MESSAGE_COUNT {
                assert_eq!(comm.recv::<u32>(Any, 0).await.unwrap().0, [number]);
            }
        });
    }
}
