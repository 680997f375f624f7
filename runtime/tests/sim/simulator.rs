//! The simulator itself.

use std::time::Duration;

use rankwise::Any;
use rankwise::sim::{Model, Sim};

use crate::harness::{job, run_clean, seeds};

fn order_of_arrival(seed: u64) -> Vec<(usize, Duration)> {
    let mut results = run_clean(&job(6, seed), async |comm, control| {
        let sending = comm.isend(vec![0u8; 3000], 0, 0);
        let mut order = Vec::new();
        while comm.rank() == 0 && order.len() < 6 {
            match comm.improbe(Any, 0).unwrap() {
                Some(found) => {
                    order.push((found.recv::<u8>().await.unwrap().1.source, control.now()))
                }
                None => control.pause().await,
            }
        }
        sending.await.unwrap();
        order
    });
    results.swap_remove(0)
}

#[test]
fn a_seed_repeats_its_run_and_other_seeds_give_other_orders() {
    let mut orders = std::collections::HashSet::new();
    for seed in seeds(20) {
        let order = order_of_arrival(seed);
        assert_eq!(order, order_of_arrival(seed));
        orders.insert(order.iter().map(|arrival| arrival.0).collect::<Vec<_>>());
    }
    assert!(orders.len() > 10, "{orders:?}");
}

#[test]
fn a_deadlock_is_a_failure_that_names_its_seed_and_the_calls() {
    let run = Sim::new(2).seed(41).run(async |comm, _| comm.ssend(&1u8, 1 - comm.rank(), 0).await);
    let text = run.unwrap_err().to_string();
    assert!(text.starts_with("seed 41: deadlock"), "{text}");
    assert!(text.contains(&format!("rank 1 waits for [a send at {}", file!())), "{text}");
}

#[test]
fn a_panic_and_a_bad_setting_are_failures() {
    let run = Sim::new(3).seed(5).run(async |comm, _| assert!(comm.rank() != 2, "on purpose"));
    assert_eq!(run.unwrap_err().to_string(), "seed 5: rank 2 panicked: on purpose");
    let run = Sim::new(3).algorithm("barrier=none").run(async |_, _| ());
    assert!(run.unwrap_err().cause.contains("none"));
    assert!(Sim::new(0).run(async |_, _| ()).is_err());
}

#[test]
fn three_hundred_ranks_meet_in_a_barrier() {
    let times = run_clean(&job(300, 1).hosts(|rank| rank / 20), async |comm, control| {
        control.pause().await;
        let entered = control.now();
        comm.barrier().await.unwrap();
        (entered, control.now())
    });
    assert!(times.iter().map(|time| time.0).max() <= times.iter().map(|time| time.1).min());
}

/// When the last of `pairs` messages of `bytes` is in, all sent from one host to another.
fn modelled(pairs: usize, bytes: usize) -> Duration {
    let sim = Sim::new(2 * pairs).hosts(|rank| rank / pairs).model(Model::default());
    let times = run_clean(&sim, async |comm, control| {
        match comm.rank().checked_sub(pairs) {
            None => comm.send(&vec![0u8; bytes], comm.rank() + pairs, 0).await.unwrap(),
            Some(from) => drop(comm.recv::<u8>(from, 0).await.unwrap()),
        }
        control.now()
    });
    times.into_iter().max().unwrap()
}

#[test]
fn a_model_charges_latency_and_frames_and_shares_a_hosts_link() {
    let Model { network, link, .. } = Model::default();
    let least = network.latency + 2 * network.per_frame;
    assert!((least..least.mul_f64(1.01)).contains(&modelled(1, 0)));
    for (pairs, bytes) in [(1, 1 << 20), (4, 1 << 20), (1, 2 * network.window_bytes)] {
        let wire = Duration::from_secs_f64((pairs * bytes) as f64 / link);
        assert!((wire..wire.mul_f64(1.2)).contains(&modelled(pairs, bytes)));
    }
}

#[test]
fn an_empty_multicast_that_finds_room_at_its_second_try_is_finished() {
    for seed in seeds(30) {
        let sim = job(4, seed).hosts(|_| 0).algorithm("barrier=direct");
        run_clean(&sim, async |comm, _| comm.barrier().await.unwrap());
    }
}

#[test]
fn a_halted_job_ends_with_the_results_that_it_has() {
    let run = Sim::new(2).run(async |comm, control| match comm.rank() {
        0 => control.halt(),
        _ => std::future::pending().await,
    });
    assert_eq!(run.unwrap().results, [Some(()), None]);
}

#[test]
fn a_model_does_not_wait_for_ever_on_an_operand_that_came_first() {
    let sim = Sim::new(3).hosts(|_| 0).algorithm("allreduce=direct").model(Model::default());
    run_clean(&sim, async |comm, control| {
        control.sleep(Duration::from_millis(comm.rank() as u64)).await;
        assert_eq!(comm.allreduce(&[1u64; 1000], rankwise::op::Sum).await.unwrap(), [3; 1000]);
    });
}
