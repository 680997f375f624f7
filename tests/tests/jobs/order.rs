//! Promise 3: messages match in the order that MPI prescribes.

use futures_util::future::try_join_all;
use rankwise::{Any, Comm, Origin, Result};
use rankwise_tests::pattern::{assert_same, pattern};

/// The tag and payload of each message that `sender` sends.
fn script(sender: usize) -> Vec<(u32, Vec<u32>)> {
    let mut random = fastrand::Rng::with_seed(sender as u64);
    let message = |_| {
        let len = [0, 2, 400, 3000, 20_000][random.usize(..5)];
        (random.u32(..4), pattern(random.u64(..), len))
    };
    (0..150).map(message).collect()
}

// The settings mix eager messages, announced ones and ones that find no tokens.
#[rankwise::test(ranks = 4, transports = [shm, tcp], settings(eager_limit = "16KiB", budget = "256KiB"))]
async fn each_receive_gets_the_oldest_message_that_fits_it(comm: Comm) -> Result<()> {
    if comm.rank() > 0 {
        let send = |(tag, data)| comm.isend(data, 0, tag);
        return try_join_all(script(comm.rank()).into_iter().map(send)).await.map(drop);
    }
    let mut left = [Vec::new(), script(1), script(2), script(3)];
    let mut random = fastrand::Rng::with_seed(0);
    while left.iter().any(|messages| !messages.is_empty()) {
        let sender = random.usize(1..4);
        let Some(&(tag, _)) = random.choice(&left[sender]) else { continue };
        let from = if random.bool() { Origin::Any } else { Origin::Rank(sender) };
        let tag = random.bool().then_some(tag);
        let (got, status) = comm.recv(from, tag).await?;
        assert!(from == Origin::Any || status.source == sender);
        let queue = &mut left[status.source];
        let oldest = queue.iter().position(|message| tag.is_none_or(|tag| tag == message.0));
        let (tag, data) = queue.remove(oldest.unwrap());
        assert_eq!(status.tag, tag);
        assert_same(&got, &data);
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn an_i_call_takes_its_place_at_the_call_and_a_plain_one_at_its_first_poll(
    comm: Comm,
) -> Result<()> {
    let other = 1 - comm.rank();
    let third = comm.recv::<u8>(other, 0);
    let (first, second) = (comm.irecv::<u8>(Any, Any), comm.irecv::<u8>(other, 0));
    comm.barrier().await?;
    let plain = comm.send(&3u8, other, 0);
    let started = (comm.isend(vec![1u8], other, 0), comm.isend(vec![2u8], other, 0));
    tokio::try_join!(plain, started.1, started.0)?;
    assert_eq!([third.await?.0, second.await?.0, first.await?.0], [[3], [2], [1]]);
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn joined_calls_keep_their_order_beyond_a_tasks_budget(comm: Comm) -> Result<()> {
    let (other, values) = (1 - comm.rank(), pattern(0, 1000));
    let sends = try_join_all(values.iter().map(|value| comm.send(value, other, 0)));
    let receives = try_join_all(values.iter().map(|_| comm.recv::<u32>(other, 0)));
    let got: Vec<_> = tokio::try_join!(sends, receives)?.1.iter().map(|got| got.0[0]).collect();
    assert_same(&got, &values);
    Ok(())
}
