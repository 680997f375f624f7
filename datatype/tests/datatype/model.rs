//! Random layouts, each with the type map that the MPI standard gives it, written out in full.

use fastrand::Rng;
use rankwise_datatype::{Layout, Order, Primitive};

#[derive(Clone, Debug, Default)]
pub struct TypeMap {
    pub entries: Vec<(Primitive, isize)>,
    /// The bounds of each part that was resized.
    markers: Vec<(isize, isize)>,
    /// The bounds of each part that was not, with its padding.
    spans: Vec<(isize, isize)>,
}

fn hull(spans: impl Iterator<Item = (isize, isize)>) -> (isize, isize) {
    spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0, 0))
}

impl TypeMap {
    pub fn bounds(&self) -> (isize, isize) {
        hull(if self.markers.is_empty() { &self.spans } else { &self.markers }.iter().copied())
    }

    pub fn true_bounds(&self) -> (isize, isize) {
        hull(self.entries.iter().map(|&(primitive, at)| (at, at + primitive.size() as isize)))
    }

    pub fn extent(&self) -> isize {
        self.bounds().1 - self.bounds().0
    }

    /// The displacement and primitive of each packed byte.
    pub fn bytes(&self) -> Vec<(isize, Primitive)> {
        let bytes = |&(primitive, at): &(Primitive, isize)| {
            (at..).take(primitive.size()).map(move |at| (at, primitive))
        };
        self.entries.iter().flat_map(bytes).collect()
    }

    /// With `count` consecutive copies of `part` added at `at`.
    pub fn with(mut self, count: usize, at: isize, part: &TypeMap) -> TypeMap {
        let extent = part.extent();
        for by in (0..count as isize).map(|copy| at + copy * extent) {
            self.entries.extend(part.entries.iter().map(|&(primitive, at)| (primitive, at + by)));
            self.markers.extend(part.markers.iter().map(|&(low, high)| (low + by, high + by)));
            self.spans.extend(part.spans.iter().map(|&(low, high)| (low + by, high + by)));
        }
        self
    }

    fn of_blocks(blocks: impl Iterator<Item = (usize, isize)>, part: &TypeMap) -> TypeMap {
        blocks.fold(TypeMap::default(), |map, (count, at)| map.with(count, at, part))
    }

    fn padded(mut self) -> TypeMap {
        if let Some(alignment) = self
            .entries
            .iter()
            .map(|entry| entry.0.size())
            .max()
            .filter(|_| self.markers.is_empty())
        {
            let low = self.bounds().0;
            self.spans
                .push((low, low + (self.extent() as usize).next_multiple_of(alignment) as isize));
        }
        self
    }
}

fn count(rng: &mut Rng) -> usize {
    [0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 11][rng.usize(..12)]
}

pub fn random(rng: &mut Rng, depth: usize) -> (Layout, TypeMap) {
    if depth == 0 {
        let primitive = rng.choice(Primitive::ALL).unwrap();
        let spans = vec![(0, primitive.size() as isize)];
        return (
            Layout::primitive(primitive),
            TypeMap { entries: vec![(primitive, 0)], markers: vec![], spans },
        );
    }
    let (inner, map) = random(rng, depth - 1);
    let (n, block, extent) = (count(rng), count(rng), map.extent());
    let strided = |stride: isize| {
        TypeMap::of_blocks((0..n as isize).map(|index| (block, index * stride)), &map)
    };
    let blocks: Vec<_> = (0..n).map(|_| (count(rng), rng.isize(-12..30))).collect();
    let (layout, map) = match rng.u8(..9) {
        0 => (Layout::contiguous(n, &inner), TypeMap::default().with(n, 0, &map)),
        1 => {
            let stride = rng.isize(-6..12);
            (Layout::vector(n, block, stride, &inner), strided(stride * extent))
        }
        2 => {
            let stride = rng.isize(-100..200);
            (Layout::hvector(n, block, stride, &inner), strided(stride))
        }
        3 => (
            Layout::indexed(&blocks, &inner),
            TypeMap::of_blocks(blocks.iter().map(|&(n, at)| (n, at * extent)), &map),
        ),
        4 => (Layout::hindexed(&blocks, &inner), TypeMap::of_blocks(blocks.into_iter(), &map)),
        5 => {
            let (lb, extent) = (rng.isize(-20..20), rng.isize(-40..100));
            (inner.resized(lb, extent), TypeMap { markers: vec![(lb, lb + extent)], ..map })
        }
        6 => return subarray(rng, &inner, &map),
        _ => return structure(rng, depth),
    };
    (layout.unwrap(), map)
}

fn structure(rng: &mut Rng, depth: usize) -> (Layout, TypeMap) {
    let (mut fields, mut whole) = (Vec::new(), TypeMap::default());
    for _ in 0..rng.usize(..5) {
        let depth = rng.usize(..depth);
        let (layout, map) = random(rng, depth);
        let (count, at) = (count(rng), whole.true_bounds().1 + [0, 0, 3, 8, -200][rng.usize(..5)]);
        whole = whole.with(count, at, &map);
        fields.push((count, at, layout));
    }
    (Layout::structure(&fields).unwrap(), whole.padded())
}

fn subarray(rng: &mut Rng, inner: &Layout, map: &TypeMap) -> (Layout, TypeMap) {
    let mut subsizes = [(); 3].map(|()| rng.usize(1..4));
    let mut starts = [(); 3].map(|()| rng.usize(..2));
    let mut sizes = [0, 1, 2].map(|axis| starts[axis] + subsizes[axis] + rng.usize(..2));
    let total = sizes.iter().product::<usize>();
    let inside = |index: &usize| {
        let place = [index / sizes[2] / sizes[1], index / sizes[2] % sizes[1], index % sizes[2]];
        (0..3).all(|axis| (starts[axis]..starts[axis] + subsizes[axis]).contains(&place[axis]))
    };
    let extent = map.extent();
    let whole = TypeMap::of_blocks(
        (0..total).filter(inside).map(|index| (1, index as isize * extent)),
        map,
    );
    let order = if rng.bool() { Order::C } else { Order::Fortran };
    if order == Order::Fortran {
        for list in [&mut sizes, &mut subsizes, &mut starts] {
            list.reverse();
        }
    }
    let layout = Layout::subarray(&sizes, &subsizes, &starts, order, inner).unwrap();
    (layout, TypeMap { markers: vec![(0, total as isize * extent)], ..whole })
}

/// Calls `check` on `cases` layouts of moderate size, each from its own seed.
pub fn for_random_layouts(cases: u64, mut check: impl FnMut(&mut Rng, &Layout, &TypeMap)) {
    for seed in 0..cases {
        let mut rng = Rng::with_seed(seed);
        let (layout, map) = random(&mut rng, 1 + seed as usize % 3);
        if layout.size() < 4000 && layout.true_extent().max(layout.extent().abs()) < 30_000 {
            println!("seed {seed}: {layout:?}");
            check(&mut rng, &layout, &map);
        }
    }
}
