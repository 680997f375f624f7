//! Allreduce by direct reduce-scatter and direct allgather: 2 rounds, under n bytes in each.
//!
//! The least work for a large vector on shared memory, with no scratch. The segmented form gives
//! each rank about 256 KiB at a time, so that a result is still in its cache when it is sent; one
//! stage carries the results of a segment and the inputs of the next.

use crate::build::*;
use crate::reduce_scatter;

const SEGMENT: usize = 256 << 10;

pub const WHOLE: Algorithm = Algorithm::new("scatter_allgather", cost!(|p, n| 2, 2 * n), |b| {
    let (input, output) = b.vectors();
    run(b, input, output);
});
pub const SEGMENTED: Algorithm =
    Algorithm::new("segmented", cost!(|p, n| n / (p * (256 << 10)) + 2, 2 * n), |b| {
        let (input, output) = b.vectors();
        let segment = b.repeat_for_segments(SEGMENT * b.team.size);
        run(b, segment.slice(input), segment.slice(output));
    });

fn run(b: &mut Builder, input: Span, output: Span) {
    let world = b.world();
    let slices = b.slices(input, world.size);
    let mine = slices.block(output, world.me);
    reduce_scatter::direct::run(b, &world, &slices, input, mine);
    b.wait();
    crate::allgather::direct::run(b, &world, &slices, mine, output);
}
