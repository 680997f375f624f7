//! Allgather as a bitwise-or allreduce of outputs that are zero but for each rank's own block.
//!
//! It has the rounds of recursive doubling, with all p n bytes in every message.

use crate::allreduce;
use crate::build::*;

pub const BY_ALLREDUCE: Algorithm =
    Algorithm::new("by_allreduce", cost!(|p, n| 2 * log(2, p), 9 * log(2, p) * p * n), |b| {
        let ((blocks, mine, all), world) = (super::buffers(b), b.world());
        b.zero(blocks.run(all, 0..world.me));
        b.copy(mine, blocks.block(all, world.me));
        b.zero(blocks.run(all, world.me + 1..world.size));
        b.wait();
        allreduce::recursive_doubling::run(b, &world, 2, all, all);
    });
