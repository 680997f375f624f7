//! Reduce by recursive halving and a gather: ceil(log2 p) + 1 rounds, under 2 n bytes at the root.
//!
//! Rabenseifner's scheme, for large vectors on a network. It keeps the order of reduction.

use crate::build::*;
use crate::reduce_scatter::halving::Halving;

pub const HALVING_GATHER: Algorithm =
    Algorithm::new("halving_gather", cost!(|p, n| log(2, p) + 1, 2 * n), plan);

fn plan(b: &mut Builder) {
    let ((input, output), world) = (super::buffers(b), b.world());
    let halving = Halving::new(&world);
    let slices = b.slices(input, halving.slices);
    let work = output.unwrap_or_else(|| b.scratch(input.len));
    let result = halving.reduce(b, &slices, input, work);
    b.wait();
    let Some(output) = output else {
        return result.into_iter().for_each(|result| b.send(result, b.root()));
    };
    for slice in 0..halving.slices {
        halving.fetch(b, slice, result, slices.block(output, slice));
    }
}
