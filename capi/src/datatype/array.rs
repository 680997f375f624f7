//! The constructors for parts of arrays.

use rankwise::Layout;
use rankwise::datatype::{LayoutError, Order};

use super::construct::{New, derive};
use super::recipe::{Recipe, Width};
use crate::abi::{self, *};
use crate::errors::{Outcome, fail};
use crate::pointer::{Numbers, Ptr, counted, natural};

fn order_of(order: i32) -> Outcome<Order> {
    match order {
        ORDER_C => Ok(Order::C),
        ORDER_FORTRAN => Ok(Order::Fortran),
        _ => Err(fail!(ERR_ARG, "{order} is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN")),
    }
}

pub fn type_create_subarray(
    dimensions: i32,
    sizes: Numbers,
    subsizes: Numbers,
    starts: Numbers,
    order: i32,
    old: abi::Datatype,
    new: New,
    width: Width,
) -> Outcome {
    let (n, mut given) = (counted(dimensions)?, Vec::new());
    for numbers in [sizes, subsizes, starts] {
        given.extend(numbers.read_all(n)?);
    }
    let recipe = Recipe::new(COMBINER_SUBARRAY, width).integers(&[dimensions]).counts(&given);
    let all =
        given.iter().map(|&it| natural("a size or a start", it)).collect::<Outcome<Vec<_>>>()?;
    let (recipe, order) = (recipe.integers(&[order]), order_of(order)?);
    derive(old, recipe, new, |element| {
        Layout::subarray(&all[..n], &all[n..2 * n], &all[2 * n..], order, element)
    })
}

/// One dimension of a distributed array: `size` elements, dealt to `ranks` ranks in blocks.
struct Deal {
    size: usize,
    block: usize,
    ranks: usize,
    /// Which of them this rank is.
    place: usize,
}

impl Deal {
    fn block(size: usize, ranks: usize, distribution: i32, argument: i32) -> Option<usize> {
        let given = usize::try_from(argument).ok().filter(|&block| block > 0);
        match (distribution, argument) {
            (DISTRIBUTE_NONE, _) => (ranks == 1).then_some(size.max(1)),
            (DISTRIBUTE_BLOCK, DISTRIBUTE_DFLT_DARG) => Some(size.div_ceil(ranks).max(1)),
            (DISTRIBUTE_BLOCK, _) => given.filter(|block| block * ranks >= size),
            (DISTRIBUTE_CYCLIC, DISTRIBUTE_DFLT_DARG) => Some(1),
            (DISTRIBUTE_CYCLIC, _) => given,
            _ => None,
        }
    }

    /// This rank's share of a row of `element`s, with the whole row's bounds.
    fn share(&self, element: &Layout) -> Result<Layout, LayoutError> {
        let bytes = |count: usize| {
            (count as isize).checked_mul(element.extent()).ok_or(LayoutError::Overflow)
        };
        let (first, round) = (self.place * self.block, self.ranks * self.block);
        let whole = (self.size + round - self.block).saturating_sub(first) / round;
        let rest = first + whole * round;
        let blocks = Layout::hvector(whole, self.block, bytes(round)?, element)?;
        let cut = (self.size.saturating_sub(rest), bytes(rest)?, element.clone());
        Layout::structure(&[(1, bytes(first)?, blocks), cut])?.resized(0, bytes(self.size)?)
    }
}

pub fn type_create_darray(
    ranks: i32,
    rank: i32,
    dimensions: i32,
    sizes: Numbers,
    distributions: Ptr<i32>,
    arguments: Ptr<i32>,
    grid: Ptr<i32>,
    order: i32,
    old: abi::Datatype,
    new: New,
    width: Width,
) -> Outcome {
    let n = counted(dimensions)?;
    let (sizes, distributions) = (sizes.read_all(n)?, distributions.read_all(n)?);
    let (arguments, grid) = (arguments.read_all(n)?, grid.read_all(n)?);
    let product = grid.iter().try_fold(1_i32, |product, &side| product.checked_mul(side.max(0)));
    if product != Some(ranks) || !(0..ranks).contains(&rank) {
        return Err(fail!(ERR_ARG, "rank {rank} of {ranks} does not fit a grid of {grid:?}"));
    }
    // The grid of ranks is row-major whatever the array's order.
    let (mut deals, mut rest) = (Vec::new(), rank as usize);
    for at in (0..n).rev() {
        let (size, ranks) = (natural("a size", sizes[at])?, grid[at] as usize);
        let block =
            Deal::block(size, ranks, distributions[at], arguments[at]).ok_or_else(|| {
                fail!(
                    ERR_ARG,
                    "dimension {at} has no valid distribution of {size} over {ranks} ranks"
                )
            })?;
        deals.push(Deal { size, block, ranks, place: rest % ranks });
        rest /= ranks;
    }
    if order_of(order)? == Order::Fortran {
        deals.reverse();
    }
    let recipe =
        Recipe::new(COMBINER_DARRAY, width).integers(&[ranks, rank, dimensions]).counts(&sizes);
    let recipe = recipe.integers(&[distributions, arguments, grid, vec![order]].concat());
    derive(old, recipe, new, |element| {
        deals.iter().try_fold(element.clone(), |row, deal| deal.share(&row))
    })
}
