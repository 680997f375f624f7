//! The k-nomial tree that rooted algorithms share.
//!
//! A subtree is an aligned run of members, led by the root if it holds the root and otherwise by
//! its first member. Nothing is rotated, so blocks stay in rank order for any root, and with a
//! radix that is a power of two the subtrees are those of the order of reduction.

use std::ops::Range;

use super::Group;

/// A radix that gives a tree of one level.
pub(crate) const FLAT: usize = 1 << 31;

/// A subtree, and the peer that leads it.
pub(crate) struct Branch {
    pub peer: usize,
    pub members: Range<usize>,
}

/// One rank's place in the tree.
pub(crate) struct Tree {
    /// From the leaves up, the subtrees that this rank joins, in order and its own among them.
    pub levels: Vec<Vec<Branch>>,
    /// The members of the largest subtree that this rank leads.
    pub members: Range<usize>,
    /// The peer above this rank, unless it is the root.
    pub parent: Option<usize>,
    rank: usize,
}

impl Tree {
    pub fn new(group: &Group, radix: usize, root: usize) -> Tree {
        let leader = |run: &Range<usize>| if run.contains(&root) { root } else { run.start };
        let run = |first: usize, width: usize| first..group.size.min(first.saturating_add(width));
        let (me, rank) = (group.me, group.peer(group.me));
        let mut tree = Tree { levels: Vec::new(), members: me..me + 1, parent: None, rank };
        let mut stride = 1;
        while stride < group.size {
            let width = stride.saturating_mul(radix);
            let joined = run(me / width * width, width);
            if leader(&joined) != me {
                tree.parent = Some(group.peer(leader(&joined)));
                break;
            }
            if joined.len() > stride {
                let branch = |members| Branch { peer: group.peer(leader(&members)), members };
                let firsts = joined.clone().step_by(stride);
                tree.levels.push(firsts.map(|first| branch(run(first, stride))).collect());
            }
            tree.members = joined;
            stride = width;
        }
        tree
    }

    /// The subtrees directly below this rank, largest first, as those have furthest to go.
    pub fn children(&self) -> impl Iterator<Item = &Branch> {
        self.levels.iter().rev().flatten().filter(|branch| branch.peer != self.rank)
    }
}
