//! Bruck's allgather: ceil(log_k p) rounds for any p, and (p - 1) n bytes in all.
//!
//! A rank holds a run of blocks that starts with its own and grows k-fold each round. Blocks go
//! straight to their places, so a run that wraps around takes two messages but nothing is rotated.

use crate::build::*;

pub const BRUCK: Algorithm =
    Algorithm::new("bruck", cost!(|p, n| log(2, p), (p - 1) * n), |b| whole(b, 2));
pub const RADIX_4: Algorithm =
    Algorithm::new("bruck_4", cost!(|p, n| log(4, p), (p - 1) * n), |b| whole(b, 4));

fn whole(b: &mut Builder, radix: usize) {
    let (blocks, mine, all) = super::buffers(b);
    run(b, &b.world(), radix, &blocks, mine, all);
}

pub fn run(
    b: &mut Builder,
    group: &Group,
    radix: usize,
    blocks: &Partition,
    mine: Span,
    all: Span,
) {
    let size = group.size;
    let spans = |first: usize, count: usize| {
        let runs = [first..size.min(first + count), 0..(first + count).saturating_sub(size)];
        runs.into_iter().filter(|run| !run.is_empty()).map(|run| blocks.run(all, run))
    };
    b.copy(mine, blocks.block(all, group.me));
    let mut held = 1;
    while held < size {
        let distances = (held..size).step_by(held).take(radix - 1);
        b.wait();
        for distance in distances.clone() {
            let to = group.peer(group.below(distance));
            spans(group.me, held.min(size - distance)).for_each(|span| b.send(span, to));
        }
        for distance in distances {
            let from = group.above(distance);
            spans(from, held.min(size - distance)).for_each(|span| b.recv(group.peer(from), span));
        }
        held *= radix;
    }
}
