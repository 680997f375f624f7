//! Buffers in device memory.

#[cfg(feature = "cuda")]
mod cuda;
mod stand_in;
mod suite;

use futures_util::FutureExt;
use rankwise::op::Sum;
use rankwise::testing::{TestJob, TestResult};
use rankwise::{BufferMut, Comm, Datatype, Error, Layout, OwnedBuffer, Result, View};
use stand_in::StandIn;
use suite::FULL;

/// What the suite needs of a device.
trait Gpu {
    type Array: OwnedBuffer<Element = i64> + BufferMut;

    fn array(&self, values: &[i64]) -> Self::Array;
    /// Queues work that overwrites an array, and does not wait for it.
    fn overwrite_later(&self, array: &mut Self::Array, values: &[i64]);
    fn values(&self, array: &Self::Array) -> Vec<i64>;
}

fn numbers(rank: usize, len: usize) -> Vec<i64> {
    (1..=len).map(|n| (n * 100 + rank) as i64).collect()
}

#[track_caller]
fn assert_device_failed<T>(result: Result<T>, culprit: usize) {
    let failure = Error::Device { rank: Some(culprit), cause: "it fell off the bus".into() };
    assert_eq!(result.err(), Some(failure));
}

#[rankwise::test(ranks = [1, 3], transports = [shm, tcp], timeout = "5min")]
async fn the_stand_in_passes_the_suite(comm: Comm) -> TestResult {
    let gpu = StandIn::default();
    suite::messages(&comm, &gpu).await?;
    suite::moves(&comm, &gpu).await?;
    suite::collectives(&comm, &gpu).await
}

#[test]
fn algorithms_that_forward_or_reduce_what_they_received_take_device_memory() {
    for algorithms in [
        "bcast=pipeline,allgather=ring,alltoall=bruck,allreduce=ring",
        "bcast=scatter_allgather,allgather=by_allreduce,reduce=pipeline",
    ] {
        let job = TestJob::new(4).setting("algorithm", algorithms).seed(5);
        job.timeout(std::time::Duration::from_secs(300))
            .run(async |comm| suite::collectives(&comm, &StandIn::default()).await);
    }
}

#[rankwise::test(ranks = 2)]
async fn a_long_message_passes_through_few_chunks_with_copies_under_way(comm: Comm) -> TestResult {
    let gpu = StandIn::default();
    let mut array = gpu.array(&numbers(comm.rank(), 32 * FULL));
    let column = Layout::vector(16 * FULL, 1, 2, &Layout::of::<i64>())?;
    if comm.rank() == 0 {
        comm.send(&array, 1, 0).await?;
        comm.send(&View::within(&array, 0, &column)?, 1, 0).await?;
    } else {
        comm.recv_into(&mut array, 0, 0).await?;
        comm.recv_into(&mut array, 0, 0).await?;
    }
    let state = gpu.state();
    assert_eq!((state.chunks, state.copies), (48, 48));
    assert!(state.deepest >= 2 && state.pinned.len() <= 4);
    Ok(())
}

#[rankwise::test(ranks = 1)]
async fn padding_is_kept_and_bools_are_valid(comm: Comm) -> TestResult {
    #[derive(Clone, Copy, Datatype)]
    #[repr(C)]
    struct Flagged(u8, bool, u32);

    let gpu = StandIn::default();
    let mut array = gpu.of_bytes::<Flagged>(vec![9; 16]);
    let source = gpu.of_bytes::<Flagged>((2..18).collect());
    comm.sendrecv_into(&source, 0, 0, &mut array, 0, 0).await?;
    assert_eq!(array.bytes(), [2, 1, 9, 9, 6, 7, 8, 9, 10, 1, 9, 9, 14, 15, 16, 17]);
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn restarts_read_afresh_and_cancelling_loses_nothing(comm: Comm) -> TestResult {
    let (gpu, len) = (StandIn::default(), 3 * FULL);
    let mut array = gpu.array(&vec![0; len]);
    let mut bcast = comm.bcast_init(array.clone(), 0);
    for round in 0..3 {
        gpu.overwrite_later(&mut array, &numbers(round + 9 * comm.rank(), len));
        bcast.start()?;
        bcast.finish().await?;
        assert!(gpu.values(&array) == numbers(round, len));
    }
    if comm.rank() == 0 {
        assert!(comm.send(&array, 1, 0).now_or_never().is_none());
        gpu.overwrite_later(&mut array, &vec![0; len]);
    } else {
        let mut receiving = comm.irecv_into(gpu.array(&vec![0; len]), 0, 0);
        while !receiving.test() {
            tokio::task::yield_now().await;
        }
        drop(receiving);
        assert!(comm.recv::<i64>(0, 0).await?.0 == numbers(2, len));
    }
    Ok(())
}

#[test]
fn a_failure_is_an_error_for_all_who_needed_the_data() {
    for transport in ["shm", "tcp"] {
        TestJob::new(2).transport(transport).run_process(|| {
            rankwise::block_on(async {
                let world = rankwise::init().await?;
                failures(&world).await?;
                // Some messages of the failed communicators are never received.
                let _ = world.finalize().await;
                Ok(())
            })
        });
    }
}

async fn failures(world: &Comm) -> TestResult {
    let (gpu, rank) = (StandIn::default(), world.rank());
    for (len, good, refuses) in [(1, 0, false), (1, 0, true), (4 * FULL, 2, false)] {
        let mut host = numbers(0, len);
        for call in 0..5 {
            let (comm, mut array) = (world.dup().await?, gpu.array(&host));
            let both = gpu.array(&numbers(0, 2 * len));
            world.barrier().await?;
            if rank == 0 {
                gpu.break_after(good);
                gpu.state().refuses = refuses;
            }
            let result = match (call, rank) {
                (0, 0) => comm.send(&array, 1, 0).await,
                (0, _) => comm.recv_into(&mut host, 0, 0).await.map(drop),
                (1, _) => comm.bcast(&mut array, 0).await,
                (2, _) => comm.allreduce_in_place(&mut array, Sum).await,
                (3, _) => comm.scatter_into(&both, &mut host, 0).await,
                (_, 0) => comm.recv_into(&mut array, 1, 0).await.map(drop),
                (_, _) => comm.send(&host, 0, 0).await,
            };
            match (call, rank) {
                // Rank 1 needs nothing of rank 0's device, or may have had all it needs.
                (4, 1) => result?,
                (3, 1) if result.is_ok() => assert!(host == numbers(0, 2 * len)[len..]),
                _ => assert_device_failed(result, 0),
            }
            if call == 4 {
                comm.barrier().await?;
            }
            let mut state = gpu.state();
            (state.breaks_at, state.refuses) = (None, false);
        }
    }
    Ok(())
}
