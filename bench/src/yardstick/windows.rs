//! The one-sided cases. Every rank is an origin and a target at once.

use rankwise::op::Sum;
use rankwise::{Comm, Epoch, Result, Window};

use super::memory::{Memory, Storage};
use super::programs::Random;
use crate::timing::{Timed, time};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Put,
    Get,
    Accumulate,
    FetchAdd,
    Updates,
    Locked,
    Fence,
}

impl Case {
    pub fn parse(name: &str) -> Option<Case> {
        Some(match name {
            "put" => Case::Put,
            "get" => Case::Get,
            "accumulate" => Case::Accumulate,
            "fetch_add" => Case::FetchAdd,
            "updates" => Case::Updates,
            "locked" => Case::Locked,
            "fence" => Case::Fence,
            _ => return None,
        })
    }
}

/// One case with its buffers. Each rank's part of the window is two blocks.
struct Bench {
    case: Case,
    rank: usize,
    rank_count: usize,
    /// The left and right neighbours on the ring of ranks.
    neighbors: [usize; 2],
    /// Elements in a block.
    count: usize,
    input: Storage,
    output: Storage,
    /// Changes before each check, so that a stale value fails it.
    salt: usize,
}

/// A case that runs within one epoch.
struct InEpoch<'a>(&'a mut Bench, &'a Epoch<'a, f64>);

impl Timed for InEpoch<'_> {
    #[inline]
    async fn run(&mut self) -> Result<()> {
        let InEpoch(
            Bench { case, rank, rank_count, neighbors: [_, right], count, input, output, .. },
            epoch,
        ) = self;
        let (input, output, right) =
            (&input.elements()[..*count], &mut output.elements()[..*count], *right);
        match case {
            Case::Put => epoch.put(input, right, 0).await?,
            Case::Get => epoch.get(output, right, 0).await?,
            Case::Accumulate => epoch.accumulate(input, Sum, right, 0).await?,
            Case::FetchAdd => output[0] = epoch.fetch_op(input[0], Sum, right, 0).await?,
            _ => {
                for update in 0..*count {
                    let (target, index) = draw_update(*rank, update, *rank_count, *count);
                    epoch.accumulate(&input[0], Sum, target, index).await?;
                }
                return epoch.flush_all().await;
            }
        }
        epoch.flush(right).await
    }
}

/// A case that opens its own epochs.
struct WithEpochs<'a>(&'a mut Bench, &'a mut Window<f64, Memory>);

impl Timed for WithEpochs<'_> {
    #[inline]
    async fn run(&mut self) -> Result<()> {
        let WithEpochs(Bench { case, neighbors: [left, right], count, input, .. }, window) = self;
        let input = &input.elements()[..*count];
        if *case == Case::Locked {
            let epoch = window.lock(*right).await?;
            epoch.put(input, *right, 0).await?;
            return epoch.close().await;
        }
        let epoch = window.fence().await?;
        epoch.put(input, *right, 0).await?;
        epoch.put(input, *left, *count).await?;
        epoch.close().await
    }
}

/// The target and the index of an update by `origin`.
#[inline]
fn draw_update(origin: usize, update: usize, rank_count: usize, count: usize) -> (usize, usize) {
    let random = Random::default();
    (random.draw(origin, 2 * update, rank_count), random.draw(origin, 2 * update + 1, count))
}

impl Bench {
    fn compute_value(&self, owner: usize, index: usize) -> f64 {
        (owner + 1 + self.salt + index % 251) as f64
    }

    /// Refills the input and the window, and then times the case or runs it once.
    async fn run(
        &mut self,
        comm: &Comm,
        window: &mut Window<f64, Memory>,
        is_timed: bool,
    ) -> Result<f64> {
        async fn drive(comm: &Comm, mut timed: impl Timed, is_timed: bool) -> Result<f64> {
            if is_timed { time(comm, &mut timed).await } else { timed.run().await.map(|()| 0.0) }
        }
        self.salt += 1;
        let values =
            Vec::from_iter((0..2 * self.count).map(|index| self.compute_value(self.rank, index)));
        self.input.elements()[..values.len()].copy_from_slice(&values);
        window.lock_local().await?.copy_from_slice(&values);
        comm.barrier().await?;
        let nanoseconds = if matches!(self.case, Case::Locked | Case::Fence) {
            drive(comm, WithEpochs(self, window), is_timed).await?
        } else {
            let epoch = window.lock_all().await?;
            let nanoseconds = drive(comm, InEpoch(self, &epoch), is_timed).await?;
            epoch.close().await?;
            nanoseconds
        };
        comm.barrier().await?;
        Ok(nanoseconds)
    }

    /// What this rank's part of the window and its output must start with after one run.
    fn compute_expected(&self) -> [Vec<f64>; 2] {
        let Bench { case, rank, rank_count, neighbors: [left, right], count, .. } = *self;
        let get_block =
            |owner| Vec::from_iter((0..count).map(|index| self.compute_value(owner, index)));
        let mut own = get_block(rank);
        match case {
            Case::Put | Case::Locked => own = get_block(left),
            Case::Fence => own = [get_block(left), get_block(right)].concat(),
            Case::Get => return [own, get_block(right)],
            Case::Accumulate => {
                own.iter_mut().zip(get_block(left)).for_each(|(sum, value)| *sum += value)
            }
            Case::FetchAdd => {
                return [
                    vec![own[0] + self.compute_value(left, 0)],
                    vec![self.compute_value(right, 0)],
                ];
            }
            Case::Updates => {
                for (origin, update) in
                    (0..rank_count).flat_map(|origin| (0..count).map(move |it| (origin, it)))
                {
                    let (target, index) = draw_update(origin, update, rank_count, count);
                    own[index] += if target == rank { self.compute_value(origin, 0) } else { 0.0 };
                }
            }
        }
        [own, Vec::new()]
    }
}

/// Nanoseconds for one operation. With `has_own_memory` the window lies in ordinary memory.
pub async fn measure(comm: &Comm, case: Case, size: usize, has_own_memory: bool) -> Result<f64> {
    let (rank, rank_count) = (comm.rank(), comm.size());
    let count = if case == Case::Updates { size } else { size / size_of::<f64>() }.max(1);
    let memory = Memory((!has_own_memory).then(|| comm.shared_allocator()));
    let mut window = comm.create_window(Storage::new(&memory, 2 * count, true).vector).await?;
    let [input, output] = [(); 2].map(|()| Storage::new(&Memory::default(), 2 * count, false));
    let neighbors = [(rank + rank_count - 1) % rank_count, (rank + 1) % rank_count];
    let mut bench = Bench { case, rank, rank_count, neighbors, count, input, output, salt: 0 };
    let nanoseconds = bench.run(comm, &mut window, true).await?;
    for _ in 0..rank_count {
        bench.run(comm, &mut window, false).await?;
        let [in_window, in_output] = bench.compute_expected();
        if !window.lock_local().await?.starts_with(&in_window)
            || !bench.output.elements().starts_with(&in_output)
        {
            eprintln!("rank {rank}: wrong result of {case:?}");
            comm.abort(3);
        }
    }
    window.free().await?;
    Ok(nanoseconds / if case == Case::Updates { count as f64 } else { 1.0 })
}
