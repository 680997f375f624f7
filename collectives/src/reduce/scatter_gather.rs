//! Reduce by direct reduce-scatter and gather: 2 rounds, under 2 n bytes at the root.
//!
//! Every rank combines one slice, so a large vector on one host uses every core.

use crate::build::*;
use crate::{gather, reduce_scatter};

pub const SCATTER_GATHER: Algorithm =
    Algorithm::new("scatter_gather", cost!(|p, n| 2, 2 * n), |b| {
        let ((input, output), world) = (super::buffers(b), b.world());
        let slices = b.slices(input, world.size);
        let mine = match output {
            Some(output) => slices.block(output, world.me),
            None => b.scratch(slices.len(world.me)),
        };
        reduce_scatter::direct::run(b, &world, &slices, input, mine);
        b.wait();
        gather::tree::run(b, &world, FLAT, b.root(), &slices, mine, output);
    });
