//! Random arrays and sections, and what they mean, worked out element by element.

use fastrand::Rng;
use rankwise::Comm;
use rankwise_array::ndarray::{ArrayD, Dimension, IxDyn, indices};
use rankwise_array::{Distribution, GlobalArray, Section, Select, Split};

pub type Array = GlobalArray<u32, IxDyn>;

/// A dimension, with the part that owns each index.
#[derive(Debug)]
pub struct Axis {
    pub split: Split,
    pub parts: usize,
    pub owners: Vec<usize>,
    pub ghosts: [usize; 2],
    pub periodic: bool,
}

impl Axis {
    fn random(random: &mut Rng, len: usize, parts: usize) -> Axis {
        let dealt = |block: usize| (0..len).map(|index| index / block % parts).collect();
        let block = [random.usize(1..4), random.usize(1..len + 2)][random.usize(..2)];
        let (split, owners, one_block) = match random.usize(..5) {
            0 if parts == 1 => (Split::whole(len), vec![0; len], true),
            0 | 1 => (Split::block(len, parts), dealt(len.div_ceil(parts)), true),
            2 => (Split::cyclic(len, parts), dealt(1), false),
            3 => (Split::block_cyclic(len, block, parts), dealt(block), false),
            _ => {
                let mut owners = Vec::from_iter((0..len).map(|_| random.usize(..parts)));
                owners.sort();
                let sizes = (0..parts).map(|part| owners.iter().filter(|&&o| o == part).count());
                (Split::sizes(sizes), owners, true)
            }
        };
        let ghosts = [(); 2].map(|()| if one_block { random.usize(..4) } else { 0 });
        let (split, periodic) = (split.ghosts(ghosts[0], ghosts[1]), random.bool());
        let split = if periodic { split.periodic() } else { split };
        Axis { split, parts, owners, ghosts, periodic }
    }
}

/// A random distribution.
#[derive(Debug)]
pub struct Spread {
    pub axes: Vec<Axis>,
    holders: Vec<usize>,
}

impl Spread {
    pub fn random(random: &mut Rng, shape: &[usize], ranks: usize) -> Spread {
        let (mut grid, mut left) = (vec![1; shape.len()], ranks);
        for parts in &mut grid {
            *parts = random.usize(1..=left);
            left /= *parts;
        }
        random.shuffle(&mut grid);
        let mut holders = Vec::from_iter(0..ranks);
        if random.bool() {
            random.shuffle(&mut holders);
        }
        holders.truncate(grid.iter().product());
        let axes = shape.iter().zip(grid).map(|(&len, parts)| Axis::random(random, len, parts));
        Spread { axes: axes.collect(), holders }
    }

    pub fn distribution(&self) -> Distribution {
        let grid = Distribution::new(self.axes.iter().map(|axis| axis.split.clone())).unwrap();
        match self.holders.iter().copied().eq(0..self.holders.len()) {
            true => grid,
            false => grid.on(self.holders.iter().copied()).unwrap(),
        }
    }

    /// The global indices that `rank` owns along each dimension.
    pub fn owned(&self, rank: usize) -> Vec<Vec<usize>> {
        let Some(mut place) = self.holders.iter().position(|&holder| holder == rank) else {
            return vec![Vec::new(); self.axes.len()];
        };
        let mut owned = Vec::new();
        for Axis { parts, owners, .. } in self.axes.iter().rev() {
            owned.insert(0, (0..owners.len()).filter(|&i| owners[i] == place % parts).collect());
            place /= parts;
        }
        owned
    }

    /// What `rank` should store of `serial`: its own cells, and `ghost(index)` around them.
    pub fn stored(
        &self,
        rank: usize,
        serial: &ArrayD<u32>,
        ghost: impl Fn(&[isize]) -> u32,
    ) -> ArrayD<u32> {
        let widen = |(axis, owned): (&Axis, Vec<usize>)| -> Vec<(isize, bool)> {
            let Some((&first, &last)) = owned.first().zip(owned.last()) else { return Vec::new() };
            let below = (1..=axis.ghosts[0]).rev().map(|by| (first as isize - by as isize, true));
            let above = (1..=axis.ghosts[1]).map(|by| ((last + by) as isize, true));
            below.chain(owned.iter().map(|&index| (index as isize, false))).chain(above).collect()
        };
        let axes = Vec::from_iter(self.axes.iter().zip(self.owned(rank)).map(widen));
        ArrayD::from_shape_fn(Vec::from_iter(axes.iter().map(Vec::len)), |at| {
            let (index, ghosts): (Vec<_>, Vec<_>) =
                axes.iter().zip(at.slice()).map(|(axis, &at)| axis[at]).unzip();
            match ghosts.contains(&true) {
                true => ghost(&index),
                false => serial[&Vec::from_iter(index.iter().map(|&index| index as usize))[..]],
            }
        })
    }

    pub fn array(&self, comm: &Comm, serial: &ArrayD<u32>) -> Array {
        Array::from_fn(comm, &self.distribution(), |index| serial[index]).unwrap()
    }

    /// Checks that this rank's cells are those of `serial`, and that no ghost cell was written.
    #[track_caller]
    pub fn check(&self, array: &Array, serial: &ArrayD<u32>) {
        let expected = self.stored(array.comm().rank(), serial, |_| 0);
        assert_eq!(array.with_ghosts(), expected, "{self:?}");
    }
}

/// An array whose elements count up from `first`.
pub fn counting(shape: &[usize], first: u32) -> ArrayD<u32> {
    ArrayD::from_shape_vec(shape, (first..).take(shape.iter().product()).collect()).unwrap()
}

/// The shape of a section with `least` to 3 dimensions. One of them is sometimes long.
pub fn random_shape(random: &mut Rng, least: usize) -> Vec<usize> {
    let dimensions = random.usize(least..=3);
    let longest = [1, 300, 14, 5][dimensions];
    let len = |_| if random.usize(..30) == 0 { 0 } else { random.usize(1..=longest) };
    (0..dimensions).map(len).collect()
}

/// A section, with its indices along each dimension of its array.
#[derive(Debug)]
pub struct Slice {
    pub section: Section,
    axes: Vec<Vec<usize>>,
    /// The least shape of an array that has it.
    pub needs: Vec<usize>,
}

impl Slice {
    /// A section of this shape, in an array that has `dropped` more dimensions.
    pub fn random(random: &mut Rng, shape: &[usize], dropped: usize) -> Slice {
        let mut lens = Vec::from_iter(shape.iter().copied().map(Some));
        (0..dropped).for_each(|_| lens.insert(random.usize(..=lens.len()), None));
        let (mut selects, mut axes, mut needs) = (Vec::new(), Vec::new(), Vec::new());
        for len in lens {
            let (low, stride) = (random.usize(..4), [1, 1, 1, 2, 3, -1, -2][random.usize(..7)]);
            let step = isize::unsigned_abs(stride);
            let mut axis = Vec::from_iter((low..).step_by(step).take(len.unwrap_or(1)));
            needs.push(axis.last().map_or(0, |last| last + 1) + random.usize(..3));
            if stride < 0 {
                axis.reverse();
            }
            selects.push(match len {
                None => Select::from(low),
                Some(len) if stride == 1 => Select::from(low..low + len),
                Some(len) => Select::from((axis.first().copied().unwrap_or(0), len, stride)),
            });
            axes.push(axis);
        }
        Slice { section: selects.into_iter().collect(), axes, needs }
    }

    fn cells(&self) -> Vec<Vec<usize>> {
        let cell = |at: IxDyn| self.axes.iter().zip(at.slice()).map(|(a, &at)| a[at]).collect();
        indices(Vec::from_iter(self.axes.iter().map(Vec::len))).into_iter().map(cell).collect()
    }

    /// `target` after `from` of `source` is assigned to this section, or repeated over it.
    pub fn assigned(
        &self,
        target: &ArrayD<u32>,
        source: &ArrayD<u32>,
        from: &Slice,
    ) -> ArrayD<u32> {
        let mut target = target.clone();
        for (into, from) in self.cells().iter().zip(from.cells().iter().cycle()) {
            target[&into[..]] = source[&from[..]];
        }
        target
    }
}
