//! Scans. Rank k gets the tree over `0..=k`; from exscan, over `0..k`, and rank 0 gets nothing.
//!
//! That tree is the complete subtrees named by the binary digits of its size, each joined to
//! the result of all the smaller ones on its right.

mod chain;
mod direct;
mod recursive_doubling;

use crate::Kind;
use crate::build::*;

pub(crate) const ALL: &[Algorithm] =
    &[recursive_doubling::RECURSIVE_DOUBLING, direct::DIRECT, chain::CHAIN];

fn inclusive(b: &Builder) -> bool {
    b.call.kind == Kind::Scan
}

/// Joins `parts`, given from right to left, into `into`: one stage for each.
fn fold(b: &mut Builder, parts: impl IntoIterator<Item = Span>, into: Span) {
    let folded = parts.into_iter().reduce(|right, left| {
        b.wait();
        b.reduce([Operand::Local(left), Operand::Local(right)], into);
        into
    });
    if let Some(folded) = folded {
        b.deliver(folded, into);
    }
}
