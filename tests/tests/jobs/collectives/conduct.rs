//! Order, cancelling and bad arguments.

use std::assert_matches;
use std::fmt::Debug;

use futures_util::FutureExt;
use rankwise::op::Sum;
use rankwise::{Blocks, Comm, Error, Failed, Layout, Result};

#[track_caller]
fn fails<T: Debug>(result: Result<T>, words: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

#[rankwise::test(ranks = 3)]
async fn an_operation_of_two_phases_takes_one_place(comm: Comm) -> Result<()> {
    let (rank, mine) = (comm.rank(), vec![comm.rank(); comm.rank()]);
    let (lazy, never_polled) = (comm.allgatherv(&mine), comm.alltoallv(&mine, [rank, 0, 0]));
    // Only rank 0 starts the sum before the gather's second phase.
    let mut gathering = comm.iallgatherv(mine.clone());
    while rank != 0 && !gathering.test() {
        tokio::task::yield_now().await;
    }
    let summing = comm.iallreduce(vec![rank], Sum);
    drop(never_polled);
    let (gathered, total) = tokio::try_join!(biased; lazy, comm.allreduce(&rank, Sum))?;
    assert_eq!((gathered.flat(), total), (&[1, 2, 2][..], 3));
    assert_eq!((summing.await?, gathering.await?), (vec![3], gathered));
    Ok(())
}

#[rankwise::test(ranks = 3)]
async fn dropped_and_forgotten_requests_run_to_their_end(comm: Comm) -> Result<()> {
    let large = vec![1u64; 50_000];
    let mut persistent = comm.allreduce_in_place_init(large.clone(), Sum);
    let gathering = comm.iallgatherv(large.clone());
    persistent.start()?;
    match comm.rank() {
        0 => drop((gathering, persistent)),
        1 => std::mem::forget((gathering, persistent)),
        _ => {
            assert_eq!(gathering.await?.flat(), large.repeat(3));
            persistent.finish().await?;
            assert_eq!(persistent.into_buffers()?, vec![3; large.len()]);
        }
    }
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn a_running_persistent_call_keeps_its_buffers(comm: Comm) -> Result<()> {
    let (mut sum, mut barrier) = (comm.allreduce_init(vec![1], vec![0], Sum), comm.barrier_init());
    if comm.rank() == 0 {
        sum.start()?;
        assert!(sum.finish().now_or_never().is_none() && !sum.test());
        fails(sum.input_mut(), "is running");
        fails(sum.output(), "is running");
        fails(sum.start(), "is running");
        comm.send(&0u8, 1, 0).await?;
    } else {
        comm.recv::<u8>(0, 0).await?;
        sum.start()?;
    }
    barrier.start()?;
    tokio::try_join!(barrier.finish(), sum.finish())?;
    assert_eq!(sum.into_buffers()?, (vec![1], vec![2]));
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn dropping_a_plain_call_of_two_phases_fails_the_communicator(world: Comm) -> Result<()> {
    let comm = world.dup().await?;
    if world.rank() == 0 {
        assert!(comm.allgatherv(&1u8).now_or_never().is_none());
    }
    world.barrier().await?;
    let error = comm.allgatherv(&1u8).await.unwrap_err();
    assert_matches!(error, Error::Abandoned { rank: 0, .. });
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn bad_arguments_name_their_cause_and_take_no_place(comm: Comm) -> Result<()> {
    let (three, mut four) = (vec![1u32; 3], vec![0u32; 4]);
    let displaced = |counts, displacements| Blocks::Displaced { counts, displacements };
    if comm.rank() == 0 {
        fails(comm.bcast(&mut four, 2).await, "rank 2 is out of range");
        fails(comm.gatherv(&three, 2).await, "rank 2 is out of range");
        fails(comm.iscatter(three.clone(), 2).await, "rank 2 is out of range");
        fails(comm.alltoall(&three).await, "alltoall: 3 element(s) do not make 2 equal blocks");
        fails(comm.alltoall(&[1, 2]).await, "an array is one element");
        fails(comm.alltoallv(&three, [1, 1]).await, "add up to 2, but their buffer has 3");
        fails(comm.alltoallv(&three, [3]).await, "1 send counts were given for 2 ranks");
        fails(comm.alltoall_value(&[1, 2, 3]).await, "3 send counts were given for 2 ranks");
        fails(comm.reduce_scatter(&three, &[usize::MAX, 4], Sum).await, "their buffer has 3");
        fails(comm.neighbor_allgatherv(&three).await, "needs a communicator with a topology");
        fails(comm.allreduce_init(three.clone(), vec![0], Sum).start(), "the output has 1 x u32");

        for (blocks, words) in [
            (displaced(&[3, 1], &[0]), "2 counts come with 1 displacements"),
            (displaced(&[3, 1], &[0, 2]), "blocks 0 and 1 overlap"),
            (displaced(&[3, 1], &[0, 4]), "reaches bytes 16..20 of a buffer of 16"),
            (displaced(&[3, 1], &[0, usize::MAX]), "do not fit"),
            (Blocks::Counts(&[2, 2]), "own block"),
        ] {
            fails(comm.allgatherv_into(&three, &mut four, blocks).await, words);
        }
        let mut matrix = ndarray::Array2::zeros((4, 2));
        let blocks = displaced(&[3, 1], &[1, 0]);
        fails(
            comm.allgatherv_into(&three, &mut matrix.column_mut(0), blocks).await,
            "side by side",
        );
        let floats = [0, 1].map(|first| (first, Layout::of::<f32>()));
        fails(comm.alltoallw(&three, &floats).await, "puts a f32");

        let Failed { error, buffers } =
            comm.iallreduce_into(three.clone(), four.clone(), Sum).await.unwrap_err();
        fails(Err::<(), _>(error), "the output has 4 x u32, but must have 3 x u32");
        assert_eq!(buffers, (three.clone(), four));
    }
    assert_eq!(comm.allreduce(&three, Sum).await?, [2; 3]);
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn an_i_call_that_usually_ends_at_once_returns_when_a_rank_is_late(comm: Comm) -> Result<()> {
    for late in (1..=600).map(|round| round % 200 == 0) {
        if late && comm.rank() == 1 {
            comm.recv::<u8>(0, 0).await?;
        }
        let (mut met, mut sum) = (comm.ibarrier(), comm.iallreduce(vec![comm.rank() + 1], Sum));
        if late && comm.rank() == 0 {
            assert!(!met.test() && !sum.test());
            comm.send(&0u8, 1, 0).await?;
        }
        met.await?;
        assert_eq!(sum.await?, [3]);
    }
    Ok(())
}
