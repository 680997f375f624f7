//! Sums and products of `f16` and `bf16`, sixteen at a time, with AVX2 and F16C.
//!
//! The compiler does not find these instructions by itself. They round as the scalar code does.

use std::arch::x86_64::*;
use std::marker::PhantomData;

use super::kernel::{CHUNK, Combine, Kernel, elements, vector, whole_chunks};
use super::operators::{Product, Sum};
use crate::{Primitive, bf16, f16};

/// The kernel of a sum, or of a product if `PRODUCT`, if `primitive` is a half.
pub(super) fn kernel<const PRODUCT: bool>(primitive: Primitive) -> Option<Kernel> {
    Some(match (primitive, PRODUCT) {
        (Primitive::F16, false) => reduce::<Sum<f16>, Sixteen<f16, false>>,
        (Primitive::F16, true) => reduce::<Product<f16>, Sixteen<f16, true>>,
        (Primitive::Bf16, false) => reduce::<Sum<bf16>, Sixteen<bf16, false>>,
        (Primitive::Bf16, true) => reduce::<Product<bf16>, Sixteen<bf16, true>>,
        _ => return None,
    })
}

/// A [`Kernel`] for `One`, which takes whole chunks as `Many`.
unsafe fn reduce<One: Combine, Many: Combine>(operands: &[*const u8], into: *mut u8, bytes: usize) {
    let (chunks, lane) = (bytes / CHUNK, size_of::<One::Lane>());
    // SAFETY: the chunks and the elements after them divide the caller's bytes, and the CPU has
    // the features.
    unsafe {
        if chunks == 0 || !is_x86_feature_detected!("avx2") || !is_x86_feature_detected!("f16c") {
            return vector::<One>(operands, into, bytes);
        }
        with_features::<Many>(operands, into, chunks);
        elements::<One>(operands, into, chunks * CHUNK / lane, bytes / lane);
    }
}

#[target_feature(enable = "avx2,f16c")]
unsafe fn with_features<C: Combine>(operands: &[*const u8], into: *mut u8, chunks: usize) {
    // SAFETY: the caller's.
    unsafe { whole_chunks::<C>(operands, into, chunks) }
}

/// Sixteen `T`s as one lane. Only [`with_features`] may combine them.
struct Sixteen<T, const PRODUCT: bool>(PhantomData<T>);

#[inline]
#[target_feature(enable = "avx2")]
fn apply<const PRODUCT: bool>(left: __m256, right: __m256) -> __m256 {
    if PRODUCT { _mm256_mul_ps(left, right) } else { _mm256_add_ps(left, right) }
}

impl<const PRODUCT: bool> Combine for Sixteen<f16, PRODUCT> {
    type Lane = [__m128i; 2];
    const LONG: bool = true;

    #[inline(always)]
    fn combine([a, b]: Self::Lane, [c, d]: Self::Lane) -> Self::Lane {
        // SAFETY: this runs within `with_features`.
        unsafe { [eight_f16::<PRODUCT>(a, c), eight_f16::<PRODUCT>(b, d)] }
    }
}

#[inline]
#[target_feature(enable = "avx2,f16c")]
fn eight_f16<const PRODUCT: bool>(left: __m128i, right: __m128i) -> __m128i {
    let result = apply::<PRODUCT>(_mm256_cvtph_ps(left), _mm256_cvtph_ps(right));
    _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(result)
}

impl<const PRODUCT: bool> Combine for Sixteen<bf16, PRODUCT> {
    type Lane = __m256i;
    const LONG: bool = true;

    #[inline(always)]
    fn combine(left: __m256i, right: __m256i) -> __m256i {
        // SAFETY: this runs within `with_features`.
        unsafe { sixteen_bf16::<PRODUCT>(left, right) }
    }
}

/// A `bf16` is the top of an `f32`, so even and odd elements widen in place, with no shuffle.
#[inline]
#[target_feature(enable = "avx2")]
fn sixteen_bf16<const PRODUCT: bool>(left: __m256i, right: __m256i) -> __m256i {
    let evens = |pairs| _mm256_castsi256_ps(_mm256_slli_epi32::<16>(pairs));
    let odds = |pairs| _mm256_castsi256_ps(_mm256_and_si256(pairs, _mm256_set1_epi32(!0xffff)));
    let even = _mm256_castps_si256(apply::<PRODUCT>(evens(left), evens(right)));
    let odd = _mm256_castps_si256(apply::<PRODUCT>(odds(left), odds(right)));
    let kept = _mm256_blend_epi16::<0xaa>(_mm256_srli_epi32::<16>(even), odd);
    let cut = _mm256_blend_epi16::<0xaa>(even, _mm256_slli_epi32::<16>(odd));
    // The top bit of what is cut says to round up, but a tie leaves an even number as it is.
    let is_even = _mm256_andnot_si256(kept, _mm256_set1_epi16(1));
    _mm256_add_epi16(kept, _mm256_srli_epi16::<15>(_mm256_subs_epu16(cut, is_even)))
}

#[cfg(test)]
mod tests {
    use super::super::kernel::scalar;
    use super::super::number::Ranked;
    use super::*;

    fn check<C: Combine<Lane: Ranked>>(kernel: Option<Kernel>, from_bits: fn(u16) -> C::Lane) {
        let mut rng = fastrand::Rng::with_seed(1);
        // Every value, and a few more for the elements after the last chunk.
        let all = || (0..=u16::MAX).chain(1..6);
        let every: Vec<u16> = all().collect();
        let near: Vec<u16> = all().map(|bits| bits ^ rng.u16(..) & 0x83ff).collect();
        let any: Vec<u16> = all().map(|_| rng.u16(..)).collect();
        for operands in [&[&every, &near][..], &[&every, &any], &[&near, &every, &any]] {
            let operands: Vec<_> = operands.iter().map(|it| it.as_ptr().cast()).collect();
            let [expected, got] = [scalar::<C>, kernel.unwrap()].map(|kernel| {
                let mut into = vec![0u16; every.len()];
                // SAFETY: all the buffers are this long.
                unsafe { kernel(&operands, into.as_mut_ptr().cast(), 2 * every.len()) };
                into.into_iter().map(|bits| (!from_bits(bits).is_nan()).then_some(bits))
            });
            assert_eq!(expected.zip(got).position(|(a, b)| a != b), None);
        }
    }

    #[test]
    fn every_value_rounds_as_in_the_scalar_code() {
        check::<Sum<f16>>(kernel::<false>(Primitive::F16), f16::from_bits);
        check::<Product<f16>>(kernel::<true>(Primitive::F16), f16::from_bits);
        check::<Sum<bf16>>(kernel::<false>(Primitive::Bf16), bf16::from_bits);
        check::<Product<bf16>>(kernel::<true>(Primitive::Bf16), bf16::from_bits);
    }
}
