//! Every form of send and receive.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::poll_immediate;
use rankwise::{Any, Comm, Result, Status};
use rankwise_tests::aside::Aside;
use rankwise_tests::pattern::{assert_same, pattern};
use rankwise_tests::wait_until;
use serde::{Deserialize, Serialize};

/// Lengths in `u32` around the limits of a ring's frame, of a cell and of an eager message.
pub const LENGTHS: [usize; 9] = [0, 1, 255, 513, 8191, 8193, 100_000, 1 << 19, (1 << 19) + 1];

/// The ranks before and after this one, in a ring.
pub fn neighbours(comm: &Comm) -> (usize, usize) {
    ((comm.rank() + comm.size() - 1) % comm.size(), (comm.rank() + 1) % comm.size())
}

#[rankwise::test(ranks = [1, 3], transports = [shm, tcp])]
async fn every_form_carries_every_length_round_a_ring(comm: Comm) -> Result<()> {
    let (left, right) = neighbours(&comm);
    for len in LENGTHS {
        let (ours, theirs) = (pattern(comm.rank() as u64, len), pattern(left as u64, len));
        let check = |(got, status): (Vec<u32>, Status), tag| {
            assert_same(&got, &theirs);
            assert_eq!((status.source, status.tag, status.count::<u32>()), (left, tag, len));
        };

        check(tokio::try_join!(comm.send(&ours, right, 0), comm.recv(left, 0))?.1, 0);
        check(tokio::try_join!(comm.ssend(&ours[..], right, 1), comm.recv(Any, 1))?.1, 1);
        check(comm.sendrecv(&ours, right, 2, left, Any).await?, 2);

        let mut buffer = vec![0; len];
        let status = comm.sendrecv_into(&ours, right, 3, &mut buffer, left, 3).await?;
        check((buffer, status), 3);

        let mut buffer = ours.clone();
        let status = comm.sendrecv_in_place(&mut buffer, right, 4, left, 4).await?;
        check((buffer, status), 4);

        let receiving = comm.irecv_into(vec![0; len], left, 5);
        assert_same(&comm.isend(ours.clone(), right, 5).await?, &ours);
        check(receiving.await?, 5);

        let sending = comm.issend(Arc::<[u32]>::from(&ours[..]), right, 6);
        check(comm.irecv(left, 6).await?, 6);
        sending.await?;

        let (mut buffer, mut status) = (vec![0; len], Status::EMPTY);
        comm.scope(|s| {
            s.send(&ours, right, 7);
            s.recv_into_with_status(&mut buffer, left, 7, &mut status);
        })
        .await?;
        check((buffer, status), 7);

        let sending = comm.isend(ours.into_boxed_slice(), right, 8);
        assert_eq!(comm.probe(left, Any).await?.count::<u32>(), len);
        check(comm.mprobe(Any, 8).await?.recv().await?, 8);
        sending.await?;
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_shorter_message_fills_the_front_of_the_buffer(comm: Comm) -> Result<()> {
    let (other, mut buffer) = (1 - comm.rank(), [9i16; 4]);
    let status = comm.sendrecv_into(&[1i16, 2], other, 0, &mut buffer, other, 0).await?;
    assert_eq!((buffer, status.count::<i16>()), ([1, 2, 9, 9], 2));
    Ok(())
}

#[rankwise::test(ranks = 1)]
async fn a_peer_of_none_does_nothing(comm: Comm) -> Result<()> {
    let mut buffer = [7u8; 3];
    comm.ssend(&buffer, None, 0).await?;
    assert_eq!(comm.recv_into(&mut buffer, None, 0).await?.source, Status::NOBODY);
    assert!(comm.irecv::<u8>(None, Any).await?.0.is_empty());
    assert_eq!(buffer, [7; 3]);
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_synchronous_send_ends_only_once_its_receive_has_started(comm: Comm) -> Result<()> {
    if comm.rank() == 0 {
        let mut sending = comm.issend(vec![1u8], 1, 0);
        // The answer shows that the message has arrived, and has even been probed.
        comm.recv::<u8>(1, 1).await?;
        assert!(!sending.test());
        comm.send(&0u8, 1, 2).await?;
        sending.await?;
    } else {
        comm.probe(0, 0).await?;
        comm.sendrecv(&0u8, 0, 1, 0, 2).await?;
        comm.recv::<u8>(0, 0).await?;
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_matched_probe_hides_its_message_until_it_is_dropped(comm: Comm) -> Result<()> {
    let other = 1 - comm.rank();
    assert_eq!(comm.iprobe(other, 1)?, None);
    for value in [10u8, 11, 12] {
        comm.send(&value, other, 0).await?;
    }
    let mut first = None;
    wait_until("a message arrives", || {
        first = comm.improbe(other, 0).unwrap();
        first.is_some()
    });
    assert_eq!(comm.recv::<u8>(other, 0).await?.0, [11]);
    drop(first);
    assert_eq!(comm.mprobe(other, 0).await?.irecv_into(vec![0u8]).await?.0, [10]);
    let mut last = 0u8;
    comm.mprobe(other, 0).await?.recv_into(&mut last).await?;
    assert_eq!((last, comm.iprobe(Any, Any)?), (12, None));
    Ok(())
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Task {
    Count(BTreeMap<String, Vec<u32>>),
    Stop,
}

#[rankwise::test(ranks = [1, 2], transports = [shm, tcp])]
async fn serde_values_travel_in_every_form(comm: Comm) -> Result<()> {
    let (left, right) = neighbours(&comm);
    let task = Task::Count([("words".into(), pattern(1, 20_000))].into());
    comm.send_value(&task, right, 0).await?;
    comm.isend_value(&Task::Stop, right, 0).await?;
    comm.send_value("text", right, 0).await?;
    assert!(comm.recv_value::<Task>(left, 0).await?.0 == task);
    assert_eq!(comm.irecv_value::<Task>(left, 0).await?.0, Task::Stop);
    assert_eq!(comm.mprobe(left, 0).await?.recv_value::<String>().await?.0, "text");
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_first_isend_to_a_new_peer_arrives_during_a_computation(comm: Comm) -> Result<()> {
    let aside = Aside::open(&comm);
    for len in [1, 1 << 20] {
        if comm.rank() == 0 {
            let sending = comm.isend(pattern(0, len), 1, 0);
            aside.wait();
            sending.await?;
        } else {
            assert_same(&comm.recv(0, 0).await?.0, &pattern(0, len));
            aside.signal();
        }
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn the_last_send_of_a_burst_arrives_during_a_computation(comm: Comm) -> Result<()> {
    let aside = Aside::open(&comm);
    for _ in 0..20 {
        for value in 0..5u8 {
            match comm.rank() {
                0 => comm.send(&value, 1, 0).await?,
                _ => assert_eq!(comm.recv::<u8>(0, 0).await?.0, [value]),
            }
        }
        if comm.rank() == 0 { aside.wait() } else { aside.signal() }
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [tcp])]
async fn a_lone_send_after_many_pairs_arrives_during_a_computation(comm: Comm) -> Result<()> {
    let (aside, peer) = (Aside::open(&comm), 1 - comm.rank());
    for _ in 0..100 {
        let mut received = [0u8; 2];
        comm.scope(|s| {
            received.iter_mut().for_each(|into| s.recv_into(into, peer, 0));
            [&1u8, &2].into_iter().for_each(|value| s.send(value, peer, 0));
        })
        .await?;
        assert_eq!(received, [1, 2]);
    }
    if comm.rank() == 0 {
        comm.send(&3u8, 1, 0).await?;
        aside.wait();
    } else {
        assert_eq!(comm.recv::<u8>(0, 0).await?.0, [3]);
        aside.signal();
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn the_operations_of_a_scope_advance_while_its_closure_runs(comm: Comm) -> Result<()> {
    let (aside, data) = (Aside::open(&comm), pattern(0, 1 << 20));
    let mut buffer = vec![0; data.len()];
    if comm.rank() == 0 {
        let answer = comm.scope(|s| {
            s.ssend(&data, 1, 0);
            s.recv_into(&mut buffer, 1, 0);
            aside.wait();
            42
        });
        assert_eq!(answer.await?, 42);
    } else {
        comm.recv_into(&mut buffer, 0, 0).await?;
        comm.ssend(&buffer, 0, 0).await?;
        aside.signal();
    }
    assert_same(&buffer, &data);
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp], settings(sync_sends = true))]
async fn the_sync_sends_setting_makes_a_small_send_wait(comm: Comm) -> Result<()> {
    let other = 1 - comm.rank();
    let mut sending = Box::pin(comm.send(&1u8, other, 0));
    assert!(poll_immediate(&mut sending).await.is_none());
    comm.barrier().await?;
    tokio::try_join!(sending, comm.recv::<u8>(other, 0)).map(drop)
}
