//! ndarray's arrays and views as buffers, in logical (row-major) order whatever their strides.

use std::borrow::Cow;

use ndarray::{Array, ArrayBase, ArrayRef, Data, DataMut, Dimension};

use crate::{Buffer, BufferMut, Collect, Datatype, Layout, OwnedBuffer, RawBuffer, zeroed_vec};

#[inline]
fn describe<T: Datatype, D: Dimension>(first: *mut T, array: &ArrayRef<T, D>) -> RawBuffer {
    if array.is_standard_layout() {
        return <T as Datatype>::raw(first, array.len());
    }
    let axes = array.shape().iter().zip(array.strides()).rev();
    // The stride of an axis of one element is arbitrary, and never used.
    let axes = axes.map(|(&count, &stride)| (count, stride.wrapping_mul(size_of::<T>() as isize)));
    Layout::strided(axes, &T::layout())
        .and_then(|layout| RawBuffer::tile(first.cast(), 1, Cow::Owned(layout)))
        .expect("an array's elements would fit in memory")
}

// SAFETY: shape and strides lead from the first element to each of the others.
unsafe impl<T: Datatype, D: Dimension> Buffer for ArrayRef<T, D> {
    type Element = T;

    fn raw(&self) -> RawBuffer {
        describe(self.as_ptr().cast_mut(), self)
    }
}

// SAFETY: as above, and a mutable `ArrayRef` shares its elements with nobody.
unsafe impl<T: Datatype, D: Dimension> BufferMut for ArrayRef<T, D> {
    fn raw_mut(&mut self) -> RawBuffer {
        describe(self.as_mut_ptr(), self)
    }
}

impl<T: Datatype, D: Dimension + 'static> Collect for ArrayRef<T, D> {
    type Owned = Array<T, D>;

    fn zeroed_like(&self) -> Array<T, D> {
        Array::from_shape_vec(self.raw_dim(), zeroed_vec(self.len()))
            .expect("the shape has that many elements")
    }
}

// SAFETY: that of the `ArrayRef` it lends.
unsafe impl<S: Data<Elem: Datatype>, D: Dimension> Buffer for ArrayBase<S, D> {
    type Element = S::Elem;

    fn raw(&self) -> RawBuffer {
        ArrayRef::raw(self)
    }
}

// SAFETY: that of the `ArrayRef` it lends, for which a shared array first takes its own copy.
unsafe impl<S: DataMut<Elem: Datatype>, D: Dimension> BufferMut for ArrayBase<S, D> {
    fn raw_mut(&mut self) -> RawBuffer {
        ArrayRef::raw_mut(self)
    }
}

impl<S: Data<Elem: Datatype>, D: Dimension + 'static> Collect for ArrayBase<S, D> {
    type Owned = Array<S::Elem, D>;

    fn zeroed_like(&self) -> Self::Owned {
        ArrayRef::zeroed_like(self)
    }
}

// SAFETY: the elements are on the heap.
unsafe impl<T: Datatype, D: Dimension + 'static> OwnedBuffer for Array<T, D> {}
