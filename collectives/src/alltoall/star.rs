//! Star alltoall: rank 0 gathers, transposes and scatters, in 2 rounds and 2(p - 1) messages.
//!
//! For small blocks where each message costs a system call on a busy core. Rank 0 copies all
//! p^2 blocks, hence the limit on ranks.

use crate::build::*;

pub const STAR: Algorithm = Algorithm::new("star", cost!(|p, n| 2, (p - 1) * p * n), |b| {
    super::two_level::run(b, &Units::single(b.team));
})
.needing(Needs { max_ranks: Some(128), ..Needs::NOTHING });
