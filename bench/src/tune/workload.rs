//! One call of each collective that has a choice of algorithms. Reductions are sums of `f64`.

use rankwise::collectives::{Algorithm, Call, Kind, Root, Team};
use rankwise::op::Sum;
use rankwise::{Comm, Result};

use crate::timing::Timed;

pub const KINDS: [Kind; 14] = [
    Kind::Barrier,
    Kind::Allreduce,
    Kind::Bcast,
    Kind::Reduce,
    Kind::Allgather,
    Kind::Allgatherv,
    Kind::Alltoall,
    Kind::Alltoallv,
    Kind::Gather,
    Kind::Scatter,
    Kind::ReduceScatterBlock,
    Kind::ReduceScatter,
    Kind::Scan,
    Kind::Exscan,
];

/// How many blocks the larger buffer of a call has.
pub fn blocks(kind: Kind, ranks: usize) -> usize {
    use Kind::*;
    if matches!(kind, Barrier | Allreduce | Bcast | Reduce | Scan | Exscan) { 1 } else { ranks }
}

/// The buffers of a collective at one size.
pub struct Workload {
    kind: Kind,
    /// Elements in each rank's block.
    counts: Vec<usize>,
    input: Vec<f64>,
    output: Vec<f64>,
    /// Moves on with every call, so that no rank runs far ahead.
    root: usize,
}

impl Workload {
    pub fn new(kind: Kind, bytes: usize, ranks: usize) -> Workload {
        let count = bytes / size_of::<f64>();
        let input = vec![1.0; count * blocks(kind, ranks)];
        Workload { kind, counts: vec![count; ranks], output: input.clone(), input, root: 0 }
    }

    /// Whether these calls meet an algorithm's needs.
    pub fn suits(kind: Kind, algorithm: &Algorithm, team: &Team) -> bool {
        let call = Call {
            kind,
            root: Root::None,
            bytes: 0,
            counts: None,
            element: size_of::<f64>(),
            exact: false,
            in_place: false,
            sparse: false,
        };
        algorithm.applies(team, &call)
    }

    /// Batches of this many calls on a communicator.
    pub fn on<'a>(&'a mut self, comm: &'a Comm, calls: usize) -> impl Timed + 'a {
        Batches { workload: self, comm, calls }
    }
}

struct Batches<'a> {
    workload: &'a mut Workload,
    comm: &'a Comm,
    calls: usize,
}

impl Timed for Batches<'_> {
    async fn run(&mut self) -> Result<()> {
        let (comm, Workload { kind, counts, input, output, root }) =
            (self.comm, &mut *self.workload);
        *root = (*root + 1) % comm.size();
        let (counts, root, block) = (&counts[..], *root, ..counts[0]);
        match kind {
            Kind::Barrier => comm.barrier().await,
            Kind::Allreduce => comm.allreduce_into(input, output, Sum).await,
            Kind::Bcast => comm.bcast(if comm.rank() == root { input } else { output }, root).await,
            Kind::Reduce => comm.reduce_into(input, output, Sum, root).await,
            Kind::Allgather => comm.allgather_into(&input[block], output).await,
            Kind::Allgatherv => comm.allgatherv_into(&input[block], output, counts).await,
            Kind::Alltoall => comm.alltoall_into(input, output).await,
            Kind::Alltoallv => comm.alltoallv_into(input, output, counts, counts).await,
            Kind::Gather => comm.gather_into(&input[block], output, root).await,
            Kind::Scatter => comm.scatter_into(input, &mut output[block], root).await,
            Kind::ReduceScatterBlock => {
                comm.reduce_scatter_block_into(input, &mut output[block], Sum).await
            }
            Kind::ReduceScatter => {
                comm.reduce_scatter_into(input, &mut output[block], counts, Sum).await
            }
            Kind::Scan => comm.scan_into(input, output, Sum).await,
            Kind::Exscan => comm.exscan_into(input, output, Sum).await,
            _ => unreachable!("{kind:?} is not among the tuned kinds"),
        }?;
        if matches!(kind, Kind::Scan | Kind::Exscan) {
            // The low ranks of a scan wait for nobody, so calls would overlap.
            comm.barrier().await?;
        }
        Ok(())
    }

    fn calls(&self) -> Option<usize> {
        Some(self.calls)
    }
}
