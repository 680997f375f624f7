//! Allgathers. Every rank knows every count, so each algorithm serves ragged calls too.

pub(crate) mod bruck;
mod by_allreduce;
mod by_alltoall;
mod by_bcast;
pub(crate) mod direct;
mod recursive_doubling;
pub(crate) mod ring;
mod star;
mod two_level;

use crate::build::*;
use crate::inter;

pub(crate) const ALL: &[Algorithm] = &[
    bruck::BRUCK,
    bruck::RADIX_4,
    direct::DIRECT,
    recursive_doubling::RECURSIVE_DOUBLING,
    ring::RING,
    star::STAR,
    two_level::TWO_LEVEL,
    by_bcast::BY_BCAST,
    by_alltoall::BY_ALLTOALL,
    by_allreduce::BY_ALLREDUCE,
    inter::DIRECT,
];

/// The blocks of the call, this rank's input, and the output.
pub(crate) fn buffers(b: &mut Builder) -> (Partition, Span, Span) {
    let blocks = b.received(b.team.size);
    let all = Span::output(blocks.total());
    let place = blocks.block(all, b.team.rank);
    (blocks, if b.call.in_place { place } else { Span::input(place.len) }, all)
}

/// Runs an algorithm for any group on the call's team and buffers.
fn whole(b: &mut Builder, run: impl FnOnce(&mut Builder, &Group, &Partition, Span, Span)) {
    let (blocks, mine, all) = buffers(b);
    run(b, &b.world(), &blocks, mine, all);
}
