//! Groups, communicators and topologies.

use futures_util::future::try_join_all;
use rankwise::{Any, Comm, Edge, Error, Graph, Group, Likeness, Result, Topology, dims_create};

fn ranks(group: &Group) -> Vec<usize> {
    group.job_ranks().collect()
}

/// Checks a communicator's members, and that its messages and collectives reach just those.
async fn check(comm: &Comm, local: &[usize], remote: &[usize]) -> Result<()> {
    assert_eq!(ranks(comm.group()), local);
    assert_eq!(comm.remote_group().map(ranks).unwrap_or_default(), remote);
    assert_eq!((comm.is_inter(), comm.remote_size()), (!remote.is_empty(), remote.len()));
    let others = if remote.is_empty() { local } else { remote };
    let send = |to| comm.isend(vec![local[comm.rank()]], to, 0);
    let sends: Vec<_> = (0..others.len()).map(send).collect();
    for (from, &job_rank) in others.iter().enumerate() {
        assert_eq!(comm.recv::<usize>(from, Any).await?.0, [job_rank]);
    }
    try_join_all(sends).await?;
    comm.barrier().await
}

#[track_caller]
fn fails<T>(result: Result<T>, words: &str) {
    let error = result.err().expect("the call fails").to_string();
    assert!(error.contains(words), "{error}");
}

#[rankwise::test(ranks = 5)]
async fn groups_follow_mpis_algebra(comm: Comm) -> Result<()> {
    let all = comm.group();
    let (a, b) = (all.include([3, 1, 4])?, all.exclude([3, 0])?);
    assert_eq!(ranks(&b), [1, 2, 4]);
    assert_eq!(ranks(&a.union(&b)), [3, 1, 4, 2]);
    assert_eq!(ranks(&a.intersection(&b)), [1, 4]);
    assert_eq!(ranks(&a.difference(&b)), [3]);
    assert_eq!(a.difference(all), Group::empty());
    assert_eq!((a.translate(0, &b)?, a.translate(1, &b)?), (None, Some(0)));
    assert_eq!((a.job_rank(2), a.job_rank(3)), (Some(4), None));
    assert_eq!(comm.rank_in(&a), [None, Some(1), None, Some(0), Some(2)][comm.rank()]);
    assert_eq!(a.compare(&all.include([3, 1, 4])?), Likeness::Identical);
    assert_eq!(a.compare(&a.include([2, 0, 1])?), Likeness::Similar);
    assert_eq!(a.compare(&b), Likeness::Unequal);
    fails(a.include([1, 1]), "rank 1 is listed twice");
    fails(a.exclude([0, 0]), "rank 0 is listed twice");
    assert_eq!(a.include(0..usize::MAX), Err(Error::InvalidRank { rank: 3, size: 3 }));
    assert_eq!(a.translate(3, &b), Err(Error::InvalidRank { rank: 3, size: 3 }));
    Ok(())
}

#[rankwise::test(ranks = [1, 5], transports = [shm, tcp])]
async fn new_communicators_have_the_ranks_asked_for(comm: Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    let all: Vec<_> = (0..size).collect();
    let dup = comm.dup().await?;
    let on_world = comm.isend(vec![-1i8], rank, 0);
    check(&dup, &all, &[]).await?;
    assert_eq!(comm.recv::<i8>(rank, 0).await?.0, [-1]);
    on_world.await?;
    check(&comm.alone(), &[rank], &[]).await?;
    check(&comm.split_by_host().await?, &all, &[]).await?;

    let reversed = comm.split(Some(usize::MAX), size - rank).await?.unwrap();
    assert_eq!(reversed.rank(), size - 1 - rank);
    assert_eq!(comm.compare(&comm.clone()), Likeness::Identical);
    assert_eq!(comm.compare(&dup), Likeness::Congruent);
    if size > 1 {
        assert_eq!(comm.compare(&reversed), Likeness::Similar);
        assert_eq!(comm.compare(&comm.alone()), Likeness::Unequal);
    }

    let alike: Vec<_> = (0..size).rev().filter(|&r| r != 2 && r % 2 == rank % 2).collect();
    let group = comm.group().include(alike.clone())?;
    let made = [
        reversed.split((rank != 2).then_some(rank % 2), 0).await?,
        comm.create(&group).await?,
        reversed.create_from_group(&group, 0).await?,
    ];
    for part in made {
        assert_eq!(part.is_none(), rank == 2);
        if let Some(part) = part {
            check(&part, &alike, &[]).await?;
        }
    }
    assert!(comm.create(&Group::empty()).await?.is_none());
    Ok(())
}

#[rankwise::test(ranks = 5, settings(sync_sends = true), seed = 3)]
async fn communicators_are_made_concurrently(comm: Comm) -> Result<()> {
    let (all, other) = ([0, 1, 2, 3, 4], comm.dup().await?);
    let parents = if comm.rank() % 2 == 1 { [&other, &comm] } else { [&comm, &other] };
    let mut dups: Vec<_> = parents.iter().map(|parent| [parent.idup(), parent.idup()]).collect();
    dups.rotate_left(comm.rank() % 2);
    // The library's messages must pass a receive that takes anything.
    let greedy = comm.irecv::<u8>(Any, Any);
    let (split, first, second, ()) = tokio::try_join!(
        comm.split(Some(0), 0),
        comm.create_from_group(comm.group(), 1),
        comm.create_from_group(comm.group(), 2),
        comm.barrier(),
    )?;
    assert!(greedy.cancel().is_none());
    let mut made = try_join_all(dups.into_iter().flatten()).await?;
    made.extend([split, first, second].map(Option::unwrap));
    let sends = made.iter().enumerate().map(|(n, c)| c.isend(vec![n], (c.rank() + 1) % 5, 0));
    let sends: Vec<_> = sends.collect();
    for (n, made) in made.iter().enumerate().rev() {
        assert_eq!(ranks(made.group()), all);
        assert_eq!(made.recv::<usize>(Any, Any).await?.0, [n]);
    }
    try_join_all(sends).await.map(drop)
}

#[rankwise::test(ranks = 2, timeout = "5min")]
async fn a_hundred_thousand_communicators_live_at_once(comm: Comm) -> Result<()> {
    let mut alive = Vec::new();
    for _ in 0..100_000 {
        alive.push(comm.dup().await?);
    }
    for dup in alive.iter().rev().step_by(9_999) {
        check(dup, &[0, 1], &[]).await?;
    }
    Ok(())
}

#[rankwise::test(ranks = 7)]
async fn grids_shift_slice_and_survive_dup(comm: Comm) -> Result<()> {
    fails(comm.shift(0, 1), "world has no Cartesian topology");
    let point = comm.cartesian(&[], &[]).await?;
    assert_eq!(point.map(|point| point.size()), (comm.rank() == 0).then_some(1));
    let Some(cart) = comm.cartesian(&[2, 3], &[false, true]).await? else {
        assert_eq!(comm.rank(), 6);
        return Ok(());
    };
    let (cart, rank) = (cart.dup().await?, comm.rank());
    let (grid, row, column) = (cart.grid()?, rank / 3, rank % 3);
    let along = |by: usize| Some(3 * row + (column + by) % 3);
    let (down, up) = (rank.checked_sub(3), (row == 0).then_some(rank + 3));
    assert_eq!(grid.coords(), [row, column]);
    assert_eq!((cart.shift(0, 1)?, cart.shift(0, -1)?), ((down, up), (up, down)));
    assert_eq!(cart.shift(1, 4)?, (along(2), along(1)));
    assert_eq!(cart.shift(0, isize::MIN)?, (None, None));
    assert_eq!(cart.neighbors().0, [down, up, along(2), along(1)]);
    assert_eq!((grid.rank_of(&[1, -1])?, grid.rank_of(&[2, 0])?), (Some(5), None));
    fails(grid.coords_of(6), "rank 6 is out of range");
    fails(grid.rank_of(&[0]), "1 coordinates for a grid of 2");
    fails(cart.shift(2, 1), "no dimension 2");

    let line = cart.sub(&[false, true]).await?;
    check(&line, &[3 * row, 3 * row + 1, 3 * row + 2], &[]).await?;
    assert_eq!((line.grid()?.periods(), line.grid()?.coords()), (&[true][..], &[column][..]));
    check(&cart.sub(&[true, false]).await?, &[column, column + 3], &[]).await?;
    check(&cart.sub(&[false, false]).await?, &[rank], &[]).await?;
    fails(cart.sub(&[rank == 4, true]).await, "rank 0 gave [false, true], but rank 4 gave [true");
    assert!(cart.split(Some(0), 0).await?.unwrap().topology().is_none());
    Ok(())
}

#[test]
fn dims_are_the_closest_of_all_factorisations() {
    for ranks in 1..=200 {
        let triples = (1..=ranks).flat_map(|a| (1..=a).map(move |b| [a, b, ranks / (a * b)]));
        let grids = triples.filter(|&[a, b, c]| c <= b && a * b * c == ranks);
        let closest = grids.min_by_key(|&[a, b, c]| (a - c, ranks - c, ranks - b)).unwrap();
        assert_eq!(dims_create(ranks, &[0; 3]).unwrap(), closest);
    }
    assert_eq!(dims_create(360, &[0; 3]).unwrap(), [10, 6, 6]);
    assert_eq!(dims_create(65_521 << 16, &[0; 40]).unwrap()[..3], [65_521, 2, 2]);
    assert!(dims_create(1, &[]).unwrap().is_empty());
    for (ranks, dims) in [(0, &[0][..]), (7, &[2, 0]), (6, &[3]), (usize::MAX, &[0])] {
        fails(dims_create(ranks, dims), "no grid of");
    }
}

#[rankwise::test(ranks = 4)]
async fn graphs_give_each_rank_its_edges(comm: Comm) -> Result<()> {
    let rank = comm.rank();
    let (left, right) = ((rank + 3) % 4, (rank + 1) % 4);
    let ring = Graph::new([left, rank, left], [right, right, rank]);
    let made = comm.graph(ring.clone()).await?.dup().await?;
    assert_eq!(made.topology(), Some(&Topology::Graph(ring)));
    assert_eq!(made.neighbors().1, [right, right, rank].map(Some));
    check(&made, &[0, 1, 2, 3], &[]).await?;

    let mut edges = vec![Edge { from: right, to: (rank + 2) % 4, weight: rank as u32 }];
    edges.extend((rank == 3).then_some(Edge { from: 1, to: 1, weight: 9 }));
    let made = comm.graph_from_edges(&edges, true).await?;
    let Some(Topology::Graph(Graph { sources, destinations, weights: Some(weights) })) =
        made.topology().cloned()
    else {
        panic!("a weighted graph was asked for");
    };
    let looped = |first: usize, second| [first, second][..1 + usize::from(rank == 1)].to_vec();
    let wide = |weights: Vec<u32>| weights.into_iter().map(|w| w as usize).collect::<Vec<_>>();
    assert_eq!((sources, destinations), (looped(left, 1), looped(right, 1)));
    assert_eq!(wide(weights.sources), looped((rank + 2) % 4, 9));
    assert_eq!(wide(weights.destinations), looped(left, 9));

    let path = vec![vec![1], vec![0, 2], vec![1]];
    let made = comm.whole_graph(path.clone()).await?;
    let sources = made.map(|made| made.neighbors().0.iter().flatten().copied().collect());
    assert_eq!(sources, path.get(rank).cloned());
    let lopsided = comm.graph_unpaired(Graph::new([left], [])).await?;
    assert_eq!(lopsided.neighbors(), (&[Some(left)][..], &[][..]));
    Ok(())
}

#[rankwise::test(ranks = 5, transports = [shm, tcp])]
async fn intercommunicators_join_split_and_merge(comm: Comm) -> Result<()> {
    let (rank, odd) = (comm.rank(), comm.rank() % 2 == 1);
    let sides = |even: &'static [usize], other: &'static [usize]| match odd {
        true => (other, even),
        false => (even, other),
    };
    let half = comm.split(Some(rank % 2), 0).await?.unwrap();
    let inter = match rank {
        4 => half.intercomm(2, &comm, 1, 7).await?,
        1 => half.intercomm(0, &comm, 4, 7).await?,
        _ => half.intercomm(if odd { 0 } else { 2 }, None, usize::MAX, u32::MAX).await?,
    };
    let (local, remote) = sides(&[0, 2, 4], &[1, 3]);
    let dup = inter.idup().await?;
    check(&inter, local, remote).await?;
    check(&dup, local, remote).await?;
    assert_eq!(inter.compare(&dup), Likeness::Congruent);
    assert_eq!(inter.compare(&half), Likeness::Unequal);

    check(&inter.merge(!odd).await?, &[1, 3, 0, 2, 4], &[]).await?;
    check(&inter.merge(true).await?, &[0, 2, 4, 1, 3], &[]).await?;
    fails(inter.merge(rank == 3).await, "rank 1 gave high = false, but rank 3 gave high = true");

    let (local, remote) = sides(&[4, 0], &[3]);
    let group = comm.group().include(local.iter().copied())?;
    let color = [Some(0), None, Some(1), Some(0), Some(0)][rank];
    for part in [inter.split(color, 5 - rank).await?, inter.create(&group).await?] {
        assert_eq!(part.is_some(), local.contains(&rank));
        if let Some(part) = part {
            check(&part, local, remote).await?;
        }
    }
    assert!(inter.create(&if odd { Group::empty() } else { group }).await?.is_none());
    fails(inter.create(comm.group()).await, "the group has rank");
    fails(inter.cartesian(&[1], &[true]).await, "is an intercommunicator");
    fails(half.merge(true).await, "merge needs an intercommunicator");
    Ok(())
}

#[rankwise::test(ranks = 4)]
async fn ranks_that_disagree_all_get_an_error_and_can_go_on(comm: Comm) -> Result<()> {
    let (rank, odd_one) = (comm.rank(), comm.rank() == 2);
    let dims = if odd_one { [4, 1] } else { [2, 2] };
    let words = "cartesian on world: rank 0 gave dims [2, 2] and periods [true, true], \
                 but rank 2 gave dims [4, 1]";
    fails(comm.cartesian(&dims, &[true; 2]).await, words);
    fails(comm.cartesian(&[if odd_one { 5 } else { 4 }], &[true]).await, "has 5 ranks, but");
    fails(comm.cartesian(&[usize::MAX; 2], &[true; 2]).await, "has only 4");
    fails(comm.cartesian(&[4, 0], &[true; 2]).await, "has a 0");
    fails(comm.cartesian(&[4], &[]).await, "0 periods for 1 dimensions");
    let words = "rank 0 called split, but rank 2 called create";
    match odd_one {
        true => fails(comm.create(comm.group()).await, words),
        false => fails(comm.split(None, 0).await, words),
    }

    let group = comm.group().include(if odd_one { [3, 2, 1, 0] } else { [0, 1, 2, 3] })?;
    fails(comm.create(&group).await, "but rank 2 gave the group [3, 2, 1, 0]");
    fails(comm.create_from_group(&group, 0).await, "the members in different orders");
    let group = if odd_one { Group::empty() } else { comm.group().include([1, 2])? };
    fails(comm.create(&group).await, "gave the group [1, 2], but rank 2 gave the group []");
    fails(comm.alone().create_from_group(comm.group(), 0).await, "the group has rank");
    fails(comm.create_from_group(comm.group(), u32::MAX).await, "out of range");

    let to = |rank: usize| Graph::new([], if odd_one { vec![rank] } else { vec![] });
    let words = "rank 1 gave sources [] and destinations [], \
                 but rank 2 gave sources [] and destinations [1]";
    fails(comm.graph(to(1)).await, words);
    fails(comm.graph(to(4)).await, "rank 4 is out of range");
    fails(comm.graph_from_edges(&[], odd_one).await, "gave no weights, but rank 2 gave weights");
    fails(comm.whole_graph(vec![vec![]; 1 + usize::from(odd_one)]).await, "the graph [[], []]");

    fails(comm.intercomm(rank, &comm, 0, 0).await, "gave leader 0, but rank 1 gave leader 1");
    fails(comm.intercomm(0, &comm, 1, 0).await, "rank 1 cannot be in both groups");
    fails(comm.intercomm(0, None, 1, 0).await, "the leader needs a bridge");
    check(&comm.dup().await?, &[0, 1, 2, 3], &[]).await
}

#[rankwise::test(ranks = [3])]
async fn a_tuned_dup_follows_its_own_table_if_all_ranks_give_the_same(comm: Comm) -> Result<()> {
    use rankwise::collectives::{Kind, Rule, Table};

    let table = |algorithm| {
        let mut table = Table::default();
        table.push(Kind::Barrier, Rule::new(algorithm)).unwrap();
        table
    };
    let odd_one_out = table(if comm.rank() == 2 { "star" } else { "knomial" });
    fails(comm.dup_tuned(&odd_one_out).await, "different tables");
    let mut tuned = Vec::new();
    for algorithm in ["star", "knomial"] {
        tuned.push((algorithm, comm.dup_tuned(&table(algorithm)).await?));
    }
    for (algorithm, tuned) in tuned {
        tuned.barrier().await?;
        assert_eq!(tuned.last_algorithm(), Some(algorithm));
    }
    Ok(())
}

#[rankwise::test(ranks = 4)]
async fn groups_with_different_members_fail_every_rank_that_waits(comm: Comm) -> Result<()> {
    let spared = comm.dup().await?;
    // The failure must not reach a rank that is still in `dup`.
    spared.barrier().await?;
    let group = comm.group().include(0..if comm.rank() == 1 { 2 } else { 4 })?;
    let error = comm.create_from_group(&group, 0).await.unwrap_err().to_string();
    assert!(error.contains("rank 1 gave the group [0, 1]"), "{error}");
    assert!(error.contains("gave the group [0, 1, 2, 3]"), "{error}");
    // No rank may be let go by another's `finalize`.
    spared.barrier().await?;
    drop(comm.finalize().await);
    Ok(())
}
