//! Solves Poisson's equation -∇²u = 1 in the unit cube, with u = 0 on its faces, by conjugate
//! gradients. Each rank has a slab of planes, and borrows one more from each neighbour.
//!
//! `cargo run --release -- -n 8 --example cg [POINTS]`

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use rankwise::{Comm, op::Sum};

/// The residual's norm at which to stop, relative to the first one.
const TOLERANCE: f64 = 1e-10;

#[derive(Parser)]
struct Args {
    /// Grid points along each edge.
    #[arg(default_value_t = 64)]
    points: usize,
}

#[rankwise::main]
async fn main(comm: Comm) -> Result<()> {
    run(&comm, Args::parse().points).await
}

/// Sets `out` to the seven-point Laplacian of `p`, negated, on planes of `n` x `n` points.
async fn laplacian(comm: &Comm, n: usize, p: &[f64], out: &mut [f64]) -> Result<()> {
    let (rank, plane) = (comm.rank(), n * n);
    let (lower, upper) = (rank.checked_sub(1), (rank + 1 < comm.size()).then_some(rank + 1));
    // With no neighbour a plane stays zero, which is the boundary condition.
    let (mut below, mut above, zeros) = (vec![0.0; plane], vec![0.0; plane], vec![0.0; n]);
    tokio::try_join!(
        comm.sendrecv_into(&p[..plane], lower, 0, &mut above, upper, 0),
        comm.sendrecv_into(&p[p.len() - plane..], upper, 1, &mut below, lower, 1),
    )?;
    for (line, out) in out.chunks_mut(n).enumerate() {
        let (at, y) = (line * n, line % n);
        let down = if at < plane { &below[y * n..] } else { &p[at - plane..] };
        let up = if at + plane >= p.len() { &above[y * n..] } else { &p[at + plane..] };
        let front = if y == 0 { &zeros } else { &p[at - n..] };
        let back = if y == n - 1 { &zeros } else { &p[at + n..] };
        let here = &p[at..at + n];
        for x in 0..n {
            let left = if x == 0 { 0.0 } else { here[x - 1] };
            let right = if x == n - 1 { 0.0 } else { here[x + 1] };
            out[x] = 6.0 * here[x] - left - right - front[x] - back[x] - down[x] - up[x];
        }
    }
    Ok(())
}

async fn dot(comm: &Comm, a: &[f64], b: &[f64]) -> Result<f64> {
    let mine: f64 = a.iter().zip(b).map(|(a, b)| a * b).sum();
    Ok(comm.allreduce(&mine, Sum).await?)
}

/// This rank's slab of the solution, and the iterations that it took.
async fn solve(comm: &Comm, n: usize) -> Result<(Vec<f64>, usize)> {
    let planes = n * (comm.rank() + 1) / comm.size() - n * comm.rank() / comm.size();
    let mut r = vec![((n + 1) as f64).powi(-2); planes * n * n];
    let (mut u, mut p, mut q) = (vec![0.0; r.len()], r.clone(), vec![0.0; r.len()]);
    let mut rr = dot(comm, &r, &r).await?;
    let goal = rr * TOLERANCE * TOLERANCE;
    for iteration in 1..=20 * n {
        laplacian(comm, n, &p, &mut q).await?;
        let alpha = rr / dot(comm, &p, &q).await?;
        u.iter_mut().zip(&p).for_each(|(u, p)| *u += alpha * p);
        r.iter_mut().zip(&q).for_each(|(r, q)| *r -= alpha * q);
        let previous = std::mem::replace(&mut rr, dot(comm, &r, &r).await?);
        // All ranks have the same bits in `rr`, so they stop together.
        if rr <= goal {
            return Ok((u, iteration));
        }
        p.iter_mut().zip(&r).for_each(|(p, r)| *p = r + rr / previous * *p);
    }
    bail!("cg did not converge")
}

async fn run(comm: &Comm, n: usize) -> Result<()> {
    ensure!(n >= comm.size(), "{n} planes are too few for {} ranks", comm.size());
    let start = Instant::now();
    let (u, iterations) = solve(comm, n).await?;
    let time = start.elapsed();

    if let Some(slabs) = comm.gatherv(&u, 0).await? {
        let (u, (serial, _)) = (slabs.flat(), solve(&comm.alone(), n).await?);
        let close = u.iter().zip(&serial).all(|(u, serial)| (u - serial).abs() < 1e-8);
        ensure!(close && u.len() == serial.len(), "cg differs from a serial run");
        let mean = u.iter().sum::<f64>() / u.len() as f64;
        let bits = mean.to_bits();
        println!("cg: mean {mean} (bits {bits:016x}) after {iterations} iterations in {time:.2?}");
    }
    Ok(())
}

#[cfg(test)]
#[rankwise::test(ranks = [1, 3, 8])]
async fn it_equals_a_serial_run(comm: Comm) -> Result<()> {
    run(&comm, 11).await
}

#[cfg(test)]
#[rankwise::test(ranks = 2)]
async fn eight_points_have_the_exact_solution(comm: Comm) -> Result<()> {
    // Each point has three neighbours like itself, so 6u - 3u = (1/3)².
    let (u, _) = solve(&comm, 2).await?;
    assert!(u.len() == 4 && u.iter().all(|u| (u - 1.0 / 27.0).abs() < 1e-15), "{u:?}");
    Ok(())
}
