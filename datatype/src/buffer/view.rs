//! A slice seen through a layout, checked so that safe code may use it.

use std::any::type_name;
use std::borrow::Cow;
use std::marker::PhantomData;

use crate::{
    Buffer, BufferMut, Collect, Datatype, Layout, LayoutError, RawBuffer, Signature, zeroed_vec,
};

/// The elements of a slice that a [`Layout`] selects, for sending.
///
/// ```
/// use rankwise_datatype::{Buffer, Layout, View};
///
/// let matrix = [0.0f64; 4 * 5];
/// let column = Layout::vector(4, 1, 5, &Layout::of::<f64>())?;
/// assert_eq!(View::new(&matrix[2..], 1, &column)?.raw().len(), 4 * 8);
/// assert!(View::new(&matrix[5..], 1, &column).is_err());
/// # Ok::<(), rankwise_datatype::LayoutError>(())
/// ```
#[derive(Clone, Debug)]
pub struct View<'a, T> {
    raw: RawBuffer,
    slice: PhantomData<&'a [T]>,
}

/// The elements of a slice that a [`Layout`] selects, for receiving.
#[derive(Debug)]
pub struct ViewMut<'a, T> {
    raw: RawBuffer,
    slice: PhantomData<&'a mut [T]>,
}

impl<'a, T: Datatype> View<'a, T> {
    /// `count` copies of `layout`, with displacement 0 at the start of `slice`.
    ///
    /// Fails if they reach outside the slice, if a primitive does not lie on one of the slice's
    /// own, or if together they are not whole elements.
    pub fn new(slice: &'a [T], count: usize, layout: &Layout) -> Result<Self, LayoutError> {
        View::parts_of(slice, count, layout)
    }

    /// Like [`View::new`] for any buffer that is a slice of `T`, such as one on a device, with
    /// displacement 0 at its `first` element.
    pub fn within(
        buffer: &'a (impl Buffer<Element = T> + ?Sized),
        first: usize,
        layout: &Layout,
    ) -> Result<Self, LayoutError> {
        Ok(View { raw: buffer.raw().view_of::<T>(first, layout)?, slice: PhantomData })
    }

    /// Like [`View::new`] for `T`s that lie inside another type, such as one field of each struct.
    pub fn parts_of<S: Datatype>(
        slice: &'a [S],
        count: usize,
        layout: &Layout,
    ) -> Result<Self, LayoutError> {
        let raw = select::<S, T>(slice.as_ptr().cast_mut(), slice.len(), count, layout)?;
        Ok(View { raw, slice: PhantomData })
    }
}

impl<'a, T: Datatype> ViewMut<'a, T> {
    /// See [`View::new`].
    pub fn new(slice: &'a mut [T], count: usize, layout: &Layout) -> Result<Self, LayoutError> {
        ViewMut::parts_of(slice, count, layout)
    }

    /// See [`View::within`].
    pub fn within(
        buffer: &'a mut (impl BufferMut<Element = T> + ?Sized),
        first: usize,
        layout: &Layout,
    ) -> Result<Self, LayoutError> {
        Ok(ViewMut { raw: buffer.raw_mut().view_of::<T>(first, layout)?, slice: PhantomData })
    }

    /// See [`View::parts_of`].
    pub fn parts_of<S: Datatype>(
        slice: &'a mut [S],
        count: usize,
        layout: &Layout,
    ) -> Result<Self, LayoutError> {
        let raw = select::<S, T>(slice.as_mut_ptr(), slice.len(), count, layout)?;
        Ok(ViewMut { raw, slice: PhantomData })
    }
}

impl RawBuffer {
    /// `count` elements from the `first` on, of a buffer that is a slice of `T`.
    pub fn run_of<T: Datatype>(&self, first: usize, count: usize) -> Result<Self, LayoutError> {
        if let Some(primitive) =
            T::PRIMITIVE.filter(|&primitive| self.primitive() == Some(primitive))
            && first.checked_add(count).is_some_and(|end| end <= self.slice_len::<T>())
        {
            return Ok(RawBuffer::dense(
                self.base().wrapping_add(first * T::PACKED),
                count * T::PACKED,
                primitive,
            ));
        }
        let run = placed::<T>(first, &Layout::contiguous(count, &T::layout())?)?;
        check_inside(&run, self.slice_len::<T>() * size_of::<T>())?;
        self.part::<T>(&run)
    }

    /// What [`View::new`] selects from the `first` element on, of a buffer that is a slice of `T`.
    pub fn view_of<T: Datatype>(&self, first: usize, layout: &Layout) -> Result<Self, LayoutError> {
        let placed = placed::<T>(first, layout)?;
        select::<T, T>(std::ptr::null_mut(), self.slice_len::<T>(), 1, &placed)?;
        self.part::<T>(&placed)
    }

    fn slice_len<T: Datatype>(&self) -> usize {
        self.len().checked_div(T::PACKED).unwrap_or(0)
    }

    fn part<T: Datatype>(&self, layout: &Layout) -> Result<Self, LayoutError> {
        match layout.size() {
            0 => Ok(RawBuffer::empty()),
            _ => self.select::<T>(layout).ok_or(LayoutError::NotASlice),
        }
    }
}

/// `layout`, moved to the `first` element of a slice of `T`.
fn placed<T>(first: usize, layout: &Layout) -> Result<Layout, LayoutError> {
    let bytes = isize::try_from(first.saturating_mul(size_of::<T>()));
    Layout::hindexed(&[(1, bytes.map_err(|_| LayoutError::Overflow)?)], layout)
}

fn check_inside(layout: &Layout, len: usize) -> Result<(), LayoutError> {
    let (low, high) = (layout.true_lb(), layout.true_lb() + layout.true_extent());
    if low < 0 || high as usize > len {
        return Err(LayoutError::OutsideBuffer { low, high, len });
    }
    Ok(())
}

/// The checked buffer of `T`s that `count` copies of `layout` select among `len` of `S`.
fn select<S: Datatype, T: Datatype>(
    first: *mut S,
    len: usize,
    count: usize,
    layout: &Layout,
) -> Result<RawBuffer, LayoutError> {
    let all = match count {
        1 => Cow::Borrowed(layout),
        _ => Cow::Owned(Layout::contiguous(count, layout)?),
    };
    check_inside(&all, len * size_of::<S>())?;
    if !S::PRIMITIVE.is_some_and(|own| all.uniform() == Some(own) && all.is_aligned_to(own.size()))
    {
        check_each_primitive(&all, &S::layout(), type_name::<S>())?;
    }
    let (size, signature) = (all.size(), all.signature());
    let of_elements = match T::PRIMITIVE {
        Some(primitive) => Signature::of_range(primitive, 0, size),
        None => T::layout().sequence().signature(0, size),
    };
    if !size.is_multiple_of(T::PACKED) || signature != of_elements {
        return Err(LayoutError::NotElements {
            selected: signature.describe(size),
            element: type_name::<T>(),
        });
    }
    RawBuffer::tile(first.cast(), 1, all)
}

/// Checks that each primitive of `all`, which is inside a slice of `element`, lies on its like.
fn check_each_primitive(
    all: &Layout,
    element: &Layout,
    name: &'static str,
) -> Result<(), LayoutError> {
    let mut own: Vec<_> =
        element.typed_blocks().map(|(at, primitive, len)| (at as usize, primitive, len)).collect();
    own.sort_unstable_by_key(|&(at, ..)| at);
    for (start, primitive, len) in all.typed_blocks() {
        let (mut offset, end) = (start as usize, start as usize + len);
        while offset < end {
            let inside = offset % element.extent() as usize;
            match own.get(own.partition_point(|&(at, _, len)| at + len <= inside)) {
                Some(&(at, found, len))
                    if found == primitive
                        && at <= inside
                        && (inside - at).is_multiple_of(found.size()) =>
                {
                    offset += at + len - inside;
                }
                _ => return Err(LayoutError::Misplaced { primitive, offset, element: name }),
            }
        }
    }
    Ok(())
}

macro_rules! readable {
    ($($view:ident),*) => {$(
        // SAFETY: `select` found only primitives of the borrowed slice, which make whole `T`s.
        unsafe impl<T: Datatype> Buffer for $view<'_, T> {
            type Element = T;

            fn raw(&self) -> RawBuffer {
                self.raw.clone()
            }
        }

        impl<T: Datatype> Collect for $view<'_, T> {
            type Owned = Vec<T>;

            fn zeroed_like(&self) -> Vec<T> {
                zeroed_vec(self.raw.len().checked_div(T::PACKED).unwrap_or(0))
            }
        }
    )*};
}

readable!(View, ViewMut);

// SAFETY: the slice is borrowed exclusively, and its bools are bools in the layout too.
unsafe impl<T: Datatype> BufferMut for ViewMut<'_, T> {
    fn raw_mut(&mut self) -> RawBuffer {
        self.raw.clone()
    }
}
