//! Where in a target's elements an access goes.

use rankwise_datatype::{Datatype, Layout, RawBuffer};

use crate::Result;
use crate::raw::RawWindow;

/// Where an access goes in its target: consecutive elements from an index on, or as
/// `(index, &layout)` those that a [`Layout`] selects, with displacement 0 at that index.
#[derive(Debug, Clone, Copy)]
pub struct Position<'a> {
    index: usize,
    layout: Option<&'a Layout>,
}

impl From<usize> for Position<'_> {
    #[inline(always)]
    fn from(index: usize) -> Self {
        Position { index, layout: None }
    }
}

impl<'a> From<(usize, &'a Layout)> for Position<'a> {
    #[inline(always)]
    fn from((index, layout): (usize, &'a Layout)) -> Self {
        Position { index, layout: Some(layout) }
    }
}

pub(super) fn count_elements<T>(window: &RawWindow, rank: usize) -> Result<usize> {
    Ok(window.query(rank)?.0.checked_div(size_of::<T>()).unwrap_or(0))
}

impl Position<'_> {
    /// The displacement and shape of an access to `rank` with `len` packed bytes of `T`.
    #[inline(always)]
    pub(super) fn resolve<T: Datatype>(
        self,
        window: &RawWindow,
        rank: usize,
        len: usize,
    ) -> Result<(isize, RawBuffer)> {
        let create_slice = |count| <T as Datatype>::raw(std::ptr::null_mut(), count);
        let Some(layout) = self.layout else {
            return Ok((
                self.index.try_into().unwrap_or(isize::MAX),
                create_slice(len.checked_div(T::PACKED).unwrap_or(0)),
            ));
        };
        // The window checks the range. This checks that the layout selects whole, valid elements.
        let shape = create_slice(isize::MAX as usize / 2 / size_of::<T>().max(1))
            .view_of::<T>(self.index, layout)?;
        if shape.len() != len {
            let [selected, given] = [shape.len(), len].map(|len| len / T::PACKED.max(1));
            let problem =
                format_args!("the layout selects {selected} elements, but the origin has {given}");
            return Err(*window.create_error(
                format_args!("access to target {rank}"),
                crate::WindowFault::Type,
                problem,
            ));
        }
        Ok((0, shape))
    }
}
