//! Bruck's alltoall: ceil(log2 p) rounds, at most p n / 2 bytes in each.
//!
//! A block that has d ranks to travel moves 2^r ranks in round r if that bit of d is set. For
//! small blocks on many ranks.

use crate::build::*;

pub const BRUCK: Algorithm =
    Algorithm::new("bruck", cost!(|p, n| log(2, p), log(2, p) * p * n / 2), plan);

fn plan(b: &mut Builder) {
    let (world, block) = (b.world(), Size::BYTES);
    let (me, size) = (world.me, world.size);
    let blocks = Partition::uniform(block, size);
    let (input, output) = (b.input(blocks.total()), Span::output(blocks.total()));
    let by_distance = b.scratch(blocks.total());
    let (outgoing, incoming) = (b.scratch(size / 2 * block), b.scratch(size / 2 * block));
    b.copy(blocks.run(input, me..size), blocks.run(by_distance, 0..size - me));
    b.copy(blocks.run(input, 0..me), blocks.run(by_distance, size - me..size));
    for hop in (0..log(2, size)).map(|round| 1 << round) {
        let runs = (hop..size).step_by(2 * hop);
        let runs = runs.map(|first| blocks.run(by_distance, first..size.min(first + hop)));
        let packed = Partition::ragged(runs.clone().map(|run| run.len));
        b.wait();
        runs.clone().enumerate().for_each(|(i, run)| b.copy(run, packed.block(outgoing, i)));
        b.wait();
        b.send(outgoing.part(Size::ZERO, packed.total()), world.above(hop));
        b.recv(world.below(hop), incoming.part(Size::ZERO, packed.total()));
        b.wait();
        runs.enumerate().for_each(|(i, run)| b.copy(packed.block(incoming, i), run));
    }
    b.wait();
    for distance in 0..size {
        b.copy(blocks.block(by_distance, distance), blocks.block(output, world.below(distance)));
    }
}
