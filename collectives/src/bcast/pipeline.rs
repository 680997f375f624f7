//! Pipelined broadcast: segments of 128 KiB pass along a chain, in p - 2 + segments rounds.
//!
//! Each rank sends and receives the message once, to one peer. For very large messages on few
//! ranks.

use crate::build::*;

const SEGMENT: usize = 128 << 10;

pub const PIPELINE: Algorithm =
    Algorithm::new("pipeline", cost!(|p, n| p + n / (128 << 10), n), plan);

fn plan(b: &mut Builder) {
    let (world, root, data) = (b.world(), b.root(), Span::output(Size::BYTES));
    let next = Some(world.above(1)).filter(|&next| next != root);
    let segment = b.repeat_for_segments(SEGMENT).slice(data);
    // This shares a stage with the sending of the segment before.
    if world.me != root {
        b.recv(world.below(1), segment);
    }
    b.wait();
    b.multicast(segment, next);
}
