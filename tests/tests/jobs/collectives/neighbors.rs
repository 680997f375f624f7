//! The neighbourhood collectives.

use rankwise::{Comm, Graph, Layout, Ragged, Result};

use super::{blank, block};

/// No two edges of `comm` may join the same ranks in the same direction.
async fn check(comm: &Comm) -> Result<()> {
    let (rank, (sources, destinations)) = (comm.rank(), comm.neighbors());
    let blocks = |ends: &[Option<usize>], of: &dyn Fn(usize) -> Vec<u32>, none: Vec<u32>| {
        ends.iter().map(|end| end.map_or(none.clone(), of)).collect::<Ragged<u32>>()
    };
    let flat = |ragged: &Ragged<u32>| ragged.flat().to_vec();

    let of = |from| block::<u32>(from, 0, 2);
    returns!(comm.[neighbor_allgather, ineighbor_allgather](
        of(rank)) == flat(&blocks(sources, &of, vec![0; 2])));
    fills!(comm.[neighbor_allgather_into, ineighbor_allgather_into, neighbor_allgather_init](
        of(rank)) == flat(&blocks(sources, &of, blank(2))));

    let of = |from| block::<u32>(from, 0, from);
    let all = blocks(sources, &of, vec![]);
    returns!(comm.[neighbor_allgatherv, ineighbor_allgatherv](of(rank)) == all.clone());
    fills!(comm.[neighbor_allgatherv_into, ineighbor_allgatherv_into, neighbor_allgatherv_init](
        of(rank), &all.counts()) == flat(&all));

    let sent = blocks(destinations, &|to| block(rank, to, 2), blank(2));
    let received = |none| flat(&blocks(sources, &|from| block(from, rank, 2), none));
    fills!(comm.[neighbor_alltoall_into, ineighbor_alltoall_into, neighbor_alltoall_init](
        flat(&sent)) == received(blank(2)));
    if comm.grid().is_ok() {
        returns!(comm.[neighbor_alltoall, ineighbor_alltoall](flat(&sent)) == received(vec![0; 2]));
    }

    let of = |from: usize, to: usize| block(from, to, (2 * from + to) % 4);
    let sent = blocks(destinations, &|to| of(rank, to), vec![]);
    let received = blocks(sources, &|from| of(from, rank), vec![]);
    returns!(comm.[neighbor_alltoallv, ineighbor_alltoallv](
        flat(&sent), &sent.counts()) == received.clone());
    fills!(comm.[neighbor_alltoallv_into, ineighbor_alltoallv_into, neighbor_alltoallv_init](
        flat(&sent), &sent.counts(), &received.counts()) == flat(&received));

    let layouts = |ragged: &Ragged<u32>| -> Vec<_> {
        let run = |block: &[u32]| Layout::contiguous(block.len(), &Layout::of::<u32>()).unwrap();
        ragged.offsets().iter().copied().zip(ragged.iter().map(run)).collect()
    };
    returns!(comm.[neighbor_alltoallw, ineighbor_alltoallw](
        flat(&sent), &layouts(&sent)) == received.clone());
    fills!(comm.[neighbor_alltoallw_into, ineighbor_alltoallw_into, neighbor_alltoallw_init](
        flat(&sent), &layouts(&sent), &layouts(&received)) == flat(&received));
    Ok(())
}

#[rankwise::test(ranks = 6)]
async fn blocks_follow_the_edges_of_a_grid(comm: Comm) -> Result<()> {
    check(&comm.cartesian(&[3, 2], &[true, false]).await?.unwrap()).await
}

#[rankwise::test(ranks = [1, 4])]
async fn blocks_follow_the_edges_of_a_graph(comm: Comm) -> Result<()> {
    let (lower, higher) = (0..comm.rank(), comm.rank() + 1..comm.size());
    check(&comm.graph(Graph::new(Vec::from_iter(lower.rev()), Vec::from_iter(higher))).await?).await
}
