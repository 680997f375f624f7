//! Two-level reduce: directly within each host, then up a tree of radix 8 between leaders.
//!
//! An inexact operator's units are equal subtrees that each lie within a host, so the order of
//! reduction holds for any placement. Where ranks alternate between hosts it is a flat tree.

use super::tree;
use crate::build::*;

pub const TWO_LEVEL: Algorithm =
    Algorithm::new("two_level", cost!(|p, n, h| log(8, p) + 1, (7 * log(8, p) + h) * n), |b| {
        let ((input, output), units) = (super::buffers(b), Units::reducible(b.team, b.call.exact));
        let (leader, leaders) = units.led_by(b.root());
        let partial = tree::run(b, &units.local, FLAT, leader, input, output);
        if let Some(leaders) = leaders {
            let into = output.or(Some(partial).filter(|&partial| partial != input));
            b.wait();
            tree::run(b, &leaders, 8, units.unit_of[b.root()], partial, into);
        }
    });
