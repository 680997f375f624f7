//! Random traffic from several tasks and threads, with every byte checked.
//!
//! Run it as the ranks of a job: `mpirun-rs -n 8 chaos SEED DURATION`. The seed fixes what is
//! sent; the timing, and so what is cancelled, is the machine's.

mod batch;
mod collective;
mod gapped;
mod heap;
mod inputs;
mod lane;
mod reduction;
mod traffic;
mod window;

use std::time::{Duration, Instant};

use clap::Parser;
use fastrand::Rng;
use rankwise::op::Max;
use rankwise::{Comm, Result};
use rankwise_tests::process::Process;
use tokio::task::JoinSet;

use lane::Lane;

/// How much more heap than after the first epoch a rank may hold between two later ones. Cached
/// schedules and spare buffers take a while to reach their limits.
const HEAP_SLACK: usize = 16 << 20;
/// And for each peer, whose two TCP queues grow to the longest frames that they have held.
const HEAP_SLACK_PER_PEER: usize = 1 << 20;
/// The same for descriptors, some of which the library opens for a moment.
const DESCRIPTOR_SLACK: usize = 2;

/// Random traffic from several tasks and threads, with every byte checked.
#[derive(Parser)]
struct Arguments {
    /// Chooses the operations.
    seed: u64,
    /// How long to go on, such as `90s` or `15min`.
    #[arg(value_parser = humantime::parse_duration)]
    duration: Duration,
}

/// Runs some steps of each lane, all at once. Afterwards nothing is in flight.
async fn epoch(world: &Comm, shared: &mut Rng) -> Result<()> {
    let (color, key) = (shared.usize(..world.size()) < world.rank(), world.size() - world.rank());
    let part = world.split(Some(color.into()), key).await?.expect("every rank has a color");
    let lanes = [
        Lane::alone(world.dup().await?, shared.fork()),
        Lane::alone(part, shared.fork()),
        Lane::sharing(world.clone(), 0, shared.fork()),
        Lane::sharing(world.clone(), 1, shared.fork()),
    ];
    let mut running = JoinSet::new();
    for lane in lanes {
        // Nothing makes ranks choose alike.
        match fastrand::bool() {
            true => running.spawn(lane.run()),
            false => running.spawn_blocking(|| rankwise::block_on(lane.run())),
        };
    }
    while let Some(ended) = running.join_next().await {
        // The panic's message is out already, and the other lanes would wait for ever.
        ended.unwrap_or_else(|_| world.abort(101))?;
    }
    world.barrier().await
}

#[rankwise::main(flavor = "multi_thread")]
async fn main(world: Comm) -> Result<()> {
    let Arguments { seed, duration } = Arguments::parse();
    let (mut shared, start) = (Rng::with_seed(seed), Instant::now());
    let held = || [heap::in_use(), Process::current().descriptors().len()];
    // Connections are made on first use, so all are used before descriptors are counted.
    for step in 1..world.size() {
        let (to, from) = (world.rank() + step, world.rank() + world.size() - step);
        world.sendrecv(&0u8, to % world.size(), 0, from % world.size(), 0).await?;
    }
    epoch(&world, &mut shared).await?;
    let (first, mut epochs) = (held(), 1);
    let (mut most, mut halfway) = (first, first);
    let limit = first[0] + HEAP_SLACK + (world.size() - 1) * HEAP_SLACK_PER_PEER;
    loop {
        epoch(&world, &mut shared).await?;
        epochs += 1;
        let [heap, descriptors] = held();
        assert!(heap <= limit, "the heap grew from {} to {heap} bytes", first[0]);
        assert!(descriptors <= first[1] + DESCRIPTOR_SLACK, "{descriptors} descriptors are open");
        most = [most[0].max(heap), most[1].max(descriptors)];
        if start.elapsed() <= duration / 2 {
            halfway = most;
        }
        if world.allreduce(&u8::from(start.elapsed() >= duration), Max).await? == 1 {
            break;
        }
    }
    if let Some([[first_heap, first_open], [half_heap, _], [heap, open]]) =
        world.reduce(&[first, halfway, most], Max, 0).await?
    {
        println!(
            "{epochs} epochs passed. After the first, a rank held at most {} KiB and {first_open} \
             descriptors; by half time, {} KiB; after any, {} KiB and {open}",
            first_heap >> 10,
            half_heap >> 10,
            heap >> 10,
        );
    }
    Ok(())
}
