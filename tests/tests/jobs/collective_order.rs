//! Promise 6: collectives whose order may depend on timing are errors, and safe forms work.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use rankwise::op::Sum;
use rankwise::{Comm, Error, Result};
use rankwise_adjoint::Adjoint;
use rankwise_array::{Distributed, Distribution, Split, gmove_within};
use tokio::time::timeout;
use tokio::{join, spawn, try_join};

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, remedy: &str) {
    let error = result.unwrap_err();
    assert!(matches!(error, Error::UnorderedCollective { .. }), "{error}");
    let text = error.to_string();
    assert!(text.contains(remedy) && text.contains(file!()), "{text}");
}

/// Runs `misuse` on rank 0 while rank 1 waits for a message, so that no collective can finish.
/// Both must get the refusal.
async fn assert_refused_on_both(
    comm: &Comm,
    remedy: &str,
    misuse: impl Future<Output = Result<()>>,
) {
    match comm.rank() {
        0 => assert_refused(misuse.await, remedy),
        _ => assert_refused(comm.recv::<u8>(0, 0).await, remedy),
    }
}

async fn sum_twice(comm: &Comm, value: usize) -> Result<usize> {
    let total = comm.allreduce(&value, Sum).await?;
    comm.allreduce(&total, Sum).await
}

async fn assert_sums(comm: &Comm, value: usize) -> Result<()> {
    assert_eq!(sum_twice(comm, value).await?, value * comm.size() * comm.size());
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn joined_functions_are_refused(comm: Comm) {
    let misuse = async { join!(sum_twice(&comm, 1), sum_twice(&comm, 64)).1.map(drop) };
    assert_refused_on_both(&comm, "`dup`", misuse).await;
}

#[rankwise::test(ranks = 2)]
async fn a_branch_beside_any_form_of_collective_is_refused(world: Comm) -> Result<()> {
    let distribution = Distribution::new([Split::block(4, 2)])?;
    for form in 0..7 {
        let comm = world.dup().await?;
        world.barrier().await?;
        let mut array = Distributed::from_buffer(&comm, &distribution, vec![0u8; 2])?;
        let first_branch = async {
            match form {
                0 => comm.iallreduce(vec![1], Sum).await.map(drop),
                1 => comm.iallgatherv(vec![1]).await.map(drop),
                2 => comm.allgatherv(&1).await.map(drop),
                3 => comm.allgather_value(&1).await.map(drop),
                4 => comm.split(Some(0), 0).await.map(drop),
                5 => gmove_within(&mut array, .., ..).await,
                _ => {
                    let mut persistent = comm.barrier_init();
                    persistent.start()?;
                    persistent.finish().await
                }
            }
        };
        let misuse = async { join!(first_branch, async { comm.ibarrier().await }).1 };
        assert_refused_on_both(&comm, "`dup`", misuse).await;
    }
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn a_call_made_early_and_started_late_is_refused(comm: Comm) {
    let misuse = async {
        let (mut first, second) = (Box::pin(comm.barrier()), comm.barrier());
        assert!((&mut first).now_or_never().is_none() && (&mut first).now_or_never().is_none());
        join!(second, first).0
    };
    assert_refused_on_both(&comm, "`dup`", misuse).await;
}

#[rankwise::test(ranks = 3, transports = [shm, tcp])]
async fn sibling_tasks_are_refused_even_if_they_do_not_overlap(comm: Comm) -> Result<()> {
    let (first, second) = (comm.clone(), comm.clone());
    // A faster rank's refusal may fail this call too.
    let _ = spawn(async move { first.barrier().await }).await.unwrap();
    // A clone of a clone that is out of date is no newer.
    assert_refused(spawn(async move { second.clone().barrier().await }).await.unwrap(), "`dup`");
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn threads_that_share_one_handle_are_refused(comm: Comm) {
    let shared = Arc::new(comm);
    let run_thread = || std::thread::scope(|s| s.spawn(|| shared.barrier().wait()).join().unwrap());
    let _ = run_thread();
    assert_refused(run_thread(), "`dup`");
}

#[rankwise::test(ranks = 2)]
async fn a_task_is_refused_once_its_parent_has_made_a_call(comm: Comm) {
    let clone = comm.clone();
    let _ = comm.barrier().await;
    assert_refused(spawn(async move { clone.barrier().await }).await.unwrap(), "`dup`");
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_retry_after_a_timeout_is_refused(world: Comm) -> Result<()> {
    for is_plain in [false, true] {
        let comm = world.dup().await?;
        world.barrier().await?;
        let misuse = async {
            timeout(Duration::from_millis(1), comm.iallreduce(vec![1], Sum)).await.unwrap_err();
            match is_plain {
                false => comm.iallreduce(vec![1], Sum).await.map(drop),
                true => comm.allreduce_in_place(&mut 1, Sum).await,
            }
        };
        assert_refused_on_both(&comm, "`&mut request`", misuse).await;
    }
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn a_request_can_be_awaited_again_or_left_to_run(comm: Comm) -> Result<()> {
    for step in 1..4 {
        tokio::time::sleep(Duration::from_millis(10) * comm.rank() as u32).await;
        let mut request = comm.iallreduce(vec![step], Sum);
        let sum = loop {
            if let Ok(sum) = timeout(Duration::from_millis(1), &mut request).await {
                break sum?;
            }
        };
        assert_eq!(sum, [2 * step]);
        drop((comm.ibarrier(), comm.ibarrier()));
        let _ = comm.ibarrier().now_or_never();
    }
    Ok(())
}

#[rankwise::test(ranks = 4, transports = [shm, tcp])]
async fn calls_made_in_program_order_can_be_joined(comm: Comm) -> Result<()> {
    let (adjoint, values) = (Adjoint::new(&comm).await?, Vec::from_iter(0..200));
    let distribution = Distribution::new([Split::block(8, 4)])?;
    let mut array = Distributed::from_buffer(&comm, &distribution, vec![0u8; 2])?;
    for _ in 0..20 {
        let (plain, started, ragged, (traced, pullback), (), copy) = try_join!(
            comm.allreduce(&1, Sum),
            comm.iallreduce(vec![2], Sum),
            comm.allgatherv(&3),
            adjoint.allreduce(&[4.0], Sum),
            gmove_within(&mut array, .., ..),
            comm.dup(),
        )?;
        assert_eq!((plain, started[0], ragged.flat(), traced[0]), (4, 8, &[3; 4][..], 16.0));
        let pulled =
            try_join!(pullback.pull(&[1.0]), pullback.ipull(vec![2.0]), pullback.pull(&[3.0]))?;
        assert_eq!(pulled, (vec![4.0], vec![8.0], vec![12.0]));
        try_join!(assert_sums(&comm, 1), assert_sums(&copy, 64))?;
        let sums = try_join_all(values.iter().map(|value| comm.allreduce(value, Sum))).await?;
        assert!(sums.into_iter().eq(values.iter().map(|value| 4 * value)));
    }
    Ok(())
}

#[rankwise::test(ranks = 3)]
async fn requests_can_be_pipelined_or_awaited_by_another_task(comm: Comm) -> Result<()> {
    let (mut window, mut total) = (FuturesUnordered::new(), 0);
    for step in 0..500 {
        window.push(comm.iallreduce(vec![step], Sum));
        while window.len() > if step < 499 { 3 } else { 0 } {
            total += window.next().await.unwrap()?[0];
        }
    }
    assert_eq!(total, 3 * (0..500).sum::<usize>());

    let (waiter, clone) = (spawn(comm.iallreduce(vec![1], Sum)), comm.clone());
    let spawned = comm.start_task(async move { clone.allreduce(&2, Sum).await });
    assert_sums(&comm, 3).await?;
    assert_eq!((waiter.await.unwrap()?[0], spawned.await?), (3, 6));
    Ok(())
}

#[rankwise::test(ranks = 3)]
async fn a_communicator_can_be_kept_in_clones_and_handed_between_tasks(comm: Comm) -> Result<()> {
    let kept = [comm.clone(), comm.clone()];
    for value in 0..3 {
        let clone = comm.clone();
        spawn(async move { assert_sums(&clone.clone(), value).await }).await.unwrap()?;
        let clone = comm.clone();
        std::thread::spawn(move || rankwise::block_on(assert_sums(&clone, value)))
            .join()
            .unwrap()?;
        for handle in [&kept[1], &comm, &kept[0]] {
            assert_sums(handle, value).await?;
        }
    }
    let (copy, exclusive) = (comm.dup().await?, comm.dup().await?);
    comm.start_task(async move { assert_sums(&exclusive, 4).await }).await?;
    assert_sums(&copy, 5).await?;
    spawn(async move { assert_sums(&copy, 6).await }).await.unwrap()
}

#[rankwise::test(ranks = 2)]
async fn assume_ordered_lifts_the_check_for_derived_communicators_too(comm: Comm) -> Result<()> {
    comm.assume_ordered();
    for derived in [comm.dup().await?, comm.split_by_host().await?] {
        let sum = async |value: u32| derived.allreduce(&value, Sum).await;
        assert_eq!(try_join!(sum(1), sum(2))?, (2, 4));
    }
    Ok(())
}
