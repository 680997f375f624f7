//! Tree reduce-scatter: a reduce to rank 0 and a scatter, in 2 ceil(log_k p) rounds.
//!
//! Its 2(p - 1) messages win for small blocks where each costs a system call on a busy core.
//! A star is the tree of one level.

use crate::build::*;
use crate::{reduce, scatter};

pub const STAR: Algorithm =
    Algorithm::new("star", cost!(|p, n| 2, (p - 1) * p * n), |b| plan(b, FLAT));
pub const KNOMIAL: Algorithm =
    Algorithm::new("knomial", cost!(|p, n| 2 * log(8, p), 7 * log(8, p) * p * n), |b| plan(b, 8));

fn plan(b: &mut Builder, radix: usize) {
    let ((blocks, input, output), world) = (super::buffers(b), b.world());
    let total = reduce::tree::run(b, &world, radix, 0, input, None);
    b.wait();
    scatter::tree::run(b, &world, radix, 0, &blocks, total, output);
}
