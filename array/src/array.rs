//! A distributed array whose local part is an ndarray.

use std::ops::DerefMut;

use ndarray::{ArrayRef, ArrayView, ArrayViewMut, AxisDescription, Dimension, Slice};
use rankwise::{Buffer, Comm, Datatype, Result};

use crate::{Distributed, Distribution, SharedArray, require};

/// A distributed array of `T` with the dimensions `D`, such as [`Ix2`](type@ndarray::Ix2).
/// Its local part is a shared buffer, so moves within a host copy it once.
pub type GlobalArray<T, D> = Distributed<SharedArray<T, D>>;

impl<T: Datatype, D: Dimension> GlobalArray<T, D> {
    /// An array of zeros, ghost cells too.
    pub fn zeros(comm: &Comm, distribution: &Distribution) -> Result<Self> {
        distribution.check_fits(comm, size_of::<T>())?;
        let stored = distribution.stored_shape(comm.rank());
        let (has, needs) = (stored.len(), D::NDIM.unwrap_or(stored.len()));
        require!(has == needs, "the distribution has {has} dimension(s), but the array {needs}");
        let mut shape = D::zeros(has);
        shape.slice_mut().copy_from_slice(&stored);
        Distributed::from_buffer(comm, distribution, SharedArray::zeros(comm, shape)?)
    }

    /// An array with `element(index)` at each global index. Ghost cells are zeros.
    pub fn from_fn(
        comm: &Comm,
        distribution: &Distribution,
        mut element: impl FnMut(D::Pattern) -> T,
    ) -> Result<Self> {
        let mut array = Self::zeros(comm, distribution)?;
        array.for_each_mut(|index, cell| *cell = element(index));
        Ok(array)
    }
}

/// For a [`GlobalArray`], and for any whose buffer is one of ndarray's.
impl<T: Datatype, D: Dimension, B: Buffer + DerefMut<Target = ArrayRef<T, D>>> Distributed<B> {
    /// Calls `visit` with the global index of each element that this rank owns, in row-major order.
    pub fn for_each_mut(&mut self, mut visit: impl FnMut(D::Pattern, &mut T)) {
        let axes = Vec::from_iter((0..self.buffer.ndim()).map(|axis| self.indices(axis)));
        let (mut local, mut global) = (D::zeros(axes.len()), D::zeros(axes.len()));
        for cell in self.local_mut() {
            for (axis, indices) in axes.iter().enumerate() {
                global[axis] = indices[local[axis]];
            }
            visit(global.clone().into_pattern(), cell);
            for (axis, indices) in axes.iter().enumerate().rev() {
                local[axis] = (local[axis] + 1) % indices.len();
                if local[axis] > 0 {
                    break;
                }
            }
        }
    }

    /// The global index of each of this rank's own elements along a dimension.
    ///
    /// # Panics
    /// If the array has no such dimension.
    pub fn indices(&self, dimension: usize) -> Vec<usize> {
        self.distribution.indices(self.comm().rank(), dimension)
    }

    /// The elements that this rank owns.
    pub fn local<'a>(&'a self) -> ArrayView<'a, T, D>
    where
        D: 'a,
    {
        self.buffer.slice_each_axis(|axis| own(&self.distribution, axis))
    }

    /// The elements that this rank owns.
    pub fn local_mut<'a>(&'a mut self) -> ArrayViewMut<'a, T, D>
    where
        D: 'a,
    {
        self.buffer.slice_each_axis_mut(|axis| own(&self.distribution, axis))
    }

    /// This rank's elements with the ghost cells around them.
    pub fn with_ghosts<'a>(&'a self) -> ArrayView<'a, T, D>
    where
        D: 'a,
    {
        self.buffer.view()
    }

    /// This rank's elements with the ghost cells around them.
    pub fn with_ghosts_mut<'a>(&'a mut self) -> ArrayViewMut<'a, T, D>
    where
        D: 'a,
    {
        self.buffer.view_mut()
    }
}

/// The stored indices along an axis that are not ghost cells.
pub(crate) fn own(distribution: &Distribution, axis: AxisDescription) -> Slice {
    let [below, above] = distribution.splits()[axis.axis.index()].ghosts;
    Slice::from(below.min(axis.len)..axis.len.saturating_sub(above))
}
