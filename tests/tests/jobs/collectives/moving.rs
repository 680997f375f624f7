//! The collectives that only move data.

use rankwise::{Comm, Ragged, Result};

use super::{LENGTHS, blank, block, joined};

#[rankwise::test(ranks = [1, 4, 5])]
async fn rooted_calls_deliver_every_block_from_and_to_every_root(comm: Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    for (root, n) in (0..size).flat_map(|root| LENGTHS.map(|n| (root, n))) {
        let leads = rank == root;
        let mine = || block::<u64>(rank, root, n);
        overwrites!(comm.[bcast, ibcast, bcast_init](mine(), root) == block::<u64>(root, root, n));

        let all = || joined(size, |from| block::<u64>(from, root, n));
        let or = |other: Vec<u64>| if leads { all() } else { other };
        let only_mine = joined(size, |from| if from == rank { mine() } else { blank(n) });
        returns!(comm.[gather, igather](mine(), root) == leads.then(all));
        fills!(comm.[gather_into, igather_into, gather_init](mine(), root) == or(blank(1)));
        overwrites!(comm.[gather_in_place, igather_in_place, gather_in_place_init](
            if leads { only_mine } else { mine() }, root) == or(mine()));

        returns!(comm.[scatter, iscatter](or(blank(1)), root) == mine());
        fills!(comm.[scatter_into, iscatter_into, scatter_init](or(blank(1)), root) == mine());
        overwrites!(comm.[scatter_in_place, iscatter_in_place, scatter_in_place_init](
            or(blank(n)), root) == or(mine()));
    }
    Ok(())
}

#[rankwise::test(ranks = [1, 4, 5])]
async fn ragged_rooted_calls_deliver_blocks_of_any_length(comm: Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    for root in 0..size {
        let leads = rank == root;
        let of = |rank: usize| block::<u64>(rank, root, LENGTHS[(rank + root + 1) % 3]);
        let ragged: Ragged<u64> = (0..size).map(of).collect();
        let counts = if leads { ragged.counts() } else { Vec::new() };
        let or = |other: Vec<u64>| if leads { ragged.flat().to_vec() } else { other };
        let only_mine = joined(size, |r| if r == rank { of(r) } else { blank(of(r).len()) });

        returns!(comm.[gatherv, igatherv](of(rank), root) == leads.then(|| ragged.clone()));
        fills!(comm.[gatherv_into, igatherv_into, gatherv_init](
            of(rank), &counts, root) == or(blank(1)));
        overwrites!(comm.[gatherv_in_place, igatherv_in_place, gatherv_in_place_init](
            if leads { only_mine } else { of(rank) }, &counts, root) == or(of(rank)));

        returns!(comm.[scatterv, iscatterv](or(blank(1)), &counts, root) == of(rank));
        fills!(comm.[scatterv_into, iscatterv_into, scatterv_init](
            or(blank(1)), &counts, root) == of(rank));
        overwrites!(comm.[scatterv_in_place, iscatterv_in_place, scatterv_in_place_init](
            or(blank(of(rank).len())), &counts, root) == or(of(rank)));
    }
    Ok(())
}

#[rankwise::test(ranks = [1, 4, 5], transports = [shm, tcp])]
async fn every_rank_gets_a_block_from_every_rank(comm: Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    for n in LENGTHS {
        let mine = || block::<u64>(rank, 0, n);
        let all = || joined(size, |from| block::<u64>(from, 0, n));
        returns!(comm.[allgather, iallgather](mine()) == all());
        fills!(comm.[allgather_into, iallgather_into, allgather_init](mine()) == all());
        overwrites!(comm.[allgather_in_place, iallgather_in_place, allgather_in_place_init](
            joined(size, |from| if from == rank { mine() } else { blank(n) })) == all());

        let sent = || joined(size, |to| block::<u64>(rank, to, n));
        let received = || joined(size, |from| block::<u64>(from, rank, n));
        returns!(comm.[alltoall, ialltoall](sent()) == received());
        fills!(comm.[alltoall_into, ialltoall_into, alltoall_init](sent()) == received());
        overwrites!(comm.[alltoall_in_place, ialltoall_in_place, alltoall_in_place_init](
            sent()) == received());
    }
    Ok(())
}

#[rankwise::test(ranks = [1, 4, 5], transports = [shm, tcp])]
async fn every_rank_gets_a_block_of_any_length_from_every_rank(comm: Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    let flat = |ragged: &Ragged<u64>| ragged.flat().to_vec();
    let of = |from: usize| block::<u64>(from, 0, LENGTHS[(from + 1) % 3]);
    let all: Ragged<u64> = (0..size).map(of).collect();
    returns!(comm.[allgatherv, iallgatherv](of(rank)) == all.clone());
    fills!(comm.[allgatherv_into, iallgatherv_into, allgatherv_init](
        of(rank), &all.counts()) == flat(&all));
    let only_mine = joined(size, |r| if r == rank { of(r) } else { blank(of(r).len()) });
    overwrites!(comm.[allgatherv_in_place, iallgatherv_in_place, allgatherv_in_place_init](
        only_mine, &all.counts()) == flat(&all));

    let exchange = |skew: usize| -> [Ragged<u64>; 2] {
        let of = |from: usize, to: usize| block(from, to, LENGTHS[(skew * from + to + 1) % 3]);
        [(0..size).map(|to| of(rank, to)).collect(), (0..size).map(|from| of(from, rank)).collect()]
    };
    let [sent, received] = exchange(2);
    returns!(comm.[alltoallv, ialltoallv](flat(&sent), &sent.counts()) == received.clone());
    fills!(comm.[alltoallv_into, ialltoallv_into, alltoallv_init](
        flat(&sent), &sent.counts(), &received.counts()) == flat(&received));
    let [sent, received] = exchange(1);
    overwrites!(comm.[alltoallv_in_place, ialltoallv_in_place, alltoallv_in_place_init](
        flat(&sent), &sent.counts()) == flat(&received));
    Ok(())
}
