//! Tree broadcast: ceil(log_k p) rounds, n bytes to each child.
//!
//! A rank serves all its children with one multicast. The direct form, a tree of one level,
//! therefore writes the message once on shared memory.

use crate::build::*;

pub const BINOMIAL: Algorithm =
    Algorithm::new("binomial", cost!(|p, n| log(2, p), log(2, p) * n), |b| whole(b, 2));
pub const KNOMIAL: Algorithm =
    Algorithm::new("knomial", cost!(|p, n| log(8, p), 7 * log(8, p) * n), |b| whole(b, 8));
pub const DIRECT: Algorithm =
    Algorithm::new("direct", cost!(|p, n| 1, (p - 1) * n), |b| whole(b, FLAT));

fn whole(b: &mut Builder, radix: usize) {
    run(b, &b.world(), radix, b.root(), Span::output(Size::BYTES));
}

pub fn run(b: &mut Builder, group: &Group, radix: usize, root: usize, data: Span) {
    let tree = Tree::new(group, radix, root);
    if let Some(parent) = tree.parent {
        b.recv(parent, data);
        b.wait();
    }
    b.multicast(data, tree.children().map(|child| child.peer));
}
