//! Shared buffers: results do not depend on where a buffer lies, whatever becomes of its future.

use std::pin::pin;
use std::time::Duration;

use rankwise::op::{Min, Sum};
use rankwise::sim::{Control, Sim};
use rankwise::{Comm, Error, Layout, Shared, View, ViewMut};

use crate::harness::{
    Fate, any_length, give_up_after, job, message, poll_once, run, run_clean, seeds, tangle,
};

fn create_shared(comm: &Comm, values: &[u64]) -> Shared<u64> {
    let mut buffer = comm.alloc_shared(values.len()).unwrap();
    buffer.copy_from_slice(values);
    buffer
}

/// Two ranks on one host.
fn create_pair(seed: u64) -> Sim {
    job(2, seed).hosts(|_| 0)
}

/// `values` in a shared buffer or in an ordinary one, as the seed has it.
fn create_either(
    comm: &Comm,
    control: &Control,
    values: &[u64],
) -> Box<dyn std::ops::DerefMut<Target = [u64]>> {
    match control.random(2) {
        0 => Box::new(values.to_vec()),
        _ => Box::new(create_shared(comm, values)),
    }
}

#[test]
fn collectives_give_the_same_results_with_any_mix_of_buffers() {
    let algorithms = [
        "",
        "allreduce=ring,bcast=binomial,allgather=ring",
        "allreduce=scatter_allgather,reduce=pipeline,alltoall=bruck",
    ];
    let mut single_copy_count = 0;
    for seed in seeds(36) {
        let (size, len) = (2 + seed as usize % 4, [1, 40, 150][seed as usize / 4 % 3]);
        let sim = job(size, seed).algorithm(algorithms[seed as usize / 12 % 3]);
        let counts = run_clean(&sim, async |comm, control| {
            let (root, values) = (seed as usize % size, message(comm.rank(), len * size));
            let mut results = Vec::new();
            for is_mixed in [false, true] {
                let create = |values: &[u64]| {
                    if is_mixed {
                        create_either(comm, control, values)
                    } else {
                        Box::new(values.to_vec())
                    }
                };
                let (input, mut outputs) = (create(&values), [(); 8].map(|()| create(&values)));
                let [a, b, c, d, e, f, g, h] = outputs.each_mut().map(|it| &mut it[..]);
                control.pause().await;
                comm.allreduce_into(&input[..], a, Sum).await.unwrap();
                comm.allreduce_in_place(b, tangle).await.unwrap();
                comm.bcast(c, root).await.unwrap();
                comm.reduce_in_place(d, Sum, root).await.unwrap();
                control.pause().await;
                comm.allgather_into(&input[..len], e).await.unwrap();
                comm.alltoall_into(&input[..], f).await.unwrap();
                comm.scan_into(&input[..], g, tangle).await.unwrap();
                comm.gather_into(&input[..len], h, root).await.unwrap();
                results.push(outputs.map(|it| it.to_vec()));
            }
            assert!(results[0] == results[1]);
            comm.stats().single_copy.messages
        });
        single_copy_count += counts.iter().sum::<u64>();
    }
    assert!(single_copy_count > 0);
}

#[test]
fn layouts_are_copied_from_one_to_the_other() {
    let create_rows =
        |count, width, stride| Layout::vector(count, width, stride, &Layout::of::<u64>()).unwrap();
    for seed in seeds(12) {
        run_clean(&Sim::new(2).seed(seed).hosts(|_| 0), async |comm, _| {
            let mut buffer = create_shared(comm, &message(comm.rank(), 2000));
            if comm.rank() == 0 {
                comm.ssend(&View::new(&buffer, 1, &create_rows(6, 100, 300)).unwrap(), 1, 0)
                    .await
                    .unwrap();
                return assert_eq!(comm.stats().single_copy.bytes, 4800);
            }
            comm.recv_into(
                &mut ViewMut::new(&mut buffer, 1, &create_rows(4, 150, 200)).unwrap(),
                0,
                0,
            )
            .await
            .unwrap();
            let (sent, mut expected) = (message(0, 2000), message(1, 2000));
            (0..600).for_each(|index| {
                expected[index / 150 * 200 + index % 150] = sent[index / 100 * 300 + index % 100]
            });
            assert!(buffer == expected);
        });
    }
}

#[test]
fn sends_that_precede_their_receives_finish_as_ordinary_ones_do() {
    for seed in seeds(30) {
        run_clean(&Sim::new(2).seed(seed).hosts(|_| 0), async |comm, _| {
            let (rank, mut buffer) =
                (comm.rank(), create_shared(comm, &message(comm.rank(), 1500)));
            comm.send(&buffer, 1 - rank, 0).await.unwrap();
            comm.recv_into(&mut buffer, 1 - rank, 0).await.unwrap();
            assert!(buffer == message(1 - rank, 1500));
        });
    }
}

#[test]
fn a_dropped_send_delivers_what_its_buffer_held_and_a_dropped_receive_loses_nothing() {
    for seed in seeds(200) {
        run_clean(&create_pair(seed), async |comm, control| {
            for name in 0..4 {
                let expected = message(name, [40, 300, 1500, 1][name]);
                let mut buffer = create_shared(comm, &expected);
                if comm.rank() == 0 {
                    give_up_after(
                        (1 + control.random(8), Fate::Dropped),
                        control,
                        comm.send(&buffer, 1, 0),
                    )
                    .await
                    .transpose()
                    .unwrap();
                    buffer.fill(0);
                    continue;
                }
                loop {
                    buffer.fill(0);
                    let receive = comm.recv_into(&mut buffer, 0, 0);
                    if give_up_after((1 + control.random(6), Fate::Dropped), control, receive)
                        .await
                        .transpose()
                        .unwrap()
                        .is_some()
                    {
                        break;
                    }
                }
                assert!(buffer == expected);
            }
        });
    }
}

#[test]
fn receives_that_are_each_dropped_after_one_poll_get_an_offered_message() {
    for seed in seeds(60) {
        run_clean(&create_pair(seed), async |comm, control| {
            let expected = message(0, 40_000);
            if comm.rank() == 0 {
                return comm.send(&create_shared(comm, &expected), 1, 0).await.unwrap();
            }
            let mut buffer = vec![0; expected.len()];
            while poll_once(pin!(comm.recv_into(&mut buffer, 0, 0))).await.is_none() {
                control.pause().await;
            }
            assert!(buffer == expected);
        });
    }
}

#[test]
fn a_forgotten_send_never_delivers_what_its_buffer_holds_later() {
    let mut delivered_count = 0;
    for seed in seeds(120) {
        let results = run(&create_pair(seed), async |comm, control| {
            let mut buffer = create_shared(comm, &message(comm.rank(), 1500));
            if comm.rank() == 0 {
                give_up_after(
                    (1 + control.random(12), Fate::Forgotten),
                    control,
                    comm.send(&buffer, 1, 0),
                )
                .await;
                buffer.fill(0);
                control.settle().await;
                return false;
            }
            control.pause().await;
            let is_delivered = comm.recv_into(&mut buffer, 0, 0).await.is_ok();
            assert!(!is_delivered || buffer == message(0, 1500));
            is_delivered
        });
        delivered_count += u64::from(results[1]);
    }
    assert!((1..seeds(120).end).contains(&delivered_count));
}

#[test]
fn a_cancelled_offer_is_either_withdrawn_or_delivered() {
    for seed in seeds(100) {
        run_clean(&create_pair(seed), async |comm, control| {
            if comm.rank() == 0 {
                let mut sending = comm.isend(create_shared(comm, &message(0, 1500)), 1, 0);
                control.pause().await;
                sending.cancel_send();
                let is_cancelled = sending.await.is_err();
                return comm.send(&is_cancelled, 1, 1).await.unwrap();
            }
            control.pause().await;
            let mut receiving = comm.irecv::<u64>(0, 0);
            if comm.recv::<bool>(0, 1).await.unwrap().0[0] {
                assert!(poll_once(pin!(&mut receiving)).await.is_none());
            } else {
                assert!(receiving.await.unwrap().0 == message(0, 1500));
            }
        });
    }
}

#[test]
fn a_dropped_collective_never_gives_another_rank_what_its_buffer_holds_later() {
    for seed in seeds(120) {
        run(&job(3, seed).hosts(|_| 0), async |comm, control| {
            let (input, mut sums) =
                (&mut create_shared(comm, &[1; 1500]), create_shared(comm, &[0; 1500]));
            let reducing = comm.allreduce_into(input, &mut sums, Sum);
            let result = match comm.rank() {
                0 => {
                    give_up_after((1 + control.random(10), Fate::Dropped), control, reducing).await
                }
                _ => Some(reducing.await),
            };
            match result {
                Some(Ok(())) => assert!(sums == [3; 1500]),
                Some(Err(error)) => {
                    assert!(matches!(error, Error::Abandoned { rank: 0, .. }), "{error}")
                }
                None => {}
            }
            [input, &mut sums].into_iter().for_each(|buffer| buffer.fill(7));
            control.settle().await;
        });
    }
}

#[test]
fn a_peer_that_is_killed_at_any_step_gives_an_error_or_the_right_data() {
    for seed in seeds(150) {
        let run = job(3, seed).hosts(|_| 0).run(async |comm, control| {
            if comm.rank() == 0 {
                control
                    .kill(1, Duration::from_nanos(control.random(1 << control.random(17)) as u64));
            }
            let (right, left) = ((comm.rank() + 1) % 3, (comm.rank() + 2) % 3);
            let len = any_length(&control);
            let sending = comm.isend(create_shared(&comm, &message(comm.rank(), len)), right, 0);
            let summing = comm.iallreduce_in_place(create_shared(&comm, &[1; 1500]), Sum);
            let results = [
                comm.recv::<u64>(left, 0)
                    .await
                    .map(|(data, _)| assert!(data == message(left, data.len()))),
                sending.await.map(drop),
                summing.await.map(|sums| assert!(sums == [3; 1500])).map_err(Error::from),
            ];
            results.into_iter().filter_map(Result::err).for_each(|error| {
                assert!(matches!(error, Error::RankLost { rank: 1, .. }), "{error}")
            });
            control.settle().await;
        });
        run.unwrap();
    }
}

#[test]
fn a_receive_or_collective_that_is_no_longer_polled_holds_up_no_sender() {
    for seed in seeds(60) {
        run_clean(&create_pair(seed).budget(1 << 20), async |comm, control| {
            let (expected, other) = (message(0, 40_000), comm.dup().await.unwrap());
            let mut buffer = create_shared(comm, &message(comm.rank(), 40_000));
            {
                let mut call = pin!(async {
                    match (seed % 3, comm.rank()) {
                        (0, 0) => comm.send(&buffer, 1, 0).await,
                        (0, _) => comm.recv_into(&mut buffer, 0, 0).await.map(drop),
                        (1, _) => comm.bcast(&mut buffer, 0).await,
                        _ => comm.reduce_in_place(&mut buffer, Min, 1).await.map(drop),
                    }
                });
                let result = match comm.rank() {
                    0 => Some(call.as_mut().await),
                    _ => poll_once(call.as_mut()).await,
                };
                if comm.rank() == 0 {
                    other.send(&1u8, 1, 0).await.unwrap();
                } else {
                    other.recv::<u8>(0, 0).await.unwrap();
                }
                control.pause().await;
                match result {
                    Some(result) => result.unwrap(),
                    None => call.await.unwrap(),
                }
            }
            let own = message(comm.rank(), 40_000).into_iter().zip(&expected);
            let combine = |(own, &sent): (u64, _)| if seed % 3 == 2 { own.min(sent) } else { sent };
            assert!(own.map(combine).eq(buffer));
        });
    }
}
