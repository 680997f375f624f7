//! Sample sort: the ranks agree on splitters, and each gets the keys between two of them.
//!
//! `cargo run --release -- -n 8 --example sort [KEYS]`

use std::ops::Range;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use rankwise::Comm;

/// Samples from each rank. More of them give more even shares.
const SAMPLES: usize = 64;

#[derive(Parser)]
struct Args {
    /// Keys on all ranks together.
    #[arg(default_value_t = 10_000_000)]
    keys: usize,
}

#[rankwise::main]
async fn main(comm: Comm) -> Result<()> {
    run(&comm, Args::parse().keys).await
}

/// Random keys that depend on their positions alone.
fn keys_at(positions: Range<usize>) -> Vec<u64> {
    positions.map(|at| fastrand::Rng::with_seed(at as u64).u64(..)).collect()
}

/// This rank's share of the sorted keys. Lower ranks get smaller ones.
async fn sample_sort(comm: &Comm, mut keys: Vec<u64>) -> Result<Vec<u64>> {
    keys.sort_unstable();
    let mine: Vec<u64> = keys.chunks(keys.len() / SAMPLES + 1).map(|chunk| chunk[0]).collect();
    let mut samples = comm.allgatherv(&mine).await?.into_flat();
    samples.sort_unstable();

    let (mut counts, mut rest) = (Vec::new(), &keys[..]);
    for next_rank in 1..=comm.size() {
        let count = match samples.get(samples.len() * next_rank / comm.size()) {
            Some(splitter) => rest.partition_point(|key| key < splitter),
            None => rest.len(),
        };
        counts.push(count);
        rest = &rest[count..];
    }
    let mut share = comm.alltoallv(&keys, &counts).await?.into_flat();
    // The stable sort merges the runs that arrive, which are sorted already.
    share.sort();
    Ok(share)
}

async fn run(comm: &Comm, n: usize) -> Result<()> {
    let keys = keys_at(n * comm.rank() / comm.size()..n * (comm.rank() + 1) / comm.size());
    let start = Instant::now();
    let share = sample_sort(comm, keys).await?;
    let time = start.elapsed();

    if let Some(shares) = comm.gatherv(&share, 0).await? {
        let mut serial = keys_at(0..n);
        serial.sort_unstable();
        ensure!(shares.flat() == serial, "the order differs from a serial run");
        let digest = shares.flat().iter().fold(0, |digest: u64, key| digest.rotate_left(7) ^ key);
        println!("sort: {n} keys (bits {digest:016x}) in {time:.2?}");
    }
    Ok(())
}

#[cfg(test)]
#[rankwise::test(ranks = [1, 3, 8])]
async fn it_equals_a_serial_run(comm: Comm) -> Result<()> {
    for keys in [0, 2, 20_011] {
        run(&comm, keys).await?;
    }
    Ok(())
}
