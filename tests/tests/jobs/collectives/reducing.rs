//! The collectives that combine data.

use std::ops::Range;

use rankwise::op::{Max, Sum};
use rankwise::{Comm, Result};

use super::{LENGTHS, blank, block};

/// Composes maps `x -> a x + b`, held as two halves: associative, but not commutative.
fn compose(first: u64, second: u64) -> u64 {
    let [(a, b), (c, d)] = [first, second].map(|map| (map as u32 | 1, (map >> 32) as u32));
    u64::from(a.wrapping_mul(c)) | u64::from(b.wrapping_mul(c).wrapping_add(d)) << 32
}

fn input(rank: usize, n: usize) -> Vec<u64> {
    block::<u64>(rank, 0, n).into_iter().map(|x| x.wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect()
}

/// The reduction over some ranks, unless there are none.
fn over(ranks: Range<usize>, n: usize) -> Option<Vec<u64>> {
    let both = |a: Vec<u64>, b| a.into_iter().zip(b).map(|(a, b)| compose(a, b)).collect();
    ranks.map(|rank| input(rank, n)).reduce(both)
}

#[rankwise::test(ranks = [1, 4, 5])]
async fn reductions_combine_in_rank_order(comm: Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    for n in LENGTHS {
        let (mine, all) = (|| input(rank, n), over(0..size, n).unwrap());
        for root in 0..size {
            let result = || (rank == root).then(|| all.clone());
            returns!(comm.[reduce, ireduce](mine(), compose, root) == result());
            fills!(comm.[reduce_into, ireduce_into, reduce_init](
                mine(), compose, root) == result().unwrap_or(blank(1)));
            overwrites!(comm.[reduce_in_place, ireduce_in_place, reduce_in_place_init](
                mine(), compose, root) == result().unwrap_or_else(mine));
        }
        returns!(comm.[allreduce, iallreduce](mine(), compose) == all.clone());
        fills!(comm.[allreduce_into, iallreduce_into, allreduce_init](
            mine(), compose) == all.clone());
        overwrites!(comm.[allreduce_in_place, iallreduce_in_place, allreduce_in_place_init](
            mine(), compose) == all);

        let (through, before) = (over(0..rank + 1, n).unwrap(), over(0..rank, n));
        returns!(comm.[scan, iscan](mine(), compose) == through.clone());
        fills!(comm.[scan_into, iscan_into, scan_init](mine(), compose) == through.clone());
        overwrites!(comm.[scan_in_place, iscan_in_place, scan_in_place_init](
            mine(), compose) == through);
        returns!(comm.[exscan, iexscan](mine(), compose) == before.clone());
        fills!(comm.[exscan_into, iexscan_into, exscan_init](
            mine(), compose) == before.clone().unwrap_or(blank(n)));
        overwrites!(comm.[exscan_in_place, iexscan_in_place, exscan_in_place_init](
            mine(), compose) == before.unwrap_or_else(mine));
    }
    Ok(())
}

#[rankwise::test(ranks = [1, 4, 5])]
async fn reduce_scatter_gives_each_rank_its_slice(comm: Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    for n in LENGTHS {
        let mine = || input(rank, n * size);
        let share = over(0..size, n * size).unwrap()[rank * n..][..n].to_vec();
        returns!(comm.[reduce_scatter_block, ireduce_scatter_block](
            mine(), compose) == share.clone());
        fills!(comm.[reduce_scatter_block_into, ireduce_scatter_block_into, reduce_scatter_block_init](
            mine(), compose) == share.clone());
        overwrites!(comm.[
            reduce_scatter_block_in_place,
            ireduce_scatter_block_in_place,
            reduce_scatter_block_in_place_init
        ](mine(), compose) == share);
    }
    let counts: Vec<_> = (0..size).map(|rank| LENGTHS[(rank + 1) % 3]).collect();
    let (total, first): (usize, usize) = (counts.iter().sum(), counts[..rank].iter().sum());
    let mine = || input(rank, total);
    let share = over(0..size, total).unwrap()[first..][..counts[rank]].to_vec();
    returns!(comm.[reduce_scatter, ireduce_scatter](mine(), &counts, compose) == share.clone());
    fills!(comm.[reduce_scatter_into, ireduce_scatter_into, reduce_scatter_init](
        mine(), &counts, compose) == share.clone());
    overwrites!(comm.[reduce_scatter_in_place, ireduce_scatter_in_place, reduce_scatter_in_place_init](
        mine(), &counts, compose) == share);
    Ok(())
}

#[rankwise::test(ranks = 3)]
async fn a_result_has_the_shape_of_its_input(comm: Comm) -> Result<()> {
    let rank = comm.rank();
    // The future moves, with its scalar result inside, after it is made.
    assert_eq!(Box::pin(comm.allreduce(&rank, Sum)).await?, 3);
    assert_eq!(comm.allreduce(&[rank, 1], Max).wait()?, [2, 1]);
    assert_eq!(comm.exscan(&5, Sum).await?, [None, Some(5), Some(10)][rank]);
    assert_eq!(comm.gather(&rank, 1).await?, (rank == 1).then(|| vec![0, 1, 2]));

    let matrix = ndarray::array![[1, 2, 3], [4, 5, 6]] * (rank + 1);
    let expected = ndarray::array![[6, 24], [12, 30], [18, 36]];
    assert_eq!(comm.allreduce(&matrix.t(), Sum).await?, expected);
    assert_eq!(comm.iallreduce(matrix.reversed_axes(), Sum).await?, expected);
    assert_eq!(comm.iallreduce(std::sync::Arc::<[usize]>::from([rank]), Sum).await?, [3]);
    Ok(())
}
