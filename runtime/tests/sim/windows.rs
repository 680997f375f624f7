//! Windows: random epochs against a serial model, locks, mistakes and lost ranks.

use std::cell::RefCell;
use std::pin::pin;
use std::time::Duration;

use fastrand::Rng;
use rankwise::op::{BitXor, Max, Replace, Sum};
use rankwise::sim::Sim;
use rankwise::{Comm, Epoch, Error, Layout, Result, Window, WindowFault};

use crate::harness::{Fate, give_up_after, job, poll_once, run, run_clean, seeds};

/// Elements that one origin has to itself at each target. As many follow for all of them together.
const LANE: usize = 300;

/// One access, to `count` blocks of `width` elements that start `stride` apart.
#[derive(Debug, Clone, Copy)]
struct Step {
    kind: u8,
    target: usize,
    first: usize,
    count: usize,
    width: usize,
    stride: usize,
    value: u64,
}

impl Step {
    fn draw(rng: &mut Rng, (origin, size): (usize, usize), kinds: std::ops::Range<u8>) -> Step {
        let (kind, max_width) = (rng.u8(kinds), [1, 8, LANE][rng.usize(..3)]);
        let width = if matches!(kind, 5 | 6) { 1 } else { rng.usize(1..=max_width) };
        let stride = width + rng.usize(..4);
        let count = if matches!(kind, 5 | 6) || rng.bool() {
            1
        } else {
            rng.usize(1..=(LANE / stride).max(1))
        };
        let lane = if kind == 7 { size } else { origin };
        let first = lane * LANE + rng.usize(..=LANE - (count - 1) * stride - width);
        Step { kind, target: rng.usize(..size), first, count, width, stride, value: rng.u64(..) }
    }

    fn list_operands(&self) -> Vec<u64> {
        (0..(self.count * self.width) as u64)
            .map(|index| self.value.wrapping_mul(index + 1))
            .collect()
    }

    /// Applies it to the model, and returns what it fetches.
    fn apply(&self, model: &mut [Vec<u64>]) -> Vec<u64> {
        let mut fetched = Vec::new();
        for (index, operand) in self.list_operands().into_iter().enumerate() {
            let element = &mut model[self.target]
                [self.first + index / self.width * self.stride + index % self.width];
            fetched.extend(matches!(self.kind, 1 | 4 | 5 | 6).then_some(*element));
            *element = match self.kind {
                0 | 3 => operand,
                1 => *element,
                2 => *element ^ operand,
                4 => operand.max(*element),
                6 => {
                    if *element == 0 {
                        operand
                    } else {
                        *element
                    }
                }
                _ => element.wrapping_add(operand),
            };
        }
        fetched
    }

    async fn run(&self, epoch: &Epoch<'_, u64>) -> Result<Vec<u64>> {
        let layout =
            Layout::vector(self.count, self.width, self.stride as isize, &Layout::of::<u64>())?;
        let (operands, Step { target, first, .. }) = (self.list_operands(), *self);
        let (mut fetched, position) = (vec![0; operands.len()], (first, &layout));
        match self.kind {
            0 => epoch.put(&operands, target, position).await?,
            1 => epoch.get(&mut fetched, target, position).await?,
            2 => epoch.accumulate(&operands, BitXor, target, position).await?,
            3 => epoch.accumulate(&operands, Replace, target, position).await?,
            4 => epoch.get_accumulate(&operands, &mut fetched, Max, target, position).await?,
            5 => fetched[0] = epoch.fetch_op(operands[0], Sum, target, first).await?,
            6 => fetched[0] = epoch.compare_and_swap(0, operands[0], target, first).await?,
            _ => epoch.accumulate(&operands, Sum, target, position).await?,
        }
        fetched.retain(|_| matches!(self.kind, 1 | 4 | 5 | 6));
        Ok(fetched)
    }
}

/// Runs random epochs of every kind. Every rank draws all ranks' steps, and keeps the whole model.
async fn compare_with_model<A: std::alloc::Allocator + Send + 'static>(
    comm: &Comm,
    mut window: Window<u64, A>,
    seed: u64,
) -> Result<()> {
    let (rank, size, mut rng) = (comm.rank(), comm.size(), Rng::with_seed(seed));
    let (mut model, everyone) = (vec![vec![0; (size + 1) * LANE]; size], Vec::from_iter(0..size));
    for _ in 0..6 {
        let (style, is_dropped) = (rng.u8(..5), rng.u8(..4) == 0);
        let mut own_steps = Vec::new();
        for origin in 0..size {
            // MPI orders only accumulates within an epoch, so each epoch has those or one put or get.
            let (kinds, step_count) = if rng.bool() { (2..8, rng.usize(..12)) } else { (0..2, 1) };
            for _ in 0..step_count {
                let step = Step::draw(&mut rng, (origin, size), kinds.clone());
                let expected = step.apply(&mut model);
                own_steps.extend((origin == rank).then_some((step, expected)));
            }
        }
        let batches =
            if style < 2 { Vec::from_iter(own_steps.chunks(1)) } else { vec![&own_steps[..]] };
        for batch in batches {
            let epoch = match style {
                0 => window.lock(batch[0].0.target).await?,
                1 => window.lock_shared(batch[0].0.target).await?,
                2 => window.lock_all().await?,
                3 => window.fence().await?,
                _ => window.post_and_start(&everyone, &everyone).await?,
            };
            for (step, expected) in batch {
                assert!(step.run(&epoch).await? == *expected, "{step:?}");
            }
            if !is_dropped {
                epoch.close().await?;
            }
        }
        if style < 3 {
            comm.barrier().await?;
        }
        assert!(window.lock_local().await?[..] == model[rank]);
        comm.barrier().await?;
    }
    if seed.is_multiple_of(2) {
        assert!(window.free().await? == model[rank]);
    }
    Ok(())
}

#[test]
fn random_epochs_agree_with_a_serial_model() {
    for seed in seeds(90) {
        let size = 1 + seed as usize % 5;
        run_clean(&job(size, seed), async |comm, control| {
            // Ranks need not agree on the kind of memory.
            let result = match control.random(2) {
                0 => {
                    compare_with_model(
                        comm,
                        comm.create_window(vec![0; (size + 1) * LANE]).await.unwrap(),
                        seed,
                    )
                    .await
                }
                _ => {
                    compare_with_model(
                        comm,
                        comm.allocate_window((size + 1) * LANE).await.unwrap(),
                        seed,
                    )
                    .await
                }
            };
            result.unwrap();
        });
    }
}

#[test]
fn an_exclusive_lock_excludes_all_others_whoever_gives_up_waiting() {
    for seed in seeds(60) {
        run_clean(&job(4, seed), async |comm, control| {
            let mut window = comm.allocate_window::<u64>(1).await.unwrap();
            for _ in 0..3 {
                drop(
                    give_up_after((control.random(3), Fate::Dropped), control, window.lock(0))
                        .await,
                );
                let (epoch, mut counter) = (window.lock(0).await.unwrap(), 0);
                epoch.get(&mut counter, 0, 0).await.unwrap();
                control.pause().await;
                epoch.put(&(counter + 1), 0, 0).await.unwrap();
                if control.random(1) == 0 {
                    epoch.close().await.unwrap();
                }
            }
            comm.barrier().await.unwrap();
            assert_eq!(
                window.lock_local().await.unwrap()[0],
                if comm.rank() == 0 { 12 } else { 0 }
            );
        });
    }
}

#[test]
fn locks_are_granted_in_the_order_of_their_requests() {
    for seed in seeds(20) {
        let order = RefCell::new(Vec::new());
        run_clean(&job(4, seed), async |comm, control| {
            let (rank, mut window) = (comm.rank(), comm.allocate_window::<u8>(1).await.unwrap());
            let mut locking = pin!(async {
                if rank % 2 == 0 { window.lock_shared(0).await } else { window.lock(0).await }
            });
            let mut epoch = None;
            for turn in 0..4 {
                if turn == rank {
                    epoch = if rank == 0 {
                        Some(locking.as_mut().await)
                    } else {
                        poll_once(locking.as_mut()).await
                    };
                }
                control.settle().await;
            }
            assert_eq!(epoch.is_some(), rank == 0);
            let epoch = match epoch {
                Some(epoch) => epoch,
                None => locking.await,
            };
            order.borrow_mut().push(rank);
            epoch.unwrap().close().await.unwrap();
        });
        assert_eq!(order.into_inner(), [0, 1, 2, 3]);
    }
}

#[test]
fn a_get_that_is_dropped_or_forgotten_leaves_its_buffer_alone_and_holds_up_nothing() {
    for seed in seeds(60) {
        run(&job(2, seed), async |comm, control| {
            let mut window = comm.create_window(vec![5u64; 2000]).await.unwrap();
            let (epoch, mut buffer, other) =
                (window.lock_all().await.unwrap(), vec![0; 2000], 1 - comm.rank());
            let fate = if seed % 2 == 0 { Fate::Dropped } else { Fate::Forgotten };
            give_up_after((1 + control.random(4), fate), control, epoch.get(&mut buffer, other, 0))
                .await;
            buffer.fill(1);
            assert_eq!(epoch.load(other, 7).await, Ok(5));
            epoch.close().await.unwrap();
            control.settle().await;
            assert!(buffer == [1; 2000]);
        });
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(
    result: Result<T>,
    expected_fault: WindowFault,
    expected_text: &str,
) {
    let error = result.unwrap_err();
    assert!(matches!(error, Error::Window { fault, .. } if fault == expected_fault), "{error}");
    assert!(error.to_string().contains(expected_text), "{error}");
}

#[test]
fn a_mistake_is_an_error_that_changes_nothing() {
    for seed in seeds(6) {
        run_clean(&Sim::new(2).seed(seed), async |comm, _| {
            let (other, mut window) =
                (1 - comm.rank(), comm.allocate_window::<u32>(4).await.unwrap());
            window.set_name("counts");
            let epoch = window.lock_shared(other).await.unwrap();
            let beyond =
                format!("put at bytes 8..20 of target {other} on counts: that target has 16 bytes");
            assert_refused(epoch.put(&[1, 2, 3][..], other, 2).await, WindowFault::Range, &beyond);
            assert_refused(
                epoch.fetch_op(1, Sum, other, usize::MAX).await,
                WindowFault::Range,
                "has 16 bytes",
            );
            assert_refused(
                epoch.put(&1, comm.rank(), 0).await,
                WindowFault::Epoch,
                "no epoch is open at that target",
            );
            let pair = Layout::vector(2, 1, 2, &Layout::of::<u32>()).unwrap();
            assert_refused(
                epoch.put(&1, other, (0, &pair)).await,
                WindowFault::Type,
                "selects 2 elements, but the origin has 1",
            );
            assert!(epoch.put(&1, other, (0, &Layout::of::<f32>())).await.is_err());
            assert_eq!(epoch.put(&1, 2, 0).await, Err(Error::InvalidRank { rank: 2, size: 2 }));
            epoch.close().await.unwrap();
            assert_eq!(window.free().await.unwrap(), [0; 4]);

            let mixed = match comm.rank() {
                0 => comm.allocate_window::<bool>(1).await.map(drop),
                _ => comm.allocate_window::<u8>(1).await.map(drop),
            };
            assert_refused(mixed, WindowFault::Type, "different element types");
            let too_long = comm.allocate_window::<u8>(comm.rank() << 62).await;
            assert_eq!(too_long.unwrap_err(), Error::AllocationFailed { rank: 1, bytes: 1 << 62 });
        });
    }
}

#[test]
fn no_slice_exists_while_a_forgotten_or_mismatched_epoch_may_be_open() {
    for seed in seeds(12) {
        run(&Sim::new(2).seed(seed), async |comm, control| {
            let mut window = comm.allocate_window::<u8>(1).await.unwrap();
            std::mem::forget(window.fence().await.unwrap());
            assert_refused(
                window.lock_local().await,
                WindowFault::Epoch,
                "its guard was forgotten",
            );
            assert_refused(window.free().await, WindowFault::Epoch, "its guard was forgotten");

            let mut window = comm.allocate_window::<u8>(1).await.unwrap();
            let error = match comm.rank() {
                0 => window.fence().await.map(drop),
                _ => window.free().await.map(drop),
            };
            assert!(matches!(error, Err(Error::CollectiveMismatch { .. })), "{error:?}");
            control.settle().await;
        });
    }
}

#[test]
fn a_lost_holder_or_target_fails_those_who_wait_for_its_lock() {
    for seed in seeds(40) {
        let victim = seed as usize % 2;
        let run = job(4, seed).run(async |comm, control| {
            // The simulator drops a killed rank's program, which would release the lock.
            let window = Box::leak(Box::new(comm.allocate_window::<u64>(1).await.unwrap()));
            if comm.rank() == 1 {
                std::mem::forget(window.lock(0).await.unwrap());
            }
            control.settle().await;
            if comm.rank() < 2 {
                control.kill(victim, Duration::from_nanos(control.random(20_000) as u64));
                control.settle().await;
                return None;
            }
            let error = window.lock_shared(0).await.err();
            control.settle().await;
            error
        });
        for error in &run.unwrap().results[2..] {
            assert!(
                matches!(error, Some(Some(Error::RankLost { rank, .. })) if *rank == victim),
                "{error:?}"
            );
        }
    }
}

#[test]
fn locking_all_ranks_never_deadlocks_with_exclusive_locks() {
    for seed in seeds(100) {
        run_clean(&job(4, seed), async |comm, control| {
            let mut window = comm.allocate_window::<u8>(1).await.unwrap();
            for _ in 0..8 {
                control.pause().await;
                match comm.rank() {
                    0 | 1 => window.lock_local().await.unwrap()[0] += 1,
                    _ => window.lock_all().await.unwrap().close().await.unwrap(),
                }
            }
            assert_eq!(window.free().await.unwrap(), [if comm.rank() < 2 { 8 } else { 0 }]);
        });
    }
}

#[test]
fn commands_that_outlast_their_window_touch_no_memory() {
    for seed in seeds(100) {
        run_clean(&job(3, seed), async |comm, control| {
            let mut window = comm.create_window(vec![0u64; 64]).await.unwrap();
            if comm.rank() == 2 {
                let epoch = window.lock(1).await.unwrap();
                for index in 0..64 {
                    epoch.put(&1, 1, index).await.unwrap();
                    drop(poll_once(pin!(epoch.fetch_op(1, Sum, 1, index).into_future())).await);
                }
            }
            drop(window);
            // The allocator gives this vector the memory of the window, if that has been freed.
            control.pause().await;
            let successor = vec![7u64; 64];
            control.settle().await;
            assert!(successor == [7; 64]);
        });
    }
}
