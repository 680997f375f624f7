//! Promises 1 and 2: futures that are dropped, forgotten or no longer polled.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;

use futures_util::future::poll_immediate;
use rankwise::{Any, Comm, Result};
use rankwise_tests::aside::Aside;
use rankwise_tests::pattern::{assert_same, pattern};

/// A small, a streamed and a rendezvous message.
const LENGTHS: [usize; 3] = [3, 100_000, 600_000];

/// Polls `future` this often at most, and gives it back if it is not finished.
async fn poll_times<F: Future>(future: F, polls: usize) -> Result<F::Output, Pin<Box<F>>> {
    let mut future = Box::pin(future);
    for _ in 0..polls {
        if let Some(output) = poll_immediate(&mut future).await {
            return Ok(output);
        }
        tokio::task::yield_now().await;
    }
    Err(future)
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_send_is_delivered_if_and_only_if_it_was_polled(comm: Comm) -> Result<()> {
    for data in LENGTHS.map(|len| pattern(0, len)) {
        for polls in 0..6 {
            if comm.rank() == 0 {
                let mut lent = data.clone();
                drop(poll_times(comm.send(&lent, 1, polls), polls as usize).await);
                drop(poll_times(comm.ssend(&lent, 1, polls), polls as usize).await);
                lent.fill(0);
                drop(comm.isend(data.clone(), 1, polls));
                continue;
            }
            for _ in 0..if polls == 0 { 1 } else { 3 } {
                let (got, status) = comm.recv(0, Any).await?;
                assert_eq!(status.tag, polls);
                assert_same(&got, &data);
            }
        }
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_receive_dropped_after_any_poll_puts_its_message_back(comm: Comm) -> Result<()> {
    for data in LENGTHS.map(|len| pattern(0, len)) {
        for polls in 0..8 {
            comm.barrier().await?;
            if comm.rank() == 0 {
                tokio::try_join!(biased; comm.send(&data, 1, 0), comm.send(&1u32, 1, 0))?;
                continue;
            }
            let mut buffer = vec![0; data.len()];
            drop(comm.irecv::<u32>(0, 0));
            if poll_times(comm.recv_into(&mut buffer, Any, 0), polls).await.is_err() {
                buffer = comm.recv(0, 0).await?.0;
            }
            assert_same(&buffer, &data);
            assert_eq!(comm.recv::<u32>(0, 0).await?.0, [1]);
        }
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp], flavor = multi_thread)]
async fn a_receive_cancelled_from_another_task_leaves_its_message(comm: Comm) -> Result<()> {
    let (other, clone) = (1 - comm.rank(), comm.clone());
    let (posted, wait) = tokio::sync::oneshot::channel();
    let task = tokio::spawn(async move {
        let both = (clone.recv::<u8>(Any, 0), clone.recv_value::<String>(other, 1));
        tokio::join!(biased; both.0, both.1, async { posted.send(()) })
    });
    wait.await.unwrap();
    task.abort();
    assert!(task.await.unwrap_err().is_cancelled());
    comm.barrier().await?;

    comm.send(&5u8, other, 0).await?;
    comm.send_value("five", other, 1).await?;
    assert_eq!(comm.recv::<u8>(Any, 0).await?.0, [5]);
    assert_eq!(comm.recv_value::<String>(other, 1).await?.0, "five");
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_future_that_is_no_longer_polled_holds_up_nobody(comm: Comm) -> Result<()> {
    let (other, aside) = (1 - comm.rank(), Aside::open(&comm));
    for data in LENGTHS.map(|len| pattern(0, len)) {
        let mut buffer = vec![0; data.len()];
        let receive = poll_times(comm.recv_into(&mut buffer, other, 0), 1).await.err().unwrap();
        aside.signal();
        aside.wait();
        let send = poll_times(comm.send(&data, other, 0), 1).await;

        assert_same(&comm.sendrecv(&data, other, 1, other, 1).await?.0, &data);

        let send = async {
            match send {
                Ok(result) => result,
                Err(unfinished) => unfinished.await,
            }
        };
        tokio::try_join!(send, receive)?;
        assert_same(&buffer, &data);
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn the_buffer_of_a_forgotten_receive_is_never_written(comm: Comm) -> Result<()> {
    let other = 1 - comm.rank();
    for data in LENGTHS.map(|len| pattern(0, len)) {
        let mut buffer = vec![7u32; data.len()];
        std::mem::forget(poll_times(comm.recv_into(&mut buffer, other, 0), 2).await);
        comm.barrier().await?;
        comm.isend(data.clone(), other, 0).await?;
        assert_same(&comm.sendrecv(&data, other, 0, other, 0).await?.0, &data);
        assert!(buffer == vec![7; data.len()]);
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn the_buffer_of_a_forgotten_send_is_never_read(comm: Comm) -> Result<()> {
    let other = 1 - comm.rank();
    // So large that freeing it unmaps it, and a later read faults.
    let data = vec![0u8; 64 << 20];
    std::mem::forget(poll_times(comm.send(&data, other, 0), 1).await);
    drop(data);
    comm.barrier().await?;
    let receiving = comm.irecv::<u8>(other, 0);
    for value in 0..100u8 {
        assert_eq!(comm.sendrecv(&value, other, 1, other, 1).await?.0, [value]);
    }
    let (finalized, received) = tokio::join!(comm.finalize(), receiving);
    assert!(received.is_err());
    finalized
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_panic_in_a_scope_delivers_its_sends_and_takes_back_its_receives(
    comm: Comm,
) -> Result<()> {
    let (other, data) = (1 - comm.rank(), pattern(0, 600_000));
    let (mut lent, mut buffer) = (data.clone(), vec![0u32; data.len()]);
    let scope = comm.scope(|s| {
        s.send(&lent, other, 0);
        s.recv_into(&mut buffer, other, 0);
        std::panic::resume_unwind(Box::new(()));
    });
    assert!(catch_unwind(AssertUnwindSafe(|| scope.wait())).is_err());
    lent.fill(0);
    assert_same(&comm.recv(other, 0).await?.0, &data);
    Ok(())
}
