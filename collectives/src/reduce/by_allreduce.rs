//! Reduce as a recursive-doubling allreduce whose result only the root keeps.
//!
//! No rank finishes before all have started, so none runs ahead.

use crate::allreduce;
use crate::build::*;

pub const BY_ALLREDUCE: Algorithm =
    Algorithm::new("by_allreduce", cost!(|p, n| 2 * log(2, p), 9 * log(2, p) * n), |b| {
        let (input, output) = super::buffers(b);
        let into = output.unwrap_or_else(|| b.scratch(input.len));
        allreduce::recursive_doubling::run(b, &b.world(), 2, input, into);
    });
