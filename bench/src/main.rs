//! Times one operation for each `CASE:SIZE` argument, and checks its result.
//!
//! Rank 0 prints `CASE:SIZE NANOSECONDS` for each. With no argument the job starts, meets at a
//! barrier and ends. After `--alloc-mem` the standard cases use shared buffers, and after
//! `--own-memory` windows lie in ordinary memory. `tune` instead writes a table of the fastest algorithms.

mod timing;
mod tune;
mod wide;
mod yardstick;

use rankwise::{Comm, Result};

use yardstick::{Memory, Programs, windows};

/// What the flags among the arguments have asked for so far.
#[derive(Default)]
struct Options {
    memory: Memory,
    has_own_window_memory: bool,
}

/// The time of one case, or `None` if `argument` is not a case that runs on these ranks.
async fn measure(
    comm: &Comm,
    programs: &mut Programs<'_>,
    options: &Options,
    argument: &str,
) -> Result<Option<f64>> {
    let Some((name, Ok(size))) = argument.split_once(':').map(|(name, size)| (name, size.parse()))
    else {
        return Ok(None);
    };
    if let Some(nanoseconds) = programs.measure(&options.memory, name, size).await? {
        return Ok(Some(nanoseconds));
    }
    if let Some(case) = windows::Case::parse(name) {
        return windows::measure(comm, case, size, options.has_own_window_memory).await.map(Some);
    }
    match yardstick::measure(comm, &options.memory, name, size).await? {
        None => wide::measure(comm, name, size).await,
        measured => Ok(measured),
    }
}

async fn run_cases(comm: &Comm, arguments: impl Iterator<Item = String>) -> Result<()> {
    let mut programs = Programs::new(comm).await?;
    let mut options = Options::default();
    for argument in arguments {
        if argument == "--alloc-mem" {
            options.memory = Memory(Some(comm.shared_allocator()));
            continue;
        }
        if argument == "--own-memory" {
            options.has_own_window_memory = true;
            continue;
        }
        let Some(nanoseconds) = measure(comm, &mut programs, &options, &argument).await? else {
            eprintln!("{argument}: not a CASE:SIZE that runs on {} ranks", comm.size());
            comm.abort(2);
        };
        if comm.rank() == 0 {
            println!("{argument} {nanoseconds:.1}");
        }
    }
    Ok(())
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let comm = rankwise::init().await?;
    comm.barrier().await?;
    let mut arguments = std::env::args().skip(1).peekable();
    if arguments.peek().is_some_and(|first| first == "tune") {
        tune::run(&comm, &mut arguments).await?;
    }
    if arguments.peek().is_some() {
        run_cases(&comm, arguments).await?;
    }
    Ok(comm.finalize().await?)
}
