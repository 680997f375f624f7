//! What the ranks give to a collective, and what must come of it.

use std::ops::Range;

use rankwise_tests::pattern::element;

/// The operator `left * self.0 + right * self.1`. Unless both are 1, its result depends on the
/// order and the grouping of the ranks.
#[derive(Clone, Copy)]
pub struct Weights(pub u32, pub u32);

impl Weights {
    pub fn combine(self, left: u32, right: u32) -> u32 {
        left.wrapping_mul(self.0).wrapping_add(right.wrapping_mul(self.1))
    }

    /// Combines a value for each of some ranks, in the promised order.
    fn tree(self, ranks: Range<usize>, leaf: fn(usize) -> u32) -> u32 {
        if ranks.len() == 1 {
            return leaf(ranks.start);
        }
        let middle = ranks.start + ranks.len().next_power_of_two() / 2;
        self.combine(self.tree(ranks.start..middle, leaf), self.tree(middle..ranks.end, leaf))
    }
}

/// Each rank's input is one payload plus its rank, so a linear operator is cheap to predict.
#[derive(Clone, Copy)]
pub struct Inputs {
    pub key: u64,
}

impl Inputs {
    pub fn of(self, rank: usize, indices: Range<usize>) -> Vec<u32> {
        self.reduced(Weights(1, 1), rank..rank + 1, indices)
    }

    /// Empty if there are no ranks.
    pub fn reduced(self, weights: Weights, ranks: Range<usize>, indices: Range<usize>) -> Vec<u32> {
        if ranks.is_empty() {
            return Vec::new();
        }
        let factor = weights.tree(ranks.clone(), |_| 1);
        let offset = weights.tree(ranks, |rank| rank as u32);
        indices.map(|at| element(self.key, at).wrapping_mul(factor).wrapping_add(offset)).collect()
    }

    pub fn joined(self, ranks: usize, indices: impl Fn(usize) -> Range<usize>) -> Vec<u32> {
        (0..ranks).map(|rank| self.of(rank, indices(rank))).collect::<Vec<_>>().concat()
    }
}
