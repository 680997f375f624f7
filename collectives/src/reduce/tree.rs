//! Tree reduce: ceil(log_k p) rounds, n bytes from each child.
//!
//! Subtrees are combined in rank order whichever rank is the root, so any operator may use it.
//! In the direct form the root combines every input in one pass, with no scratch.

use crate::build::*;

pub const BINOMIAL: Algorithm =
    Algorithm::new("binomial", cost!(|p, n| log(2, p), log(2, p) * n), |b| whole(b, 2));
pub const KNOMIAL: Algorithm =
    Algorithm::new("knomial", cost!(|p, n| log(8, p), 7 * log(8, p) * n), |b| whole(b, 8));
pub const DIRECT: Algorithm =
    Algorithm::new("direct", cost!(|p, n| 1, (p - 1) * n), |b| whole(b, FLAT));

fn whole(b: &mut Builder, radix: usize) {
    let (input, output) = super::buffers(b);
    run(b, &b.world(), radix, b.root(), input, output);
}

/// Reduces `input` to the root, and returns where the root has the result: in `into` if given.
/// Other members may use their `into` for partial results. The radix is a power of two.
pub fn run(
    b: &mut Builder,
    group: &Group,
    radix: usize,
    root: usize,
    input: Span,
    mut into: Option<Span>,
) -> Span {
    let tree = Tree::new(group, radix, root);
    let mut partial = input;
    for level in &tree.levels {
        let into = *into.get_or_insert_with(|| b.scratch(input.len));
        b.reduce_from(level.iter().map(|branch| branch.peer), partial, into);
        b.wait();
        partial = into;
    }
    b.multicast(partial, tree.parent);
    let result = into.filter(|_| tree.parent.is_none()).unwrap_or(partial);
    b.copy(partial, result);
    result
}
