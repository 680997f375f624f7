//! Every rule against its plain call, the dot-product test and finite differences, in the simulator.

mod identities;
mod particulars;

use rankwise::{Result, sim::Sim};
use rankwise_adjoint::Adjoint;

/// Runs `program` on simulated ranks, all of which must succeed.
fn simulate(ranks: usize, seed: u64, program: impl AsyncFn(&Adjoint) -> Result<()>) {
    let run = Sim::new(ranks).seed(seed).run(async |comm, _| {
        program(&Adjoint::new(&comm).await.unwrap()).await.unwrap();
        comm.finalize().await.unwrap();
    });
    run.unwrap();
}
