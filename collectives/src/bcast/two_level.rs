//! Two-level broadcast: between one leader on each host, then one multicast within each.
//!
//! The message crosses the network once for each host, for any placement. Leaders use a tree of
//! radix 8, or for large messages a scatter and an allgather.

use super::{scatter_allgather, tree};
use crate::build::*;

pub const SMALL: Algorithm =
    Algorithm::new("two_level", cost!(|p, n, h| log(8, p) + 1, (7 * log(8, p) + h) * n), |b| {
        plan(b, |b, leaders, root, data| tree::run(b, leaders, 8, root, data));
    });
pub const LARGE: Algorithm =
    Algorithm::new("two_level_large", cost!(|p, n, h| log(2, p) + 2, h * n), |b| {
        plan(b, scatter_allgather::run);
    });

fn plan(b: &mut Builder, between: fn(&mut Builder, &Group, usize, Span)) {
    let (units, data) = (Units::hosts(b.team), Span::output(Size::BYTES));
    let (leader, leaders) = units.led_by(b.root());
    if let Some(leaders) = leaders {
        between(b, &leaders, units.unit_of[b.root()], data);
        b.wait();
    }
    tree::run(b, &units.local, FLAT, leader, data);
}
