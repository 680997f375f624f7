//! Tree allreduce: a reduce to rank 0 and a broadcast, in 2 ceil(log_k p) rounds.
//!
//! Its 2(p - 1) messages are the fewest possible, which wins where each costs a system call on
//! a busy core. A star is the tree of one level.

use crate::build::*;
use crate::{bcast, reduce};

pub const STAR: Algorithm =
    Algorithm::new("star", cost!(|p, n| 2, (p - 1) * n), |b| whole(b, FLAT));
pub const KNOMIAL: Algorithm =
    Algorithm::new("knomial", cost!(|p, n| 2 * log(8, p), 7 * log(8, p) * n), |b| whole(b, 8));

fn whole(b: &mut Builder, radix: usize) {
    around(b, &b.world(), radix, |_, _| {});
}

/// An allreduce in which the first member runs `middle` on the result before the broadcast.
pub fn around(
    b: &mut Builder,
    group: &Group,
    radix: usize,
    middle: impl FnOnce(&mut Builder, Span),
) {
    let (input, output) = b.vectors();
    reduce::tree::run(b, group, radix, 0, input, Some(output));
    b.wait();
    if group.me == 0 {
        middle(b, output);
        b.wait();
    }
    bcast::tree::run(b, group, radix, 0, output);
}
