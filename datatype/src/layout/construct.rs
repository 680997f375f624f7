//! The constructors of [`Layout`], one for each of MPI's.

use std::sync::OnceLock;

use super::bounds::{Bounds, scale};
use super::{Layout, LayoutError, Plan, Sequence};
use crate::{Datatype, Primitive};

/// Which dimension of an array varies fastest in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The last (row-major).
    C,
    /// The first (column-major).
    Fortran,
}

/// Bounds and plan under construction. The bounds go first, since the plan relies on their checks.
struct Draft(Bounds, Plan);

impl Draft {
    fn of(layout: &Layout) -> Draft {
        Draft(layout.0.bounds, layout.0.plan.clone())
    }

    fn repeat(self, count: usize, stride: isize) -> Result<Draft, LayoutError> {
        Ok(Draft(self.0.repeat(count, stride)?, self.1.repeat(count, stride)))
    }

    fn shifted(self, by: isize) -> Result<Draft, LayoutError> {
        Ok(Draft(self.0.shifted(by)?, self.1.shifted(by)))
    }

    fn resized(self, lb: isize, extent: isize) -> Result<Draft, LayoutError> {
        Ok(Draft(self.0.resized(lb, extent)?, self.1))
    }

    /// Finishes a draft that holds nothing but copies of `element`.
    fn finish(self, element: &Layout) -> Layout {
        Layout::compile(self.0, self.1, element.0.sequence.clone())
    }
}

impl Layout {
    /// One primitive.
    pub fn primitive(primitive: Primitive) -> Layout {
        static ALL: OnceLock<[Layout; Primitive::ALL.len()]> = OnceLock::new();
        let build = |primitive: Primitive| {
            let plan = Plan::block(primitive.size(), primitive == Primitive::Bool);
            Layout::compile(Bounds::primitive(plan.size), plan, Sequence::Uniform(primitive))
        };
        ALL.get_or_init(|| Primitive::ALL.map(build))[primitive as usize].clone()
    }

    /// One `T`, with the size of `T` as its extent.
    pub fn of<T: Datatype>() -> Layout {
        T::layout()
    }

    /// `count` elements in a row (`MPI_Type_contiguous`).
    pub fn contiguous(count: usize, element: &Layout) -> Result<Layout, LayoutError> {
        Layout::strided([(count, element.extent())], element)
    }

    /// `count` blocks of `block` elements that start `stride` elements apart (`MPI_Type_vector`).
    pub fn vector(
        count: usize,
        block: usize,
        stride: isize,
        element: &Layout,
    ) -> Result<Layout, LayoutError> {
        Layout::hvector(count, block, scale(stride, element.extent())?, element)
    }

    /// [`Layout::vector`] with the stride in bytes (`MPI_Type_create_hvector`).
    pub fn hvector(
        count: usize,
        block: usize,
        stride: isize,
        element: &Layout,
    ) -> Result<Layout, LayoutError> {
        Layout::strided([(block, element.extent()), (count, stride)], element)
    }

    /// Elements along axes of (count, stride in bytes), the fastest first.
    pub fn strided(
        axes: impl IntoIterator<Item = (usize, isize)>,
        element: &Layout,
    ) -> Result<Layout, LayoutError> {
        let repeat = |draft: Draft, (count, stride)| draft.repeat(count, stride);
        Ok(axes.into_iter().try_fold(Draft::of(element), repeat)?.finish(element))
    }

    /// Blocks of (count, displacement in elements) (`MPI_Type_indexed`).
    pub fn indexed(blocks: &[(usize, isize)], element: &Layout) -> Result<Layout, LayoutError> {
        let in_bytes = |&(count, at): &(usize, isize)| Ok((count, scale(at, element.extent())?));
        Layout::hindexed(&blocks.iter().map(in_bytes).collect::<Result<Vec<_>, _>>()?, element)
    }

    /// Blocks of (count, displacement in bytes) (`MPI_Type_create_hindexed`).
    pub fn hindexed(blocks: &[(usize, isize)], element: &Layout) -> Result<Layout, LayoutError> {
        Layout::list(blocks.iter().map(|&(count, at)| (count, at, element)), Ok)
    }

    /// Fields of (count, displacement in bytes, layout) (`MPI_Type_create_struct`).
    ///
    /// The extent is rounded up to the largest primitive's alignment, unless a field was resized:
    /// then the resized fields alone give the bounds.
    pub fn structure(fields: &[(usize, isize, Layout)]) -> Result<Layout, LayoutError> {
        Layout::list(fields.iter().map(|(count, at, layout)| (*count, *at, layout)), Bounds::padded)
    }

    fn list<'a>(
        blocks: impl Iterator<Item = (usize, isize, &'a Layout)> + Clone,
        adjust: fn(Bounds) -> Result<Bounds, LayoutError>,
    ) -> Result<Layout, LayoutError> {
        let mut bounds = Bounds::EMPTY;
        for (count, at, layout) in blocks.clone() {
            bounds = bounds.join(layout.0.bounds.repeat(count, layout.extent())?.shifted(at)?)?;
        }
        let plans = blocks.clone().map(|(count, at, layout)| {
            layout.0.plan.clone().repeat(count, layout.extent()).shifted(at)
        });
        let runs = blocks.map(|(count, _, layout)| (layout.sequence(), count * layout.size()));
        Ok(Layout::compile(adjust(bounds)?, Plan::join(plans), Sequence::join(runs)))
    }

    /// The box of `subsizes` at `starts` in an array of `sizes`, with the whole array's bounds
    /// (`MPI_Type_create_subarray`).
    pub fn subarray(
        sizes: &[usize],
        subsizes: &[usize],
        starts: &[usize],
        order: Order,
        element: &Layout,
    ) -> Result<Layout, LayoutError> {
        let rank = sizes.len();
        if rank == 0 || subsizes.len() != rank || starts.len() != rank {
            let (subsizes, starts) = (subsizes.len(), starts.len());
            return Err(LayoutError::Dimensions { sizes: rank, subsizes, starts });
        }
        let (mut draft, mut stride) = (Draft::of(element), element.extent());
        for step in 0..rank {
            let dimension = if order == Order::C { rank - 1 - step } else { step };
            let (size, subsize, start) = (sizes[dimension], subsizes[dimension], starts[dimension]);
            if subsize > size || start > size - subsize {
                return Err(LayoutError::OutsideArray { dimension, size, subsize, start });
            }
            draft = draft.repeat(subsize, stride)?.shifted(scale(start, stride)?)?;
            stride = scale(size, stride)?;
        }
        Ok(draft.resized(0, stride)?.finish(element))
    }

    /// The same data with other bounds (`MPI_Type_create_resized`).
    pub fn resized(&self, lb: isize, extent: isize) -> Result<Layout, LayoutError> {
        Ok(Draft::of(self).resized(lb, extent)?.finish(self))
    }
}
