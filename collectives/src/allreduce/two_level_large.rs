//! Two-level allreduce for large vectors: about 2 n bytes leave each unit, from all its ranks.
//!
//! A direct reduce-scatter within each unit, halving and doubling of each slice across units,
//! and a direct allgather. The units are those of the two-level allreduce, and there are as many
//! slices as the smallest has ranks.

use super::halving_doubling;
use crate::build::*;
use crate::{allgather, reduce_scatter};

pub const TWO_LEVEL_LARGE: Algorithm =
    Algorithm::new("two_level_large", cost!(|p, n, h| 2 * log(2, p) + 2, (h + 2) * n), plan);

fn plan(b: &mut Builder) {
    let ((input, output), units) = (b.vectors(), Units::reducible(b.team, b.call.exact));
    let local = &units.local;
    let lanes = units.all.iter().map(Vec::len).fold(local.size, usize::min);
    let even = b.slices(input, lanes);
    let slices = Partition::ragged(
        (0..local.size).map(|m| if m < lanes { even.len(m) } else { Size::ZERO }),
    );
    let mine = slices.block(output, local.me);
    reduce_scatter::direct::run(b, local, &slices, input, mine);
    b.wait();
    if let Some(lane) = (local.me < lanes).then(|| units.across(local.me)).flatten() {
        halving_doubling::run(b, &lane, mine, mine);
        b.wait();
    }
    allgather::direct::run(b, local, &slices, mine, output);
}
