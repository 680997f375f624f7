//! Allreduce by recursive halving and doubling: 2 ceil(log2 p) rounds, 2 n bytes in all.
//!
//! Rabenseifner's scheme, for large vectors on a network. It keeps the order of reduction.

use crate::build::*;
use crate::reduce_scatter::halving::Halving;

pub const HALVING_DOUBLING: Algorithm =
    Algorithm::new("halving_doubling", cost!(|p, n| 2 * log(2, p), 2 * n), |b| {
        let (input, output) = b.vectors();
        run(b, &b.world(), input, output);
    });

pub fn run(b: &mut Builder, group: &Group, input: Span, output: Span) {
    if group.size == 1 {
        return b.copy(input, output);
    }
    let halving = Halving::new(group);
    let slices = b.slices(input, halving.slices);
    halving.reduce(b, &slices, input, output);
    b.wait();
    halving.spread(b, &slices, output);
}
