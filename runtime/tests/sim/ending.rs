//! Ranks that are killed or leave early, and what `finalize` reports.

use std::time::Duration;

use rankwise::op::Sum;
use rankwise::{Any, Comm, Error, Result};

use crate::harness::*;

/// Rounds of every kind of traffic, until one fails. No round may give wrong data.
async fn busy(comm: &Comm, seed: u64) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    let (left, right) = ((rank + size - 1) % size, (rank + 1) % size);
    for round in 0..4 {
        let len = LENGTHS[(seed as usize / 4 + round) % 6];
        let (own, mut got) = (message(rank, len), vec![0; len]);
        let pending = comm.iallreduce(own.clone(), tangle);
        comm.sendrecv_into(&own, right, 0, &mut got, left, 0).await?;
        assert!(got == message(left, len));
        got.clone_from(&own);
        comm.bcast(&mut got, round % size).await?;
        assert!(got == message(round % size, len));
        comm.allreduce_into(&vec![1u64; len], &mut got, Sum).await?;
        assert!(got.iter().all(|&sum| sum == size as u64));
        pending.await?;
    }
    comm.barrier().await
}

#[test]
fn a_rank_killed_at_any_moment_leaves_nobody_waiting_and_nobody_with_wrong_data() {
    let mut noticed = 0;
    for seed in seeds(400) {
        let size = 2 + seed as usize / 4 % 5;
        let run = job(size, seed).run(async |comm, control| {
            if comm.rank() == 0 {
                let after = control.random(200 << control.random(11)) as u64;
                control.kill(control.random(size - 1), Duration::from_nanos(after));
            }
            let result = busy(&comm, seed).await;
            result.and(comm.finalize().await)
        });
        let results = run.unwrap().results;
        let victim = results.iter().position(Option::is_none);
        let errors: Vec<_> = results.into_iter().flatten().filter_map(Result::err).collect();
        // A survivor that gives up is missed in its turn.
        let is_loss = |e: &Error| matches!(e, Error::RankLost { .. } | Error::RankFinalized { .. });
        let blames = |e: &Error| matches!(e, Error::RankLost { rank, .. } if Some(*rank) == victim);
        assert!(errors.iter().all(is_loss), "seed {seed}: {errors:?}");
        assert!(errors.is_empty() || errors.iter().any(blames), "seed {seed}: {errors:?}");
        noticed += usize::from(!errors.is_empty());
    }
    assert!(noticed > 100, "only {noticed} kills came in time");
}

#[test]
fn what_a_killed_rank_sent_comes_once_and_in_order_and_the_survivors_carry_on() {
    for seed in seeds(300) {
        let sent = |name: usize| message(name, 1 + LENGTHS[5 - name % 3]);
        let run = job(3, seed).run(async |comm, control| {
            if comm.rank() == 2 {
                (0..6).for_each(|name| drop(comm.isend(sent(name), 0, 0)));
                control
                    .kill(2, Duration::from_nanos(control.random(64 << control.random(10)) as u64));
                return std::future::pending().await;
            }
            if comm.rank() == 0 {
                control.pause().await;
                let (mut next, mut errors) = (0, 0);
                for _ in 0..8 {
                    let mut buffer = vec![0u64; 1501];
                    match comm.recv_into(&mut buffer, 2, 0).await {
                        Ok(status) => {
                            let name = (buffer[0] >> 32) as usize - 1;
                            assert!(name >= next && buffer[..status.count::<u64>()] == sent(name));
                            assert!(name == next || errors > 0);
                            next = name + 1;
                        }
                        Err(Error::RankLost { rank: 2, .. }) => errors += 1,
                        Err(error) => panic!("{error}"),
                    }
                }
            }
            control.settle().await;
            let other = 1 - comm.rank();
            assert!(comm.sendrecv(&sent(0), other, 0, other, 0).await.unwrap().0 == sent(0));
            assert!(matches!(comm.recv::<u64>(Any, 0).await, Err(Error::RankLost { rank: 2, .. })));
            assert!(matches!(comm.barrier().await, Err(Error::RankLost { rank: 2, .. })));
            comm.finalize().await.unwrap();
        });
        run.unwrap();
    }
}

#[test]
fn a_program_that_forgets_finalize_loses_no_completed_send() {
    for seed in seeds(200) {
        run(&job(4, seed), async |comm, control| {
            let sent = |name: usize| message(name, LENGTHS[(name + seed as usize / 4) % 6]);
            for name in 0..3 {
                control.pause().await;
                if comm.rank() > 0 {
                    comm.send(&sent(name), 0, 0).await.unwrap();
                    continue;
                }
                for from in 1..4 {
                    assert!(comm.recv::<u64>(from, 0).await.unwrap().0 == sent(name));
                }
            }
            if comm.rank() == 0 {
                assert!(matches!(comm.recv::<u64>(Any, 0).await, Err(Error::RankLost { .. })));
            }
        });
    }
}

#[test]
fn ranks_that_finalize_and_ranks_that_just_exit_all_get_out() {
    for seed in seeds(150).chain([1022]) {
        run(&job(4, seed), async |comm, control| {
            busy(comm, seed % 4).await.unwrap();
            control.pause().await;
            if control.random(1) == 0 {
                comm.finalize().await.unwrap();
            }
        });
    }
}

#[test]
fn finalize_delivers_what_is_queued_and_reports_what_nobody_received() {
    for seed in seeds(100) {
        let results = run(&job(3, seed), async |comm, control| {
            control.pause().await;
            match comm.rank() {
                0 => drop([1, 2, 2].map(|to| comm.isend(message(0, 300), to, 7))),
                1 => assert!(comm.recv::<u64>(0, 7).await.unwrap().0 == message(0, 300)),
                _ => {}
            }
            let result = comm.finalize().await;
            assert_eq!(comm.send(&0u8, 0, 0).await, Err(Error::Finalized));
            result
        });
        assert!(matches!(results[0], Ok(()) | Err(Error::RankFinalized { rank: 2, waiting: 0 })));
        let first = "300 x u64 from rank 0 with tag 7 on world".into();
        assert_eq!(results[1..], [Ok(()), Err(Error::Unreceived { rank: 2, count: 2, first })]);
    }
}

#[test]
fn a_message_that_is_claimed_or_misfits_at_finalize_is_reported_and_its_sender_is_let_go() {
    for seed in seeds(80) {
        let results = run(&job(2, seed), async |comm, control| {
            control.pause().await;
            let (mut _claimed, mut _misfit) = (None, None);
            match comm.rank() {
                0 => drop(comm.issend(message(0, 300), 1, 0)),
                _ if seed / 4 % 2 == 0 => _claimed = Some(comm.mprobe(0, 0).await.unwrap()),
                _ => _misfit = Some(comm.irecv::<f32>(0, 0)),
            }
            comm.finalize().await
        });
        assert_eq!(results[0], Err(Error::RankFinalized { rank: 1, waiting: 0 }));
        assert!(matches!(results[1], Err(Error::Unreceived { count: 1, .. })), "{results:?}");
    }
}

#[test]
fn a_call_that_waits_for_a_rank_in_finalize_fails() {
    for seed in seeds(120) {
        run(&job(2, seed), async |comm, control| {
            control.pause().await;
            if comm.rank() == 1 {
                let error = match seed / 4 % 4 {
                    0 => comm.recv::<u8>(0, 0).await.map(drop),
                    1 => comm.probe(0, Any).await.map(drop),
                    2 => comm.ssend(&0u8, 0, 0).await,
                    _ => comm.barrier().await,
                };
                let text = error.unwrap_err().to_string();
                assert!(text.contains("rank 0") && text.contains("finalize"), "{text}");
            }
            drop(comm.finalize().await);
        });
    }
}

#[test]
fn a_frame_that_a_kill_cuts_short_is_not_taken_for_a_second_message() {
    for seed in seeds(100) {
        let sim = rankwise::sim::Sim::new(2).seed(seed).hosts(|rank| rank);
        let run = sim.run(async |comm, control| {
            if comm.rank() == 1 {
                (0..8).for_each(|tag| drop(comm.isend(message(0, 300), 0, tag)));
                control.kill(1, Duration::from_nanos(control.random(30_000) as u64));
                return std::future::pending().await;
            }
            control.settle().await;
            let found: Vec<_> = std::iter::from_fn(|| comm.improbe(1, Any).ok()?).collect();
            assert!(found.iter().zip(0..).all(|(message, tag)| message.status().tag == tag));
        });
        run.unwrap();
    }
}
