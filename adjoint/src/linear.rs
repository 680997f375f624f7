//! Communication as linear maps from all ranks' inputs to all ranks' outputs, and their transposes.

use std::sync::Arc;

use rankwise::datatype::zeroed_vec;
use rankwise::op::{Number, Sum};
use rankwise::{Comm, Error, Result};

/// One end of a message: the peer, if any, and the tag.
pub(crate) type End = (Option<usize>, u32);

/// This rank's part in a linear map. Every reduction is a sum.
#[derive(Clone, Debug)]
pub(crate) enum Linear {
    Exchange { to: End, from: End },
    Bcast { root: usize },
    Reduce { root: usize },
    Allreduce,
    Gather { root: usize },
    Scatter { root: usize },
    Allgather,
    ReduceScatterBlock,
    Allgatherv { counts: Arc<[usize]> },
    ReduceScatter { counts: Arc<[usize]> },
    Alltoall,
    Scan,
}

impl Linear {
    /// The transpose. That of a scan is a scan over the ranks in reverse order.
    pub fn transposed(&self) -> Linear {
        use Linear::*;
        match self.clone() {
            Exchange { to, from } => Exchange { to: from, from: to },
            Bcast { root } => Reduce { root },
            Reduce { root } => Bcast { root },
            Gather { root } => Scatter { root },
            Scatter { root } => Gather { root },
            Allgather => ReduceScatterBlock,
            ReduceScatterBlock => Allgather,
            Allgatherv { counts } => ReduceScatter { counts },
            ReduceScatter { counts } => Allgatherv { counts },
            same @ (Allreduce | Alltoall | Scan) => same,
        }
    }

    /// The `len` elements that this rank gets. Those that the map does not reach are zeros.
    pub async fn apply<T: Number>(&self, comm: &Comm, input: &[T], len: usize) -> Result<Vec<T>> {
        let mut result = zeroed_vec::<T>(len);
        let output = &mut result[..];
        match *self {
            Linear::Exchange { to, from } => {
                let status = comm.sendrecv_into(input, to.0, to.1, output, from.0, from.1).await?;
                let (rank, count) = (comm.rank(), status.count::<T>());
                if let Some(peer) = from.0.filter(|_| count != len) {
                    return Err(Error::InvalidArgument(format!(
                        "rank {rank}: the derivative from rank {peer} with tag {} has {count} \
                         elements, but the message had {len}",
                        from.1
                    )));
                }
            }
            Linear::Bcast { root } => {
                if comm.rank() == root {
                    output.copy_from_slice(input);
                }
                comm.bcast(output, root).await?
            }
            Linear::Reduce { root } => comm.reduce_into(input, output, Sum, root).await?,
            Linear::Allreduce => comm.allreduce_into(input, output, Sum).await?,
            Linear::Gather { root } => comm.gather_into(input, output, root).await?,
            Linear::Scatter { root } => comm.scatter_into(input, output, root).await?,
            Linear::Allgather => comm.allgather_into(input, output).await?,
            Linear::ReduceScatterBlock => {
                comm.reduce_scatter_block_into(input, output, Sum).await?
            }
            Linear::Allgatherv { ref counts } => {
                comm.allgatherv_into(input, output, &counts[..]).await?
            }
            Linear::ReduceScatter { ref counts } => {
                comm.reduce_scatter_into(input, output, counts, Sum).await?
            }
            Linear::Alltoall => comm.alltoall_into(input, output).await?,
            Linear::Scan => comm.scan_into(input, output, Sum).await?,
        }
        Ok(result)
    }
}
