//! Arithmetic and order of single numbers, written without branches so that loops vectorise.

use crate::{bf16, f16};

/// A number that can be added and multiplied: integers wrap, floats round after each operation.
pub trait Ring: Copy {
    fn add(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn neg(self) -> Self;
}

/// A number in a total order, with -0 below +0, apart from NaNs.
pub trait Ranked: Copy {
    type Key: Ord;
    /// What a minimum or maximum with a NaN is. Being always the same, it leaves no trace of order.
    const NAN: Option<Self> = None;

    fn key(self) -> Self::Key;

    #[inline(always)]
    fn is_nan(self) -> bool {
        false
    }

    /// Whether it is a float's +0 or -0, whose keys differ.
    #[inline(always)]
    fn is_signed_zero(self) -> bool {
        false
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Ring for $type {
            #[inline(always)]
            fn add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn mul(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
            #[inline(always)]
            fn neg(self) -> Self {
                self.wrapping_neg()
            }
        }

        impl Ranked for $type {
            type Key = Self;

            #[inline(always)]
            fn key(self) -> Self {
                self
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

macro_rules! floats {
    ($($type:ty: $signed:ty, $widen:expr, $narrow:expr;)*) => {$(
        impl Ring for $type {
            #[inline(always)]
            fn add(self, other: Self) -> Self {
                $narrow($widen(self) + $widen(other))
            }
            #[inline(always)]
            fn mul(self, other: Self) -> Self {
                $narrow($widen(self) * $widen(other))
            }
            #[inline(always)]
            fn neg(self) -> Self {
                -self
            }
        }

        impl Ranked for $type {
            type Key = $signed;
            const NAN: Option<Self> = Some(<$type>::NAN);

            #[inline(always)]
            fn key(self) -> $signed {
                let bits = self.to_bits() as $signed;
                bits ^ ((bits >> (<$signed>::BITS - 1)) & <$signed>::MAX)
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                <$type>::is_nan(self)
            }

            #[inline(always)]
            fn is_signed_zero(self) -> bool {
                self.to_bits() << 1 == 0
            }
        }
    )*};
}

// An f32 has over twice the digits of either half type, so rounding through it rounds correctly.
floats! {
    f16: i16, widen_f16, narrow_f16;
    bf16: i16, widen_bf16, narrow_bf16;
    f32: i32, std::convert::identity, std::convert::identity;
    f64: i64, std::convert::identity, std::convert::identity;
}

// The conversions of the `half` crate branch, or test the CPU, for each value.

#[inline(always)]
fn widen_bf16(value: bf16) -> f32 {
    f32::from_bits(u32::from(value.to_bits()) << 16)
}

/// For the result of arithmetic on widened values, whose NaNs have no low bits to carry.
#[inline(always)]
fn narrow_bf16(value: f32) -> bf16 {
    let bits = value.to_bits();
    bf16::from_bits((bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16) as u16)
}

/// The difference between the exponent biases of f32 and f16, in an f32's exponent field.
const REBIAS: u32 = (127 - 15) << 23;
/// An f32 whose last digit is worth the smallest f16, so that adding it aligns a subnormal f16.
const ALIGN: f32 = 0.5;

#[inline(always)]
fn widen_f16(value: f16) -> f32 {
    let bits = u32::from(value.to_bits());
    let magnitude = bits & 0x7fff;
    let subnormal = (f32::from_bits(ALIGN.to_bits() | magnitude) - ALIGN).to_bits();
    let normal = (magnitude << 13) + if magnitude >= 0x7c00 { 2 * REBIAS } else { REBIAS };
    f32::from_bits((bits & 0x8000) << 16 | if magnitude < 0x0400 { subnormal } else { normal })
}

#[inline(always)]
fn narrow_f16(value: f32) -> f16 {
    let magnitude = value.abs().to_bits();
    let subnormal = (value.abs() + ALIGN).to_bits().wrapping_sub(ALIGN.to_bits());
    let rounded = magnitude.wrapping_sub(REBIAS).wrapping_add(0x0fff + (magnitude >> 13 & 1)) >> 13;
    let finite = if magnitude < REBIAS + (1 << 23) { subnormal } else { rounded.min(0x7c00) };
    let unsigned = if value.is_nan() { 0x7e00 } else { finite };
    f16::from_bits((value.to_bits() >> 16 & 0x8000 | unsigned) as u16)
}
