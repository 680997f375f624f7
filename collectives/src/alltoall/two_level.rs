//! Two-level alltoall: gather on each host, swap between leaders, scatter on each host.
//!
//! Each run of consecutive ranks on a host has a leader, and two runs exchange one message each
//! way. For small blocks, as a leader copies all h p blocks of its run.

use super::pairwise;
use crate::build::*;
use crate::{gather, scatter};

pub const TWO_LEVEL: Algorithm =
    Algorithm::new("two_level", cost!(|p, n, h| 3, 2 * h * p * n), |b| {
        run(b, &Units::runs(b.team));
    });

/// An alltoall over units of consecutive ranks.
pub fn run(b: &mut Builder, units: &Units) {
    let (local, row) = (&units.local, b.team.size * Size::BYTES);
    let rows = Partition::uniform(row, local.size);
    let leaders = units.across(0);
    let held = leaders.as_ref().map(|_| b.scratch(rows.total()));
    gather::tree::run(b, local, FLAT, 0, &rows, b.input(row), held);
    b.wait();
    if let (Some(leaders), Some(held)) = (leaders, held) {
        transpose(b, units, &leaders, held);
        b.wait();
    }
    scatter::tree::run(b, local, FLAT, 0, &rows, held.unwrap_or(Span::EMPTY), Span::output(row));
}

/// Replaces each member's row of blocks to send with the row of blocks that it receives.
fn transpose(b: &mut Builder, units: &Units, leaders: &Group, rows: Span) {
    let (block, size, members) = (Size::BYTES, b.team.size, units.local.size);
    let cells =
        |matrix: Span, first: usize, count: usize| matrix.part(first * block, count * block);
    let parcels = Partition::ragged(units.all.iter().map(|unit| unit.len() * members * block));
    // A row for each source in the team, with a block for each member of this unit.
    let by_source = b.scratch(rows.len);
    let outgoing = if leaders.size > 1 { b.scratch(rows.len) } else { rows };
    for (index, unit) in units.all.iter().enumerate() {
        for member in 0..members {
            let into = cells(parcels.block(outgoing, index), member * unit.len(), unit.len());
            b.copy(cells(rows, member * size + unit[0], unit.len()), into);
        }
    }
    let parcel = |matrix, unit| parcels.block(matrix, unit);
    pairwise::run(b, leaders, FLAT, |to| parcel(outgoing, to), |from| parcel(by_source, from));
    b.wait();
    for member in 0..members {
        for source in 0..size {
            let into = cells(rows, member * size + source, 1);
            b.copy(cells(by_source, source * members + member, 1), into);
        }
    }
}
