//! Two-level barrier: 2 rounds within each host, around ceil(log8 hosts) between them.
//!
//! Only one rank of each host uses the network, and up to 8 hosts take a single round.

use super::{dissemination, tree};
use crate::build::*;

pub const TWO_LEVEL: Algorithm = Algorithm::new("two_level", cost!(|p, n| log(8, p) + 2, 0), |b| {
    let units = Units::hosts(b.team);
    tree::around(b, &units.local, FLAT, |b| {
        if let Some(leaders) = units.across(0) {
            dissemination::run(b, &leaders, 8);
        }
    });
});
