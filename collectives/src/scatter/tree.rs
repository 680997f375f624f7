//! Tree scatter: ceil(log_k p) rounds, with (p - 1) n bytes leaving the root.
//!
//! A rank receives the blocks of its subtree in one message, so it must know their sizes:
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
    let blocks = if world.me == root {
        b.sent(world.size)
    } else {
        Partition::uniform(Size::BYTES, world.size)
    };
    let all = Span::input(blocks.total());
    let stays = world.me == root && b.call.in_place;
    let mine = if stays { blocks.block(all, root) } else { Span::output(blocks.len(world.me)) };
    run(b, &world, radix, root, &blocks, all, mine);
}

/// Scatters the root's `all`, which the others ignore, into each member's `mine`.
pub fn run(
    b: &mut Builder,
    group: &Group,
    radix: usize,
    root: usize,
    blocks: &Partition,
    all: Span,
    mine: Span,
) {
    let tree = Tree::new(group, radix, root);
    let mut held = all;
    if let Some(parent) = tree.parent {
        if tree.levels.is_empty() {
            return b.recv(parent, mine);
        }
        held = b.scratch(blocks.bytes(tree.members.clone()));
        b.recv(parent, held);
        b.wait();
    }
    let place = |members| blocks.within(held, tree.members.start, members);
    tree.children().for_each(|child| b.send(place(child.members.clone()), child.peer));
    b.copy(place(group.me..group.me + 1), mine);
}
