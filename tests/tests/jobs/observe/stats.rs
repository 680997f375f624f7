//! `comm.stats()`, `--stats` and `--stats-json`.

use std::time::Duration;

use rankwise::observe::Traffic;
use rankwise::op::Sum;
use rankwise::testing::TestJob;
use rankwise::{Comm, Result};
use serde_json::{Value, json};

use super::{has_line, stderr};

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn messages_and_early_arrivals_are_always_counted(comm: Comm) -> Result<()> {
    for round in 1..=2 {
        if comm.rank() == 0 {
            for tag in 0..4 {
                comm.send(&[0u8; 100], 1, tag).await?;
            }
            comm.recv::<u8>(1, 0).await?;
            continue;
        }
        comm.probe(0, 3).await?;
        for tag in 0..4 {
            comm.recv::<u8>(0, tag).await?;
        }
        let stats = comm.stats();
        assert_eq!((stats.early_arrivals, stats.peak_unexpected_bytes), (4 * round, 400));
        comm.send(&0u8, 0, 0).await?;
    }
    let stats = comm.stats();
    let sent =
        [Traffic { messages: 8, bytes: 800 }, Traffic { messages: 2, bytes: 2 }][comm.rank()];
    assert_eq!(Vec::from_iter(stats.sent_to), [(1 - comm.rank(), sent)]);
    let is_tcp = std::env::var("RANKWISE_TRANSPORT").unwrap() == "tcp";
    let (used, unused) = if is_tcp { (stats.tcp, stats.shm) } else { (stats.shm, stats.tcp) };
    assert_eq!((used, unused), (sent, Traffic::default()));
    assert_eq!((stats.token_stalls, stats.waiting), (0, None));
    Ok(())
}

#[rankwise::test(ranks = 1, settings(budget = "64KiB", eager_limit = "50KiB"))]
async fn only_a_used_up_budget_is_a_token_stall(comm: Comm) -> Result<()> {
    let sending = [40 << 10, 40 << 10, 60 << 10].map(|len| comm.isend(vec![0u8; len], 0, 0));
    comm.send(&0u8, 0, 1).await?;
    comm.recv::<u8>(0, 1).await?;
    for sent in sending {
        comm.recv::<u8>(0, 0).await?;
        sent.await?;
    }
    assert_eq!(comm.stats().token_stalls, 1);
    Ok(())
}

#[rankwise::test(ranks = 1, settings(stats = "on"))]
async fn waiting_counts_only_while_awaited_and_once_for_overlapping_waits(
    comm: Comm,
) -> Result<()> {
    let pause = Duration::from_millis(200);
    let (first, second) = (comm.irecv::<u8>(0, 0), comm.irecv::<u8>(0, 0));
    std::thread::sleep(pause);
    assert_eq!(comm.stats().waiting, Some(Duration::ZERO));
    let late = async {
        tokio::time::sleep(pause).await;
        comm.send(&0u8, 0, 0).await?;
        comm.send(&0u8, 0, 0).await
    };
    tokio::try_join!(first, second, late)?;
    let stats = comm.stats();
    let (waiting, elapsed) = (stats.waiting.unwrap(), stats.elapsed.unwrap());
    assert!(pause <= waiting && waiting <= elapsed - pause, "{stats:?}");
    std::thread::sleep(pause / 10);
    assert_eq!(comm.stats().waiting, Some(waiting));
    Ok(())
}

#[test]
fn the_launcher_prints_a_table_and_a_map_and_writes_json() {
    let path = format!("{}/stats-{}.json", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let job = TestJob::new(2).setting("stats", "on").setting("stats_json", &path);
    let body = async |comm: Comm| {
        let _: u8 = comm.allreduce(&1u8, Sum).await?;
        match comm.rank() {
            0 => Ok(comm.send(&[0u8; 2047], 1, 0).await?),
            _ => Ok(comm.recv::<u8>(0, 0).await.map(drop)?),
        }
    };
    job.setting("algorithm", "allreduce=recursive_doubling").inspect(body, |outcome| {
        let text = stderr(&outcome);
        has_line(&text, &["0  ", "%         2    2.0 KiB         0        0 B"]);
        has_line(&text, &["1  allreduce=recursive_doubling"]);
        has_line(&text, &["0   · ██"]);
        has_line(&text, &["1  ░░  ·"]);
        let all: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        std::fs::remove_file(&path).unwrap();
        let first = &all["ranks"][0];
        assert_eq!(first["sent_to"], json!({ "1": { "messages": 2, "bytes": 2048 } }));
        assert_eq!(first["algorithms"], json!({ "allreduce=recursive_doubling": 1 }));
        assert!(first["waiting_seconds"].as_f64() < first["elapsed_seconds"].as_f64());
    });
}

#[test]
fn a_job_that_times_out_still_has_statistics() {
    TestJob::new(2).setting("stats", "on").timeout(Duration::from_secs(5)).inspect(
        async |comm| Ok(comm.recv::<u8>(1 - comm.rank(), 0).await.map(drop)?),
        |outcome| {
            let text = stderr(&outcome);
            assert_eq!(text.matches("% ").count(), 2, "{text}");
            has_line(&text, &["ended abruptly"]);
        },
    );
}
