//! Tree barrier: signals go up to rank 0 and back, in 2 ceil(log_k p) rounds.
//!
//! Its 2(p - 1) messages are the fewest possible, which wins where each costs a system call on
//! a busy core. A star is the tree of one level.

use crate::build::*;
use crate::{bcast, gather};

pub const STAR: Algorithm = Algorithm::new("star", cost!(|p, n| 2, 0), |b| whole(b, FLAT));
pub const KNOMIAL: Algorithm =
    Algorithm::new("knomial", cost!(|p, n| 2 * log(8, p), 0), |b| whole(b, 8));

fn whole(b: &mut Builder, radix: usize) {
    around(b, &b.world(), radix, |_| {});
}

/// A barrier in which the first member runs `middle` while all the others are held.
pub fn around(b: &mut Builder, group: &Group, radix: usize, middle: impl FnOnce(&mut Builder)) {
    let nothing = Partition::uniform(Size::ZERO, group.size);
    gather::tree::run(b, group, radix, 0, &nothing, Span::EMPTY, None);
    b.wait();
    if group.me == 0 {
        middle(b);
        b.wait();
    }
    bcast::tree::run(b, group, radix, 0, Span::EMPTY);
}
