//! Jacobi iteration on a rod, which outlives the loss of ranks: the survivors shrink, spawn
//! replacements and go on from the last checkpoint. The result has the bits of an undisturbed run.
//!
//! `cargo run --release -- -n 8 --keep-going --example recover DIRECTORY --crash-at 250`
//!
//! A rank that dies during the repair itself still ends the job.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use ndarray::{Array1, Ix1};
use rankwise::{Comm, Program};
use rankwise_array::{Distribution, GlobalArray, Split};

const POINTS: usize = 4096;
const STEPS_PER_CHECKPOINT: usize = 100;

#[derive(Parser)]
struct Args {
    /// A directory for checkpoints, which all ranks can reach.
    directory: PathBuf,
    /// Time steps, in hundreds.
    #[arg(long, default_value_t = 5)]
    checkpoints: usize,
    /// The step at which the job's first rank crashes.
    #[arg(long)]
    crash_at: Option<usize>,
}

#[rankwise::main]
async fn main(comm: Comm) -> Result<()> {
    run(comm, Args::parse()).await
}

async fn run(mut comm: Comm, args: Args) -> Result<()> {
    if let Some(parent) = comm.take_parent() {
        comm = parent.merge(true).await?;
    }
    let mut saved_count = 0;
    loop {
        let outcome = solve(&comm, &args, &mut saved_count).await;
        if outcome.is_err() {
            // Ranks that wait for this one, and not for the dead one, must stop too.
            comm.revoke();
        }
        if comm.agree(outcome.is_ok()).await? {
            return Ok(());
        }
        let survivors = comm.shrink().await?;
        let lost_count = comm.size() - survivors.size();
        if lost_count == 0 {
            return outcome;
        }
        let replacements = survivors.spawn([Program::current()?.ranks(lost_count)], 0).await?;
        comm = replacements.merge(false).await?;
    }
}

fn get_initial(index: usize) -> f64 {
    (index * index % 101) as f64
}

/// One step of the points between the first and the last.
fn relax(points: &[f64]) -> Array1<f64> {
    points.array_windows().map(|[left, own, right]| 0.25 * (left + right) + 0.5 * own).collect()
}

async fn solve(comm: &Comm, args: &Args, saved_count: &mut usize) -> Result<()> {
    let distribution = Distribution::new([Split::block(POINTS, comm.size()).ghosts(1, 1)])?;
    let mut rod = GlobalArray::<f64, Ix1>::from_fn(comm, &distribution, get_initial)?;
    // Two files take turns, since a save may complete although some rank sees it fail.
    let get_path = |count: usize| args.directory.join(format!("rod-{}.npy", count % 2));
    *saved_count = comm.allreduce(&*saved_count, rankwise::op::Max).await?;
    if *saved_count > 0 {
        rod.load_npy(get_path(*saved_count)).await?;
        if comm.rank() == 0 {
            println!("restarted from step {}", *saved_count * STEPS_PER_CHECKPOINT);
        }
    }
    let step_count = args.checkpoints * STEPS_PER_CHECKPOINT;
    for step in *saved_count * STEPS_PER_CHECKPOINT..step_count {
        if args.crash_at == Some(step) && comm.group().job_rank(comm.rank()) == Some(0) {
            std::process::exit(9);
        }
        rod.exchange_halo().await?;
        let next = relax(rod.with_ghosts().as_slice().expect("a vector is contiguous"));
        rod.local_mut().assign(&next);
        if (step + 1) % STEPS_PER_CHECKPOINT == 0 {
            rod.save_npy(get_path(*saved_count + 1)).await?;
            *saved_count += 1;
        }
    }

    if let Some(parts) = comm.gatherv(&rod.local(), 0).await? {
        let mut expected: Vec<_> = (0..POINTS).map(get_initial).collect();
        for _ in 0..step_count {
            expected = relax(&[&[0.0], &expected[..], &[0.0]].concat()).to_vec();
        }
        ensure!(parts.flat() == expected, "the rod differs from a serial run");
        let heat: f64 = expected.iter().sum();
        println!("recover: {heat} (bits {:016x}) on {} ranks", heat.to_bits(), comm.size());
    }
    Ok(())
}

#[test]
fn it_replaces_a_rank_and_equals_a_serial_run() {
    // Ranks run this test again, and must not make a directory of their own.
    let directory = std::env::var_os("CHECKPOINTS").is_none().then(|| tempfile::tempdir().unwrap());
    let path = directory.as_ref().map_or(std::path::Path::new(""), |it| it.path());
    let job = rankwise::testing::TestJob::new(3).variable("CHECKPOINTS", path);
    job.launcher(|job| job.keep_going = true).inspect(
        async |comm| {
            let directory = std::env::var("CHECKPOINTS")?;
            let args =
                Args::parse_from(["recover", &directory, "--checkpoints=2", "--crash-at=150"]);
            Ok(run(comm, args).await?)
        },
        |outcome| {
            let output = String::from_utf8_lossy(&outcome.stdout);
            assert!(output.starts_with("restarted from step 100\nrecover: "), "{output}");
            assert!(output.ends_with("on 3 ranks\n") && outcome.status == 9, "{output}");
        },
    );
}
