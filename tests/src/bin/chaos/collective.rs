//! A step that is one collective, which each rank calls in a form of its own choice.

use rankwise::{Result, ViewMut};
use rankwise_tests::pattern::assert_same;

use crate::gapped::Gapped;
use crate::inputs::Inputs;
use crate::lane::Lane;

/// Calls the plain form, on contiguous data or not, or starts the other and may drop it. The
/// data may be in a shared buffer.
macro_rules! any_form {
    ($lane:ident, $data:expr, $plain:ident, $started:ident $(, $argument:expr)*) => {
        match $lane.own.u8(..12) {
            0 => {
                drop($lane.comm.$started($data.to_vec() $(, $argument)*));
                return Ok(());
            }
            1..4 => {
                let request = $lane.comm.$started($data.to_vec() $(, $argument)*);
                $lane.dawdle().await;
                request.await?
            }
            8 | 9 => $lane.comm.$plain(&$crate::lane::share(&$lane.comm, &$data[..]) $(, $argument)*).await?,
            10 | 11 => $lane.comm.$started($crate::lane::share(&$lane.comm, &$data[..]) $(, $argument)*).await?,
            4 => {
                let gapped = $crate::gapped::Gapped::holding(&$data, $lane.block())?;
                let view = rankwise::View::new(&gapped.memory, 1, &gapped.layout)?;
                $lane.comm.$plain(&view $(, $argument)*).await?
            }
            _ => $lane.comm.$plain(&$data[..] $(, $argument)*).await?,
        }
    };
}
pub(crate) use any_form;

impl Lane {
    pub async fn collective(&mut self) -> Result<()> {
        let (comm, inputs) = (self.comm.clone(), Inputs { key: self.shared.u64(..) });
        let (rank, size) = (comm.rank(), comm.size());
        let (root, block) = (self.shared.usize(..size), self.length().div_ceil(size));
        let (len, ours) = (block * size, rank * block..(rank + 1) * block);
        let data = inputs.of(rank, 0..len);

        let (got, expected) = match self.shared.u8(..8) {
            0 => return comm.barrier().await,
            1 if self.own.bool() => (comm.ibcast(data, root).await?, inputs.of(root, 0..len)),
            1 => {
                let mut gapped = Gapped::holding(&data, self.block())?;
                comm.bcast(&mut ViewMut::new(&mut gapped.memory, 1, &gapped.layout)?, root).await?;
                (gapped.into_elements(), inputs.of(root, 0..len))
            }
            2 => (
                any_form!(self, data[..block], allgather, iallgather),
                inputs.joined(size, |_| 0..block),
            ),
            3 => {
                let share = |rank| 0..block * (rank % 3) / 2;
                let got = any_form!(self, data[share(rank)], allgatherv, iallgatherv);
                (got.into_flat(), inputs.joined(size, share))
            }
            4 => {
                (any_form!(self, data, alltoall, ialltoall), inputs.joined(size, |_| ours.clone()))
            }
            5 => {
                let got = any_form!(self, data[..block], gather, igather, root).unwrap_or_default();
                (got, inputs.joined(if rank == root { size } else { 0 }, |_| 0..block))
            }
            6 => {
                let got = any_form!(self, data, scatter, iscatter, root);
                (got, inputs.of(root, ours))
            }
            _ => {
                // What is in flight on the old communicator outlives it.
                self.comm = if self.own.bool() { comm.dup().await } else { comm.idup().await }?;
                return Ok(());
            }
        };
        assert_same(&got, &expected);
        Ok(())
    }
}
