//! Distributed arrays against serial models, mostly in the simulator.

mod halo;
mod mistakes;
mod model;
mod moves;
mod npy;
mod processes;

use rankwise::{Comm, Result, sim::Sim};

/// Runs `program` on simulated ranks, all of which must succeed.
fn simulate(ranks: usize, seed: u64, program: impl AsyncFn(&Comm) -> Result<()>) {
    let run = Sim::new(ranks).seed(seed).run(async |comm, _| {
        program(&comm).await.unwrap();
        comm.finalize().await.unwrap();
    });
    run.unwrap();
}
