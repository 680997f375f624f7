//! Promise 6: ranks that disagree on a collective get an error, and never wrong data.

use std::assert_matches;

use futures_util::future::poll_immediate;
use rankwise::datatype::{Complex, Loc};
use rankwise::op::{Max, MaxLoc, Product, Sum, exact};
use rankwise::testing::TestJob;
use rankwise::{Comm, Error, Result};
use rankwise_tests::aside::Aside;

/// Runs `call` on three ranks, of which it is told whether this is the odd one, rank 1. Some rank
/// must get an error with all of `words`, from the call, from a later one or from `finalize`.
fn is_an_error(words: &[&str], call: impl AsyncFn(&Comm, bool) -> Result<()>) {
    for transport in ["shm", "tcp"] {
        let body = async |comm: Comm| {
            let called = call(&comm, comm.rank() == 1).await;
            let mut later = if comm.rank() == 0 { [77u32; 2] } else { [0; 2] };
            let broadcast = comm.bcast(&mut later, 0).await;
            assert!(broadcast.is_err() || later == [77; 2], "stale data: {later:?}");
            for error in
                [called, broadcast, comm.finalize().await].iter().flat_map(|it| it.as_ref().err())
            {
                println!("{error}");
            }
            Ok(())
        };
        TestJob::new(3).transport(transport).inspect(body, |outcome| {
            assert_eq!(outcome.status, 0);
            let errors = String::from_utf8_lossy(&outcome.stdout);
            let has_all = |line: &str| words.iter().all(|word| line.contains(word));
            assert!(errors.lines().any(has_all), "no error has all of {words:?}");
        });
    }
}

#[test]
fn on_the_collective() {
    is_an_error(&["rank 1", "barrier", "allreduce"], async |comm, odd| match odd {
        true => comm.barrier().await,
        false => comm.allreduce(&1u8, Sum).await.map(|_| panic!("it has a result")),
    });
}

#[test]
fn on_the_size() {
    is_an_error(&["rank 1", "allgather", "12 x f64", " 1 x f64"], async |comm, odd| {
        comm.allgather(&vec![0f64; if odd { 12 } else { 1 }])
            .await
            .map(|_| panic!("it has a result"))
    });
}

#[test]
fn on_a_size_that_picks_another_algorithm() {
    is_an_error(&["rank 1", "allreduce", "1000000 x f32", " 1 x f32"], async |comm, odd| {
        let data = vec![0f32; if odd { 1_000_000 } else { 1 }];
        comm.allreduce(&data, Sum).await.map(|_| panic!("it has a result"))
    });
}

#[test]
fn on_the_type() {
    is_an_error(&["rank 1", "f32", "i32"], async |comm, odd| match odd {
        true => comm.allreduce(&1f32, Sum).await.map(|_| panic!("it has a result")),
        false => comm.allreduce(&1i32, Sum).await.map(|_| panic!("it has a result")),
    });
}

#[test]
fn on_the_sign_of_a_field() {
    is_an_error(&["rank 1", "mixed types"], async |comm, odd| match odd {
        true => comm.allreduce(&Loc { value: 1f64, index: 1u32 }, MaxLoc).await.map(drop),
        false => comm.allreduce(&Loc { value: 1f64, index: 1i32 }, MaxLoc).await.map(drop),
    });
}

#[test]
fn on_whether_factors_are_complex() {
    is_an_error(&["rank 1", "Product of complex numbers"], async |comm, odd| match odd {
        true => comm.allreduce(&Complex::new(1f64, 2.0), Product).await.map(drop),
        false => comm.allreduce(&[1f64, 2.0], Product).await.map(drop),
    });
}

#[test]
fn on_whether_an_operator_is_exact() {
    is_an_error(&["rank 1", "declared exact"], async |comm, odd| match odd {
        true => comm.allreduce(&1, exact(u32::max)).await.map(drop),
        false => comm.allreduce(&1, u32::max).await.map(drop),
    });
}

#[test]
fn on_the_operator() {
    is_an_error(&["rank 1", "Sum", "Max"], async |comm, odd| match odd {
        true => comm.allreduce(&1, Max).await.map(|_| panic!("it has a result")),
        false => comm.allreduce(&1, Sum).await.map(|_| panic!("it has a result")),
    });
}

#[test]
fn on_the_root_so_that_two_ranks_only_send() {
    is_an_error(&["rank 1", "bcast"], async |comm, odd| {
        comm.bcast(&mut [comm.rank() as u32; 2], usize::from(odd)).await
    });
}

#[test]
fn on_the_root_so_that_every_rank_only_waits() {
    is_an_error(&["bcast", "root"], async |comm, _| {
        comm.bcast(&mut [0u32; 2], (comm.rank() + 1) % 3).await
    });
}

#[test]
fn on_whether_to_call_it_at_all() {
    is_an_error(&["rank 1", "gather", "bcast"], async |comm, odd| match odd {
        true => Ok(()),
        false => comm.gather(&1u8, 0).await.map(drop),
    });
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_collective_dropped_half_way_fails_its_communicator_and_no_other(
    comm: Comm,
) -> Result<()> {
    let (aside, doomed) = (Aside::open(&comm), comm.dup().await?);
    if comm.rank() == 0 {
        assert!(poll_immediate(doomed.allreduce(&1, Sum)).await.is_none());
        aside.signal();
    } else {
        aside.wait();
    }
    let error = async { doomed.allreduce(&1, Sum).await.and(doomed.barrier().await) }.await;
    assert_matches!(error, Err(Error::Abandoned { rank: 0, .. }));

    // A dropped `i` collective runs to its end.
    match comm.rank() {
        0 => drop(comm.iallreduce(vec![1], Sum)),
        _ => assert_eq!(comm.allreduce(&1, Sum).await?, 2),
    }
    comm.finalize().await
}
