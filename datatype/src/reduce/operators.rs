//! What each built-in operator does to two elements.

use std::cmp::Ordering;
use std::marker::PhantomData;

use super::kernel::Combine;
use super::number::{Ranked, Ring};

macro_rules! operator {
    ($(#[$doc:meta])* $name:ident<T: [$($bound:tt)*]> on $lane:ty, |$left:pat_param, $right:pat_param| $body:expr) => {
        $(#[$doc])*
        pub(super) struct $name<T>(PhantomData<T>);

        impl<T: Copy + $($bound)*> Combine for $name<T> {
            type Lane = $lane;

            #[inline(always)]
            fn combine($left: $lane, $right: $lane) -> $lane {
                $body
            }
        }
    };
}

/// An integer as a truth value.
pub(super) trait Truth: PartialEq + From<bool> {
    #[inline(always)]
    fn is_true(&self) -> bool {
        *self != Self::from(false)
    }
}

impl<T: PartialEq + From<bool>> Truth for T {}

operator!(Sum<T: [Ring]> on T, |a, b| a.add(b));
operator!(Product<T: [Ring]> on T, |a, b| a.mul(b));
operator!(Min<T: [Ranked]> on T, |a, b| unless_nan(a, b, if b.key() < a.key() { b } else { a }));
operator!(Max<T: [Ranked]> on T, |a, b| unless_nan(a, b, if b.key() > a.key() { b } else { a }));
operator!(And<T: [Truth]> on T, |a, b| T::from(a.is_true() & b.is_true()));
operator!(Or<T: [Truth]> on T, |a, b| T::from(a.is_true() | b.is_true()));
operator!(Xor<T: [Truth]> on T, |a, b| T::from(a.is_true() ^ b.is_true()));
operator!(BitAnd<T: [std::ops::BitAnd<Output = T>]> on T, |a, b| a & b);
operator!(BitOr<T: [std::ops::BitOr<Output = T>]> on T, |a, b| a | b);
operator!(BitXor<T: [std::ops::BitXor<Output = T>]> on T, |a, b| a ^ b);
operator!(
    /// Each product is rounded before it is added, so the bits are the same with and without FMA.
    ComplexProduct<T: [Ring]> on [T; 2],
    |[a, b], [c, d]| [a.mul(c).add(b.mul(d).neg()), a.mul(d).add(b.mul(c))]
);

#[inline(always)]
fn unless_nan<T: Ranked>(a: T, b: T, chosen: T) -> T {
    match T::NAN {
        Some(nan) if a.is_nan() | b.is_nan() => nan,
        _ => chosen,
    }
}

/// A value and its index, as they are packed.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub(super) struct Pair<T: Copy, I: Copy>(T, I);

/// Min-loc, or max-loc if `MAX`. A NaN beats every number, and the lowest index wins a tie.
pub(super) struct Locate<T, I, const MAX: bool>(PhantomData<(T, I)>);

impl<T: Ranked, I: Ranked, const MAX: bool> Combine for Locate<T, I, MAX> {
    type Lane = Pair<T, I>;

    #[inline]
    fn combine(left: Pair<T, I>, right: Pair<T, I>) -> Pair<T, I> {
        let (Pair(a, i), Pair(b, j)) = (left, right);
        let by_value = match (a.is_nan(), b.is_nan()) {
            _ if a.is_signed_zero() && b.is_signed_zero() => Ordering::Equal,
            (false, false) if MAX => b.key().cmp(&a.key()),
            (false, false) => a.key().cmp(&b.key()),
            (a, b) => b.cmp(&a),
        };
        let (value, index) = match by_value.then(i.key().cmp(&j.key())) {
            Ordering::Greater => (b, j),
            _ => (a, i),
        };
        Pair(unless_nan(a, b, value), index)
    }
}
