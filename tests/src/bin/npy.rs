//! Saves and loads `.npy` files for `.ci/files`, which compares them with NumPy's.

use std::path::{Path, PathBuf};

use clap::Parser;
use ndarray::{Ix2, IxDyn};
use rankwise::datatype::{Complex, f16};
use rankwise::{Comm, Error, Result};
use rankwise_array::{Distribution, GlobalArray, NpyElement, Split, read_npy_shape};

#[derive(Parser)]
enum Command {
    /// Loads each file, whose name starts with its element type, and saves it as NAME.copy.
    Copy { paths: Vec<PathBuf> },
    /// Saves a square array again and again, and prints each `generation` before it does.
    /// Element (i, j) is `generation + i * side + j`.
    Save { path: PathBuf, side: usize, generations: Vec<u64> },
}

/// Deals the last dimension in blocks of 2, so that the ranks' elements are interleaved.
fn distribute(comm: &Comm, shape: &[usize]) -> Result<Distribution> {
    let Some((&last, others)) = shape.split_last() else { return Distribution::replicated(&[]) };
    let splits = others.iter().map(|&len| Split::whole(len));
    Distribution::new(splits.chain([Split::block_cyclic(last, 2, comm.size())]))
}

async fn copy_array<T: NpyElement>(comm: &Comm, path: &Path) -> Result<()> {
    let shape = read_npy_shape(comm, path).await?;
    let mut array = GlobalArray::<T, IxDyn>::zeros(comm, &distribute(comm, &shape)?)?;
    array.load_npy(path).await?;
    array.save_npy(path.with_added_extension("copy")).await
}

async fn copy_file(comm: &Comm, path: &Path) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match name.split('-').next().unwrap_or_default() {
        "b1" => copy_array::<bool>(comm, path).await,
        "u1" => copy_array::<u8>(comm, path).await,
        "i4" => copy_array::<i32>(comm, path).await,
        "f2" => copy_array::<f16>(comm, path).await,
        "f8" => copy_array::<f64>(comm, path).await,
        "c8" => copy_array::<Complex<f32>>(comm, path).await,
        other => Err(Error::InvalidArgument(format!("{other} is not a supported element type"))),
    }
}

async fn run(comm: &Comm, command: Command) -> Result<()> {
    match command {
        Command::Copy { paths } => {
            for path in paths {
                copy_file(comm, &path).await?;
            }
        }
        Command::Save { path, side, generations } => {
            let distribution = distribute(comm, &[side, side])?;
            let mut array = GlobalArray::<u64, Ix2>::from_fn(comm, &distribution, |(i, j)| {
                (i * side + j) as u64
            })?;
            let mut previous = 0;
            for generation in generations {
                array.local_mut().mapv_inplace(|value| value - previous + generation);
                previous = generation;
                if comm.rank() == 0 {
                    println!("{generation}");
                }
                array.save_npy(&path).await?;
            }
        }
    }
    Ok(())
}

#[rankwise::main]
async fn main(comm: Comm) -> Result<()> {
    let result = run(&comm, Command::parse()).await;
    // Every rank prints the error before the first one to exit ends the job.
    if let Err(error) = &result {
        eprintln!("rank {} got: {error}", comm.rank());
        comm.barrier().await?;
    }
    result
}
