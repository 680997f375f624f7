//! Ring allreduce: 2(p - 1) rounds, n / p bytes in each.
//!
//! Only neighbours talk. Each slice starts at a different rank, so the operator must be exact.

use crate::build::*;
use crate::{allgather, reduce_scatter};

pub const RING: Algorithm = Algorithm::new("ring", cost!(|p, n| 2 * (p - 1), 2 * n), |b| {
    let ((input, output), world) = (b.vectors(), b.world());
    let slices = b.slices(input, world.size);
    let mine = slices.block(output, world.me);
    reduce_scatter::ring::run(b, &world, &slices, input, mine);
    allgather::ring::run(b, &world, &slices, mine, output);
})
.needing(Needs::EXACT);
