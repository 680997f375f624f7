//! Ragged exchanges, and reductions with other elements and operators.

use rankwise::op::Op;
use rankwise::{Comm, Result};

use super::Case;
use super::pattern::{Pattern, Sample};
use crate::timing::Timed;

/// With more ranks a sum of [`term`]s could pass 256, above which `bf16` skips integers.
pub const EXACT_BF16_RANKS: usize = 128;

fn term(pattern: Pattern, owner: usize, at: usize) -> usize {
    1 + if owner == 0 { (pattern.salt + at) % 61 } else { owner % 2 }
}

pub struct Allreduce<'a, T, O> {
    comm: &'a Comm,
    input: Vec<T>,
    output: Vec<T>,
    sum: O,
}

impl<'a, T: Sample, O: Op<T> + Copy> Allreduce<'a, T, O> {
    pub fn new(comm: &'a Comm, bytes: usize, sum: O) -> Self {
        let input = vec![T::of(0); bytes / size_of::<T>()];
        Allreduce { comm, output: input.clone(), input, sum }
    }
}

impl<T: Sample, O: Op<T> + Copy> Timed for Allreduce<'_, T, O> {
    async fn run(&mut self) -> Result<()> {
        self.comm.allreduce_into(&self.input, &mut self.output, self.sum).await
    }
}

impl<T: Sample, O: Op<T> + Copy> Case for Allreduce<'_, T, O> {
    fn fill(&mut self, pattern: Pattern) {
        let rank = self.comm.rank();
        self.input.iter_mut().zip(0..).for_each(|(x, at)| *x = T::of(term(pattern, rank, at)));
    }

    async fn check(&self, pattern: Pattern<'_>) -> Result<()> {
        let sum = |at| (0..self.comm.size()).map(|owner| term(pattern, owner, at)).sum();
        pattern.expect(&self.output, |at| T::of(sum(at)));
        Ok(())
    }
}

pub struct Alltoallv<'a> {
    comm: &'a Comm,
    count: usize,
    sent: Vec<usize>,
    received: Vec<usize>,
    input: Vec<f64>,
    output: Vec<f64>,
}

/// Elements between two ranks: 0, 1, 2 or 3 halves of `count`.
fn block(count: usize, from: usize, to: usize) -> usize {
    (count * ((from + 2 * to + 1) % 4)).div_ceil(2)
}

impl<'a> Alltoallv<'a> {
    pub fn new(comm: &'a Comm, count: usize) -> Self {
        let sent: Vec<_> = (0..comm.size()).map(|to| block(count, comm.rank(), to)).collect();
        let received: Vec<_> =
            (0..comm.size()).map(|from| block(count, from, comm.rank())).collect();
        let [input, output] = [&sent, &received].map(|counts| vec![0.0; counts.iter().sum()]);
        Alltoallv { comm, count, sent, received, input, output }
    }
}

impl Timed for Alltoallv<'_> {
    async fn run(&mut self) -> Result<()> {
        self.comm.alltoallv_into(&self.input, &mut self.output, &self.sent, &self.received).await
    }
}

impl Case for Alltoallv<'_> {
    fn fill(&mut self, pattern: Pattern) {
        pattern.fill(&mut self.input, 0);
    }

    async fn check(&self, pattern: Pattern<'_>) -> Result<()> {
        let mut start = 0;
        for (from, &len) in self.received.iter().enumerate() {
            let first = (0..self.comm.rank()).map(|to| block(self.count, from, to)).sum();
            pattern.expect_from(&self.output[start..][..len], from, first);
            start += len;
        }
        Ok(())
    }
}
