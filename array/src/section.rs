//! Regular parts of an array.

use std::ops::{Range, RangeFull};

use rankwise::Result;

use crate::{Dims, Distribution, require};

/// What a section takes of one dimension.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Select {
    /// Every index. From `..`.
    All,
    /// One index, and the dimension drops out of the section's shape. From a `usize`.
    Index(usize),
    /// Consecutive indices. From `start..end`.
    Range(Range<usize>),
    /// Evenly spaced indices. From `(start, len, stride)`.
    Strided {
        /// The first index.
        start: usize,
        /// How many there are.
        len: usize,
        /// The step from one to the next, which may be negative but not 0.
        stride: isize,
    },
}

impl From<RangeFull> for Select {
    fn from(_: RangeFull) -> Select {
        Select::All
    }
}

impl From<usize> for Select {
    fn from(index: usize) -> Select {
        Select::Index(index)
    }
}

impl From<Range<usize>> for Select {
    fn from(range: Range<usize>) -> Select {
        Select::Range(range)
    }
}

impl From<(usize, usize, isize)> for Select {
    fn from((start, len, stride): (usize, usize, isize)) -> Select {
        Select::Strided { start, len, stride }
    }
}

/// A [`Select`] for each dimension of an array, in global indices. `..` is the whole array, and
/// [`section!`](crate::section!) makes any other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section(Option<Dims<Select>>);

impl From<RangeFull> for Section {
    fn from(_: RangeFull) -> Section {
        Section(None)
    }
}

impl FromIterator<Select> for Section {
    fn from_iter<I: IntoIterator<Item = Select>>(selects: I) -> Section {
        Section(Some(selects.into_iter().collect()))
    }
}

/// Makes a [`Section`] from an index, a range, `..` or `(start, len, stride)` for each dimension.
///
/// ```
/// // Of plane 3, rows 2 to 4, and ten columns 1, 3, 5, ...: a section of shape [3, 10].
/// rankwise_array::section![3, 2..5, (1, 10, 2)];
/// ```
#[macro_export]
macro_rules! section {
    ($($select:expr),* $(,)?) => {
        <$crate::Section as ::core::iter::FromIterator<$crate::Select>>::from_iter([
            $($crate::Select::from($select)),*
        ])
    };
}

/// Indices `start + k * stride` for each step k below `len`, all inside their dimension.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Walk {
    pub start: usize,
    pub len: usize,
    pub stride: isize,
    /// Whether the dimension is part of the section's shape.
    pub kept: bool,
}

impl Walk {
    pub fn index(&self, step: usize) -> usize {
        self.start.wrapping_add_signed(step as isize * self.stride)
    }

    /// The lowest and highest index of a walk that is not empty.
    pub fn bounds(&self) -> (usize, usize) {
        let last = self.index(self.len - 1);
        (self.start.min(last), self.start.max(last))
    }
}

impl Section {
    /// Its walk along each dimension of an array, which errors call `role`.
    pub(crate) fn walks(&self, array: &Distribution, role: &str) -> Result<Dims<Walk>> {
        let (given, splits) = (self.0.as_deref(), array.splits());
        let (has, needs) = (given.map_or(splits.len(), <[_]>::len), splits.len());
        require!(has == needs, "the {role} has {needs} dimension(s), but its section has {has}");
        let walk = |dimension: usize| {
            let (select, size) =
                (given.map_or(&Select::All, |s| &s[dimension]), splits[dimension].len);
            let place = format_args!("dimension {dimension} of the {role}");
            let (start, len, stride) = match *select {
                Select::All => (0, size, 1),
                Select::Index(index) => (index, 1, 1),
                Select::Range(Range { start, end }) => {
                    require!(start <= end, "{start}..{end} in {place} ends before it starts");
                    (start, end - start, 1)
                }
                Select::Strided { start, len, stride } => (start, len, stride),
            };
            require!(stride != 0, "{place} has a stride of 0");
            if len > 0 {
                let last = start as i128 + (len - 1) as i128 * stride as i128;
                for index in [start as i128, last] {
                    let inside = (0..size as i128).contains(&index);
                    require!(inside, "index {index} is outside {place}, whose length is {size}");
                }
            }
            let (kept, stride) =
                (!matches!(select, Select::Index(_)), if len > 1 { stride } else { 1 });
            Ok(Walk { start, len, stride, kept })
        };
        (0..needs).map(walk).collect()
    }
}
