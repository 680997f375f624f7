//! Recursive-doubling allreduce: ceil(log_k p) rounds, n bytes to k - 1 partners in each.
//!
//! Each round joins k neighbouring subtrees, all of whose members hold their subtree's result.
//! Folding extra ranks in first would change the order of reduction, so the members of a short
//! last subtree serve several partners each. Where 8 each do not suffice, the ranks left out get
//! the result from their own subtree, in rounds that at most double the total. With k = p it is
//! direct: one multicast and one pass over all inputs.

use crate::bcast;
use crate::build::*;

/// The most partners that a member of a short subtree serves in each full one.
const FAN_OUT: usize = 8;

pub const BINARY: Algorithm =
    Algorithm::new("recursive_doubling", cost!(|p, n| 2 * log(2, p), 9 * log(2, p) * n), |b| {
        whole(b, 2);
    });
pub const RADIX_4: Algorithm =
    Algorithm::new("recursive_doubling_4", cost!(|p, n| 2 * log(4, p), 24 * log(4, p) * n), |b| {
        whole(b, 4);
    });
pub const DIRECT: Algorithm =
    Algorithm::new("direct", cost!(|p, n| 1, (p - 1) * n), |b| whole(b, FLAT));

fn whole(b: &mut Builder, radix: usize) {
    let (input, output) = b.vectors();
    run(b, &b.world(), radix, input, output);
}

/// The radix is a power of two.
pub fn run(b: &mut Builder, group: &Group, radix: usize, input: Span, output: Span) {
    let levels = (0..log(radix, group.size) as u32).map(|level| radix.pow(level)).map(|stride| {
        let width = stride.saturating_mul(radix);
        let first = group.me / width * width;
        (stride, first..group.size.min(first + width))
    });
    let levels = levels.filter(|(stride, joined)| joined.len() > *stride);
    // A result cannot replace what is being sent, so results alternate, to end in the output.
    let mut to_output = input != output && levels.clone().count() % 2 == 1;
    let (mut partial, mut spare) = (input, None);
    for (stride, joined) in levels {
        let into =
            if to_output { output } else { *spare.get_or_insert_with(|| b.scratch(input.len)) };
        b.wait();
        join(b, group, stride, joined, partial, into);
        (partial, to_output) = (into, !to_output);
    }
    b.deliver(partial, output);
}

/// Combines the results of the subtrees of `stride` members that make up `joined`.
fn join(
    b: &mut Builder,
    group: &Group,
    stride: usize,
    joined: std::ops::Range<usize>,
    partial: Span,
    into: Span,
) {
    let (mine, offset) = (group.me / stride * stride, group.me % stride);
    let width = |first: usize| stride.min(joined.end - first);
    let firsts = joined.clone().step_by(stride);
    let lanes = stride.min(FAN_OUT * ((joined.len() - 1) % stride + 1));
    if offset < lanes {
        let partners = firsts.clone().filter(|&first| first != mine).flat_map(|first| {
            (first + offset..first + width(first).min(lanes)).step_by(width(mine))
        });
        b.multicast(partial, partners.map(|member| group.peer(member)));
        b.reduce_from(firsts.map(|first| group.peer(first + offset % width(first))), partial, into);
    }
    if lanes < width(mine) {
        let lane = (mine + offset % lanes..mine + stride).step_by(lanes);
        let lane = Group::of(lane.map(|member| group.peer(member)), b.team.rank);
        b.wait();
        bcast::tree::run(b, &lane.expect("a rank is in its own lane"), FAN_OUT, 0, into);
    }
}
