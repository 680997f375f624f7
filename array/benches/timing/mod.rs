//! How the benchmarks read their arguments and take their times.

use std::num::NonZero;
use std::time::Instant;

use rankwise::{Comm, Result, op::Max};

/// The numbers on the command line, with defaults for those left out.
pub fn arguments<const N: usize>(mut numbers: [usize; N]) -> Result<[usize; N], String> {
    let words = std::env::args().skip(1).filter(|word| word != "--bench");
    for (number, word) in numbers.iter_mut().zip(words) {
        let parsed = word.parse::<NonZero<usize>>();
        *number = parsed.map_err(|_| format!("\"{word}\" is not a positive number"))?.get();
    }
    Ok(numbers)
}

/// The median over `rounds` of the slowest rank's milliseconds. Each round starts at a barrier.
pub async fn median(
    comm: &Comm,
    rounds: usize,
    mut work: impl AsyncFnMut() -> Result<()>,
) -> Result<f64> {
    let mut times = Vec::with_capacity(rounds);
    for _ in 0..rounds {
        comm.barrier().await?;
        let start = Instant::now();
        work().await?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    comm.allreduce_in_place(&mut times, Max).await?;
    times.sort_by(f64::total_cmp);
    Ok(times[rounds / 2])
}
