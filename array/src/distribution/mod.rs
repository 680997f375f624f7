//! Which rank holds each element of an array, and where.

mod split;

use std::sync::Arc;

use rankwise::{Comm, Error, Result};
use rustc_hash::FxHashSet;

pub(crate) use split::Share;
pub use split::Split;

use crate::{Dims, require};

/// An array's shape, and how it is spread over a grid of ranks. Cloning it is cheap.
///
/// The grid has as many places along each dimension as that dimension has parts. Ranks 0, 1, ...
/// take the places in row-major order unless [`on`](Self::on) names others, and a rank without a
/// place holds nothing. A rank stores its elements, ghost cells included, in row-major order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Distribution(Arc<Grid>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Grid {
    splits: Dims<Split>,
    places: usize,
    holders: Holders,
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Holders {
    FirstRanks,
    Named(Vec<usize>),
    /// Every rank is at the one place.
    Everyone,
}

impl Distribution {
    /// One dimension for each of one or more splits.
    pub fn new(splits: impl IntoIterator<Item = Split>) -> Result<Distribution> {
        let splits: Dims<Split> = splits.into_iter().collect();
        require!(!splits.is_empty(), "a distribution needs at least one dimension");
        Distribution::checked(splits, Holders::FirstRanks)
    }

    /// That of a local array: every rank holds all of it.
    pub fn replicated(shape: &[usize]) -> Result<Distribution> {
        Distribution::checked(shape.iter().copied().map(Split::whole).collect(), Holders::Everyone)
    }

    fn checked(splits: Dims<Split>, holders: Holders) -> Result<Distribution> {
        let (mut cells, mut places) = (1usize, 1usize);
        for (dimension, split) in splits.iter().enumerate() {
            split.check(dimension)?;
            let stored = split.ghosts.into_iter().fold(split.len, usize::saturating_add);
            cells = cells.saturating_mul(stored.max(1));
            places = places.saturating_mul(split.parts);
        }
        require!(isize::try_from(cells).is_ok(), "an array has at most isize::MAX elements");
        Ok(Distribution(Arc::new(Grid { splits, places, holders })))
    }

    /// The same grid with these distinct ranks at its places, in row-major order.
    pub fn on(&self, ranks: impl IntoIterator<Item = usize>) -> Result<Distribution> {
        let (ranks, places): (Vec<usize>, _) = (ranks.into_iter().collect(), self.0.places);
        require!(ranks.len() == places, "a grid of {places} ranks cannot lie on {}", ranks.len());
        let mut seen = FxHashSet::default();
        for &rank in &ranks {
            require!(seen.insert(rank), "rank {rank} is given two places in a grid");
        }
        Distribution::checked(self.0.splits.clone(), Holders::Named(ranks))
    }

    /// The length of each dimension of the whole array.
    pub fn shape(&self) -> Vec<usize> {
        self.splits().iter().map(|split| split.len).collect()
    }

    /// The shape of the elements that `rank` owns.
    pub fn local_shape(&self, rank: usize) -> Vec<usize> {
        self.measure(rank, Split::owned).collect()
    }

    /// The shape of what `rank` stores: its own elements and its ghost cells.
    pub fn stored_shape(&self, rank: usize) -> Vec<usize> {
        self.measure(rank, Split::stored).collect()
    }

    /// How many elements `rank` stores, ghost cells included.
    pub fn stored_len(&self, rank: usize) -> usize {
        self.measure(rank, Split::stored).product()
    }

    /// The global index of each of `rank`'s own elements along a dimension.
    ///
    /// # Panics
    /// If the array has no such dimension.
    pub fn indices(&self, rank: usize, dimension: usize) -> Vec<usize> {
        let split = &self.splits()[dimension];
        let Some(place) = self.place_of(rank) else { return Vec::new() };
        let part = self.parts_at(place)[dimension];
        let share = split.share(part);
        (0..split.owned(part)).map(|position| share.index(position)).collect()
    }

    /// The one rank that owns an element: `None` outside the array, or if it is replicated.
    pub fn owner(&self, index: &[usize]) -> Option<usize> {
        let mut axes = self.splits().iter().zip(index);
        let place = axes.try_fold(0, |place: usize, (split, &index)| {
            let part = (index < split.len).then(|| split.owner(index))?;
            place.checked_mul(split.parts)?.checked_add(part)
        });
        let place = place.filter(|_| index.len() == self.splits().len())?;
        match &self.0.holders {
            Holders::FirstRanks => Some(place),
            Holders::Named(ranks) => Some(ranks[place]),
            Holders::Everyone => None,
        }
    }

    pub(crate) fn splits(&self) -> &[Split] {
        &self.0.splits
    }

    pub(crate) fn is_replicated(&self) -> bool {
        self.0.holders == Holders::Everyone
    }

    /// Fails unless the communicator has the grid's ranks, and no offset in bytes can
    /// overflow with elements of `element` bytes.
    pub(crate) fn check_fits(&self, comm: &Comm, element: usize) -> Result<()> {
        require!(!comm.is_inter(), "an array cannot lie on an intercommunicator");
        let (places, size) = (self.0.places, comm.size());
        require!(places <= size, "the grid has {places} ranks, but the communicator only {size}");
        if let Holders::Named(ranks) = &self.0.holders
            && let Some(&rank) = ranks.iter().find(|&&rank| rank >= size)
        {
            return Err(Error::InvalidRank { rank, size });
        }
        let lens = self.splits().iter().map(|s| (s.ghosts[0] + s.len + s.ghosts[1]).max(1));
        let bytes = lens.fold(element, usize::saturating_mul);
        require!(isize::try_from(bytes).is_ok(), "an array has at most isize::MAX bytes");
        Ok(())
    }

    fn place_of(&self, rank: usize) -> Option<usize> {
        match &self.0.holders {
            Holders::FirstRanks => (rank < self.0.places).then_some(rank),
            Holders::Named(ranks) => ranks.iter().position(|&named| named == rank),
            Holders::Everyone => Some(0),
        }
    }

    fn parts_at(&self, mut place: usize) -> Dims<usize> {
        let mut parts = Dims::from_elem(0, self.splits().len());
        for (part, split) in parts.iter_mut().zip(self.splits()).rev() {
            (*part, place) = (place % split.parts, place / split.parts);
        }
        parts
    }

    /// `rank`'s part of each dimension, if it is in the grid.
    pub(crate) fn find_parts(&self, rank: usize) -> Option<Dims<usize>> {
        self.place_of(rank).map(|place| self.parts_at(place))
    }

    /// For each of `size` ranks that has a place, its part of each dimension.
    pub(crate) fn parts_of_ranks(&self, size: usize) -> Vec<Option<Dims<usize>>> {
        let Holders::Named(ranks) = &self.0.holders else {
            return (0..size).map(|rank| self.find_parts(rank)).collect();
        };
        let mut parts = vec![None; size];
        for (place, &rank) in ranks.iter().enumerate() {
            parts[rank] = Some(self.parts_at(place));
        }
        parts
    }

    /// The bytes from one index to the next along each dimension, in what `parts` stores.
    pub(crate) fn strides(&self, parts: &[usize], element: usize) -> Dims<isize> {
        let (mut strides, mut stride) = (Dims::from_elem(0, parts.len()), element);
        for (dimension, split) in self.splits().iter().enumerate().rev() {
            strides[dimension] = stride as isize;
            stride *= split.stored(parts[dimension]);
        }
        strides
    }

    fn measure(&self, rank: usize, len: fn(&Split, usize) -> usize) -> impl Iterator<Item = usize> {
        let parts = self.find_parts(rank);
        let splits = self.splits().iter().enumerate();
        splits.map(move |(at, split)| parts.as_ref().map_or(0, |parts| len(split, parts[at])))
    }
}
