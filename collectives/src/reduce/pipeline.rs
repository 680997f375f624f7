//! Pipelined reduce: a binomial tree for each segment of 256 KiB in turn.
//!
//! The levels of the tree work on different segments at once, and scratch is one segment.

use super::tree;
use crate::build::*;

const SEGMENT: usize = 256 << 10;

pub const PIPELINE: Algorithm = Algorithm::new(
    "pipeline",
    cost!(|p, n| log(2, p) * (n / (256 << 10) + 1), log(2, p) * n),
    plan,
);

fn plan(b: &mut Builder) {
    let ((input, output), world) = (super::buffers(b), b.world());
    let segment = b.repeat_for_segments(SEGMENT);
    let into = match output {
        Some(output) => segment.slice(output),
        None => b.scratch(segment.max_len).part(Size::ZERO, segment.len),
    };
    tree::run(b, &world, 2, b.root(), segment.slice(input), Some(into));
    b.wait();
}
