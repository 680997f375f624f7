//! Data-parallel training of a small network. Its loss is the mean squared error plus a share of
//! the worst one on any rank, and each layer's gradient travels while the next is computed.
//!
//! `cargo run --release -- -n 8 --example train [SAMPLES] [--steps STEPS]`

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, Axis};
use rankwise::Comm;
use rankwise::op::{Max, Sum};
use rankwise_adjoint::Adjoint;
use rankwise_array::SharedArray;

const WIDTHS: [usize; 4] = [3, 16, 16, 1];
/// How much the worst sample counts beside the mean.
const WORST: f64 = 0.05;
const RATE: f64 = 0.05;

#[derive(Parser)]
struct Args {
    /// Training samples, over all ranks.
    #[arg(default_value_t = 20_000)]
    samples: usize,
    /// Steps of gradient descent.
    #[arg(long, default_value_t = 100)]
    steps: usize,
}

#[rankwise::main]
async fn main(comm: Comm) -> Result<()> {
    let Args { samples, steps } = Args::parse();
    run(&comm, samples, steps).await
}

/// This rank's samples: a point and a constant for the bias in each row, and what to predict.
fn shard(comm: &Comm, samples: usize) -> (Array2<f64>, Array1<f64>) {
    let mine = samples * comm.rank() / comm.size()..samples * (comm.rank() + 1) / comm.size();
    let point = |(row, column): (usize, usize)| {
        ((mine.start + row + 1) as f64 * [0.754, 0.569, 0.0][column]).cos()
    };
    let inputs = Array2::from_shape_fn((mine.len(), WIDTHS[0]), point);
    let targets = inputs.map_axis(Axis(1), |x| (2.0 * x[0]).sin() + 0.5 * x[1]);
    (inputs, targets)
}

/// Gives the final weights, and the loss before each step.
async fn train(comm: &Comm, samples: usize, steps: usize) -> Result<(Vec<Array2<f64>>, Vec<f64>)> {
    let (adjoint, (inputs, targets)) = (Adjoint::new(comm).await?, shard(comm, samples));
    let mut random = fastrand::Rng::with_seed(1);
    let layer = |&[from, to]: &[usize; 2]| {
        Array2::from_shape_simple_fn((from, to), || {
            (2.0 * random.f64() - 1.0) / (from as f64).sqrt()
        })
    };
    let (mut weights, mut losses) = (Vec::from_iter(WIDTHS.array_windows().map(layer)), Vec::new());

    for _ in 0..steps {
        let mut activations = vec![inputs.clone()];
        let (last, hidden) = weights.split_last().expect("there are layers");
        for (depth, layer) in hidden.iter().enumerate() {
            activations.push(activations[depth].dot(layer).mapv_into(f64::tanh));
        }
        let errors = activations[hidden.len()].dot(last).remove_axis(Axis(1)) - &targets;
        let squares = errors.pow2();
        let local_worst = squares.fold(0.0, |worst, &square| square.max(worst));
        let (worst, through_max) = adjoint.allreduce(&[local_worst], Max).await?;
        let (total, through_sum) = adjoint.allreduce(&[squares.sum()], Sum).await?;
        losses.push(total[0] / samples as f64 + WORST * worst[0]);

        // The objective is the sum over ranks, so each takes an equal share of the loss.
        let share = 1.0 / comm.size() as f64;
        let each = through_sum.pull(&[share / samples as f64]).await?[0];
        let extra = through_max.pull(&[share * WORST]).await?[0];
        let mut slopes = Array1::from_elem(errors.len(), each);
        if let Some(sample) = squares.iter().position(|&square| square == local_worst) {
            slopes[sample] += extra;
        }
        let mut delta = (2.0 * slopes * errors).insert_axis(Axis(1));
        let mut sums = Vec::new();
        for (layer, below) in weights.iter().zip(&activations).rev() {
            // A shared buffer is reduced where it lies.
            let mut gradient = SharedArray::zeros(comm, layer.raw_dim())?;
            general_mat_mul(1.0, &below.t(), &delta, 0.0, &mut gradient);
            sums.push(comm.iallreduce_in_place(gradient, Sum));
            delta = delta.dot(&layer.t()) * (1.0 - below.pow2());
        }
        for (layer, sum) in weights.iter_mut().rev().zip(sums) {
            layer.scaled_add(-RATE, &sum.await.map_err(rankwise::Error::from)?);
        }
    }
    Ok((weights, losses))
}

async fn run(comm: &Comm, samples: usize, steps: usize) -> Result<()> {
    ensure!(samples > 0 && steps > 1, "train needs at least one sample and two steps");
    let start = Instant::now();
    let (weights, losses) = train(comm, samples, steps).await?;
    let (time, first, last) = (start.elapsed(), losses[0], losses[steps - 1]);

    if comm.rank() == 0 {
        let (serial, _) = train(&comm.alone(), samples, steps).await?;
        let apart: f64 = weights.iter().zip(&serial).map(|(a, b)| (a - b).abs().sum()).sum();
        ensure!(apart < 1e-9, "the weights are {apart:e} from those of a serial run");
        ensure!(last < first, "the loss went from {first} to {last}");
        println!(
            "train: loss {first:.4} to {last:.4} in {steps} steps of {samples} samples in {time:.2?}"
        );
    }
    Ok(())
}

#[cfg(test)]
#[rankwise::test(ranks = [1, 3, 8])]
async fn it_learns_as_a_serial_run_does(comm: Comm) -> Result<()> {
    run(&comm, 5, 4).await?;
    run(&comm, 101, 20).await
}
