//! The result of a `v` collective.

use std::ops::{Index, IndexMut};

/// One block for each rank, of any lengths, side by side in one `Vec`. Index it by rank.
///
/// ```
/// let ragged: rankwise::Ragged<u8> = [vec![1, 2], vec![], vec![3]].into_iter().collect();
/// assert_eq!((&ragged[0], ragged.flat()), (&[1, 2][..], &[1, 2, 3][..]));
/// assert_eq!((ragged.counts(), ragged.offsets()), (vec![2, 0, 1], &[0, 2, 2, 3][..]));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ragged<T> {
    flat: Vec<T>,
    /// Ascending, from 0 to the length of `flat`.
    offsets: Vec<usize>,
}

impl<T> Ragged<T> {
    /// `counts` add up to the length of `flat`.
    pub(super) fn new(flat: Vec<T>, mut counts: Vec<usize>) -> Self {
        let mut next = 0;
        counts.push(0);
        for count in &mut counts {
            next += std::mem::replace(count, next);
        }
        Ragged { flat, offsets: counts }
    }

    /// How many blocks there are.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there is no block, not even an empty one.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The blocks, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + DoubleEndedIterator {
        (0..self.len()).map(|block| &self[block])
    }

    /// Each block's length.
    pub fn counts(&self) -> Vec<usize> {
        self.iter().map(<[T]>::len).collect()
    }

    /// Where each block starts in [`flat`](Self::flat), and then where the last one ends.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// All the elements.
    pub fn flat(&self) -> &[T] {
        &self.flat
    }

    /// All the elements, with no copy.
    pub fn into_flat(self) -> Vec<T> {
        self.flat
    }
}

impl<T> Index<usize> for Ragged<T> {
    type Output = [T];

    fn index(&self, block: usize) -> &[T] {
        &self.flat[self.offsets[block]..self.offsets[block + 1]]
    }
}

impl<T> IndexMut<usize> for Ragged<T> {
    fn index_mut(&mut self, block: usize) -> &mut [T] {
        &mut self.flat[self.offsets[block]..self.offsets[block + 1]]
    }
}

impl<T, B: IntoIterator<Item = T>> FromIterator<B> for Ragged<T> {
    fn from_iter<I: IntoIterator<Item = B>>(blocks: I) -> Self {
        let (mut flat, mut offsets) = (Vec::new(), vec![0]);
        for block in blocks {
            flat.extend(block);
            offsets.push(flat.len());
        }
        Ragged { flat, offsets }
    }
}
