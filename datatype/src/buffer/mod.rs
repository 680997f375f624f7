//! What calls accept as data: scalars, slices and their owners, ndarray's arrays, and views.

mod array;
mod view;

use std::alloc::Allocator;
use std::sync::Arc;

use bytes::Bytes;

pub use view::{View, ViewMut};

use crate::{Datatype, RawBuffer, zeroed_vec};

/// Elements that can be sent.
///
/// # Safety
/// [`raw`](Buffer::raw) describes whole elements, in initialised memory that may be read for as
/// long as `self` is borrowed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer of plain elements",
    note = "buffers are `Datatype` scalars, their slices, arrays and `Vec`s, ndarray's arrays, and `View`s; other types travel with serde, through the `_value` calls"
)]
pub unsafe trait Buffer {
    /// What it holds.
    type Element: Datatype;

    /// Its memory, for reading.
    fn raw(&self) -> RawBuffer;
}

/// Elements that can be received into.
///
/// # Safety
/// [`raw_mut`](BufferMut::raw_mut) describes the same elements as [`Buffer::raw`], in memory that
/// may be read and unpacked into for as long as `self` is borrowed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a buffer that can be written")]
pub unsafe trait BufferMut: Buffer {
    /// Its memory, for reading and writing.
    fn raw_mut(&mut self) -> RawBuffer;
}

/// A buffer that an operation can take over.
///
/// # Safety
/// Its [`RawBuffer`]s stay valid when it is moved and when its elements are reached through `Deref`
/// or `DerefMut`, until it is otherwise used or dropped.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not own its elements on the heap",
    note = "an `i` call takes a `Vec`, `Box<[T]>`, `Arc<[T]>`, `Bytes` or ndarray `Array`; plain calls borrow any buffer"
)]
pub unsafe trait OwnedBuffer: Buffer + Send + 'static {}

/// A buffer with a natural type for a result of the same shape.
pub trait Collect: Buffer {
    /// `T` for a scalar, `Vec<T>` for a slice or view, `Array` for ndarray's arrays.
    type Owned: BufferMut<Element = Self::Element> + Send + 'static;

    /// As many zeros as `self` has elements.
    fn zeroed_like(&self) -> Self::Owned;
}

// SAFETY: the buffer is the value itself.
unsafe impl<T: Datatype> Buffer for T {
    type Element = T;

    #[inline]
    fn raw(&self) -> RawBuffer {
        <T as Datatype>::raw(std::ptr::from_ref(self).cast_mut(), 1)
    }
}

// SAFETY: the buffer is the value itself, borrowed exclusively.
unsafe impl<T: Datatype> BufferMut for T {
    #[inline]
    fn raw_mut(&mut self) -> RawBuffer {
        <T as Datatype>::raw(self, 1)
    }
}

impl<T: Datatype> Collect for T {
    type Owned = T;

    #[inline]
    fn zeroed_like(&self) -> T {
        // SAFETY: zeros are a valid `Datatype`.
        unsafe { std::mem::zeroed() }
    }
}

macro_rules! readable {
    ($(<$($parameter:ident: $bound:ident),*> $type:ty: $element:ty),*) => {$(
        // SAFETY: the buffer is the slice that the type lends.
        unsafe impl<$($parameter: $bound),*> Buffer for $type {
            type Element = $element;

            #[inline]
            fn raw(&self) -> RawBuffer {
                <$element as Datatype>::raw(self.as_ptr().cast_mut(), self.len())
            }
        }

        impl<$($parameter: $bound),*> Collect for $type {
            type Owned = Vec<$element>;

            #[inline]
            fn zeroed_like(&self) -> Self::Owned {
                zeroed_vec(self.len())
            }
        }
    )*};
}

macro_rules! writable {
    ($($type:ty $(where $allocator:ident)?),*) => {$(
        // SAFETY: the buffer is the slice that the type lends exclusively.
        unsafe impl<T: Datatype $(, $allocator: Allocator)?> BufferMut for $type {
            #[inline]
            fn raw_mut(&mut self) -> RawBuffer {
                <T as Datatype>::raw(self.as_mut_ptr(), self.len())
            }
        }
    )*};
}

readable!(
    <T: Datatype> [T]: T, <T: Datatype> &[T]: T, <T: Datatype> &mut [T]: T,
    <T: Datatype, A: Allocator> Vec<T, A>: T, <T: Datatype> Box<[T]>: T, <T: Datatype> Arc<[T]>: T,
    <> Bytes: u8
);
writable!([T], &mut [T], Vec<T, A> where A, Box<[T]>);

// SAFETY: moving an allocator does not move its blocks.
unsafe impl<T: Datatype, A: Allocator + Send + 'static> OwnedBuffer for Vec<T, A> {}
// SAFETY: the elements are on the heap.
unsafe impl<T: Datatype> OwnedBuffer for Box<[T]> {}
// SAFETY: the elements are on the heap, and no other owner can change them.
unsafe impl<T: Datatype> OwnedBuffer for Arc<[T]> {}
// SAFETY: `Bytes` is a handle to bytes that never move or change.
unsafe impl OwnedBuffer for Bytes {}
