//! A sequence of steps that all ranks of a communicator derive from one seed.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use rankwise::{Comm, Request, Result, Shared};

const STEPS: u32 = 12;
/// The tags of one step.
pub const TAGS: u32 = 3;

pub struct Lane {
    pub comm: Comm,
    /// Gives the same numbers on every rank.
    pub shared: Rng,
    /// Gives this rank's own choices.
    pub own: Rng,
    /// With no other lane on the communicator, it may use collectives and take any tag.
    pub is_alone: bool,
    /// The lowest tag of the current step.
    pub first_tag: u32,
}

impl Lane {
    pub fn alone(comm: Comm, shared: Rng) -> Lane {
        Lane { is_alone: true, ..Lane::sharing(comm, 0, shared) }
    }

    /// The `index`th of the lanes on `comm`.
    pub fn sharing(comm: Comm, index: u32, mut shared: Rng) -> Lane {
        let own = Rng::with_seed(shared.u64(..) ^ comm.rank() as u64);
        Lane { comm, shared, own, is_alone: false, first_tag: index * STEPS * TAGS }
    }

    pub async fn run(mut self) -> Result<()> {
        for _ in 0..STEPS {
            self.dawdle().await;
            match self.shared.u8(..3) {
                0 if self.is_alone => self.collective().await?,
                1 if self.is_alone => self.reduction().await?,
                _ if self.is_alone && self.shared.u8(..4) == 0 => self.run_window_epochs().await?,
                _ => self.traffic().await?,
            }
            self.first_tag += TAGS;
        }
        Ok(())
    }

    /// A number of elements, the same on every rank: about as often of any order of magnitude up
    /// to 128 KiB, and rarely up to 4 MiB, which is over the eager limit.
    pub fn length(&mut self) -> usize {
        let bits = if self.shared.u8(..100) == 0 { 20 } else { self.shared.u32(..16) };
        self.shared.usize(..=1 << bits)
    }

    /// Now and then, lets other tasks run, or blocks.
    pub async fn dawdle(&mut self) {
        match self.own.u8(..40) {
            0 => self.block_thread(),
            1..8 => pause().await,
            _ => {}
        }
    }

    /// Often for long enough that peers go to sleep and the background thread takes over.
    pub fn block_thread(&mut self) {
        std::thread::sleep(Duration::from_micros(self.own.u64(..6000)));
    }

    /// Awaits the requests one by one in a random order, and gives their results in the order given.
    pub async fn in_any_order<T, E>(&mut self, requests: Vec<Request<T, E>>) -> Result<Vec<T>, E> {
        let mut requests: Vec<_> = requests.into_iter().enumerate().collect();
        self.own.shuffle(&mut requests);
        let mut results = BTreeMap::new();
        for (index, request) in requests {
            results.insert(index, request.await?);
        }
        Ok(results.into_values().collect())
    }
}

/// A copy of `values` in a shared buffer.
pub fn share(comm: &Comm, values: &[u32]) -> Shared<u32> {
    let mut buffer = Vec::new_in(comm.shared_allocator());
    buffer.extend_from_slice(values);
    buffer
}

/// Is pending once, under any executor.
pub async fn pause() {
    let mut paused = false;
    std::future::poll_fn(|cx| match std::mem::replace(&mut paused, true) {
        true => std::task::Poll::Ready(()),
        false => {
            cx.waker().wake_by_ref();
            std::task::Poll::Pending
        }
    })
    .await;
}
