//! Times the planning of moves between block-cyclic arrays, agreement among the ranks included,
//! and then runs each plan once to check it.
//!
//! `planning [SIDE [ROUNDS]]`, under a launcher. Each array has SIDE x SIDE elements.

mod timing;

use rankwise::{Comm, op::Sum};
use rankwise_array::{Distribution, Plan, Split};

/// The position in the whole array of each element that `rank` stores.
fn positions(array: &Distribution, rank: usize) -> impl Iterator<Item = u32> {
    let (shape, indices) = (array.shape(), |dimension| array.indices(rank, dimension));
    let (rows, columns) = (indices(0), if shape.len() == 2 { indices(1) } else { vec![0] });
    let width = shape.get(1).copied().unwrap_or(1);
    let position = move |at: usize| rows[at / columns.len()] * width + columns[at % columns.len()];
    (0..array.stored_len(rank)).map(move |at| position(at) as u32)
}

#[rankwise::main]
async fn main(comm: Comm) -> Result<(), Box<dyn std::error::Error>> {
    let [side, rounds] = timing::arguments([10_000, 11])?;
    let (rank, ranks, len) = (comm.rank(), comm.size(), side * side);
    let short = (1..=ranks.isqrt()).rfind(|parts| ranks % parts == 0).unwrap_or(1);
    let line = |block| Distribution::new([Split::block_cyclic(len, block, ranks)]);
    let square = |block, grid: [usize; 2]| {
        Distribution::new(grid.map(|parts| Split::block_cyclic(side, block, parts)))
    };
    // Blocks with no common factor, whose pattern only just fails to repeat, are the worst case.
    let awkward = side / ranks.isqrt() + 1;
    let cases = [
        ("blocks of 64 to 100".into(), line(64)?, line(100)?),
        ("cyclic to blocks of 1000".into(), line(1)?, line(1000)?),
        (format!("blocks of {awkward} to {}", awkward + 1), line(awkward)?, line(awkward + 1)?),
        (
            "2-D, blocks of 64 to 100".into(),
            square(64, [short, ranks / short])?,
            square(100, [ranks / short, short])?,
        ),
    ];
    for (name, source, target) in cases {
        let plan = async || Plan::<u32>::new(&comm, &target, .., &source, ..).await;
        let median = timing::median(&comm, rounds, async || plan().await.map(drop)).await?;

        let from: Vec<u32> = positions(&source, rank).collect();
        let mut into = vec![u32::MAX; target.stored_len(rank)];
        plan().await?.run(&mut into, &from).await?;
        let wrong = positions(&target, rank).zip(into).filter(|(want, got)| want != got).count();
        let wrong = comm.allreduce(&wrong, Sum).await?;
        if wrong > 0 {
            return Err(format!("{name}: {wrong} elements are wrong").into());
        }
        if rank == 0 {
            println!("plan {len} elements, {name}, {ranks} ranks: {median:.3} ms");
        }
    }
    Ok(())
}
