//! Promise 5: memory stays bounded. And the messages that need a lot of it.

use futures_util::future::poll_immediate;
use rankwise::{Comm, Datatype, Layout, Result, ViewMut};
use rankwise_tests::pattern::element;
use rankwise_tests::process::Process;

fn memory() -> usize {
    Process::current().private_memory()
}

#[rankwise::test(ranks = 2, transports = [shm, tcp], settings(budget = "4MiB"))]
async fn a_flood_is_held_back_and_hides_no_later_message(comm: Comm) -> Result<()> {
    const MESSAGES: u32 = 250;
    let chunk = std::sync::Arc::<[u8]>::from(vec![1; 256 << 10]);
    let before = memory();
    comm.barrier().await?;
    if comm.rank() == 0 {
        let mut flood: Vec<_> =
            (0..MESSAGES).map(|tag| comm.isend(chunk.clone(), 1, tag)).collect();
        comm.sendrecv(&0u8, 1, MESSAGES, 1, 0).await?;
        assert!(!flood.last_mut().unwrap().test());
        comm.barrier().await?;
        return futures_util::future::try_join_all(flood).await.map(drop);
    }
    comm.recv::<u8>(0, MESSAGES).await?;
    let grown = memory().saturating_sub(before);
    assert!(grown < 8 << 20, "{grown} bytes for a flood of 62 MiB");
    comm.send(&0u8, 0, 0).await?;
    comm.barrier().await?;
    for tag in (0..MESSAGES).rev() {
        assert!(comm.recv::<u8>(0, tag).await?.0 == *chunk);
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp], settings(budget = "1MiB"))]
async fn a_flood_of_empty_messages_is_held_back_too(comm: Comm) -> Result<()> {
    let mut sent = 0;
    while comm.rank() == 0 {
        sent += 1;
        assert!(sent < 20_000, "the sender is never held back");
        let mut send = Box::pin(comm.send(&[0u8; 0][..], 1, 0));
        if poll_immediate(&mut send).await.is_none() {
            // After a round trip, only a lack of tokens can still keep it waiting.
            comm.sendrecv(&0u32, 1, 1, 1, 1).await?;
            if poll_immediate(&mut send).await.is_none() {
                return tokio::try_join!(comm.send(&sent, 1, 1), send).map(drop);
            }
        }
    }
    loop {
        sent = comm.recv::<u32>(0, 1).await?.0[0];
        if sent > 0 {
            break;
        }
        comm.send(&0u32, 0, 1).await?;
    }
    for _ in 0..sent {
        comm.recv::<u8>(0, 0).await?;
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Datatype)]
struct Particle {
    charged: bool,
    position: f64,
}

#[rankwise::test(ranks = 2, settings(budget = "256KiB"))]
async fn memory_stays_flat_over_100_000_receives_of_a_derived_type(comm: Comm) -> Result<()> {
    let (mut buffer, mut before) = ([Particle::default(); 3], 0);
    for round in 0..100_000 {
        let particle = Particle { charged: true, position: round.into() };
        if round == 2000 {
            before = memory();
        }
        if comm.rank() == 0 {
            comm.send(&[particle; 2], 1, 0).await?;
        } else {
            let ends = Layout::vector(2, 1, 2, &Layout::of::<Particle>())?;
            comm.recv_into(&mut ViewMut::new(&mut buffer, 1, &ends)?, 0, 0).await?;
            assert_eq!(buffer, [particle, Particle::default(), particle]);
        }
    }
    let grown = memory().saturating_sub(before);
    assert!(grown < 1 << 20, "grew by {grown} bytes");
    Ok(())
}

/// Marks one element in about every megabyte, so that a sender touches few of its pages.
fn marks(len: usize) -> impl Iterator<Item = (usize, u32)> {
    (0..len).step_by(250_007).chain([len - 1]).map(|index| (index, element(0, index) | 1))
}

fn marked(len: usize) -> Vec<u32> {
    let mut data = vec![0; len];
    marks(len).for_each(|(index, value)| data[index] = value);
    data
}

#[rankwise::test(ranks = 2, transports = [shm, tcp], timeout = "10min")]
#[ignore = "needs over 4 GiB of memory"]
async fn heavy_a_message_over_4_gib_arrives(comm: Comm) -> Result<()> {
    let data = marked((1 << 30) + 1_000_003);
    if comm.rank() == 0 {
        return comm.send(&data, 1, 0).await;
    }
    let (got, status) = comm.recv::<u32>(0, 0).await?;
    assert_eq!(status.bytes, size_of_val(&data[..]));
    assert!(got == data);
    Ok(())
}

#[rankwise::test(ranks = 3, transports = [shm, tcp], timeout = "10min")]
#[ignore = "needs over 4 GiB of memory"]
async fn heavy_a_broadcast_of_2_to_the_29_integers_arrives(comm: Comm) -> Result<()> {
    let data = marked(1 << 29);
    let mut buffer = if comm.rank() == 1 { marked(data.len()) } else { vec![0; data.len()] };
    comm.bcast(&mut buffer, 1).await?;
    assert!(buffer == data);
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_burst_of_requests_and_collectives_leaves_no_memory_behind(comm: Comm) -> Result<()> {
    const COUNT: usize = 100_000;
    let (before, other) = (memory(), 1 - comm.rank());
    let mut values = vec![0u32; COUNT];
    comm.scope(|scope| {
        values.iter_mut().for_each(|value| scope.recv_into(value, other, 0));
        (0..COUNT).for_each(|_| scope.send(&7u32, other, 0));
    })
    .await?;
    assert!(values.iter().all(|&value| value == 7));
    let growth = memory().saturating_sub(before);
    assert!(growth < 8 << 20, "{growth} bytes are left");
    // With a scan of all calls for each frame, these would exceed the test's timeout.
    if comm.rank() == 1 {
        comm.recv::<u8>(0, 1).await?;
    }
    let barriers: Vec<_> = (0..COUNT).map(|_| comm.ibarrier()).collect();
    if comm.rank() == 0 {
        comm.send(&0u8, 1, 1).await?;
    }
    for barrier in barriers {
        barrier.await?;
    }
    Ok(())
}
