//! Collectives on an intercommunicator.

use rankwise::op::Sum;
use rankwise::{Comm, Ragged, Result, Root};

use super::{blank, block, joined};

/// An intercommunicator between ranks 0 and 1 and the rest, and whether this is one of those two.
async fn join(world: &Comm) -> Result<(Comm, bool)> {
    let low = world.rank() < 2;
    let side = world.split(Some(low.into()), 0).await?.unwrap();
    Ok((side.intercomm(0, world, if low { 2 } else { 0 }, 0).await?, low))
}

fn sum(ranks: usize, n: usize) -> Vec<u64> {
    (0..n).map(|at| (0..ranks).map(|from| block::<u64>(from, 0, n)[at]).sum()).collect()
}

#[rankwise::test(ranks = [3, 5])]
async fn a_root_serves_the_other_group(world: Comm) -> Result<()> {
    let (comm, low) = join(&world).await?;
    let (rank, remote) = (comm.rank(), comm.remote_size());
    let root = match (low, rank) {
        (true, 1) => Root::Here,
        (true, _) => Root::Sibling,
        (false, _) => Root::Rank(1),
    };
    let leads = root == Root::Here;
    let mine = || block::<u64>(rank, 0, 3);
    let all = || joined(remote, |from| block::<u64>(from, 0, 3));
    let or = |here: Vec<u64>, elsewhere| if leads { here } else { elsewhere };

    overwrites!(comm.[bcast, ibcast, bcast_init](
        mine(), root) == if low { mine() } else { block::<u64>(1, 0, 3) });
    returns!(comm.[gather, igather](mine(), root) == leads.then(all));
    fills!(comm.[gather_into, igather_into, gather_init](mine(), root) == or(all(), blank(1)));
    returns!(comm.[scatter, iscatter](all(), root) == if low { vec![] } else { mine() });
    returns!(comm.[reduce, ireduce](mine(), Sum, root) == leads.then(|| sum(remote, 3)));

    let of = |rank| block::<u64>(rank, 0, 2 * rank + 1);
    let ragged: Ragged<u64> = (0..remote).map(of).collect();
    returns!(comm.[gatherv, igatherv](of(rank), root) == leads.then(|| ragged.clone()));
    returns!(comm.[scatterv, iscatterv](
        ragged.flat().to_vec(), &ragged.counts(), root) == if low { vec![] } else { of(rank) });

    let mut name = format!("rank {}", world.rank());
    comm.bcast_value(&mut name, root).await?;
    assert_eq!(name, if world.rank() == 0 { "rank 0" } else { "rank 1" });
    assert_eq!(comm.gather_value(&rank, root).await?, leads.then(|| Vec::from_iter(0..remote)));
    Ok(())
}

#[rankwise::test(ranks = [3, 5])]
async fn each_group_gets_the_others_data(world: Comm) -> Result<()> {
    let (comm, low) = join(&world).await?;
    let (rank, size, remote) = (comm.rank(), comm.size(), comm.remote_size());
    let sent = |n| joined(remote, |to| block::<u64>(rank, to, n));
    let received = |n| joined(remote, |from| block::<u64>(from, rank, n));
    let all = |n| joined(remote, |from| block::<u64>(from, 0, n));
    returns!(comm.[allreduce, iallreduce](block::<u64>(rank, 0, 3), Sum) == sum(remote, 3));
    returns!(comm.[allgather, iallgather](block::<u64>(rank, 0, 3)) == all(3));
    returns!(comm.[alltoall, ialltoall](sent(3)) == received(3));
    returns!(comm.[reduce_scatter_block, ireduce_scatter_block](block::<u64>(rank, 0, 6), Sum)
        == sum(remote, 6).chunks(6 / size).nth(rank).unwrap().to_vec());

    let (ours, theirs) = if low { (2, 5) } else { (5, 2) };
    fills!(comm.[allgather_into, iallgather_into, allgather_init](block(rank, 0, ours)) == all(theirs));
    fills!(comm.[alltoall_into, ialltoall_into, alltoall_init](sent(ours)) == received(theirs));
    assert_eq!(comm.allgatherv(&block::<u64>(rank, 0, ours)).await?.flat(), all(theirs));
    assert_eq!(comm.alltoallv(&sent(ours), &vec![ours; remote]).await?.flat(), received(theirs));
    assert_eq!(comm.allgather_value(&low).await?, vec![!low; remote]);
    Ok(())
}
