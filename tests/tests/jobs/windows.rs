//! Windows between real processes.

use std::time::{Duration, Instant};

use rankwise::op::Sum;
use rankwise::testing::TestResult;
use rankwise::{Comm, Shared, Window};

#[rankwise::test(ranks = [1, 5], transports = [shm, tcp])]
async fn each_rank_draws_a_ticket(comm: Comm) -> TestResult {
    let (rank, size) = (comm.rank(), comm.size());
    let mut grads: Shared<f32> = comm.alloc_shared(1 << 20)?;
    grads.fill(1.0);
    let grads = comm.iallreduce_in_place(grads, Sum).await?;
    assert_eq!(grads[0], size as f32);

    let mut window: Window<u64> = comm.allocate_window(size + 1).await?;
    let epoch = window.lock_all().await?;
    let ticket = epoch.fetch_op(1, Sum, 0, size).await?;
    epoch.put(&(rank as u64), 0, ticket as usize).await?;
    epoch.close().await?;
    comm.barrier().await?;
    let local = window.lock_local().await?;
    if rank == 0 {
        assert_eq!(local.iter().sum::<u64>(), (size * (size + 1) / 2) as u64);
    }
    Ok(())
}

#[rankwise::test(ranks = 4, transports = [shm, tcp], timeout = "5min")]
async fn concurrent_accumulates_lose_no_update(comm: Comm) -> TestResult {
    async fn run<A: std::alloc::Allocator + Send + 'static>(
        comm: &Comm,
        mut window: Window<u64, A>,
    ) -> TestResult {
        let (epoch, ones) = (window.lock_all().await?, vec![1; 5000]);
        for _ in 0..100 {
            epoch.accumulate(&ones, Sum, 0, 0).await?;
            epoch.fetch_op(1, Sum, 0, 4096).await?;
        }
        epoch.close().await?;
        let (sums, mut expected) = (window.free().await?, vec![400; 5000]);
        expected[4096] = 800;
        assert!(comm.rank() != 0 || sums == expected);
        Ok(())
    }
    run(&comm, comm.allocate_window(5000).await?).await?;
    // Rank 0 updates its own part in place, while its engine does so for the others.
    run(&comm, comm.create_window(vec![0; 5000]).await?).await
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_target_that_makes_no_call_is_served(comm: Comm) -> TestResult {
    let mut window = comm.create_window(vec![0u64; 1]).await?;
    let directory = tempfile::tempdir()?;
    let mut marker = directory.path().join("done");
    comm.bcast_value(&mut marker, 0).await?;
    if comm.rank() == 0 {
        let deadline = Instant::now() + Duration::from_secs(40);
        while !marker.exists() {
            assert!(Instant::now() < deadline, "the origin has not finished");
            std::thread::sleep(Duration::from_millis(5));
        }
        assert_eq!(window.lock_local().await?[0], 20);
    } else {
        for expected in 0..20 {
            let epoch = window.lock(0).await?;
            assert_eq!(epoch.fetch_op(1, Sum, 0, 0).await?, expected);
            epoch.close().await?;
        }
        std::fs::write(marker, "")?;
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp], timeout = "5min")]
async fn long_accesses_arrive_whole(comm: Comm) -> TestResult {
    let (other, numbers) = (1 - comm.rank(), Vec::from_iter(0..3u32 << 20));
    let mut window = comm.create_window(vec![0; numbers.len()]).await?;
    let (epoch, mut fetched) = (window.lock(other).await?, vec![0; numbers.len()]);
    epoch.put(&numbers, other, 0).await?;
    epoch.flush(other).await?;
    epoch.get(&mut fetched, other, 0).await?;
    epoch.close().await?;
    assert!(fetched == numbers && window.free().await? == numbers);
    Ok(())
}
