//! Integrates 4 / (1 + x²) from 0 to 1. Each batch's sum is reduced while the next is computed.
//!
//! `cargo run --release -- -n 8 --example pi [INTERVALS]`

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use rankwise::{Comm, op::Sum};

const BATCHES: usize = 4;

#[derive(Parser)]
struct Args {
    /// Intervals of the midpoint rule.
    #[arg(default_value_t = 100_000_000)]
    intervals: usize,
}

#[rankwise::main]
async fn main(comm: Comm) -> Result<()> {
    run(&comm, Args::parse().intervals).await
}

/// The area over the `part`th of `parts` nearly equal runs of `n` intervals.
fn area(n: usize, part: usize, parts: usize) -> f64 {
    let width = 1.0 / n as f64;
    let midpoints = (n * part / parts..n * (part + 1) / parts).map(|i| (i as f64 + 0.5) * width);
    midpoints.map(|x| 4.0 / (1.0 + x * x)).sum::<f64>() * width
}

async fn run(comm: &Comm, n: usize) -> Result<()> {
    ensure!(n > 0, "pi needs at least one interval");
    let (rank, size, start) = (comm.rank(), comm.size(), Instant::now());
    let mut reductions = Vec::new();
    for batch in 0..BATCHES {
        let mine = area(n, batch * size + rank, BATCHES * size);
        reductions.push(comm.ireduce(vec![mine], Sum, 0));
    }
    let mut pi = 0.0;
    for reduction in reductions {
        if let Some(sum) = reduction.await? {
            pi += sum[0];
        }
    }
    let time = start.elapsed();

    if rank == 0 {
        let serial = area(n, 0, 1);
        ensure!((pi - serial).abs() < 1e-9, "pi is {pi}, but {serial} in a serial run");
        println!("pi: {pi} (bits {:016x}) from {n} intervals in {time:.2?}", pi.to_bits());
    }
    Ok(())
}

#[cfg(test)]
#[rankwise::test(ranks = [1, 3, 8])]
async fn it_equals_a_serial_run(comm: Comm) -> Result<()> {
    run(&comm, 5).await?;
    run(&comm, 100_003).await
}
