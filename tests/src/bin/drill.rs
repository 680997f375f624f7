//! The program that the system tests in `.ci/` and `bench/memory` run as a job.

use std::time::{Duration, SystemTime};
use std::{fs, io, process};

use rankwise::op::{Max, Sum};
use rankwise::{Comm, Error, Program, Result};

const USAGE: &str = "usage: drill exchange|cue|gate|repeat|pause|memory [BYTES] | drill allreduce|wait|barrier|text|spawn";

#[tokio::main]
async fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let mode = arguments.next().expect(USAGE);
    let bytes = arguments.next().map_or(1024, |bytes| bytes.parse().expect(USAGE));
    let comm = rankwise::init().await?;
    match mode.as_str() {
        "exchange" => exchange(&comm, bytes).await?,
        "spawn" => {
            // The job fills its free slots.
            let program = Program::current()?.ranks(comm.universe_size() - comm.size());
            let everyone = match comm.take_parent() {
                Some(parent) => parent.merge(true).await?,
                None => comm.spawn([program], 0).await?.merge(false).await?,
            };
            exchange(&everyone, bytes).await?;
        }
        "cue" => {
            // Nothing is sent, and so no connection made, until rank 0's input ends.
            announce(&comm);
            if comm.rank() == 0 {
                io::copy(&mut io::stdin(), &mut io::sink()).expect("the input is readable");
            }
            exchange(&comm, bytes).await?;
        }
        "gate" => {
            // No rank makes a connection until the file `go` exists.
            announce(&comm);
            while !fs::exists("go").expect("the working directory is readable") {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
            exchange(&comm, bytes).await?;
        }
        "repeat" | "pause" => {
            // Every connection is made. Until rank 0's input ends, it is then in use or idle.
            alltoall(&comm, bytes).await?;
            announce(&comm);
            let input = std::thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
            let is_waiting = || usize::from(comm.rank() == 0 && !input.is_finished());
            while mode == "repeat" && comm.allreduce(&is_waiting(), Max).await? == 1usize {
                alltoall(&comm, 100 * bytes).await?;
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
            input.join().expect("copying does not panic").expect("the input is readable");
            comm.barrier().await?;
            exchange(&comm, bytes).await?;
        }
        "text" => {
            let sent = b"private-payload".repeat(100_000 * comm.size());
            let received: Vec<u8> = comm.alltoall(&sent).await?;
            assert!(received == sent, "wrong data");
        }
        "memory" => {
            report_memory(&comm, "idle").await?;
            alltoall(&comm, bytes).await?;
            report_memory(&comm, "alltoall").await?;
        }
        "allreduce" => report_loss(&comm, allreduce_for_ever(&comm).await)?,
        "wait" => report_loss(&comm, wait_for_the_last_rank(&comm).await)?,
        "barrier" => {
            comm.barrier().await?;
            println!("barrier by {}", comm.last_algorithm().unwrap_or_default());
        }
        _ => panic!("{USAGE}"),
    }
    comm.finalize().await
}

/// Sends every rank a block of `bytes`, and checks every word that arrives.
async fn alltoall(comm: &Comm, bytes: usize) -> Result<()> {
    let (me, size, words) = (comm.rank(), comm.size(), bytes / size_of::<usize>());
    let block = |from, to| (0..words).map(move |at| (from * size + to) * words + at);
    let sent: Vec<usize> = (0..size).flat_map(|to| block(me, to)).collect();
    let received: Vec<usize> = comm.alltoall(&sent).await?;
    assert!(received.into_iter().eq((0..size).flat_map(|from| block(from, me))), "wrong data");
    Ok(())
}

/// An alltoall, after which rank 0 prints `HOST:COUNT` for each run of ranks on one host.
async fn exchange(comm: &Comm, bytes: usize) -> Result<()> {
    alltoall(comm, bytes).await?;
    if let Some(hosts) = comm.gather_value(&comm.host_name().to_owned(), 0).await? {
        let runs = hosts.chunk_by(String::eq).map(|run| format!(" {}:{}", run[0], run.len()));
        println!("exchanged on{}", runs.collect::<String>());
    }
    Ok(())
}

fn announce(comm: &Comm) {
    println!("rank {} is ready on {} as pid {}", comm.rank(), comm.host_name(), process::id());
}

async fn allreduce_for_ever(comm: &Comm) -> Result<()> {
    let ones = vec![1usize; 1 << 15];
    let mut sums = ones.clone();
    for round in 0u64.. {
        comm.allreduce_into(&ones, &mut sums, Sum).await?;
        assert!(sums.iter().all(|&sum| sum == comm.size()), "wrong sums");
        if round == 1 {
            announce(comm);
        }
    }
    Ok(())
}

/// The last rank never sends.
async fn wait_for_the_last_rank(comm: &Comm) -> Result<()> {
    comm.barrier().await?;
    announce(comm);
    if comm.rank() + 1 == comm.size() {
        std::future::pending::<()>().await;
    }
    comm.recv::<u8>(comm.size() - 1, 0).await.map(drop)
}

/// Says when a loss was noticed, in milliseconds since 1970.
fn report_loss(comm: &Comm, outcome: Result<()>) -> Result<()> {
    if let Err(Error::RankLost { rank, .. }) = &outcome {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        println!("rank {} lost rank {rank} at {now}", comm.rank());
    }
    outcome
}

/// Rank 0 prints `STAGE MEAN_RSS MEAN_PSS LARGEST_RSS`, in KiB.
async fn report_memory(comm: &Comm, stage: &str) -> Result<()> {
    // A page's share depends on who else has it, so all ranks look while none is moving.
    let settle = || tokio::time::sleep(Duration::from_millis(500));
    comm.barrier().await?;
    settle().await;
    let rollup = fs::read_to_string("/proc/self/smaps_rollup").expect("/proc is mounted");
    let field = |name| -> usize {
        let rest = rollup.lines().find_map(|line| line.strip_prefix(name));
        rest.and_then(|rest| rest.trim_end_matches("kB").trim().parse().ok()).expect(name)
    };
    settle().await;
    let rss: usize = comm.allreduce(&field("Rss:"), Sum).await?;
    let pss: usize = comm.allreduce(&field("Pss:"), Sum).await?;
    let largest: usize = comm.allreduce(&field("Rss:"), Max).await?;
    if comm.rank() == 0 {
        println!("{stage} {} {} {largest}", rss / comm.size(), pss / comm.size());
    }
    Ok(())
}
