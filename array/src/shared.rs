//! An N-dimensional array in a shared buffer.

#![expect(unsafe_code, reason = "ndarray's owned arrays take no allocator")]

use std::fmt;
use std::ops::{Deref, DerefMut};

use ndarray::{ArrayRef, ArrayViewMut, Dimension, IntoDimension};
use rankwise::datatype::RawBuffer;
use rankwise::{Buffer, BufferMut, Comm, Datatype, OwnedBuffer, Result, Shared};

use crate::require;

/// A row-major array whose elements are a [`Shared`] buffer. It dereferences to ndarray's
/// `ArrayRef`, and an `i` call can own it.
pub struct SharedArray<T: 'static, D> {
    /// All of `elements`, which are reached only through it. No borrow of it outlives `self`.
    view: ArrayViewMut<'static, T, D>,
    elements: Shared<T>,
}

impl<T: Datatype, D: Dimension> SharedArray<T, D> {
    /// An array of zeros.
    pub fn zeros(comm: &Comm, shape: impl IntoDimension<Dim = D>) -> Result<Self> {
        let shape = shape.into_dimension();
        let elements = comm.alloc_shared(shape.size_checked().unwrap_or(usize::MAX))?;
        SharedArray::from_shape_vec(shape, elements)
    }

    /// An array of exactly these elements.
    pub fn from_shape_vec(
        shape: impl IntoDimension<Dim = D>,
        mut elements: Shared<T>,
    ) -> Result<Self> {
        let (shape, len) = (shape.into_dimension(), elements.len());
        require!(
            shape.size_checked() == Some(len),
            "an array of shape {shape:?} cannot have {len} elements"
        );
        // SAFETY: the elements stay where they are, and untouched, while the view exists.
        let slice = unsafe { std::slice::from_raw_parts_mut(elements.as_mut_ptr(), len) };
        let view = ArrayViewMut::from_shape(shape, slice)
            .map_err(|error| rankwise::Error::InvalidArgument(error.to_string()))?;
        Ok(SharedArray { view, elements })
    }

    /// Its elements, in row-major order.
    pub fn into_vec(self) -> Shared<T> {
        self.elements
    }
}

impl<T, D> Deref for SharedArray<T, D> {
    type Target = ArrayRef<T, D>;

    fn deref(&self) -> &ArrayRef<T, D> {
        &self.view
    }
}

impl<T, D: Dimension> DerefMut for SharedArray<T, D> {
    fn deref_mut(&mut self) -> &mut ArrayRef<T, D> {
        &mut self.view
    }
}

impl<T: Datatype, D: Dimension> Clone for SharedArray<T, D> {
    fn clone(&self) -> Self {
        let mut elements = Vec::with_capacity_in(self.len(), self.elements.allocator().clone());
        match self.as_slice() {
            Some(slice) => elements.extend_from_slice(slice),
            None => elements.extend(self.iter()),
        }
        SharedArray::from_shape_vec(self.raw_dim(), elements).expect("the shape has that many")
    }
}

impl<T: fmt::Debug, D: Dimension> fmt::Debug for SharedArray<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.fmt(f)
    }
}

// SAFETY: that of the `ArrayRef` it lends.
unsafe impl<T: Datatype, D: Dimension> Buffer for SharedArray<T, D> {
    type Element = T;

    fn raw(&self) -> RawBuffer {
        self.view.raw()
    }
}

// SAFETY: likewise.
unsafe impl<T: Datatype, D: Dimension> BufferMut for SharedArray<T, D> {
    fn raw_mut(&mut self) -> RawBuffer {
        self.view.raw_mut()
    }
}

// SAFETY: the elements are on the heap.
unsafe impl<T: Datatype, D: Dimension + 'static> OwnedBuffer for SharedArray<T, D> {}
