//! Recursive-doubling allgather: log2 p rounds, and (p - 1) n bytes in all.
//!
//! Partners swap all that they hold, so each round is one message each way on one connection.
//! It needs a power of two of ranks.

use crate::build::*;

pub const RECURSIVE_DOUBLING: Algorithm =
    Algorithm::new("recursive_doubling", cost!(|p, n| log(2, p), (p - 1) * n), plan)
        .needing(Needs { power_of_two: true, ..Needs::NOTHING });

fn plan(b: &mut Builder) {
    let ((blocks, mine, all), rank) = (super::buffers(b), b.team.rank);
    b.copy(mine, blocks.block(all, rank));
    for width in (0..b.team.size.ilog2()).map(|level| 1 << level) {
        let held = |rank: usize| blocks.run(all, rank / width * width..(rank / width + 1) * width);
        b.wait();
        b.send(held(rank), rank ^ width);
        b.recv(rank ^ width, held(rank ^ width));
    }
}
