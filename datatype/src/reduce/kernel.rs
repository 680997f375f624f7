//! The loops of the built-in operators: up to eight operands in one pass over memory.
//!
//! Every function here has the safety rule of [`Kernel`].

use std::mem::MaybeUninit;
use std::sync::atomic::{Ordering, compiler_fence};

use rankwise_memory::prefetch;

/// The most operands that a [`Kernel`] takes.
pub(super) const FAN_IN: usize = 8;

/// Combines 2 to [`FAN_IN`] operands as the binomial tree.
///
/// # Safety
/// Each operand has `bytes` readable bytes. `into` has as many writable ones, and is exactly an
/// operand or overlaps none.
pub(super) type Kernel = unsafe fn(operands: &[*const u8], into: *mut u8, bytes: usize);

/// One operator on one type.
pub(super) trait Combine {
    /// An element in its packed form: it has no padding, and any bits are valid.
    type Lane: Copy;
    /// Whether it takes so many instructions that the processor looks too few lines ahead.
    const LONG: bool = false;

    fn combine(left: Self::Lane, right: Self::Lane) -> Self::Lane;
}

/// Bytes of each operand in one turn of the vector loop.
pub(super) const CHUNK: usize = 128;
/// Bytes of a vector that every CPU has.
const NARROW: usize = 16;
/// How many bytes early the operands of a long operator are asked for.
const AHEAD: usize = 1024;

/// A [`Kernel`] that takes an element at a time.
pub(super) unsafe fn scalar<C: Combine>(operands: &[*const u8], into: *mut u8, bytes: usize) {
    // SAFETY: the caller's.
    unsafe { elements::<C>(operands, into, 0, bytes / size_of::<C::Lane>()) }
}

/// A [`Kernel`] that uses the widest vectors of this CPU, for lanes that divide [`NARROW`].
pub(super) unsafe fn vector<C: Combine>(operands: &[*const u8], into: *mut u8, bytes: usize) {
    // SAFETY: the caller's.
    unsafe {
        match *operands {
            [left, right] if bytes < CHUNK => short_pair::<C>([left, right], into, bytes),
            _ => chunks_and_rest::<C>(operands, into, bytes),
        }
    }
}

/// The commonest small reduction, with no call and no question about the CPU.
#[inline(always)]
unsafe fn short_pair<C: Combine>(operands: [*const u8; 2], into: *mut u8, bytes: usize) {
    let (pieces, lane) = (bytes / NARROW, size_of::<C::Lane>());
    // SAFETY: the pieces and the elements after them divide the caller's bytes.
    unsafe {
        fused::<C, 2, NARROW>(operands, into, pieces);
        for index in pieces * NARROW / lane..bytes / lane {
            into.cast::<C::Lane>().add(index).write_unaligned(tree::<C>(&operands, index));
            compiler_fence(Ordering::SeqCst);
        }
    }
}

#[inline(never)]
unsafe fn chunks_and_rest<C: Combine>(operands: &[*const u8], into: *mut u8, bytes: usize) {
    let (chunks, lane) = (bytes / CHUNK, size_of::<C::Lane>());
    // SAFETY: the chunks and the elements after them divide the caller's bytes.
    unsafe {
        if chunks > 0 {
            widest::<C>(operands, into, chunks);
        }
        elements::<C>(operands, into, chunks * CHUNK / lane, bytes / lane);
    }
}

#[inline(never)]
unsafe fn widest<C: Combine>(operands: &[*const u8], into: *mut u8, chunks: usize) {
    // SAFETY: the caller's, and the CPU has the features of the version that runs.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if x86::has_avx512() {
            return x86::avx512::<C>(operands, into, chunks);
        } else if is_x86_feature_detected!("avx2") {
            return x86::avx2::<C>(operands, into, chunks);
        }
        // SSE2 and NEON are part of their targets' baselines.
        whole_chunks::<C>(operands, into, chunks);
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{Combine, whole_chunks};

    #[inline]
    pub fn has_avx512() -> bool {
        is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
    }

    #[target_feature(enable = "avx512bw,avx512dq,avx512vl")]
    pub unsafe fn avx512<C: Combine>(operands: &[*const u8], into: *mut u8, chunks: usize) {
        // SAFETY: the caller's.
        unsafe { whole_chunks::<C>(operands, into, chunks) }
    }

    #[target_feature(enable = "avx2")]
    pub unsafe fn avx2<C: Combine>(operands: &[*const u8], into: *mut u8, chunks: usize) {
        // SAFETY: the caller's.
        unsafe { whole_chunks::<C>(operands, into, chunks) }
    }
}

/// Element `index` of the tree. Where the number of operands is known, no branch is left.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn tree<C: Combine>(operands: &[*const u8], index: usize) -> C::Lane {
    let (left, right) = operands.split_at(operands.len().min(4));
    // SAFETY: the caller's index is inside every operand.
    unsafe {
        let left = subtree::<C>(left, index);
        if right.is_empty() { left } else { C::combine(left, subtree::<C>(right, index)) }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn subtree<C: Combine>(operands: &[*const u8], index: usize) -> C::Lane {
    // SAFETY: the caller's index is inside every operand.
    let lane =
        |operand: *const u8| unsafe { operand.cast::<C::Lane>().add(index).read_unaligned() };
    match *operands {
        [a] => lane(a),
        [a, b] => C::combine(lane(a), lane(b)),
        [a, b, c] => C::combine(C::combine(lane(a), lane(b)), lane(c)),
        [a, b, c, d] => C::combine(C::combine(lane(a), lane(b)), C::combine(lane(c), lane(d))),
        _ => unreachable!("a kernel takes two to eight operands"),
    }
}

#[inline(never)]
pub(super) unsafe fn elements<C: Combine>(
    operands: &[*const u8],
    into: *mut u8,
    start: usize,
    end: usize,
) {
    for index in start..end {
        // SAFETY: the index is inside the caller's bytes, and is read before it is written.
        unsafe { into.cast::<C::Lane>().add(index).write_unaligned(tree::<C>(operands, index)) }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) unsafe fn whole_chunks<C: Combine>(
    operands: &[*const u8],
    into: *mut u8,
    chunks: usize,
) {
    // One loop for each count: with the choice inside the loop, float sums do not vectorise.
    macro_rules! for_counts {
        ($($count:literal)*) => {$(
            if let Ok(operands) = operands.try_into() {
                // SAFETY: the caller's.
                return unsafe { fused::<C, $count, CHUNK>(operands, into, chunks) };
            }
        )*};
    }
    for_counts!(2 3 4 5 6 7 8);
    unreachable!("a kernel takes two to eight operands");
}

#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn fused<C: Combine, const N: usize, const BYTES: usize>(
    operands: [*const u8; N],
    into: *mut u8,
    chunks: usize,
) {
    const { assert!(BYTES <= CHUNK && BYTES.is_multiple_of(size_of::<C::Lane>())) };
    let lanes = BYTES / size_of::<C::Lane>();
    for chunk in 0..chunks {
        if C::LONG {
            for operand in operands {
                let ahead = operand.wrapping_add(chunk * BYTES + AHEAD);
                prefetch::<false>(ahead);
                prefetch::<false>(ahead.wrapping_add(BYTES / 2));
            }
        }
        // Results gather in a local, which the compiler knows to overlap no operand. That lets it
        // keep them in vector registers although `into` may be an operand.
        let mut results = MaybeUninit::<[u128; CHUNK / 16]>::uninit();
        let results = results.as_mut_ptr().cast::<C::Lane>();
        // SAFETY: the lanes are inside the caller's bytes and `results`, and all operands'
        // are read before any is written.
        unsafe {
            for lane in 0..lanes {
                results.add(lane).write_unaligned(tree::<C>(&operands, chunk * lanes + lane));
            }
            into.add(chunk * BYTES).copy_from_nonoverlapping(results.cast(), BYTES);
        }
        // This emits nothing. It stops the compiler from vectorising across chunks, with gathers.
        compiler_fence(Ordering::SeqCst);
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::super::operators::{ComplexProduct, Min, Product, Sum};
    use super::*;
    use crate::f16;

    fn check<C: Combine>() {
        let mut versions: Vec<Kernel> = vec![whole_chunks::<C>];
        versions.extend(is_x86_feature_detected!("avx2").then_some(x86::avx2::<C> as Kernel));
        versions.extend(x86::has_avx512().then_some(x86::avx512::<C> as Kernel));
        let mut rng = fastrand::Rng::with_seed(1);
        // Floats made of these bytes are near 1, so no NaN arises.
        let data =
            [(); FAN_IN].map(|()| [(); 3 * CHUNK].map(|()| rng.u8(0x3e..0x41) | rng.u8(..) & 0x80));
        for count in 2..=FAN_IN {
            let operands: Vec<_> = data[..count].iter().map(|operand| operand.as_ptr()).collect();
            for version in &versions {
                let (mut expected, mut got) = ([0; 3 * CHUNK], [0; 3 * CHUNK]);
                // SAFETY: every buffer is three chunks, and the CPU has each version's features.
                unsafe {
                    scalar::<C>(&operands, expected.as_mut_ptr(), 3 * CHUNK);
                    version(&operands, got.as_mut_ptr(), 3);
                }
                assert_eq!(got, expected, "{count} operands");
            }
        }
    }

    #[test]
    fn every_instruction_set_of_this_cpu_gives_the_scalar_bits() {
        check::<Sum<f64>>();
        check::<Sum<f16>>();
        check::<Product<u8>>();
        check::<Min<f32>>();
        check::<ComplexProduct<f32>>();
    }
}
