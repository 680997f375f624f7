//! Mistakes in point-to-point calls and settings are errors, and harm no later message.

use std::assert_matches;

use rankwise::testing::TestJob;
use rankwise::{Comm, Error, MAX_TAG, Result};
use rankwise_tests::pattern::{assert_same, pattern};

use crate::point_to_point::LENGTHS;

#[rankwise::test(ranks = 2)]
async fn a_rank_or_tag_out_of_range_is_named(comm: Comm) -> Result<()> {
    let (other, bad_rank) = (1 - comm.rank(), Error::InvalidRank { rank: 2, size: 2 });
    assert_eq!(comm.send(&0u8, 2, 0).await.unwrap_err(), bad_rank);
    assert_eq!(comm.isend(vec![0u8], 2, 0).await.unwrap_err(), bad_rank);
    assert_eq!(comm.recv::<u8>(2, 0).await.unwrap_err(), bad_rank);
    assert_eq!(comm.iprobe(2, 0).unwrap_err(), bad_rank);
    assert_eq!(comm.sendrecv(&0u8, 2, 0, other, MAX_TAG).await.unwrap_err(), bad_rank);
    assert_eq!(comm.scope(|s| s.send(&0u8, 2, 0)).await.unwrap_err(), bad_rank);
    let failed = comm.irecv_into(vec![5u8], 2, 0).await.unwrap_err();
    assert_eq!((failed.error, failed.buffers), (bad_rank, vec![5]));

    for tag in [MAX_TAG + 1, u32::MAX] {
        assert_eq!(comm.send(&0u8, other, tag).await.unwrap_err(), Error::InvalidTag(tag));
        assert_eq!(comm.recv::<u8>(other, tag).await.unwrap_err(), Error::InvalidTag(tag));
    }
    assert_eq!(comm.sendrecv(&1u8, other, MAX_TAG, other, MAX_TAG).await?.0, [1]);
    Ok(())
}

#[rankwise::test(ranks = [1, 2], transports = [shm, tcp])]
async fn a_short_buffer_is_the_same_error_under_every_protocol(comm: Comm) -> Result<()> {
    let (rank, other) = (comm.rank(), comm.size() - 1 - comm.rank());
    for len in LENGTHS.into_iter().filter(|&len| len > 1) {
        let (data, mut buffer) = (pattern(0, len), vec![7u32; len]);
        for (synchronous, posted) in [(false, false), (false, true), (true, false), (true, true)] {
            let start = || match synchronous {
                true => comm.issend(data.clone(), other, 3),
                false => comm.isend(data.clone(), other, 3),
            };
            let receive = comm.recv_into(&mut buffer[..len - 1], other, 3);
            let (received, sending) = if posted {
                tokio::join!(biased; receive, async { comm.barrier().await.map(|()| start()) })
            } else {
                let sending = start();
                comm.probe(other, 3).await?;
                (receive.await, Ok(sending))
            };
            sending?.await?;
            let (sent, room) = (format!("{len} x u32"), format!("{} x u32", len - 1));
            assert_eq!(received, Err(Error::Truncated { rank, from: other, tag: 3, sent, room }));
        }
        assert!(buffer == vec![7; len]);
        assert_same(&comm.sendrecv(&data, other, 3, other, 3).await?.0, &data);
    }
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_wrong_type_is_an_error_that_names_both(comm: Comm) -> Result<()> {
    let other = 1 - comm.rank();
    let names = |error: Error, both: [&str; 2]| {
        assert_matches!(error, Error::TypeMismatch { .. });
        assert!(both.iter().all(|name| error.to_string().contains(name)), "{error}");
    };
    for len in [4, 1 << 20] {
        let (sending, mut buffer) = (comm.isend(vec![1f32; len], other, 0), vec![0i32; len]);
        names(comm.recv_into(&mut buffer, other, 0).await.unwrap_err(), ["f32", "i32"]);
        assert!(buffer == vec![0; len]);
        sending.await?;
    }
    comm.send_value("text", other, 0).await?;
    names(comm.recv_value::<u64>(other, 0).await.unwrap_err(), ["str", "u64"]);
    comm.send_value("text", other, 0).await?;
    names(comm.recv::<u8>(other, 0).await.unwrap_err(), ["value", "u8"]);

    let mut array = [[0f64; 4]];
    comm.sendrecv_into(&vec![1f64; 4], other, 0, &mut array, other, 0).await?;
    assert_eq!(array, [[1.0; 4]]);
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn a_call_after_finalize_is_an_error(comm: Comm) -> Result<()> {
    comm.finalize().await?;
    assert_eq!(comm.send(&0u8, 0, 0).await, Err(Error::Finalized));
    assert_eq!(comm.irecv::<u8>(0, 0).await.unwrap_err(), Error::Finalized);
    assert_eq!(comm.barrier().await, Err(Error::Finalized));
    assert_eq!(comm.finalize().await, Err(Error::Finalized));
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn a_second_init_is_an_error(comm: Comm) -> Result<()> {
    let error = rankwise::init().await.unwrap_err();
    assert!(error.to_string().contains("already joined"), "{error}");
    comm.barrier().await
}

/// Runs a job in which rank 1 alone has `assignment` in its environment.
fn init_fails_with(assignment: &str, expected: &str) {
    let words = ["env", assignment].map(String::from).to_vec();
    let second_rank = 1..=1;
    let wrap = mpirun_rs::Wrap { ranks: Some(vec![second_rank]), words };
    TestJob::new(2).launcher(|job| job.wraps.push(wrap)).inspect(
        async |comm| Ok(comm.barrier().await?),
        |outcome| {
            assert_eq!(outcome.status, 1);
            assert!(String::from_utf8_lossy(&outcome.stderr).contains(expected), "{expected}");
        },
    );
}

#[test]
fn a_bad_setting_on_one_rank_fails_init_with_its_name() {
    init_fails_with("RANKWISE_BUGDET=1", "RANKWISE_BUGDET is not a setting");
    init_fails_with("RANKWISE_SPIN=soon", "RANKWISE_SPIN: ");
    init_fails_with("RANKWISE_BUDGET=1MiB", "different values of RANKWISE_BUDGET");
    init_fails_with("RANKWISE_TRANSPORT=tcp", "different transports");
    init_fails_with("RANKWISE_ALGORITHM=allreduce=magic", "recursive_doubling");
}
