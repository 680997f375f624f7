//! Cartesian topologies. Ranks are never reordered.

use rankwise::{Error, Grid};

use super::create::{New, bear};
use crate::abi;
use crate::errors::{Failure, Outcome, fail};
use crate::group::{or_undefined, rank_from};
use crate::pointer::{Ptr, natural};

fn with_class(code: i32) -> impl Fn(Error) -> Failure {
    move |error| Failure::from(error).with_code(code)
}

fn grid(comm: abi::Comm) -> Outcome<&'static Grid> {
    comm.comm()?.grid().map_err(with_class(abi::ERR_TOPOLOGY))
}

fn sides(count: i32, dims: Ptr<i32>) -> Outcome<Vec<usize>> {
    let side = |side: i32| side.try_into().map_err(|_| fail!(ERR_DIMS, "{side} is negative"));
    dims.read_all(side(count)?)?.into_iter().map(side).collect()
}

fn flags(count: usize, flags: Ptr<i32>) -> Outcome<Vec<bool>> {
    Ok(flags.read_all(count)?.into_iter().map(|flag| flag != 0).collect())
}

/// Writes as many of `numbers` as there is `room` for.
pub fn fill(into: Ptr<i32>, room: i32, numbers: impl IntoIterator<Item = usize>) -> Outcome {
    into.write_all(
        numbers.into_iter().take(natural("an array's length", room)?).map(|it| it as i32),
    )
}

/// This rank's place in a topology of `size` ranks.
pub fn map(comm: abi::Comm, size: usize, rank: Ptr<i32>) -> Outcome {
    let (own, there) = (comm.comm()?.rank(), comm.comm()?.size());
    if size > there {
        return Err(fail!(ERR_TOPOLOGY, "the topology has {size} ranks, and there are {there}"));
    }
    rank.write(or_undefined((own < size).then_some(own)))
}

pub fn dims_create(ranks: i32, count: i32, dims: Ptr<i32>) -> Outcome {
    let chosen =
        rankwise::dims_create(natural("the number of ranks", ranks)?, &sides(count, dims)?);
    fill(dims, count, chosen.map_err(with_class(abi::ERR_DIMS))?)
}

pub fn cart_create(
    comm: abi::Comm,
    count: i32,
    dims: Ptr<i32>,
    periods: Ptr<i32>,
    _reorder: i32,
    new: New,
) -> Outcome {
    let dims = sides(count, dims)?;
    bear(comm, comm.comm()?.cartesian(&dims, &flags(dims.len(), periods)?).wait()?, new)
}

pub fn cart_map(
    comm: abi::Comm,
    count: i32,
    dims: Ptr<i32>,
    _periods: Ptr<i32>,
    rank: Ptr<i32>,
) -> Outcome {
    map(comm, sides(count, dims)?.into_iter().fold(1, usize::saturating_mul), rank)
}

pub fn cart_sub(comm: abi::Comm, keep: Ptr<i32>, new: New) -> Outcome {
    let keep = flags(grid(comm)?.dims().len(), keep)?;
    bear(comm, comm.comm()?.sub(&keep).wait()?, new)
}

pub fn cartdim_get(comm: abi::Comm, count: Ptr<i32>) -> Outcome {
    count.write(grid(comm)?.dims().len() as i32)
}

pub fn cart_get(
    comm: abi::Comm,
    room: i32,
    dims: Ptr<i32>,
    periods: Ptr<i32>,
    coords: Ptr<i32>,
) -> Outcome {
    let grid = grid(comm)?;
    fill(dims, room, grid.dims().iter().copied())?;
    fill(periods, room, grid.periods().iter().map(|&wraps| wraps.into()))?;
    fill(coords, room, grid.coords().iter().copied())
}

pub fn cart_rank(comm: abi::Comm, coords: Ptr<i32>, rank: Ptr<i32>) -> Outcome {
    let grid = grid(comm)?;
    let coords: Vec<_> =
        coords.read_all(grid.dims().len())?.iter().map(|&it| it as isize).collect();
    let outside = || fail!(ERR_ARG, "{coords:?} is outside the grid of {:?}", grid.dims());
    rank.write(grid.rank_of(&coords)?.ok_or_else(outside)? as i32)
}

pub fn cart_coords(comm: abi::Comm, rank: i32, room: i32, coords: Ptr<i32>) -> Outcome {
    fill(coords, room, grid(comm)?.coords_of(rank_from(rank)?)?)
}

pub fn cart_shift(
    comm: abi::Comm,
    dim: i32,
    by: i32,
    source: Ptr<i32>,
    destination: Ptr<i32>,
) -> Outcome {
    let (from, to) = grid(comm)?.shift(natural("the direction", dim)?, by as isize)?;
    let number = |rank: Option<usize>| rank.map_or(abi::PROC_NULL, |rank| rank as i32);
    source.write(number(from))?;
    destination.write(number(to))
}
