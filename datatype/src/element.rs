//! The Rust types whose values can travel.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::mem::{MaybeUninit, offset_of};
use std::slice;

use crate::fields::cached;
use crate::{Complex, Field, Layout, Primitive, RawBuffer, bf16, f16};

/// A plain value made of [`Primitive`]s. Derive it for a struct with `#[derive(Datatype)]`.
///
/// ```
/// # use rankwise_macros::Datatype;
/// #[derive(Clone, Copy, Datatype)]
/// # #[datatype(crate = "rankwise_datatype")]
/// struct Particle { position: [f64; 3], charged: bool }
/// ```
///
/// A field that could receive an invalid value does not compile, nor does an enum or a union:
///
/// ```compile_fail,E0277
/// # use rankwise_macros::Datatype;
/// #[derive(Clone, Copy, Datatype)]
/// # #[datatype(crate = "rankwise_datatype")]
/// struct Letter(char);
/// ```
/// ```compile_fail
/// # use rankwise_macros::Datatype;
/// #[derive(Clone, Copy, Datatype)]
/// # #[datatype(crate = "rankwise_datatype")]
/// enum Side { Left, Right }
/// ```
/// ```compile_fail
/// # use rankwise_macros::Datatype;
/// #[derive(Clone, Copy, Datatype)]
/// # #[datatype(crate = "rankwise_datatype")]
/// union Bits { float: f32, integer: u32 }
/// ```
///
/// # Safety
/// - [`layout`](Datatype::layout) has the type's size as its extent, and covers each initialised
///   byte of a value once and no padding. [`PACKED`](Datatype::PACKED) is its size.
/// - Any bytes written through that layout, with bools as 0 or 1, make a valid value. So do zeros.
/// - The provided items, if they are overridden, agree with the layout.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Datatype`, so it cannot travel as plain bytes",
    label = "not a number, bool, array or tuple of them, or derived struct",
    note = "add `#[derive(Clone, Copy, Datatype)]` to a plain struct; other types travel with serde, through the `_value` calls"
)]
pub unsafe trait Datatype: Copy + Send + Sync + 'static {
    /// Its bytes without padding.
    const PACKED: usize;

    /// Its primitive, if its memory is a dense run of one, in packing order.
    const PRIMITIVE: Option<Primitive> = None;

    /// Where its primitives lie.
    fn layout() -> Layout;

    /// The buffer of `count` values at `ptr`.
    ///
    /// # Panics
    /// If no slice could be that long.
    #[inline]
    fn raw(ptr: *mut Self, count: usize) -> RawBuffer {
        const TOO_LONG: &str = "a slice has at most isize::MAX bytes";
        match Self::PRIMITIVE {
            Some(primitive) => RawBuffer::dense(
                ptr.cast(),
                count.checked_mul(Self::PACKED).expect(TOO_LONG),
                primitive,
            ),
            None if Self::PACKED == 0 => RawBuffer::empty(),
            None => RawBuffer::tile(ptr.cast(), count, Cow::Owned(Self::layout())).expect(TOO_LONG),
        }
    }

    /// Reads one value from its packed form.
    ///
    /// # Safety
    /// `from` points to [`PACKED`](Datatype::PACKED) initialised bytes, at any alignment.
    #[inline(always)]
    unsafe fn read_packed(from: *const u8) -> Self {
        // SAFETY: the caller's bytes make a valid value once bools are 0 or 1, as `unpack` makes them.
        unsafe {
            if const { !matches!(Self::PRIMITIVE, None | Some(Primitive::Bool)) } {
                return from.cast::<Self>().read_unaligned();
            }
            let mut value = MaybeUninit::<Self>::zeroed();
            Self::raw(value.as_mut_ptr(), 1).unpack(0, slice::from_raw_parts(from, Self::PACKED));
            value.assume_init()
        }
    }

    /// Writes one value in its packed form.
    ///
    /// # Safety
    /// `into` points to [`PACKED`](Datatype::PACKED) writable bytes, at any alignment.
    #[inline(always)]
    unsafe fn write_packed(mut self, into: *mut u8) {
        // SAFETY: either way exactly the packed bytes are written.
        unsafe {
            if const { Self::PRIMITIVE.is_some() } {
                return into.cast::<Self>().write_unaligned(self);
            }
            let packed = RawBuffer::dense(into, Self::PACKED, Primitive::Byte);
            RawBuffer::copy(&Self::raw(&raw mut self, 1), 0, &packed, 0, Self::PACKED)
                .expect("only a device fails");
        }
    }
}

/// `count` zeros, from memory that the allocator hands out zeroed, so that no page is touched.
///
/// # Panics
/// If they would take more than `isize::MAX` bytes, like `vec!`.
pub fn zeroed_vec<T: Datatype>(count: usize) -> Vec<T> {
    // SAFETY: zeros are a valid `Datatype`.
    unsafe { Box::new_zeroed_slice(count).assume_init() }.into_vec()
}

macro_rules! primitives {
    ($($type:ty => $primitive:expr),* $(,)?) => {$(
        // SAFETY: the type is that primitive, with no padding and no invalid value but a bool's.
        unsafe impl Datatype for $type {
            const PACKED: usize = size_of::<Self>();
            const PRIMITIVE: Option<Primitive> = Some($primitive);

            fn layout() -> Layout {
                Layout::primitive($primitive)
            }
        }
    )*};
}

primitives! {
    bool => Primitive::Bool,
    i8 => Primitive::I8, i16 => Primitive::I16, i32 => Primitive::I32, i64 => Primitive::I64, i128 => Primitive::I128,
    u8 => Primitive::U8, u16 => Primitive::U16, u32 => Primitive::U32, u64 => Primitive::U64, u128 => Primitive::U128,
    f16 => Primitive::F16, bf16 => Primitive::Bf16, f32 => Primitive::F32, f64 => Primitive::F64,
}
#[cfg(target_pointer_width = "64")]
primitives! { isize => Primitive::I64, usize => Primitive::U64 }
#[cfg(target_pointer_width = "32")]
primitives! { isize => Primitive::I32, usize => Primitive::U32 }

// SAFETY: an array is its elements, a size apart.
unsafe impl<T: Datatype, const N: usize> Datatype for [T; N] {
    const PACKED: usize = N * T::PACKED;
    const PRIMITIVE: Option<Primitive> = T::PRIMITIVE;

    fn layout() -> Layout {
        let count = if size_of::<T>() == 0 { 0 } else { N };
        cached::<Self>(|| Layout::contiguous(count, &T::layout()))
    }
}

/// A value and where it was found: the element of [`MinLoc`](crate::op::MinLoc) and
/// [`MaxLoc`](crate::op::MaxLoc).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Loc<T, I = usize> {
    /// What is compared.
    pub value: T,
    /// Where it is, such as a rank. The lowest wins a tie.
    pub index: I,
}

/// Implements [`Datatype`] for a generic struct or tuple, given all its fields in packing order.
macro_rules! composite {
    (<$($parameter:ident),*> $name:ty { $($field:tt: $type:ty),* }) => {
        // SAFETY: all fields are listed at their offsets, and packed in that order.
        unsafe impl<$($parameter: Datatype),*> Datatype for $name {
            const PACKED: usize = 0 $(+ <$type>::PACKED)*;
            const PRIMITIVE: Option<Primitive> = Field::primitive::<Self>(composite!(@fields $($field $type),*));

            fn layout() -> Layout {
                // SAFETY: these are the type's fields.
                unsafe { Field::layout::<Self>(composite!(@fields $($field $type),*)) }
            }

            #[inline(always)]
            unsafe fn read_packed(from: *const u8) -> Self {
                // SAFETY: zeros are a valid `Datatype`, and the fields divide the caller's bytes.
                unsafe {
                    let (mut value, mut _next) = (std::mem::zeroed::<Self>(), from);
                    $((value.$field, _next) = (<$type>::read_packed(_next), _next.add(<$type>::PACKED));)*
                    value
                }
            }

            #[inline(always)]
            unsafe fn write_packed(self, into: *mut u8) {
                let mut _next = into;
                // SAFETY: the fields divide the caller's bytes.
                unsafe { $(self.$field.write_packed(_next); _next = _next.add(<$type>::PACKED);)* }
            }
        }
    };
    (@fields $($field:tt $type:ty),*) => { &[$(Field::of::<$type>(offset_of!(Self, $field))),*] };
}

composite!(<T> Complex<T> { re: T, im: T });
composite!(<T, I> Loc<T, I> { value: T, index: I });
composite!(<A> (A,) { 0: A });
composite!(<A, B> (A, B) { 0: A, 1: B });
composite!(<A, B, C> (A, B, C) { 0: A, 1: B, 2: C });
composite!(<A, B, C, D> (A, B, C, D) { 0: A, 1: B, 2: C, 3: D });
composite!(<A, B, C, D, E> (A, B, C, D, E) { 0: A, 1: B, 2: C, 3: D, 4: E });
composite!(<A, B, C, D, E, F> (A, B, C, D, E, F) { 0: A, 1: B, 2: C, 3: D, 4: E, 5: F });

// SAFETY: it has no bytes.
unsafe impl<T: ?Sized + Send + Sync + 'static> Datatype for PhantomData<T> {
    const PACKED: usize = 0;

    fn layout() -> Layout {
        <[u8; 0]>::layout()
    }
}
