//! How the indices of one dimension are dealt to its parts.

use std::ops::Range;

use rankwise::Result;

use crate::require;

/// The length of one dimension, and how it is divided among the ranks along one side of a grid.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Split {
    pub(crate) len: usize,
    pub(crate) parts: usize,
    rule: Rule,
    /// Ghost cells below and above a part's own.
    pub(crate) ghosts: [usize; 2],
    pub(crate) periodic: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Rule {
    /// Blocks of this length go to the parts in turn.
    Dealt(usize),
    /// Where each part starts, and where the last ends.
    Edges(Vec<usize>),
}

/// The indices of one part.
pub(crate) enum Share {
    Range(Range<usize>),
    /// The `block` indices from `first` on, and again every `cycle`, which is below the length.
    Blocks {
        first: usize,
        block: usize,
        cycle: usize,
    },
}

impl Split {
    fn new(len: usize, parts: usize, rule: Rule) -> Split {
        Split { len, parts, rule, ghosts: [0; 2], periodic: false }
    }

    /// Not divided.
    pub fn whole(len: usize) -> Split {
        Split::block(len, 1)
    }

    /// One block of `len.div_ceil(parts)` for each part. The last ones get less, or nothing.
    pub fn block(len: usize, parts: usize) -> Split {
        Split::block_cyclic(len, len.div_ceil(parts.max(1)).max(1), parts)
    }

    /// Index `i` in part `i % parts`.
    pub fn cyclic(len: usize, parts: usize) -> Split {
        Split::block_cyclic(len, 1, parts)
    }

    /// Index `i` in part `i / block % parts`.
    pub fn block_cyclic(len: usize, block: usize, parts: usize) -> Split {
        Split::new(len, parts, Rule::Dealt(block))
    }

    /// One block for each part, of the given lengths. A length may be 0.
    pub fn sizes(sizes: impl IntoIterator<Item = usize>) -> Split {
        let (mut edges, mut len) = (vec![0], 0usize);
        for size in sizes {
            len = len.saturating_add(size);
            edges.push(len);
        }
        Split::new(len, edges.len() - 1, Rule::Edges(edges))
    }

    /// Adds ghost cells below and above each part that is not empty. They may be wider than the
    /// neighbouring part. A dimension whose parts have several blocks cannot have any.
    pub fn ghosts(self, below: usize, above: usize) -> Split {
        Split { ghosts: [below, above], ..self }
    }

    /// Makes the ghost cells beyond either end mirror the cells at the other end.
    pub fn periodic(self) -> Split {
        Split { periodic: true, ..self }
    }

    pub(crate) fn check(&self, dimension: usize) -> Result<()> {
        require!(self.parts > 0, "dimension {dimension} is split among no ranks");
        require!(self.rule != Rule::Dealt(0), "dimension {dimension} has blocks of length 0");
        require!(
            self.ghosts == [0; 2] || matches!(self.share(0), Share::Range(_)),
            "dimension {dimension} is cyclic, so it cannot have ghost cells"
        );
        Ok(())
    }

    pub(crate) fn share(&self, part: usize) -> Share {
        match self.rule {
            Rule::Edges(ref edges) => Share::Range(edges[part]..edges[part + 1]),
            Rule::Dealt(_) if self.parts == 1 => Share::Range(0..self.len),
            Rule::Dealt(block) => {
                let edge = |part: usize| part.saturating_mul(block).min(self.len);
                match edge(self.parts) {
                    cycle if cycle < self.len => Share::Blocks { first: edge(part), block, cycle },
                    _ => Share::Range(edge(part)..edge(part + 1)),
                }
            }
        }
    }

    pub(crate) fn owner(&self, index: usize) -> usize {
        match &self.rule {
            Rule::Dealt(block) => index / block % self.parts,
            Rule::Edges(edges) => edges.partition_point(|&edge| edge <= index) - 1,
        }
    }

    /// How many indices a part owns.
    pub(crate) fn owned(&self, part: usize) -> usize {
        match self.share(part) {
            Share::Range(range) => range.len(),
            Share::Blocks { first, block, cycle } => {
                self.len / cycle * block + (self.len % cycle).saturating_sub(first).min(block)
            }
        }
    }

    /// How many indices a part stores, ghost cells included.
    pub(crate) fn stored(&self, part: usize) -> usize {
        match self.owned(part) {
            0 => 0,
            owned => self.ghosts[0] + owned + self.ghosts[1],
        }
    }
}

impl Share {
    /// How many of the share's indices are below `index`, which is one of them.
    pub fn position(&self, index: usize) -> usize {
        match *self {
            Share::Range(ref range) => index - range.start,
            Share::Blocks { first, block, cycle } => index / cycle * block + index % cycle - first,
        }
    }

    /// The inverse of [`position`](Self::position).
    pub fn index(&self, position: usize) -> usize {
        match *self {
            Share::Range(ref range) => range.start + position,
            Share::Blocks { first, block, cycle } => {
                position / block * cycle + first + position % block
            }
        }
    }
}
