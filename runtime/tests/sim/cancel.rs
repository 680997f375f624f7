//! Promises 1 and 2: every kind of future, given up after every number of polls.

use std::pin::pin;

use rankwise::sim::Control;
use rankwise::{Any, Comm, Error};

use crate::harness::Fate::{self, Dropped, Forgotten};
use crate::harness::*;

const POLLS: usize = 5;
const SCRIBBLE: u64 = u64::MAX;

/// Calls `visit` with a seed, a length and a number of polls, in all combinations that matter.
fn sweep(mut visit: impl FnMut(u64, usize, usize)) {
    for seed in seeds(4 * POLLS as u64 * LENGTHS.len() as u64) {
        let turn = seed as usize / 4;
        visit(seed, LENGTHS[turn % LENGTHS.len()], turn / LENGTHS.len() % POLLS);
    }
}

const SENDS: usize = 9;

/// Gives up one kind of send of `data` to rank 1, and says whether it had started.
async fn give_up_send(
    (comm, control): (&Comm, &Control),
    kind: usize,
    how: (usize, Fate),
    data: &mut Vec<u64>,
) -> bool {
    let nobody = None::<usize>;
    match kind {
        0 => drop(give_up_after(how, control, comm.send(data, 1, 0)).await),
        1 => drop(give_up_after(how, control, comm.ssend(data, 1, 0)).await),
        2 => drop(give_up_after(how, control, comm.sendrecv(data, 1, 0, nobody, 0)).await),
        3 => drop(give_up_after(how, control, comm.sendrecv(data, 1, 0, 1, 9)).await),
        4 => drop(give_up_after(how, control, comm.sendrecv_in_place(data, 1, 0, 1, 9)).await),
        5 | 6 => {
            let scope = comm.scope(|s| {
                if kind == 5 {
                    s.send(data, 1, 0)
                } else {
                    s.ssend(data, 1, 0)
                }
                control.compute(control.random(12));
            });
            give_up_after(how, control, scope).await;
        }
        7 => drop(give_up_after(how, control, comm.isend(data.clone(), 1, 0)).await),
        _ => drop(give_up_after(how, control, comm.issend(data.clone(), 1, 0)).await),
    }
    how.0 > 0 || kind >= 7
}

#[test]
fn a_dropped_send_is_delivered_intact_and_in_order_if_it_was_polled() {
    sweep(|seed, len, polls| {
        for kind in 0..SENDS {
            let results = run_clean(&job(2, seed), async |comm, control| {
                if comm.rank() == 0 {
                    let mut data = message(0, len);
                    let how = (polls, Dropped);
                    let started = give_up_send((comm, control), kind, how, &mut data).await;
                    data.fill(SCRIBBLE);
                    comm.send(&message(1, 2), 1, 0).await.unwrap();
                    return if started { vec![message(0, len)] } else { vec![] };
                }
                let mut got = Vec::new();
                loop {
                    control.pause().await;
                    match comm.recv::<u64>(0, 0).await.unwrap().0 {
                        last if last == message(1, 2) => return got,
                        other => got.push(other),
                    }
                }
            });
            assert!(results[0] == results[1], "seed {seed}, kind {kind}");
        }
    });
}

#[test]
fn a_forgotten_send_never_reads_its_buffer_again_and_holds_up_no_other() {
    sweep(|seed, len, polls| {
        for kind in 0..SENDS {
            run(&job(2, seed), async |comm, control| {
                if comm.rank() == 0 {
                    let mut data = message(0, len);
                    give_up_send((comm, control), kind, (polls, Forgotten), &mut data).await;
                    data.fill(SCRIBBLE);
                    comm.ssend(&message(1, 1500), 1, 1).await.unwrap();
                    control.settle().await;
                } else {
                    let first = comm.irecv::<u64>(0, 0);
                    assert!(comm.recv::<u64>(0, 1).await.unwrap().0 == message(1, 1500));
                    match first.await {
                        Ok((got, _)) => assert!(got == message(0, len)),
                        // What was never sent, or still needed its buffer, is missed in the end.
                        Err(Error::RankFinalized { rank: 0, .. }) if kind < 7 => {}
                        Err(error) => panic!("{error}"),
                    }
                }
                comm.finalize().await.unwrap();
            });
        }
    });
}

const RECEIVES: usize = 10;

/// Gives up one kind of receive from rank 0, and gives its message if it had finished.
async fn give_up_receive(
    (comm, control): (&Comm, &Control),
    kind: usize,
    how: (usize, Fate),
    buffer: &mut Vec<u64>,
) -> Option<Vec<u64>> {
    let nobody = None::<usize>;
    let filled = match kind {
        0 => return Some(give_up_after(how, control, comm.recv(0, 0)).await?.unwrap().0),
        1 => return Some(give_up_after(how, control, comm.irecv(Any, 0)).await?.unwrap().0),
        2 => {
            let receive = comm.irecv_into(buffer.clone(), 0, 0);
            return Some(give_up_after(how, control, receive).await?.unwrap().0);
        }
        3 => {
            let exchange = comm.sendrecv(&0u64, nobody, 0, 0, 0);
            return Some(give_up_after(how, control, exchange).await?.unwrap().0);
        }
        4 => {
            let found = give_up_after(how, control, comm.mprobe(0, 0)).await?.unwrap();
            return Some(found.recv().await.unwrap().0);
        }
        5 => give_up_after(how, control, comm.recv_into(buffer, Any, 0)).await?.map(drop),
        6 => {
            let receive = comm.mprobe(0, 0).await.unwrap().recv_into(buffer);
            give_up_after(how, control, receive).await?.map(drop)
        }
        7 => {
            let exchange = comm.sendrecv_into(&0u64, nobody, 0, buffer, 0, 0);
            give_up_after(how, control, exchange).await?.map(drop)
        }
        _ => {
            let mut unused = 0u64;
            let scope = comm.scope(|s| {
                s.recv_into(buffer, 0, 0);
                // With this, the scope never ends, though the other receive does.
                s.recv_into(&mut unused, (kind == 9).then_some(1), 9);
                control.compute(control.random(12));
            });
            give_up_after(how, control, scope).await?
        }
    };
    filled.unwrap();
    Some(buffer.clone())
}

#[test]
fn a_dropped_receive_puts_its_message_back_before_later_ones() {
    sweep(|seed, len, polls| {
        for kind in 0..RECEIVES {
            run_clean(&job(2, seed), async |comm, control| {
                if comm.rank() == 0 {
                    for send in [0, 1].map(|name| comm.isend(message(name, len), 1, 0)) {
                        send.await.unwrap();
                    }
                    return;
                }
                let mut buffer = vec![0; len];
                let mut first = None;
                for polls in [polls, control.random(POLLS)] {
                    if first.is_none() {
                        let how = (polls, Dropped);
                        first = give_up_receive((comm, control), kind, how, &mut buffer).await;
                        buffer.fill(SCRIBBLE);
                    }
                }
                control.pause().await;
                let first = match first {
                    Some(first) => first,
                    None => comm.recv(Any, Any).await.unwrap().0,
                };
                assert!(first == message(0, len), "kind {kind}");
                assert!(comm.recv::<u64>(0, Any).await.unwrap().0 == message(1, len));
                assert!(buffer.iter().all(|&element| element == SCRIBBLE));
            });
        }
    });
}

#[test]
fn a_forgotten_receive_never_writes_its_buffer_again_and_holds_up_neither_messages_nor_finalize() {
    sweep(|seed, len, polls| {
        for kind in 0..RECEIVES {
            let results = run(&job(2, seed), async |comm, control| {
                if comm.rank() == 0 {
                    drop(comm.isend(message(0, len), 1, 0));
                    comm.send(&message(1, 1500), 1, 1).await.unwrap();
                    return comm.finalize().await;
                }
                let mut buffer = vec![0; len];
                give_up_receive((comm, control), kind, (polls, Forgotten), &mut buffer).await;
                buffer.fill(SCRIBBLE);
                assert!(comm.recv::<u64>(0, 1).await.unwrap().0 == message(1, 1500));
                let result = comm.finalize().await;
                assert!(buffer.iter().all(|&element| element == SCRIBBLE));
                result
            });
            assert!(matches!(results[0], Ok(()) | Err(Error::RankFinalized { .. })), "{results:?}");
            assert!(matches!(results[1], Ok(()) | Err(Error::Unreceived { .. })), "{results:?}");
        }
    });
}

#[test]
fn receives_dropped_in_any_order_put_their_messages_back_in_order_of_arrival() {
    for seed in seeds(100) {
        run_clean(&job(2, seed), async |comm, control| {
            let sent = |name: usize| message(name, 1 + LENGTHS[(name + seed as usize) % 6]);
            if comm.rank() == 0 {
                (0..6).for_each(|name| drop(comm.isend(sent(name), 1, name as u32 % 2)));
                return control.settle().await;
            }
            let mut receives: Vec<_> = (0..5).map(|_| comm.irecv::<u64>(Any, Any)).collect();
            control.settle().await;
            while !receives.is_empty() {
                drop(receives.swap_remove(control.random(receives.len() - 1)));
            }
            for name in [1, 0, 2, 3, 4, 5] {
                let tag = (name == 1).then_some(1);
                assert!(comm.recv::<u64>(0, tag).await.unwrap().0 == sent(name));
            }
        });
    }
}

#[test]
fn values_and_probes_can_be_dropped_at_every_poll() {
    sweep(|seed, len, polls| {
        run_clean(&job(2, seed), async |comm, control| {
            let (value, how) = (message(0, len), (polls, Dropped));
            if comm.rank() == 0 {
                give_up_after((polls + 1, Dropped), control, comm.send_value(&value, 1, 0)).await;
                return;
            }
            give_up_after(how, control, comm.probe(0, 0)).await;
            let got = match give_up_after(how, control, comm.recv_value(Any, 0)).await {
                Some(got) => got,
                None => comm.recv_value::<Vec<u64>>(0, 0).await,
            };
            assert!(got.unwrap().0 == value);
        });
    });
}

#[test]
fn a_scope_that_panics_delivers_its_sends_and_puts_its_messages_back() {
    sweep(|seed, len, _| {
        run_clean(&job(2, seed), async |comm, control| {
            let other = 1 - comm.rank();
            let (mut data, mut buffer) = (message(comm.rank(), len), vec![0u64; len]);
            {
                let scope = pin!(comm.scope(|s| {
                    s.send(&data, other, 0);
                    s.recv_into(&mut buffer, other, 0);
                    control.compute(control.random(30));
                    std::panic::resume_unwind(Box::new(()))
                }));
                let cx = &mut std::task::Context::from_waker(std::task::Waker::noop());
                let poll = std::panic::AssertUnwindSafe(|| drop(scope.poll(cx)));
                assert!(std::panic::catch_unwind(poll).is_err());
            }
            data.fill(SCRIBBLE);
            buffer.fill(SCRIBBLE);
            assert!(comm.recv::<u64>(other, 0).await.unwrap().0 == message(other, len));
            assert!(buffer.iter().all(|&element| element == SCRIBBLE));
        });
    });
}

#[test]
fn a_detached_receive_that_does_not_fit_lets_its_sender_finish() {
    sweep(|seed, len, _| {
        let results = run(&job(2, seed), async |comm, control| {
            control.pause().await;
            match comm.rank() {
                0 => comm.ssend(&message(0, len + 1), 1, 0).await.unwrap(),
                _ => comm.irecv_into(vec![0u64; len], 0, 0).detach(),
            }
            control.settle().await;
            assert_eq!(control.holdings(), Default::default());
            control.settle().await;
            comm.finalize().await
        });
        assert!(matches!(results[..], [Ok(()), Err(Error::Truncated { .. })]), "{results:?}");
    });
}

#[test]
fn a_send_that_is_cancelled_arrives_exactly_if_it_succeeds() {
    let mut cancelled_count = 0;
    sweep(|seed, len, pause_count| {
        let outcomes = run_clean(&job(2, seed), async |comm, control| {
            for _ in 0..if comm.rank() == seed as usize % 2 { pause_count } else { 0 } {
                control.pause().await;
            }
            if comm.rank() == 1 {
                let (first, status) = comm.recv::<u64>(0, Any).await.unwrap();
                assert!(status.tag == 1 || first == message(0, len));
                if status.tag == 0 {
                    comm.recv::<u64>(0, 1).await.unwrap();
                }
                return status.tag == 0;
            }
            let data = message(0, len);
            let mut request =
                if seed % 3 == 0 { comm.isend(data, 1, 0) } else { comm.issend(data, 1, 0) };
            request.cancel_send();
            let result = request.await;
            assert!(matches!(result, Ok(_) | Err(Error::Cancelled)), "seed {seed}");
            comm.send(&0u64, 1, 1).await.unwrap();
            result.is_ok()
        });
        assert_eq!(outcomes[0], outcomes[1], "seed {seed}");
        cancelled_count += usize::from(!outcomes[0]);
    });
    assert!(cancelled_count > 10, "only {cancelled_count} sends were cancelled");
}
