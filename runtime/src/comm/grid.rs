//! The arithmetic of Cartesian grids, whose ranks count in row-major order.

use std::cmp::Reverse;

use crate::{Error, Result};

/// A Cartesian topology, as one of its ranks sees it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Grid {
    dims: Vec<usize>,
    periods: Vec<bool>,
    coords: Vec<usize>,
}

fn invalid<T>(problem: String) -> Result<T> {
    Err(Error::InvalidArgument(problem))
}

impl Grid {
    /// The grid as `rank` sees it, if that is one of its ranks.
    pub(super) fn new(dims: Vec<usize>, periods: Vec<bool>, rank: usize) -> Result<Grid> {
        if dims.len() != periods.len() {
            return invalid(format!("{} periods for {} dimensions", periods.len(), dims.len()));
        }
        if dims.contains(&0) {
            return invalid(format!("dims {dims:?} has a 0, which `dims_create` can fill in"));
        }
        let mut grid = Grid { dims, periods, coords: Vec::new() };
        grid.coords = grid.coords_of(rank).unwrap_or_default();
        Ok(grid)
    }

    /// How many ranks it has.
    pub fn size(&self) -> usize {
        self.dims.iter().fold(1, |size, &dim| size.saturating_mul(dim))
    }

    /// The ranks along each dimension.
    pub fn dims(&self) -> &[usize] {
        &self.dims
    }

    /// Whether each dimension wraps around.
    pub fn periods(&self) -> &[bool] {
        &self.periods
    }

    /// This rank's coordinates.
    pub fn coords(&self) -> &[usize] {
        &self.coords
    }

    /// The coordinates of any rank. MPI's name is `MPI_Cart_coords`.
    pub fn coords_of(&self, rank: usize) -> Result<Vec<usize>> {
        let (mut coords, mut rest) = (self.dims.clone(), rank);
        for coord in coords.iter_mut().rev() {
            (*coord, rest) = (rest % *coord, rest / *coord);
        }
        if rest == 0 { Ok(coords) } else { Err(Error::InvalidRank { rank, size: self.size() }) }
    }

    /// The rank at these coordinates, which wrap around periodic dimensions, or `None` beyond an
    /// edge. MPI's name is `MPI_Cart_rank`.
    pub fn rank_of(&self, coords: &[isize]) -> Result<Option<usize>> {
        if coords.len() != self.dims.len() {
            let (given, dims) = (coords.len(), self.dims.len());
            return invalid(format!("{given} coordinates for a grid of {dims} dimensions"));
        }
        Ok(self.locate(|dim| coords[dim] as i128))
    }

    /// The ranks `by` steps below and above this one along a dimension: where data comes from and
    /// goes to when all move it `by` steps up. MPI's name is `MPI_Cart_shift`.
    pub fn shift(&self, dim: usize, by: isize) -> Result<(Option<usize>, Option<usize>)> {
        if dim >= self.dims.len() {
            return invalid(format!("no dimension {dim} in a grid of {}", self.dims.len()));
        }
        let moved = |by| self.locate(|d| self.coords[d] as i128 + if d == dim { by } else { 0 });
        Ok((moved(-(by as i128)), moved(by as i128)))
    }

    fn locate(&self, coord: impl Fn(usize) -> i128) -> Option<usize> {
        self.dims.iter().enumerate().try_fold(0, |rank, (dim, &len)| {
            let wrapped = coord(dim).rem_euclid(len as i128);
            (self.periods[dim] || wrapped == coord(dim)).then(|| rank * len + wrapped as usize)
        })
    }

    /// The slice through this rank along the dimensions to `keep`, and its ranks in this grid.
    pub(super) fn slice(&self, keep: &[bool]) -> Result<(Grid, Vec<usize>)> {
        fn kept<T: Copy>(all: &[T], keep: &[bool]) -> Vec<T> {
            all.iter().zip(keep).filter_map(|(&value, keep)| keep.then_some(value)).collect()
        }
        if keep.len() != self.dims.len() {
            let (given, dims) = (keep.len(), self.dims.len());
            return invalid(format!("{given} flags for a grid of {dims} dimensions"));
        }
        let mut ranks = vec![0];
        for ((&len, &own), &keep) in self.dims.iter().zip(&self.coords).zip(keep) {
            let coords = if keep { 0..len } else { own..own + 1 };
            let deeper = |rank: usize| coords.clone().map(move |coord| rank * len + coord);
            ranks = ranks.into_iter().flat_map(deeper).collect();
        }
        let (dims, coords) = (kept(&self.dims, keep), kept(&self.coords, keep));
        Ok((Grid { dims, periods: kept(&self.periods, keep), coords }, ranks))
    }
}

/// Fills in the zeros of `dims` so that the grid has `ranks` ranks, at most `u32::MAX`. The new
/// dimensions do not increase, and the first exceeds the last by as little as it can. Among such
/// grids, the last dimensions are as large as they can be. MPI's name is `MPI_Dims_create`.
///
/// ```
/// assert_eq!(rankwise::dims_create(72, &[0, 0])?, [9, 8]);
/// assert_eq!(rankwise::dims_create(24, &[0, 2, 0])?, [4, 2, 3]);
/// # Ok::<(), rankwise::Error>(())
/// ```
pub fn dims_create(ranks: usize, dims: &[usize]) -> Result<Vec<usize>> {
    let impossible = || invalid(format!("no grid of {ranks} ranks has the dimensions {dims:?}"));
    let fixed = dims.iter().fold(1, |product: usize, &dim| product.saturating_mul(dim.max(1)));
    if ranks == 0 || ranks > u32::MAX as usize || !ranks.is_multiple_of(fixed) {
        return impossible();
    }
    let rest = ranks / fixed;
    let low = (1..=rest.isqrt()).filter(|&divisor| rest.is_multiple_of(divisor));
    let mut divisors: Vec<_> = low.flat_map(|divisor| [divisor, rest / divisor]).collect();
    divisors.sort_unstable();
    divisors.dedup();
    let free = dims.iter().filter(|&&dim| dim == 0).count();
    let Some(mut factors) = factorise(rest, free, &divisors[1..]) else { return impossible() };
    Ok(dims.iter().map(|&dim| if dim == 0 { factors.pop().unwrap_or(1) } else { dim }).collect())
}

/// The `count` factors of `product` that are closest to each other, in ascending order and without
/// ones. `divisors` are those of `product` but 1, in ascending order.
fn factorise(product: usize, count: usize, divisors: &[usize]) -> Option<Vec<usize>> {
    // No number below 2^32 has more than 32 factors, so with more the smallest is 1 in any case.
    let mut search = Search { count: count.min(33), chosen: Vec::new(), best: None };
    search.extend(product, divisors);
    search.best
}

/// A depth-first search over factorisations, the largest factor first.
struct Search {
    count: usize,
    /// In descending order.
    chosen: Vec<usize>,
    /// In ascending order.
    best: Option<Vec<usize>>,
}

impl Search {
    /// The largest factor less the smallest, and then the factors with their ones. Less is better.
    fn rate(&self, factors: &[usize]) -> (usize, Reverse<Vec<usize>>) {
        let all = [&vec![1; self.count - factors.len()], factors].concat();
        (all.last().map_or(0, |largest| largest - all[0]), Reverse(all))
    }

    fn extend(&mut self, rest: usize, candidates: &[usize]) {
        if rest == 1 {
            let factors: Vec<_> = self.chosen.iter().rev().copied().collect();
            if self.best.as_ref().is_none_or(|best| self.rate(&factors) < self.rate(best)) {
                self.best = Some(factors);
            }
            return;
        }
        let free_count = (self.count - self.chosen.len()) as u32;
        for (index, &factor) in candidates.iter().enumerate() {
            if !rest.is_multiple_of(factor) || factor.saturating_pow(free_count) < rest {
                continue;
            }
            // The smallest factor is at most the geometric mean of those still to be chosen.
            if let Some(best) = &self.best {
                let lowest =
                    self.chosen.first().unwrap_or(&factor).saturating_sub(self.rate(best).0);
                if lowest.saturating_pow(free_count - 1) > rest / factor {
                    break;
                }
            }
            self.chosen.push(factor);
            self.extend(rest / factor, &candidates[..=index]);
            self.chosen.pop();
        }
    }
}
