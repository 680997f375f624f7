//! Allgather as a pairwise alltoall with the same block for all: ceil(p / 8) rounds.
//!
//! No rank forwards anything, and few messages are in flight at once.

use crate::alltoall::pairwise::{self, WINDOW};
use crate::build::*;

pub const BY_ALLTOALL: Algorithm =
    Algorithm::new("by_alltoall", cost!(|p, n| p.div_ceil(8), (p - 1) * n), |b| {
        let (blocks, mine, all) = super::buffers(b);
        pairwise::run(b, &b.world(), WINDOW, |_| mine, |from| blocks.block(all, from));
    });
