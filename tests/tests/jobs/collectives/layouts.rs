//! Blocks that are displaced, or have a layout each.

use rankwise::{Blocks, Comm, Datatype, Layout, Ragged, Result};

use super::{Element, blank, block, joined};

#[derive(Clone, Copy, Debug, PartialEq, Datatype)]
struct Padded {
    odd: bool,
    value: u32,
}

impl From<u32> for Padded {
    fn from(value: u32) -> Padded {
        Padded { odd: value % 2 == 1, value }
    }
}

async fn displaced<T: Element>(comm: &Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    // Rank r's block is at the start of the r-th slot of 4 from the end.
    let counts: Vec<_> = (0..size).map(|rank| (rank + 2) % 4).collect();
    let displacements: Vec<_> = (0..size).rev().map(|slot| 4 * slot).collect();
    let blocks = Blocks::Displaced { counts: &counts, displacements: &displacements };
    let of = |rank: usize| block::<T>(rank, 0, counts[rank]);
    let slot = |rank: usize| [of(rank), blank(4 - counts[rank])].concat();
    let spread = joined(size, |at| slot(size - 1 - at));

    fills!(comm.[allgatherv_into, iallgatherv_into, allgatherv_init](
        of(rank), blocks) == spread.clone());
    fills!(comm.[gatherv_into, igatherv_into, gatherv_init](
        of(rank), blocks, 0) == if rank == 0 { spread.clone() } else { blank(0) });
    returns!(comm.[scatterv, iscatterv](spread.clone(), blocks, size - 1) == of(rank));
    returns!(comm.[alltoallv, ialltoallv](
        spread, blocks) == (0..size).map(|_| of(rank)).collect::<Ragged<T>>());
    Ok(())
}

/// Each rank has a matrix of 3 rows, with a column for each rank.
async fn by_columns<T: Element>(comm: &Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    let column = Layout::vector(3, 1, size as isize, &Layout::of::<T>())?;
    let row = Layout::contiguous(3, &Layout::of::<T>())?;
    let columns: Vec<_> = (0..size).map(|at| (at, column.clone())).collect();
    let rows: Vec<_> = (0..size).map(|at| (3 * at, row.clone())).collect();
    let matrix = |of: &Ragged<T>| joined(3, |row| of.iter().map(|column| column[row]).collect());
    let sent: Ragged<T> = (0..size).map(|to| block(rank, to, 3)).collect();
    let received: Ragged<T> = (0..size).map(|from| block(from, rank, 3)).collect();

    returns!(comm.[alltoallw, ialltoallw](matrix(&sent), &columns) == received.clone());
    fills!(comm.[alltoallw_into, ialltoallw_into, alltoallw_init](
        sent.flat().to_vec(), &rows, &columns) == matrix(&received));
    overwrites!(comm.[alltoallw_in_place, ialltoallw_in_place, alltoallw_in_place_init](
        matrix(&sent), &columns) == matrix(&received));
    Ok(())
}

#[rankwise::test(ranks = [1, 4])]
async fn blocks_lie_where_they_are_put_and_gaps_stay(comm: Comm) -> Result<()> {
    displaced::<u32>(&comm).await?;
    displaced::<Padded>(&comm).await?;
    by_columns::<u32>(&comm).await?;
    by_columns::<Padded>(&comm).await
}
