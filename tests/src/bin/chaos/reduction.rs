//! A step of reductions, with a built-in operator or a closure.

use rankwise::Result;
use rankwise::op::{Op, Sum, exact};
use rankwise_tests::pattern::assert_same;

use crate::collective::any_form;
use crate::inputs::{Inputs, Weights};
use crate::lane::{Lane, share};

impl Lane {
    pub async fn reduction(&mut self) -> Result<()> {
        let weights = Weights(self.shared.u32(..) | 1, self.shared.u32(..) | 1);
        match self.shared.u8(..5) {
            0..2 => self.reduce_with(Sum, Weights(1, 1)).await,
            2 => self.reduce_with(exact(u32::wrapping_add), Weights(1, 1)).await,
            _ => self.reduce_with(move |a, b| weights.combine(a, b), weights).await,
        }
    }

    async fn reduce_with(
        &mut self,
        op: impl Op<u32> + Copy + Send,
        weights: Weights,
    ) -> Result<()> {
        let (rank, size) = (self.comm.rank(), self.comm.size());
        // Long inputs have algorithms of their own, and are reduced piece by piece.
        let len =
            if self.shared.u8(..16) == 0 { self.shared.usize(..1 << 19) } else { self.length() };
        let (root, block) = (self.shared.usize(..size), len.div_ceil(size));
        let (inputs, len) = (Inputs { key: self.shared.u64(..) }, block * size);
        let mut data = inputs.of(rank, 0..len);

        // The result, with the number of ranks that are in it and its place in their inputs.
        let (got, ranks, indices) = match self.shared.u8(..8) {
            0 | 1 if self.own.u8(..3) == 0 => {
                let sums = self.comm.iallreduce_in_place(share(&self.comm, &data), op).await?;
                (sums.to_vec(), size, 0..len)
            }
            0 | 1 if self.own.bool() => {
                self.comm.allreduce_in_place(&mut data, op).await?;
                (data, size, 0..len)
            }
            0 | 1 => (any_form!(self, data, allreduce, iallreduce, op), size, 0..len),
            2 => {
                let got = any_form!(self, data, reduce, ireduce, op, root).unwrap_or_default();
                (got, if rank == root { size } else { 0 }, 0..len)
            }
            3 => (any_form!(self, data, scan, iscan, op), rank + 1, 0..len),
            4 => (any_form!(self, data, exscan, iexscan, op).unwrap_or_default(), rank, 0..len),
            5 => {
                let got = any_form!(self, data, reduce_scatter_block, ireduce_scatter_block, op);
                (got, size, rank * block..(rank + 1) * block)
            }
            6 => {
                let mut repeated = self.comm.allreduce_init(data, vec![0; len], op);
                for _ in 0..2 {
                    repeated.output_mut()?.fill(0);
                    repeated.start()?;
                    self.dawdle().await;
                    repeated.finish().await?;
                }
                (repeated.into_buffers()?.1, size, 0..len)
            }
            _ => {
                // Many are in flight at once, each on a part, and are awaited in any order.
                let parts = data.chunks(len / self.shared.usize(1..32) + 1);
                let start = |part: &[u32]| self.comm.iallreduce(part.to_vec(), op);
                let requests = parts.map(start).collect();
                (self.in_any_order(requests).await?.concat(), size, 0..len)
            }
        };
        assert_same(&got, &inputs.reduced(weights, 0..ranks, indices));
        Ok(())
    }
}
