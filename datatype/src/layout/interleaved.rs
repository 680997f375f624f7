//! Packing one of two, three or four interleaved fields of 4 or 8 bytes, such as the real parts of
//! complex numbers or one colour of a grid, a vector at a time.
//!
//! Masked loads and stores do not touch the lanes that they leave out, so gaps stay unread.
//!
//! Every function here moves the first of `count` words and says how many. Its safety rule is that
//! all of them are valid for the move, apart in `memory` and side by side in `packed`.

use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};

use rankwise_memory::prefetch;

/// Moves words `W`, of 4 or 8 bytes, that lie `stride` bytes apart.
///
/// # Safety
/// The module's rule.
#[inline]
pub(super) unsafe fn transfer<const PACK: bool, W: Copy>(
    memory: *mut u8,
    stride: isize,
    packed: *mut u8,
    count: usize,
) -> usize {
    let word = size_of::<W>() as isize;
    // SAFETY: the caller's words.
    unsafe {
        match (stride / word, stride % word) {
            (2, 0) => fields::<PACK, W, 2, 0b0101_0101>(memory, packed, count),
            (3, 0) => fields::<PACK, W, 3, 0b0100_1001>(memory, packed, count),
            (4, 0) => fields::<PACK, W, 4, 0b0001_0001>(memory, packed, count),
            _ => 0,
        }
    }
}

#[inline]
unsafe fn fields<const PACK: bool, W: Copy, const FIELDS: usize, const LANES: u8>(
    memory: *mut u8,
    packed: *mut u8,
    count: usize,
) -> usize {
    // SAFETY: the caller's words, and the CPU has the features of the version that runs.
    unsafe {
        if size_of::<W>() == 8 && is_x86_feature_detected!("avx512f") {
            lines::<PACK, FIELDS, LANES>(memory.cast(), packed.cast(), count)
        } else if !PACK {
            scatter::<W, FIELDS>(memory.cast(), packed.cast(), count)
        } else if is_x86_feature_detected!("avx2") {
            gather::<W, FIELDS>(memory.cast(), packed.cast(), count)
        } else {
            0
        }
    }
}

/// How to gather a vector of packed words, in lanes of 4 bytes, from `FIELDS` loads. These are
/// placed so that no two fill the same lane, and so one shuffle orders them all.
struct Gathering<const FIELDS: usize> {
    /// Lanes from one load to the next.
    distance: usize,
    masks: [[i32; 8]; FIELDS],
    order: [i32; 8],
}

impl<const FIELDS: usize> Gathering<FIELDS> {
    /// For words of `width` lanes.
    const fn new(width: usize) -> Self {
        let distance = if FIELDS % 2 == 1 { 8 } else { 8 - width };
        let (mut masks, mut order, mut lane) = ([[0; 8]; FIELDS], [0; 8], 0);
        while lane < 8 {
            let source = lane / width * width * FIELDS + lane % width;
            let load = source / 8;
            masks[load][source - load * distance] = -1;
            order[lane] = (source - load * distance) as i32;
            lane += 1;
        }
        Gathering { distance, masks, order }
    }
}

#[target_feature(enable = "avx2")]
unsafe fn gather<W, const FIELDS: usize>(
    memory: *const i32,
    packed: *mut i32,
    count: usize,
) -> usize {
    let Gathering { distance, masks, order } =
        const { Gathering::<FIELDS>::new(if size_of::<W>() == 8 { 2 } else { 1 }) };
    // SAFETY: a vector is any eight lanes.
    let vector = |lanes| unsafe { transmute::<[i32; 8], __m256i>(lanes) };
    let each = size_of::<__m256i>() / size_of::<W>();
    // The last word is left, so that no load reaches past it: AMD does not promise that a lane
    // which is left out cannot fault.
    let turns = count.saturating_sub(1) / each;
    for turn in 0..turns {
        let mut words = _mm256_setzero_si256();
        for (load, mask) in masks.into_iter().enumerate() {
            let from = memory.wrapping_add(8 * FIELDS * turn + load * distance);
            // SAFETY: the mask selects only the caller's words.
            words = _mm256_or_si256(words, unsafe { _mm256_maskload_epi32(from, vector(mask)) });
        }
        let words = _mm256_permutevar8x32_epi32(words, vector(order));
        // SAFETY: these are `each` of the caller's words.
        unsafe { _mm256_storeu_si256(packed.add(8 * turn).cast(), words) };
    }
    turns * each
}

/// Stores words singly, at constant displacements: AVX2's masked stores are slower on AMD.
#[inline(never)]
unsafe fn scatter<W: Copy, const FIELDS: usize>(
    memory: *mut MaybeUninit<W>,
    packed: *const MaybeUninit<W>,
    count: usize,
) -> usize {
    const GROUP: usize = 16;
    const LINE: usize = 64;
    const AHEAD: usize = 8 * GROUP;
    for first in (0..count / GROUP).map(|group| group * GROUP) {
        let (apart, together) = (memory.wrapping_add(first * FIELDS), packed.wrapping_add(first));
        // Small stores fill the processor's window before it looks far ahead.
        for line in (0..GROUP).step_by(LINE / size_of::<W>()) {
            prefetch::<false>(together.wrapping_add(AHEAD + line).cast());
        }
        for line in (0..GROUP * FIELDS).step_by(LINE / size_of::<W>()) {
            prefetch::<false>(apart.wrapping_add(AHEAD * FIELDS + line).cast());
        }
        for index in 0..GROUP {
            // SAFETY: this is one of the caller's words.
            unsafe {
                let word = together.add(index).read_unaligned();
                apart.wrapping_add(index * FIELDS).write_unaligned(word);
            }
        }
    }
    count / GROUP * GROUP
}

/// `LANES` has a bit for every `FIELDS`th word of a vector.
#[target_feature(enable = "avx512f")]
unsafe fn lines<const PACK: bool, const FIELDS: usize, const LANES: u8>(
    memory: *mut i64,
    packed: *mut i64,
    count: usize,
) -> usize {
    let each = LANES.count_ones() as usize;
    let (front, turns) = ((1 << each) - 1, count / each);
    for turn in 0..turns {
        let (apart, together) =
            (memory.wrapping_add(turn * each * FIELDS), packed.wrapping_add(turn * each));
        // SAFETY: the masks select `each` of the caller's words on both sides.
        unsafe {
            if PACK {
                let words =
                    _mm512_maskz_compress_epi64(LANES, _mm512_maskz_loadu_epi64(LANES, apart));
                _mm512_mask_storeu_epi64(together, front, words);
            } else {
                prefetch::<false>(together.wrapping_add(128).cast());
                let words =
                    _mm512_maskz_expand_epi64(LANES, _mm512_maskz_loadu_epi64(front, together));
                _mm512_mask_storeu_epi64(apart, LANES, words);
            }
        }
    }
    turns * each
}

#[cfg(test)]
mod tests {
    use crate::{Datatype, Layout, RawBuffer};

    fn check<W: Datatype + From<u32> + PartialEq + std::fmt::Debug>(fields: usize, count: usize) {
        let layout = Layout::vector(count, 1, fields as isize, &W::layout()).unwrap();
        let numbers = 0..((count - 1) * fields + 1) as u32;
        let mut memory: Vec<W> = numbers.clone().map(W::from).collect();
        let buffer = RawBuffer::new(memory.as_mut_ptr().cast(), 1, &layout).unwrap();
        let (mut packed, bytes) = (vec![W::from(0); count], count * size_of::<W>());
        let mut other: Vec<W> = numbers.clone().step_by(fields).map(|it| W::from(!it)).collect();
        // SAFETY: the layout lies within `memory`, and the others have as many bytes.
        unsafe {
            RawBuffer::copy(&buffer, 0, &W::raw(packed.as_mut_ptr(), count), 0, bytes).unwrap();
            RawBuffer::copy(&W::raw(other.as_mut_ptr(), count), 0, &buffer, 0, bytes).unwrap();
        }
        assert_eq!(packed, Vec::from_iter(numbers.clone().step_by(fields).map(W::from)));
        let after = |it: u32| W::from(if it.is_multiple_of(fields as u32) { !it } else { it });
        assert_eq!(memory, Vec::from_iter(numbers.map(after)));
    }

    #[test]
    fn each_stride_moves_its_words_and_no_others() {
        for fields in 1..6 {
            for count in 31..66 {
                check::<u32>(fields, count);
                check::<u64>(fields, count);
            }
        }
    }
}
