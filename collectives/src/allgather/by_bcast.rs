//! Allgather as one binomial broadcast from each rank in turn: p ceil(log2 p) rounds.
//!
//! For ragged calls in which few ranks have anything to give: empty blocks are skipped.

use crate::bcast;
use crate::build::*;

pub const BY_BCAST: Algorithm =
    Algorithm::new("by_bcast", cost!(|p, n| p * log(2, p), p * log(2, p) * n), |b| {
        let ((blocks, mine, all), world) = (super::buffers(b), b.world());
        b.copy(mine, blocks.block(all, world.me));
        b.skip_empty_messages();
        for root in 0..world.size {
            b.wait();
            bcast::tree::run(b, &world, 2, root, blocks.block(all, root));
        }
    });
