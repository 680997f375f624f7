//! A 2-D Fourier transform: each rank transforms its rows, the array is redistributed from row
//! blocks to column blocks, and each rank transforms its columns. Global arrays lie in shared
//! buffers, so within a host each block is copied once.
//!
//! `cargo run --release -- -n 8 --example transpose [POINTS]`

use std::f64::consts::TAU;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use ndarray::{Axis, Ix2};
use rankwise::{Comm, datatype::Complex, op::Max};
use rankwise_array::{Distribution, GlobalArray, Split, gmove};

type Grid = GlobalArray<Complex<f64>, Ix2>;

#[derive(Parser)]
struct Args {
    /// Points along each edge, a power of two.
    #[arg(default_value_t = 2048)]
    points: usize,
}

#[rankwise::main]
async fn main(comm: Comm) -> Result<()> {
    run(&comm, Args::parse().points).await
}

/// The point `k / n` of the way round the unit circle.
fn turn(k: usize, n: usize) -> Complex<f64> {
    Complex::cis(TAU * (k % n) as f64 / n as f64)
}

/// Replaces each of this rank's lines along `axis` by its Fourier transform, radix 2.
fn transform(grid: &mut Grid, axis: Axis, n: usize) {
    let twiddles = Vec::from_iter((0..n / 2).map(|k| turn(k, n).conj()));
    let reversed = |k: usize| k.reverse_bits().unbounded_shr(usize::BITS - n.ilog2());
    for mut lane in grid.local_mut().lanes_mut(axis) {
        let mut line = Vec::from_iter((0..lane.len()).map(|k| lane[reversed(k)]));
        for half in (0..n.ilog2()).map(|stage| 1 << stage) {
            for (low, high) in line.chunks_mut(2 * half).map(|both| both.split_at_mut(half)) {
                for (k, (a, b)) in low.iter_mut().zip(high).enumerate() {
                    let turned = *b * twiddles[k * n / (2 * half)];
                    (*a, *b) = (*a + turned, *a - turned);
                }
            }
        }
        lane.assign(&ndarray::aview1(&line));
    }
}

async fn run(comm: &Comm, n: usize) -> Result<()> {
    ensure!(n.is_power_of_two(), "transpose needs a power of two of points, not {n}");
    let by_rows = Distribution::new([Split::block(n, comm.size()), Split::whole(n)])?;
    let by_columns = Distribution::new([Split::whole(n), Split::block(n, comm.size())])?;
    // Plane waves as (frequencies, amplitude): the spectrum has a peak for each, and nothing else.
    let waves = [((1 % n, 3 % n), 1.0), ((n / 2, n - 1), 0.5), ((n - 1, n / 3), 0.25)];
    let signal =
        |(i, j)| waves.iter().map(|&((p, q), height)| turn(p * i + q * j, n) * height).sum();
    let mut rows = Grid::from_fn(comm, &by_rows, signal)?;
    let mut columns = Grid::zeros(comm, &by_columns)?;

    let start = Instant::now();
    transform(&mut rows, Axis(1), n);
    gmove(&mut columns, .., &rows, ..).await?;
    transform(&mut columns, Axis(0), n);
    let time = start.elapsed();

    let mut squares = 0.0;
    columns.for_each_mut(|at, found| {
        let peak: f64 = waves.iter().filter(|wave| wave.0 == at).map(|wave| wave.1).sum();
        squares += (*found / (n * n) as f64 - peak).norm_sqr();
    });
    let error = comm.allreduce(&f64::sqrt(squares), Max).await?;
    ensure!(error < 1e-12, "the spectrum is off by {error:e}");
    if comm.rank() == 0 {
        println!("transpose: {n} x {n} points transformed to within {error:.1e} in {time:.2?}");
    }
    Ok(())
}

#[cfg(test)]
#[rankwise::test(ranks = [1, 3, 8])]
async fn it_finds_the_waves(comm: Comm) -> Result<()> {
    run(&comm, 1).await?;
    run(&comm, 4).await?;
    run(&comm, 64).await
}
