//! What must hold for every rule.

use fastrand::Rng;
use rankwise::op::{Max, Min, Sum};
use rankwise::{Any, Comm, Result};
use rankwise_adjoint::{Adjoint, Traced};

use crate::simulate;

macro_rules! rules {
    ($($rule:ident)*) => {
        #[derive(Clone, Copy, Debug)]
        enum Rule { $($rule),* }

        const RULES: &[Rule] = &[$(Rule::$rule),*];
    };
}

rules! {
    SendAndRecv Ring Line Bcast Reduce ReduceMin ReduceMax Allreduce AllreduceMin AllreduceMax
    Gather Scatter Allgather Alltoall ReduceScatterBlock ReduceScatter Scan
}
use Rule::*;

/// Elements of the input, for each rank.
const BLOCK: usize = 2;

/// Blocks of 0, 4, 0, 4, ..., and 2 for an odd rank out.
fn counts(size: usize) -> Vec<usize> {
    (0..size).map(|rank| if rank ^ 1 < size { rank % 2 * 2 * BLOCK } else { BLOCK }).collect()
}

impl Rule {
    async fn call(self, adjoint: &Adjoint, x: &[f64]) -> Result<Traced<f64>> {
        let (rank, size) = (adjoint.comm().rank(), adjoint.comm().size());
        let (root, above) = (size / 2, (rank + 1 < size).then_some(rank + 1));
        match self {
            SendAndRecv if rank.is_multiple_of(2) => {
                Ok((Vec::new(), adjoint.send(x, above, 4).await?))
            }
            SendAndRecv => adjoint.recv(Any, Any).await,
            Ring => {
                adjoint
                    .sendrecv(x, (rank + 1) % size, rank as u32, (rank + size - 1) % size, Any)
                    .await
            }
            Line => adjoint.sendrecv(x, above, 1, rank.checked_sub(1), 1).await,
            Bcast => adjoint.bcast(x, root).await,
            Reduce => adjoint.reduce(x, Sum, root).await,
            ReduceMin => adjoint.reduce(x, Min, root).await,
            ReduceMax => adjoint.reduce(x, Max, root).await,
            Allreduce => adjoint.allreduce(x, Sum).await,
            AllreduceMin => adjoint.allreduce(x, Min).await,
            AllreduceMax => adjoint.allreduce(x, Max).await,
            Gather => adjoint.gather(x, root).await,
            Scatter => adjoint.scatter(x, root).await,
            Allgather => adjoint.allgather(x).await,
            Alltoall => adjoint.alltoall(x).await,
            ReduceScatterBlock => adjoint.reduce_scatter_block(x, Sum).await,
            ReduceScatter => adjoint.reduce_scatter(x, &counts(size), Sum).await,
            Scan => adjoint.scan(x, Sum).await,
        }
    }

    /// The result on `rank`, from all ranks' inputs.
    fn serial(self, inputs: &[Vec<f64>], rank: usize) -> Vec<f64> {
        let (size, root) = (inputs.len(), inputs.len() / 2);
        let fold = |rows: &[Vec<f64>], op: fn(f64, f64) -> f64| {
            let column = |at: usize| rows.iter().map(|row| row[at]).reduce(op).unwrap();
            Vec::from_iter((0..size * BLOCK).map(column))
        };
        let block = |all: &[f64]| all[rank * BLOCK..][..BLOCK].to_vec();
        let sums = || fold(inputs, |a, b| a + b);
        match self {
            SendAndRecv if rank.is_multiple_of(2) => Vec::new(),
            Line if rank == 0 => Vec::new(),
            SendAndRecv | Ring | Line => inputs[(rank + size - 1) % size].clone(),
            Bcast => inputs[root].clone(),
            Reduce | ReduceMin | ReduceMax | Gather if rank != root => Vec::new(),
            Reduce | Allreduce => sums(),
            ReduceMin | AllreduceMin => fold(inputs, f64::min),
            ReduceMax | AllreduceMax => fold(inputs, f64::max),
            Gather | Allgather => inputs.concat(),
            Scatter => block(&inputs[root]),
            Alltoall => inputs.iter().flat_map(|input| block(input)).collect(),
            ReduceScatterBlock => block(&sums()),
            ReduceScatter => {
                sums()[counts(size)[..rank].iter().sum()..][..counts(size)[rank]].to_vec()
            }
            Scan => fold(&inputs[..=rank], |a, b| a + b),
        }
    }

    /// Each rank's input: whole numbers from so few that ties abound and all sums are exact.
    fn inputs(self, size: usize, seed: u64) -> Vec<Vec<f64>> {
        let random = &mut Rng::with_seed(seed);
        let len =
            |rank| if matches!(self, SendAndRecv) && rank % 2 == 1 { 0 } else { size * BLOCK };
        (0..size).map(|rank| (0..len(rank)).map(|_| random.i8(-1..=1).into()).collect()).collect()
    }
}

fn for_each_rule(test: impl AsyncFn(&Adjoint, Rule, Vec<Vec<f64>>) -> Result<()>) {
    for size in [1, 2, 3, 4, 7] {
        for (seed, &rule) in ((RULES.len() * size) as u64..).zip(RULES) {
            simulate(size, seed, async |adjoint| {
                test(adjoint, rule, rule.inputs(size, seed)).await
            });
        }
    }
}

/// Whole numbers that are not 0, and differ from rank to rank.
fn weights(rank: usize, len: usize, seed: u64) -> Vec<f64> {
    let mut random = Rng::with_seed(seed << 32 | rank as u64);
    (0..len).map(|_| random.u8(1..).into()).collect()
}

async fn dot(comm: &Comm, a: &[f64], b: &[f64]) -> Result<f64> {
    assert_eq!(a.len(), b.len());
    comm.allreduce(&a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>(), Sum).await
}

#[test]
fn every_call_gives_its_serial_result() {
    for_each_rule(async |adjoint, rule, inputs| {
        let rank = adjoint.comm().rank();
        assert_eq!(
            rule.call(adjoint, &inputs[rank]).await?.0,
            rule.serial(&inputs, rank),
            "{rule:?}"
        );
        Ok(())
    });
}

#[test]
fn every_rule_passes_the_dot_product_test_in_its_plain_and_started_forms() {
    for_each_rule(async |adjoint, rule, inputs| {
        let (comm, rank) = (adjoint.comm(), adjoint.comm().rank());
        let (y, pullback) = rule.call(adjoint, &inputs[rank]).await?;
        let (dx, dy) = (weights(rank, inputs[rank].len(), 1), weights(rank, y.len(), 2));
        let (pushed, pulled) = (pullback.push(&dx).await?, pullback.pull(&dy).await?);
        assert_eq!(dot(comm, &pushed, &dy).await?, dot(comm, &dx, &pulled).await?, "{rule:?}");

        let (pulling, pushing) = (pullback.ipull(dy), pullback.ipush(dx));
        assert_eq!((pushing.await?, pulling.await?), (pushed, pulled), "{rule:?}");
        Ok(())
    });
}

/// At a tie the derivative is one-sided. The rule's is the limit from where lower ranks are ahead,
/// so the differences are taken just there, while the pullback is made at the tie itself.
#[test]
fn every_rule_matches_finite_differences_of_the_summed_objective_ties_included() {
    const LEAD: f64 = 1.0 / (1u64 << 24) as f64;
    const STEP: f64 = LEAD / 4.0;
    for_each_rule(async |adjoint, rule, mut inputs| {
        let (rank, size) = (adjoint.comm().rank(), adjoint.comm().size());
        let objective = |inputs: &[Vec<f64>]| {
            let term = |rank| {
                let y = rule.serial(inputs, rank);
                y.iter()
                    .zip(weights(rank, y.len(), 3))
                    .map(|(y, w)| w * y.sin())
                    .collect::<Vec<_>>()
            };
            Vec::from_iter((0..size).flat_map(term))
        };
        let (y, pullback) = rule.call(adjoint, &inputs[rank]).await?;
        let seed = y.iter().zip(weights(rank, y.len(), 3)).map(|(y, w)| w * y.cos());
        let gradient = pullback.pull(&Vec::from_iter(seed)).await?;

        let lead = if matches!(rule, ReduceMin | AllreduceMin) { LEAD } else { -LEAD };
        for (rank, input) in inputs.iter_mut().enumerate() {
            input.iter_mut().for_each(|x| *x += lead * rank as f64);
        }
        assert_eq!(gradient.len(), inputs[rank].len());
        for (at, gradient) in gradient.into_iter().enumerate() {
            let mut moved = inputs.clone();
            moved[rank][at] += STEP;
            let changes = objective(&moved).into_iter().zip(objective(&inputs)).map(|(a, b)| a - b);
            let slope = changes.sum::<f64>() / STEP;
            assert!(
                (slope - gradient).abs() < 0.01,
                "{rule:?}, element {at}: {slope}, not {gradient}"
            );
        }
        Ok(())
    });
}
