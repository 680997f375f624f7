//! Reduction operators.
//!
//! The built-in ones apply to arrays element by element. A closure `Fn(T, T) -> T` is an operator
//! on any [`Datatype`]; it gets the lower ranks' value first, so it need not commute.
//!
//! ```
//! use rankwise_datatype::{Complex, Loc, op::*};
//!
//! Op::<[f64; 3]>::reducer(Sum);
//! Op::<Complex<f64>>::reducer(Product);
//! Op::<Loc<f64>>::reducer(MinLoc);
//! Op::<u32>::reducer(|a: u32, b: u32| a.saturating_add(b));
//! ```
//!
//! An operator that makes no sense for a type does not compile:
//!
//! ```compile_fail,E0277
//! # use rankwise_datatype::op::*;
//! Op::<f64>::reducer(BitXor);
//! ```
//! ```compile_fail,E0277
//! # use rankwise_datatype::{Complex, op::*};
//! Op::<Complex<f64>>::reducer(Max);
//! ```
//! ```compile_fail,E0277
//! # use rankwise_datatype::op::*;
//! Op::<bool>::reducer(Sum);
//! ```
//! ```compile_fail,E0277
//! # use rankwise_datatype::op::*;
//! Op::<f64>::reducer(MinLoc);
//! ```

use crate::reduce::Ranked;
use crate::{Builtin, Complex, Datatype, ElementKind, Loc, Reducer, bf16, f16};

/// An operator that can reduce elements of type `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator on `{T}`",
    label = "cannot reduce `{T}`",
    note = "`Sum` and `Product` take numbers, `Min` and `Max` real numbers, `And`, `Or` and `Xor` bools and integers, the bitwise operators integers, and `MinLoc` and `MaxLoc` a `Loc`",
    note = "a closure `|a: {T}, b: {T}| -> {T}` that is `Send + Sync + 'static` reduces any `Datatype`"
)]
pub trait Op<T> {
    /// The operator with its type erased.
    fn reducer(self) -> Reducer;
}

impl<T: Datatype, F: Fn(T, T) -> T + Send + Sync + 'static> Op<T> for F {
    fn reducer(self) -> Reducer {
        Reducer::closure(self)
    }
}

/// An operator that is declared order-independent by [`exact`].
#[derive(Clone, Copy, Debug)]
pub struct Exact<F>(F);

/// Declares that `function` gives the same bits in any order and grouping, which allows more
/// algorithms. If it does not, results may differ between algorithms and between ranks.
pub fn exact<T: Datatype, F: Fn(T, T) -> T + Send + Sync + 'static>(function: F) -> Exact<F> {
    Exact(function)
}

impl<T, F: Op<T>> Op<T> for Exact<F> {
    fn reducer(self) -> Reducer {
        self.0.reducer().assume_exact()
    }
}

mod sealed {
    /// A type that some built-in operators take, or an array of one.
    pub trait Element: crate::Datatype {
        const KIND: crate::ElementKind;
    }

    /// An operator of this module. Another could write invalid values into a window.
    pub trait WindowOperator {}
}

use sealed::Element;

impl<T: Element, const N: usize> Element for [T; N] {
    const KIND: ElementKind = T::KIND;
}

macro_rules! classes {
    ($($(#[$doc:meta])* $class:ident;)*) => {$(
        $(#[$doc])*
        pub trait $class: Element {}

        impl<T: $class, const N: usize> $class for [T; N] {}
    )*};
}

classes! {
    /// What [`Sum`] and [`Product`] take: integers, floats, complex numbers, and arrays of them.
    Number;
    /// What [`Min`] and [`Max`] take: integers, floats, and arrays of them.
    Real;
    /// What [`And`], [`Or`] and [`Xor`] take: bools, integers, and arrays of them.
    Logical;
    /// What the bitwise operators take: integers and arrays of them.
    Integer;
}

macro_rules! members {
    ($kind:ident $classes:tt: $($type:ty),*) => {$(
        impl Element for $type {
            const KIND: ElementKind = ElementKind::$kind(<$type>::PRIMITIVE.unwrap());
        }

        members!(@each $type $classes);
    )*};
    (@each $type:ty [$($class:ident),*]) => { $(impl $class for $type {})* };
}

members!(Plain [Number, Real, Logical, Integer]: i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);
members!(Plain [Number, Real]: f16, bf16, f32, f64);
members!(Plain [Logical]: bool);
members!(Complex [Number]: Complex<f32>, Complex<f64>);

macro_rules! operators {
    ($($(#[$doc:meta])* $name:ident: $class:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        impl<T: $class> Op<T> for $name {
            #[inline]
            fn reducer(self) -> Reducer {
                Reducer::builtin(Builtin::$name, T::KIND).expect("each member of the class has a kernel")
            }
        }

        impl sealed::WindowOperator for $name {}

        impl<T: $class> WindowOp<T> for $name {
            const BUILTIN: Option<Builtin> = Some(Builtin::$name);
            const KIND: ElementKind = T::KIND;
        }
    )*};
}

operators! {
    /// Addition (`MPI_SUM`). Integers wrap.
    Sum: Number;
    /// Multiplication (`MPI_PROD`). Integers wrap.
    Product: Number;
    /// The least value (`MPI_MIN`). Any NaN gives NaN, and -0 is below +0.
    Min: Real;
    /// The greatest value (`MPI_MAX`). Any NaN gives NaN, and -0 is below +0.
    Max: Real;
    /// Whether all are true, or not zero (`MPI_LAND`).
    And: Logical;
    /// Whether any is true, or not zero (`MPI_LOR`).
    Or: Logical;
    /// Whether an odd number are true, or not zero (`MPI_LXOR`).
    Xor: Logical;
    /// Bitwise and (`MPI_BAND`).
    BitAnd: Integer;
    /// Bitwise or (`MPI_BOR`).
    BitOr: Integer;
    /// Bitwise exclusive or (`MPI_BXOR`).
    BitXor: Integer;
}

/// What [`MinLoc`] and [`MaxLoc`] take: a [`Loc`] of integers or floats, and arrays of them.
pub trait Located: Datatype {
    #[doc(hidden)]
    fn reducer<const MAX: bool>() -> Reducer;
}

impl<T: Datatype + Ranked, I: Datatype + Ranked> Located for Loc<T, I> {
    fn reducer<const MAX: bool>() -> Reducer {
        Reducer::locate::<T, I, MAX>()
    }
}

impl<T: Located, const N: usize> Located for [T; N] {
    fn reducer<const MAX: bool>() -> Reducer {
        T::reducer::<MAX>()
    }
}

/// [`Min`] of the values, with the lowest index at which it occurs (`MPI_MINLOC`).
#[derive(Clone, Copy, Debug, Default)]
pub struct MinLoc;

/// [`Max`] of the values, with the lowest index at which it occurs (`MPI_MAXLOC`).
#[derive(Clone, Copy, Debug, Default)]
pub struct MaxLoc;

impl<T: Located> Op<T> for MinLoc {
    fn reducer(self) -> Reducer {
        T::reducer::<false>()
    }
}

impl<T: Located> Op<T> for MaxLoc {
    fn reducer(self) -> Reducer {
        T::reducer::<true>()
    }
}

/// Overwrites the target's elements (`MPI_REPLACE`). It is an operator only in a window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Replace;

/// An operator that can update elements of type `T` in a window: any built-in one but [`MinLoc`]
/// and [`MaxLoc`], or [`Replace`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot update `{T}` in a window",
    note = "the target applies the operator without running the program's code, so it is a built-in one or `Replace`"
)]
pub trait WindowOp<T>: sealed::WindowOperator {
    /// The operator, or `None` for [`Replace`].
    const BUILTIN: Option<Builtin>;
    /// What it works on.
    const KIND: ElementKind;
}

impl sealed::WindowOperator for Replace {}

impl<T: Element> WindowOp<T> for Replace {
    const BUILTIN: Option<Builtin> = None;
    const KIND: ElementKind = T::KIND;
}
