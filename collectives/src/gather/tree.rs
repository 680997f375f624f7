//! Tree gather: ceil(log_k p) rounds, with (p - 1) n bytes arriving at the root.
//!
//! A rank passes on the blocks of its subtree in one message, so it must know their sizes:
//! ragged calls use the direct form, in which every rank but the root is a leaf.

use crate::build::*;

pub const DIRECT: Algorithm =
    Algorithm::new("direct", cost!(|p, n| 1, (p - 1) * n), |b| whole(b, FLAT));
pub const BINOMIAL: Algorithm =
    Algorithm::new("binomial", cost!(|p, n| log(2, p), (p - 1) * n), |b| whole(b, 2));
pub const KNOMIAL: Algorithm =
    Algorithm::new("knomial", cost!(|p, n| log(8, p), (p - 1) * n), |b| whole(b, 8));

fn whole(b: &mut Builder, radix: usize) {
    let (world, root) = (b.world(), b.root());
    if world.me == root {
        let (blocks, mine, all) = crate::allgather::buffers(b);
        run(b, &world, radix, root, &blocks, mine, Some(all));
    } else {
        let blocks = Partition::uniform(Size::BYTES, world.size);
        run(b, &world, radix, root, &blocks, Span::input(Size::BYTES), None);
    }
}

/// Gathers each member's `mine` into the root's `all`. A member without `all` uses scratch.
pub fn run(
    b: &mut Builder,
    group: &Group,
    radix: usize,
    root: usize,
    blocks: &Partition,
    mine: Span,
    all: Option<Span>,
) {
    let tree = Tree::new(group, radix, root);
    if tree.levels.is_empty() && tree.parent.is_some() {
        return b.multicast(mine, tree.parent);
    }
    let held = match all {
        Some(all) => blocks.run(all, tree.members.clone()),
        None => b.scratch(blocks.bytes(tree.members.clone())),
    };
    let place = |members| blocks.within(held, tree.members.start, members);
    tree.children().for_each(|child| b.recv(child.peer, place(child.members.clone())));
    b.copy(mine, place(group.me..group.me + 1));
    b.wait();
    b.multicast(held, tree.parent);
}
