//! Ghost cells.

use fastrand::Rng;
use rankwise_array::ndarray::Ix1;
use rankwise_array::{Distribution, GlobalArray, Split};

use crate::model::{Axis, Spread, counting};
use crate::simulate;

#[test]
fn every_ghost_cell_mirrors_its_element_across_corners_and_periodic_edges() {
    const UNTOUCHED: u32 = u32::MAX;
    for seed in 0..400 {
        let random = &mut Rng::with_seed(seed);
        let shape = Vec::from_iter((0..random.usize(1..4)).map(|_| random.usize(1..9)));
        let ranks = random.usize(1..13);
        let spread = Spread::random(random, &shape, ranks);
        simulate(ranks, seed, async |comm| {
            let mut array = spread.array(comm, &counting(&shape, 0));
            array.with_ghosts_mut().fill(UNTOUCHED);
            for serial in [counting(&shape, 1), counting(&shape, 1000)] {
                array.for_each_mut(|index, cell| *cell = serial[index]);
                array.exchange_halo().await?;
                let wrapped = |(&index, axis): (&isize, &Axis)| {
                    let inside = index.rem_euclid(axis.owners.len() as isize);
                    (axis.periodic || inside == index).then_some(inside as usize)
                };
                let expected = spread.stored(comm.rank(), &serial, |index| {
                    let index: Option<Vec<_>> =
                        index.iter().zip(&spread.axes).map(wrapped).collect();
                    index.map_or(UNTOUCHED, |index| serial[&index[..]])
                });
                assert_eq!(array.with_ghosts(), expected, "{spread:?}");
            }
            Ok(())
        });
    }
}

#[test]
fn a_repeated_exchange_waits_for_neighbours_only() {
    simulate(4, 0, async |comm| {
        let line = Distribution::new([Split::block(8, 4).ghosts(1, 1)])?;
        let mut array = GlobalArray::<usize, Ix1>::zeros(comm, &line)?;
        array.exchange_halo().await?;
        array.local_mut().fill(comm.rank() + 1);
        // Rank 3 starts only once rank 0 has finished.
        comm.recv::<u8>((comm.rank() == 3).then_some(0), 0).await?;
        array.exchange_halo().await?;
        comm.send(&0u8, (comm.rank() == 0).then_some(3), 0).await?;
        assert_eq!(array.with_ghosts()[0], comm.rank());
        Ok(())
    });
}
