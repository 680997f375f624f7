//! Two-level allgather: gather on each host, Bruck between leaders, multicast on each host.
//!
//! Each run of consecutive ranks on a host has a leader. Up to 8 runs take one round between them.

use super::bruck;
use crate::build::*;
use crate::{bcast, gather};

pub const TWO_LEVEL: Algorithm =
    Algorithm::new("two_level", cost!(|p, n, h| log(8, p) + 2, (h + 7) * p * n), |b| {
        run(b, &Units::runs(b.team));
    });

/// An allgather over units of consecutive ranks.
pub fn run(b: &mut Builder, units: &Units) {
    let ((blocks, mine, all), local) = (super::buffers(b), &units.local);
    let runs = Partition::ragged(units.all.iter().map(|u| blocks.bytes(u[0]..u[0] + u.len())));
    let ours = runs.block(all, units.unit_of[b.team.rank]);
    let shares = Partition::ragged(local.peers().map(|peer| blocks.len(peer)));
    gather::tree::run(b, local, FLAT, 0, &shares, mine, Some(ours));
    if let Some(leaders) = units.across(0) {
        bruck::run(b, &leaders, 8, &runs, ours, all);
    }
    b.wait();
    bcast::tree::run(b, local, FLAT, 0, all);
}
