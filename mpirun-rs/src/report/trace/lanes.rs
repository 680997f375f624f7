//! The rows of one rank's timeline. Slices in a row must nest, so those that merely overlap go to
//! different rows.

use std::collections::{BTreeSet, HashMap};

use rankwise_transport::observation::Slice;

/// The rows of operations, or of spans.
#[derive(Default)]
pub struct Lanes {
    /// For each row, its unfinished slices from the outermost in.
    stacks: Vec<Vec<Slice>>,
    empty: BTreeSet<usize>,
    open: HashMap<Slice, usize>,
}

impl Lanes {
    pub fn len(&self) -> usize {
        self.stacks.len()
    }

    /// Puts a slice under its parent if nothing else is there, or else in the first empty row.
    pub fn begin(&mut self, slice: Slice, parent: Option<Slice>) -> usize {
        let parents = parent.and_then(|parent| self.open.get(&parent).copied());
        let nested = parents.filter(|&lane| self.stacks[lane].last() == parent.as_ref());
        let lane = nested.or_else(|| self.empty.pop_first()).unwrap_or_else(|| {
            self.stacks.push(Vec::new());
            self.stacks.len() - 1
        });
        self.stacks[lane].push(slice);
        self.open.insert(slice, lane);
        lane
    }

    /// The row of a slice that is open, and how many slices end there: it and any inside it.
    pub fn end(&mut self, slice: Slice) -> Option<(usize, usize)> {
        let lane = *self.open.get(&slice)?;
        let stack = &mut self.stacks[lane];
        let depth = stack.iter().rposition(|&open| open == slice)?;
        let count = stack.len() - depth;
        stack.drain(depth..).for_each(|ended| _ = self.open.remove(&ended));
        if stack.is_empty() {
            self.empty.insert(lane);
        }
        Some((lane, count))
    }

    /// The outermost unfinished slice of each row.
    pub fn unfinished(&self) -> Vec<Slice> {
        self.stacks.iter().filter_map(|stack| stack.first().copied()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{Lanes, Slice::Span};

    #[test]
    fn a_child_nests_and_its_overlapping_sibling_takes_the_first_empty_row() {
        let mut lanes = Lanes::default();
        assert_eq!(lanes.begin(Span(1), None), 0);
        assert_eq!(lanes.begin(Span(2), Some(Span(1))), 0);
        assert_eq!(lanes.begin(Span(3), Some(Span(1))), 1);
        assert_eq!(lanes.end(Span(1)), Some((0, 2)));
        assert_eq!(lanes.end(Span(2)), None);
        assert_eq!(lanes.begin(Span(4), None), 0);
        assert_eq!(lanes.unfinished(), [Span(4), Span(3)]);
    }
}
