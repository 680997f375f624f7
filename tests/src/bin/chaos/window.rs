//! A step in which all ranks accumulate into one window, in epochs of their own choice.

use std::alloc::Allocator;

use rankwise::op::Sum;
use rankwise::{Result, Window};
use rankwise_tests::pattern::assert_same;

use crate::inputs::{Inputs, Weights};
use crate::lane::Lane;

impl Lane {
    pub async fn run_window_epochs(&mut self) -> Result<()> {
        let (comm, len) = (self.comm.clone(), self.length());
        match self.own.bool() {
            true => self.accumulate_inputs(comm.allocate_window(len).await?, len).await,
            false => self.accumulate_inputs(comm.create_window(vec![0; len]).await?, len).await,
        }
    }

    async fn accumulate_inputs<A: Allocator + Send + 'static>(
        &mut self,
        mut window: Window<u32, A>,
        len: usize,
    ) -> Result<()> {
        let (size, inputs) = (self.comm.size(), Inputs { key: self.shared.u64(..) });
        let (target, data) = (self.shared.usize(..size), inputs.of(self.comm.rank(), 0..len));
        let epoch = match self.own.u8(..3) {
            0 => window.lock(target).await?,
            _ => window.lock_shared(target).await?,
        };
        let part_len = len / self.own.usize(1..20) + 1;
        for (index, part) in data.chunks(part_len).enumerate() {
            epoch.accumulate(part, Sum, target, index * part_len).await?;
        }
        self.dawdle().await;
        if self.own.bool() {
            epoch.close().await?
        } else {
            drop(epoch)
        }

        let (epoch, mut sums) = (window.fence().await?, vec![0; len]);
        epoch.get(&mut sums, target, 0).await?;
        epoch.close().await?;
        assert_same(&sums, &inputs.reduced(Weights(1, 1), 0..size, 0..len));
        if self.shared.bool() {
            window.free().await?;
        }
        Ok(())
    }
}
