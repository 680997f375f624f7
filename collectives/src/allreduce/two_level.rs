//! Two-level allreduce: a round within each host on either side of radix-8 recursive doubling.
//!
//! An inexact operator's units are equal subtrees that each lie within a host, so the order of
//! reduction holds for any placement. Up to 8 units take one round between them.

use super::{recursive_doubling, tree};
use crate::build::*;

pub const TWO_LEVEL: Algorithm = Algorithm::new(
    "two_level",
    cost!(|p, n, h| 2 * log(8, p) + 2, (56 * log(8, p) + h) * n),
    |b| {
        let units = Units::reducible(b.team, b.call.exact);
        tree::around(b, &units.local, FLAT, |b, partial| {
            if let Some(leaders) = units.across(0) {
                recursive_doubling::run(b, &leaders, 8, partial, partial);
            }
        });
    },
);
