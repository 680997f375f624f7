//! Dissemination barrier: ceil(log_k p) rounds, with k - 1 signals from each rank in each.
//!
//! After round r a rank has heard, at first or second hand, from the k^r ranks below it. With
//! k = p it is direct: one multicast, which is the fastest on shared memory.

use crate::build::*;

pub const BINARY: Algorithm =
    Algorithm::new("dissemination", cost!(|p, n| log(2, p), 0), |b| run(b, &b.world(), 2));
pub const RADIX_4: Algorithm =
    Algorithm::new("dissemination_4", cost!(|p, n| log(4, p), 0), |b| run(b, &b.world(), 4));
pub const DIRECT: Algorithm =
    Algorithm::new("direct", cost!(|p, n| 1, 0), |b| run(b, &b.world(), FLAT));

pub fn run(b: &mut Builder, group: &Group, radix: usize) {
    let mut stride = 1;
    while stride < group.size {
        let distances = (stride..group.size).step_by(stride).take(radix - 1);
        b.wait();
        b.multicast(Span::EMPTY, distances.clone().map(|d| group.peer(group.above(d))));
        distances.for_each(|d| b.recv(group.peer(group.below(d)), Span::EMPTY));
        stride = stride.saturating_mul(radix);
    }
}
