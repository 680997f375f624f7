//! Star allgather: a gather to rank 0 and a broadcast, in 2 rounds and 2(p - 1) messages.
//!
//! For small blocks where each message costs a system call on a busy core.

use crate::build::*;

pub const STAR: Algorithm = Algorithm::new("star", cost!(|p, n| 2, (p - 1) * p * n), |b| {
    super::two_level::run(b, &Units::single(b.team));
});
