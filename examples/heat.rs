//! Heat spreads through a square plate whose edges are cold. Each rank has a tile, and updates
//! its inside while the halos travel.
//!
//! `cargo run --release -- -n 8 --example heat [POINTS] [--steps STEPS]`
//!
//! With `--checkpoints DIRECTORY` it saves the plate there now and then, and a later run, on any
//! number of ranks, goes on from the last one.

#![allow(clippy::reversed_empty_ranges, reason = "in `s![]`, a negative index counts from the end")]

use std::fs;
use std::num::NonZero;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Zip, s};
use rankwise::Comm;
use rankwise_array::{Distributed, Distribution, Split};
use tracing::{Instrument, info_span};

#[derive(Parser)]
struct Args {
    /// Grid points along each edge.
    #[arg(default_value_t = 1024)]
    points: usize,
    /// Time steps.
    #[arg(long, default_value_t = 200)]
    steps: usize,
    /// A directory for checkpoints, which all ranks can reach.
    #[arg(long)]
    checkpoints: Option<PathBuf>,
    /// Time steps between checkpoints.
    #[arg(long, default_value = "100")]
    interval: NonZero<usize>,
}

#[rankwise::main]
async fn main(comm: Comm) -> Result<()> {
    run(&comm, Args::parse()).await.map(drop)
}

/// The indices among `n` that one of `parts` has.
fn get_share(n: usize, part: usize, parts: usize) -> Range<usize> {
    n * part / parts..n * (part + 1) / parts
}

/// The rows and the columns of the plate that `rank` has.
fn tile_of(comm: &Comm, rank: usize, n: usize) -> Result<[Range<usize>; 2]> {
    let (dims, at) = (comm.grid()?.dims(), comm.grid()?.coords_of(rank)?);
    Ok([0, 1].map(|dim| get_share(n, at[dim], dims[dim])))
}

/// A tile's first temperatures, inside a cold halo.
fn initial([rows, columns]: [Range<usize>; 2]) -> Array2<f64> {
    let mut tile = Array2::zeros((rows.len() + 2, columns.len() + 2));
    for ((i, j), point) in tile.slice_mut(s![1..-1, 1..-1]).indexed_iter_mut() {
        *point = ((rows.start + i) * (columns.start + j + 3) % 101) as f64;
    }
    tile
}

/// One time step of `next`, which lies one point inside `now` on every side.
fn relax(now: ArrayView2<f64>, next: ArrayViewMut2<f64>) {
    Zip::from(next).and(now.windows((3, 3))).for_each(|next, near| {
        *next = 0.2 * (near[[1, 1]] + near[[0, 1]] + near[[2, 1]] + near[[1, 0]] + near[[1, 2]]);
    });
}

async fn step(comm: &Comm, now: &mut Array2<f64>, next: &mut Array2<f64>) -> Result<()> {
    let ((up, down), (left, right)) = (comm.shift(0, 1)?, comm.shift(1, 1)?);
    let (own, mut top, mut bottom, mut west, mut east) = now.multi_slice_mut((
        s![1..-1, 1..-1],
        s![0, 1..-1],
        s![-1, 1..-1],
        s![1..-1, 0],
        s![1..-1, -1],
    ));
    // A column is strided, and is a buffer like any other.
    let edges = [own.row(0), own.row(own.nrows() - 1), own.column(0), own.column(own.ncols() - 1)];
    comm.scope(|scope| {
        let halos = [&mut top, &mut bottom, &mut west, &mut east];
        for ((edge, halo), neighbour) in edges.iter().zip(halos).zip([up, down, left, right]) {
            scope.recv_into(halo, neighbour, 0);
            scope.send(edge, neighbour, 0);
        }
        let _span = info_span!("inside");
        relax(own.view(), next.slice_mut(s![2..-2, 2..-2]));
    })
    .await?;
    relax(now.slice(s![..3, ..]), next.slice_mut(s![1..2, 1..-1]));
    relax(now.slice(s![-3.., ..]), next.slice_mut(s![-2..-1, 1..-1]));
    relax(now.slice(s![.., ..3]), next.slice_mut(s![1..-1, 1..2]));
    relax(now.slice(s![.., -3..]), next.slice_mut(s![1..-1, -2..-1]));
    Ok(())
}

fn serial(n: usize, steps: usize) -> Array2<f64> {
    let mut now = initial([0..n, 0..n]);
    let mut next = now.clone();
    for _ in 0..steps {
        relax(now.view(), next.slice_mut(s![1..-1, 1..-1]));
        std::mem::swap(&mut now, &mut next);
    }
    now.slice_move(s![1..-1, 1..-1])
}

/// A checkpoint's name has its step, so that the two are saved together.
fn get_checkpoint_path(directory: &Path, step: usize) -> PathBuf {
    directory.join(format!("step-{step}.npy"))
}

/// The step of the last checkpoint that is not beyond `max_step`, if there is one.
async fn find_checkpoint(comm: &Comm, directory: &Path, max_step: usize) -> Result<Option<usize>> {
    let mut last_step = None;
    if comm.rank() == 0 {
        let entries = fs::create_dir_all(directory).and_then(|()| fs::read_dir(directory));
        for entry in entries.with_context(|| format!("cannot list {}", directory.display()))? {
            let name = entry?.file_name();
            let step =
                name.to_str().and_then(|name| name.strip_circumfix("step-", ".npy")?.parse().ok());
            last_step = last_step.max(step.filter(|&step| step <= max_step));
        }
    }
    comm.bcast_value(&mut last_step, 0).await?;
    Ok(last_step)
}

/// Returns the step that it started from.
async fn run(
    world: &Comm,
    Args { points: n, steps, checkpoints, interval }: Args,
) -> Result<usize> {
    let dims = rankwise::dims_create(world.size(), &[0, 0])?;
    ensure!(n >= dims[0], "{n} points are too few for {} rows of ranks", dims[0]);
    let comm = world.cartesian(&dims, &[false; 2]).await?.context("a rank has no tile")?;
    let split = |&parts: &usize| {
        Split::sizes((0..parts).map(|part| get_share(n, part, parts).len())).ghosts(1, 1)
    };
    let distribution = Distribution::new(dims.iter().map(split))?;
    let mut next = initial(tile_of(&comm, comm.rank(), n)?);
    let mut now = Distributed::from_buffer(&comm, &distribution, next.clone())?;

    let mut saved_step = None;
    if let Some(directory) = &checkpoints {
        saved_step = find_checkpoint(&comm, directory, steps).await?;
        if let Some(step) = saved_step {
            now.load_npy(get_checkpoint_path(directory, step)).await?;
        }
    }
    let (first_step, start) = (saved_step.unwrap_or(0), Instant::now());
    for number in first_step..steps {
        // Spans show on the timeline of `mpirun-rs --trace FILE`.
        step(&comm, now.buffer_mut(), &mut next).instrument(info_span!("step", number)).await?;
        std::mem::swap(now.buffer_mut(), &mut next);
        if let Some(directory) = checkpoints.as_ref().filter(|_| (number + 1) % interval == 0) {
            now.save_npy(get_checkpoint_path(directory, number + 1)).await?;
            if let (Some(old_step), 0) = (saved_step.replace(number + 1), comm.rank()) {
                fs::remove_file(get_checkpoint_path(directory, old_step))?;
            }
        }
    }
    let time = start.elapsed();

    if let Some(tiles) = comm.gatherv(&now.local(), 0).await? {
        let plate = serial(n, steps);
        for (rank, tile) in tiles.iter().enumerate() {
            let [rows, columns] = tile_of(&comm, rank, n)?;
            let same = plate.slice(s![rows, columns]).iter().eq(tile);
            ensure!(same, "rank {rank}'s tile differs from a serial run");
        }
        let heat: f64 = tiles.flat().iter().sum();
        println!("heat: {heat} (bits {:016x}) after {steps} steps in {time:.2?}", heat.to_bits());
        if first_step > 0 {
            println!("restarted from step {first_step}");
        }
    }
    Ok(first_step)
}

#[cfg(test)]
#[rankwise::test(ranks = [1, 3, 6])]
async fn it_equals_a_serial_run(comm: Comm) -> Result<()> {
    run(&comm, Args::parse_from(["heat", "3", "--steps=4"])).await?;
    run(&comm, Args::parse_from(["heat", "25", "--steps=20"])).await.map(drop)
}

#[cfg(test)]
#[rankwise::test(ranks = 4)]
async fn it_restarts_on_fewer_ranks(comm: Comm) -> Result<()> {
    let directory = tempfile::tempdir()?;
    let mut option = format!("--checkpoints={}", directory.path().display());
    comm.bcast_value(&mut option, 0).await?;
    let parse_args = |steps| Args::parse_from(["heat", "25", steps, "--interval=4", &option]);
    assert_eq!(run(&comm, parse_args("--steps=10")).await?, 0);
    if let Some(fewer) = comm.split((comm.rank() < 3).then_some(0), 0).await? {
        assert_eq!(run(&fewer, parse_args("--steps=20")).await?, 8);
    }
    Ok(comm.barrier().await?)
}
