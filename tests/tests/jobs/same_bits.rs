//! Promise 4: a reduction's result depends only on the inputs and the number of ranks.

use std::ops::Range;

use rankwise::op::{Max, Min, Sum};
use rankwise::testing::TestJob;
use rankwise::{Comm, Result};
use rankwise_collectives::{Algorithm, Kind, algorithms};
use rankwise_tests::pattern::element;

const KINDS: [Kind; 6] = [
    Kind::Reduce,
    Kind::Allreduce,
    Kind::ReduceScatterBlock,
    Kind::ReduceScatter,
    Kind::Scan,
    Kind::Exscan,
];

/// A rank's term of the sum at `index`. Signs and magnitudes vary so that the order matters.
fn term(rank: usize, index: usize) -> f64 {
    let bits = element(rank as u64, index * (rank + 1));
    f64::from(bits as i32) / 3.0 * f64::from(1 << (bits % 29))
}

/// The binomial tree over `ranks`.
fn tree<T>(ranks: Range<usize>, leaf: &impl Fn(usize) -> T, op: &impl Fn(T, T) -> T) -> T {
    if ranks.len() == 1 {
        return leaf(ranks.start);
    }
    let middle = ranks.start + ranks.len().next_power_of_two() / 2;
    op(tree(ranks.start..middle, leaf, op), tree(middle..ranks.end, leaf, op))
}

/// Terms repeat with this period, which keeps the reference cheap.
const PERIOD: usize = 251;

fn sums(ranks: usize) -> Vec<f64> {
    (0..PERIOD).map(|at| tree(0..ranks, &|rank| term(rank, at), &|a, b| a + b)).collect()
}

fn repeated(period: &[f64], len: usize) -> Vec<f64> {
    period.repeat(len.div_ceil(PERIOD))[..len].to_vec()
}

#[track_caller]
fn assert_bits(got: &[f64], expected: &[f64]) {
    assert!(got.len() == expected.len());
    assert!(got.iter().zip(expected).all(|(a, b)| a.to_bits() == b.to_bits()));
}

/// The algorithms of `kind` that may add floats on any number of ranks.
fn candidates(kind: Kind) -> Vec<&'static Algorithm> {
    let fits = |it: &&Algorithm| !(it.needs.exact || it.needs.two_groups);
    algorithms(kind).iter().filter(fits).collect()
}

/// An operator that is neither commutative nor associative.
fn mix(a: u64, b: u64) -> u64 {
    (a.rotate_left(7) ^ b).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

async fn reduce_in_every_way(comm: &Comm, forced: &[(Kind, &Algorithm)]) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    let ran = |kind| {
        let sure = forced.iter().find(|(it, used)| *it == kind && !used.needs.power_of_two);
        assert!(sure.is_none_or(|(_, used)| comm.last_algorithm() == Some(used.name)), "{kind:?}");
    };
    let terms: Vec<_> = (0..PERIOD).map(|index| term(rank, index)).collect();
    let (all, up_to_here, below) = (sums(size), sums(rank + 1), sums(rank.max(1)));

    for (round, block) in [1, 37, 2500].into_iter().enumerate() {
        let len = block * size;
        let (data, all) = (repeated(&terms, len), repeated(&all, len));
        assert_bits(&comm.allreduce(&data, Sum).await?, &all);
        ran(Kind::Allreduce);
        for root in (round..size).step_by(3) {
            let result = comm.reduce(&data, Sum, root).await?;
            assert_eq!(result.inspect(|sums| assert_bits(sums, &all)).is_some(), rank == root);
            ran(Kind::Reduce);
        }
        assert_bits(&comm.reduce_scatter_block(&data, Sum).await?, &all[rank * block..][..block]);
        ran(Kind::ReduceScatterBlock);
        assert_bits(&comm.scan(&data, Sum).await?, &repeated(&up_to_here, len));
        ran(Kind::Scan);
        let result = comm.exscan(&data, Sum).await?;
        assert_eq!(
            result.inspect(|it| assert_bits(it, &repeated(&below, len))).is_some(),
            rank > 0
        );
        ran(Kind::Exscan);
    }
    assert_bits(&[comm.allreduce(&terms[0], Sum).await?], &all[..1]);

    let in_place = comm.ireduce_in_place(terms[..2].to_vec(), Sum, size - 1).await?;
    assert_bits(&in_place, if rank == size - 1 { &all[..2] } else { &terms[..2] });

    // Rank r gets r elements, each of which names its place.
    let (counts, first): (Vec<_>, usize) = ((0..size).collect(), (0..rank).sum());
    let leaf = |rank: usize, index: usize| (rank << 16 | index) as u64;
    let data: Vec<_> = (0..counts.iter().sum()).map(|index| leaf(rank, index)).collect();
    let ours = (first..first + rank).map(|index| tree(0..size, &|rank| leaf(rank, index), &mix));
    assert_eq!(comm.reduce_scatter(&data, &counts, mix).await?, ours.collect::<Vec<_>>());
    ran(Kind::ReduceScatter);
    Ok(())
}

/// One job with the built-in choice, and then as many as it takes to force every algorithm.
fn under_every_algorithm(ranks: usize) {
    let in_a_row = |at| (0..ranks).map(|rank| term(rank, at)).sum::<f64>();
    let differences = sums(ranks).into_iter().enumerate().filter(|&(at, sum)| sum != in_a_row(at));
    assert!(differences.count() > PERIOD / 10, "the terms do not show the order of a sum");

    let most = KINDS.map(|kind| candidates(kind).len()).into_iter().max().unwrap();
    for turn in 0..=most {
        let choose = |kind| Some((kind, *candidates(kind).get(turn)?));
        let forced: Vec<_> = KINDS.into_iter().filter_map(choose).collect();
        let names = forced.iter().map(|(kind, it)| format!("{}={}", kind.name(), it.name));
        let names = names.collect::<Vec<_>>().join(",");
        for transport in ["shm", "tcp"] {
            println!("{transport}: {names}");
            let job = TestJob::new(ranks).transport(transport).setting("algorithm", &names);
            job.run(async |comm| Ok(reduce_in_every_way(&comm, &forced).await?));
        }
    }
}

#[test]
fn float_sums_have_the_bits_of_the_binomial_tree_on_5_ranks() {
    under_every_algorithm(5);
}

#[test]
fn float_sums_have_the_bits_of_the_binomial_tree_on_6_ranks() {
    under_every_algorithm(6);
}

#[test]
fn float_sums_have_the_bits_of_the_binomial_tree_on_8_ranks() {
    under_every_algorithm(8);
}

#[test]
fn float_sums_have_the_bits_of_the_binomial_tree_on_11_ranks() {
    under_every_algorithm(11);
}

#[test]
fn an_in_place_ireduce_equals_the_other_under_every_algorithm() {
    for algorithm in algorithms(Kind::Reduce).iter().filter(|it| !it.needs.two_groups) {
        let job = TestJob::new(4).setting("algorithm", format!("reduce={}", algorithm.name));
        job.run(async |comm| {
            // `Max` is exact, so every algorithm takes it.
            let data = vec![term(comm.rank(), 0), term(comm.rank(), 1)];
            for root in 0..comm.size() {
                let apart = comm.ireduce(data.clone(), Max, root).await?;
                let in_place = comm.ireduce_in_place(data.clone(), Max, root).await?;
                assert_eq!(comm.last_algorithm(), Some(algorithm.name));
                assert_eq!(&in_place, apart.as_ref().unwrap_or(&data));
            }
            Ok(())
        });
    }
}

#[rankwise::test(ranks = 4)]
async fn a_nan_wins_the_minimum_wherever_it_sits(comm: Comm) -> Result<()> {
    for len in [1, 2, 7, 8, 33, 200, 20_000] {
        for holder in 0..comm.size() {
            let value = if comm.rank() == holder { f64::NAN } else { comm.rank() as f64 + 1.0 };
            assert!(comm.allreduce(&vec![value; len], Min).await?.iter().all(|it| it.is_nan()));
            let narrow = comm.allreduce(&vec![value as f32; len], Min).await?;
            assert!(narrow.iter().all(|it| it.is_nan()));
        }
    }
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn integers_wrap_at_every_length(comm: Comm) -> Result<()> {
    for len in 1..=200 {
        assert_eq!(comm.allreduce(&vec![16384i16; len], Sum).await?, vec![i16::MIN; len]);
        assert_eq!(
            comm.allreduce(&vec![[200u8, 100][comm.rank()]; len], Sum).await?,
            vec![44; len]
        );
    }
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn an_indexed_type_whose_only_block_is_empty_is_an_empty_message(comm: Comm) -> Result<()> {
    let (other, layout) = (1 - comm.rank(), rankwise::Layout::of::<f64>());
    let empty = rankwise::Layout::indexed(&[(0, 5)], &layout)?;
    assert_eq!((empty.lb(), empty.extent()), (0, 0));
    let view = rankwise::View::new(&[1.0][..], 3, &empty)?;
    assert_eq!(comm.sendrecv(&view, other, 0, other, 0).await?.1.bytes, 0);
    Ok(())
}
