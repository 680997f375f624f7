//! Plans a halo exchange as one round, in which each ghost cell comes straight from its owner.

use std::ops::Range;

use rankwise::{Layout, Result};

use super::pieces::{Piece, along, sequence};
use super::{Blocks, Planner, Transfer};
use crate::distribution::Share;
use crate::{Dims, Distribution, Split};

/// Stored indices along one dimension that one part has for another.
struct Stretch {
    /// Where they lie at the owner, and at the part that mirrors them.
    ends: [Range<usize>; 2],
    /// False for a part's own indices, which are ghost cells only through another dimension.
    ghost: bool,
}

const OWNER: usize = 0;
const MIRROR: usize = 1;

fn stretches(split: &Split, owner: usize, mirror: usize) -> Vec<Stretch> {
    let [below, above] = split.ghosts;
    let mut found = Vec::new();
    if split.owned(owner) == 0 || split.owned(mirror) == 0 {
        return found;
    }
    if owner == mirror {
        let own = below..below + split.owned(owner);
        found.push(Stretch { ends: [own.clone(), own], ghost: false });
    }
    let (Share::Range(owned), Share::Range(mirrored)) = (split.share(owner), split.share(mirror))
    else {
        return found;
    };
    // Indices go on beyond both ends, where copies of a periodic array lie a length apart.
    let [len, below, above, start, end] =
        [split.len, below, above, mirrored.start, mirrored.end].map(|index| index as i128);
    for ghosts in [start - below..start, end..end + above] {
        let copies = ghosts.start.div_euclid(len)..=(ghosts.end - 1).div_euclid(len);
        for copy in copies.filter(|&copy| copy == 0 || split.periodic) {
            let [first, past] = [owned.start, owned.end].map(|index| copy * len + index as i128);
            let (low, high) = (ghosts.start.max(first), ghosts.end.min(past));
            if low < high {
                let stored =
                    |origin| (below + low - origin) as usize..(below + high - origin) as usize;
                found.push(Stretch { ends: [stored(first), stored(start)], ghost: true });
            }
        }
    }
    found
}

impl Planner {
    pub(super) fn halo(&self, array: &Distribution) -> Result<Transfer> {
        let parts = array.parts_of_ranks(self.size);
        let (mut reads, mut writes) = (Blocks::new(self.size), Blocks::new(self.size));
        for (peer, theirs) in parts.iter().enumerate() {
            if let (Some(mine), Some(theirs)) = (&parts[self.rank], theirs) {
                reads.set(peer, self.ghosts(array, [mine, theirs], OWNER)?);
                writes.set(peer, self.ghosts(array, [theirs, mine], MIRROR)?);
            }
        }
        Transfer::new(reads, writes, [array.stored_len(self.rank); 2])
    }

    /// Where the cells that one rank owns and another mirrors lie at one `end`.
    fn ghosts(&self, array: &Distribution, parts: [&[usize]; 2], end: usize) -> Result<Layout> {
        let strides = array.strides(parts[end], self.element.extent() as usize);
        let splits = array.splits().iter().enumerate();
        let axes: Dims<_> = splits
            .map(|(at, split)| stretches(split, parts[OWNER][at], parts[MIRROR][at]))
            .collect();
        if axes.iter().any(Vec::is_empty) {
            return sequence([]);
        }
        // The cells whose first ghost index is in dimension `first`.
        let slab = |first: usize| {
            let mut layout = self.element.clone();
            for (dimension, stretches) in axes.iter().enumerate().rev() {
                let wanted = |s: &&Stretch| dimension > first || s.ghost == (dimension == first);
                let runs = stretches.iter().filter(wanted).map(|s| Piece::Run(s.ends[end].clone()));
                let (runs, stride) = (runs.collect::<Vec<_>>(), strides[dimension]);
                layout = along(&runs, stride, &|index| index as isize * stride, &layout)?;
            }
            Ok((0, layout))
        };
        sequence((0..axes.len()).map(slab).collect::<Result<Vec<_>>>()?)
    }
}
