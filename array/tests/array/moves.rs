//! `gmove` against a serial copy, over random shapes, sections, distributions and rank counts.

use std::sync::Arc;

use fastrand::Rng;
use rankwise::op::Sum;
use rankwise::{Datatype, Layout, View};
use rankwise_array::ndarray::{ArrayD, Dimension, Ix1, Ix2, IxDyn, ShapeBuilder, arr0};
use rankwise_array::*;

use crate::model::{Slice, Spread, counting, random_shape};
use crate::simulate;

/// One side of a move.
struct Side {
    slice: Slice,
    spread: Spread,
    serial: ArrayD<u32>,
}

impl Side {
    fn random(random: &mut Rng, shape: &[usize], ranks: usize, first: u32) -> Side {
        let dropped = if shape.is_empty() { random.usize(1..3) } else { random.usize(..3) / 2 };
        let slice = Slice::random(random, shape, dropped);
        let spread = Spread::random(random, &slice.needs, ranks);
        Side { serial: counting(&slice.needs, first), slice, spread }
    }

    fn section(&self) -> Section {
        self.slice.section.clone()
    }
}

/// A rank count, a target, a source that is now and then one element, and the target afterwards.
fn random_move(seed: u64) -> (usize, Side, Side, ArrayD<u32>) {
    let random = &mut Rng::with_seed(seed);
    let (ranks, shape) = (random.usize(1..10), random_shape(random, 0));
    let into = Side::random(random, &shape, ranks, 1);
    let shape = if random.usize(..6) == 0 { Vec::new() } else { shape };
    let from = Side::random(random, &shape, ranks, 1_000_000);
    let expected = into.slice.assigned(&into.serial, &from.serial, &from.slice);
    (ranks, into, from, expected)
}

#[test]
fn a_move_between_distributed_arrays_equals_a_serial_copy_planned_or_cached() {
    for seed in 0..600 {
        let (ranks, into, from, expected) = random_move(seed);
        simulate(ranks, seed, async |comm| {
            let source = from.spread.array(comm, &from.serial);
            let mut target = into.spread.array(comm, &into.serial);
            let mut clone = target.clone();
            for target in [&mut target, &mut clone] {
                gmove(target, into.section(), &source, from.section()).await?;
                into.spread.check(target, &expected);
            }
            from.spread.check(&source, &from.serial);
            Ok(())
        });
    }
}

#[test]
fn one_sided_access_to_any_section_equals_a_serial_copy() {
    for seed in 2000..2150 {
        let random = &mut Rng::with_seed(seed);
        let (ranks, shape) = (random.usize(1..10), random_shape(random, 0));
        let [into, from] = [1, 1_000_000].map(|first| Side::random(random, &shape, ranks, first));
        let expected = into.slice.assigned(&into.serial, &from.serial, &from.slice);
        simulate(ranks, seed, async |comm| {
            let mut source = from.spread.array(comm, &from.serial).into_window().await?;
            let mut target = into.spread.array(comm, &into.serial).into_window().await?;
            if comm.rank() == seed as usize % ranks {
                let (reading, writing) = (source.lock_all().await?, target.lock_all().await?);
                let mut block = ArrayD::zeros(IxDyn(&shape).set_f(seed % 2 == 1));
                reading.get(&mut block, from.section()).await?;
                writing.put(&block.mapv(|value| value / 2), into.section()).await?;
                writing.flush().await?;
                writing
                    .accumulate(&block.mapv(|value| value - value / 2), Sum, into.section())
                    .await?;
                assert!(reading.get(&mut ArrayD::zeros(vec![9; 5]), from.section()).await.is_err());
            }
            let mut target = target.free().await?;
            into.spread.check(&target, &expected);
            let local = target.local_mut().to_owned();
            assert_eq!(target.into_window().await?.lock_local().await?.view(), local);
            Ok(())
        });
    }
}

#[test]
fn a_move_to_or_from_a_local_array_of_any_strides_equals_a_serial_copy() {
    for seed in 1000..1300 {
        let (ranks, into, from, expected) = random_move(seed);
        simulate(ranks, seed, async |comm| {
            let local = |serial: &ArrayD<u32>| {
                let shape = serial.raw_dim().set_f(comm.rank() % 2 == 1);
                ArrayD::from_shape_fn(shape, |index| serial[index])
            };
            let (mut target, source) = (local(&into.serial), from.spread.array(comm, &from.serial));
            gmove(&mut target, into.section(), &source, from.section()).await?;
            assert_eq!(target, expected);

            let mut target = into.spread.array(comm, &into.serial);
            gmove(&mut target, into.section(), &local(&from.serial).view(), from.section()).await?;
            into.spread.check(&target, &expected);
            Ok(())
        });
    }
}

#[test]
fn a_move_within_one_array_reads_before_it_writes() {
    for seed in 0..400 {
        let random = &mut Rng::with_seed(seed);
        let (ranks, shape, dropped) =
            (random.usize(1..10), random_shape(random, 1), random.usize(..2));
        let into = Slice::random(random, &shape, dropped);
        let from = match random.usize(..8) {
            0 => Slice::random(random, &[], into.needs.len()),
            _ => Slice::random(random, &shape, dropped),
        };
        let shape = Vec::from_iter(into.needs.iter().zip(&from.needs).map(|(a, b)| *a.max(b)));
        if shape.iter().product::<usize>() > 5000 {
            continue;
        }
        let (spread, serial) = (Spread::random(random, &shape, ranks), counting(&shape, 1));
        let once = into.assigned(&serial, &serial, &from);
        let twice = into.assigned(&once, &once, &from);
        simulate(ranks, seed, async |comm| {
            let mut array = spread.array(comm, &serial);
            gmove_within(&mut array, into.section.clone(), from.section.clone()).await?;
            spread.check(&array, &once);
            let array = igmove_within(array, into.section.clone(), from.section.clone()).await?;
            spread.check(&array, &twice);
            Ok(())
        });
    }
}

#[test]
fn started_moves_keep_their_places_among_other_collectives() {
    for seed in 2000..2100 {
        let (ranks, into, from, expected) = random_move(seed);
        simulate(ranks, seed, async |comm| {
            let source = Arc::new(from.spread.array(comm, &from.serial));
            let target = into.spread.array(comm, &into.serial);
            let global = igmove(target, into.section(), source.clone(), from.section());
            let local =
                || igmove(into.serial.clone(), into.section(), source.clone(), from.section());
            let mut locals = [local(), local()];
            comm.barrier().await?;
            locals.rotate_left(comm.rank() % 2);
            for local in locals {
                assert_eq!(local.await?.0, expected);
            }
            into.spread.check(&global.await?.0, &expected);
            Ok(())
        });
    }
}

#[test]
fn a_distribution_knows_each_ranks_indices_and_each_elements_owner() {
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let (ranks, shape) = (random.usize(1..13), random_shape(random, 1));
        let spread = Spread::random(random, &shape, ranks);
        let (distribution, owned) =
            (spread.distribution(), Vec::from_iter((0..ranks).map(|r| spread.owned(r))));
        assert_eq!((distribution.shape(), distribution.owner(&shape)), (shape.clone(), None));
        for (rank, owned) in owned.iter().enumerate() {
            assert_eq!(distribution.local_shape(rank), Vec::from_iter(owned.iter().map(Vec::len)));
            assert!(owned.iter().enumerate().all(|(d, own)| distribution.indices(rank, d) == *own));
        }
        for index in ndarray::indices(&shape[..]) {
            let owned = &owned[distribution.owner(index.slice()).unwrap()];
            assert!(owned.iter().zip(index.slice()).all(|(own, index)| own.contains(index)));
        }
    }
}

#[test]
fn moves_stay_right_when_there_are_more_than_the_cache_holds() {
    simulate(3, 0, async |comm| {
        let line = Distribution::new([Split::cyclic(40, 3)])?;
        let array = GlobalArray::<usize, Ix1>::from_fn(comm, &line, |i| i * i)?;
        for index in (0..40).chain((0..40).rev()) {
            let mut element = arr0(0);
            gmove(&mut element, .., &array, section![index]).await?;
            assert_eq!(element.into_scalar(), index * index);
        }
        Ok(())
    });
}

#[test]
fn structs_with_padding_move_whole() {
    #[derive(Clone, Copy, Debug, PartialEq, Datatype)]
    struct Cell(bool, f64, u8);

    let cell = |(i, j): (usize, usize)| Cell(i % 2 == 0, i as f64, j as u8);
    for ranks in [1, 4, 9] {
        simulate(ranks, 0, async |comm| {
            let rows = Distribution::new([Split::cyclic(9, ranks), Split::whole(7)])?;
            let columns = Distribution::new([Split::whole(9), Split::block(7, ranks)])?;
            let source = GlobalArray::<Cell, Ix2>::from_fn(comm, &rows, cell)?;
            let mut target = GlobalArray::<Cell, Ix2>::zeros(comm, &columns)?;
            gmove(&mut target, .., &source, ..).await?;
            gmove_within(&mut target, section![0, ..], section![4, 5]).await?;
            target.for_each_mut(|at, got| {
                assert_eq!(*got, cell(if at.0 == 0 { (4, 5) } else { at }))
            });
            Ok(())
        });
    }
}

#[test]
fn plans_and_arrays_work_on_any_buffer_that_holds_the_local_part() {
    simulate(4, 0, async |comm| {
        let cyclic = Distribution::new([Split::cyclic(12, 4)])?;
        let blocks = Distribution::new([Split::block(12, 4)])?;
        let plan = Plan::new(comm, &blocks, .., &cyclic, ..).await?;
        let spaced = Vec::from_iter((comm.rank()..12).step_by(4).flat_map(|index| [index, 99]));
        let every_other = Layout::vector(3, 1, 2, &Layout::of::<usize>())?;
        let mut mine: Box<[usize]> = Box::new([0; 3]);
        plan.run(&mut mine, &View::new(&spaced, 1, &every_other)?).await?;
        assert_eq!(mine.to_vec(), blocks.indices(comm.rank(), 0));

        let (array, mut all) = (Distributed::from_buffer(comm, &blocks, mine)?, vec![0; 12]);
        gmove(&mut all, .., &array, section![(11, 12, -1)]).await?;
        assert_eq!(all, Vec::from_iter((0..12).rev()));
        Ok(())
    });
}
