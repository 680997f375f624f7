//! One communicator, used from synchronous code and by many threads and tasks at once.

use rankwise::testing::TestJob;
use rankwise::{Comm, Result, block_on};
use rankwise_tests::pattern::{assert_same, pattern};

/// Exchanges messages of several sizes with the other of two ranks.
async fn converse(comm: Comm, tag: u32) -> Result<()> {
    let other = 1 - comm.rank();
    for round in 0..60 {
        let data = pattern(u64::from(tag) << 8 | round, [1, 300, 20_000][round as usize % 3]);
        let mut buffer = vec![0; data.len()];
        let (send, receive) =
            (comm.send(&data, other, tag), comm.recv_into(&mut buffer, other, tag));
        futures_util::future::try_join(send, receive).await?;
        assert_same(&buffer, &data);
    }
    Ok(())
}

/// More calls than a tokio task's budget allows, none of which yields to the runtime.
fn converse_blocking(comm: &Comm) -> Result<()> {
    let other = 1 - comm.rank();
    for round in 0..300u32 {
        let sending = comm.isend(vec![round], other, 0);
        assert_eq!(comm.recv::<u32>(other, 0).wait()?.0, [round]);
        sending.wait()?;
    }
    Ok(())
}

#[test]
fn wait_needs_no_runtime() {
    for transport in ["shm", "tcp"] {
        TestJob::new(2).transport(transport).run_process(|| {
            let comm = rankwise::init().wait()?;
            converse_blocking(&comm)?;
            Ok(comm.finalize().wait()?)
        });
    }
}

#[rankwise::test(ranks = 2, transports = [shm, tcp], flavor = [current_thread, multi_thread])]
async fn wait_works_inside_a_runtime(comm: Comm) -> Result<()> {
    converse_blocking(&comm)?;
    let clone = comm.clone();
    tokio::spawn(async move { converse_blocking(&clone) }).await.unwrap()?;
    tokio::task::spawn_blocking(move || converse_blocking(&comm)).await.unwrap()
}

#[rankwise::test(ranks = 2, transports = [shm, tcp], flavor = [current_thread, multi_thread])]
async fn tasks_and_threads_share_a_communicator(comm: Comm) -> Result<()> {
    let mut all = tokio::task::JoinSet::new();
    for tag in 0..9 {
        let conversation = converse(comm.clone(), tag);
        match tag % 3 {
            0 => all.spawn_blocking(|| block_on(conversation)),
            _ => all.spawn(conversation),
        };
    }
    all.join_all().await.into_iter().collect()
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn each_message_goes_to_exactly_one_of_several_receiving_threads(comm: Comm) -> Result<()> {
    if comm.rank() == 0 {
        for value in 0..2000u32 {
            comm.send(&value, 1, 0).await?;
        }
        return Ok(());
    }
    let receive = || (0..500).map(|_| comm.recv::<u32>(0, 0).wait().unwrap().0[0]).collect();
    let shares: [Vec<u32>; 4] = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(receive)).map(|thread| thread.join().unwrap())
    });
    assert!(shares.iter().all(|share| share.is_sorted()));
    let mut all = shares.concat();
    all.sort();
    assert!(all.into_iter().eq(0..2000));
    Ok(())
}
