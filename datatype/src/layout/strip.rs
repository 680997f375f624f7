//! The innermost loops of packing: equal blocks at a constant stride.
//!
//! Gaps between blocks are neither read nor written, since another thread may own them.

use std::mem::MaybeUninit;
use std::ptr;

use rankwise_memory::{copy, prefetch};

/// Moves one block to (`PACK`) or from `packed`. Bools are written as 0 or 1.
///
/// # Safety
/// `len` bytes at `address` and at `packed` are valid for the move and do not overlap.
#[inline(always)]
pub(crate) unsafe fn move_block<const PACK: bool>(
    address: usize,
    packed: *mut u8,
    len: usize,
    bools: bool,
) {
    let memory: *mut u8 = ptr::with_exposed_provenance_mut(address);
    // SAFETY: the caller's two ranges.
    unsafe {
        if PACK {
            copy(memory, packed, len);
        } else if bools {
            (0..len).for_each(|at| memory.add(at).write(u8::from(packed.add(at).read() != 0)));
        } else {
            copy(packed, memory, len);
        }
    }
}

/// `count` blocks of `len` bytes, `stride` apart in memory and `step` apart when packed.
#[derive(Clone, Copy)]
pub(super) struct Strip {
    pub address: usize,
    pub stride: isize,
    pub packed: *mut u8,
    pub step: usize,
    pub count: usize,
    pub len: usize,
    pub bools: bool,
}

impl Strip {
    /// Moves every block, with a loop made for the blocks' size.
    ///
    /// # Safety
    /// That of [`move_block`], for each block.
    pub unsafe fn transfer<const PACK: bool>(self) {
        // SAFETY: each arm moves exactly `len` bytes of each of the caller's blocks.
        unsafe {
            match self.len {
                _ if self.bools && !PACK => self.blocks::<PACK>(),
                1 => self.words::<PACK, u8>(),
                2 => self.words::<PACK, u16>(),
                4 => self.words::<PACK, u32>(),
                8 => self.words::<PACK, u64>(),
                16 => self.words::<PACK, [u64; 2]>(),
                3 => self.both_ends::<PACK, 2>(),
                5..8 => self.both_ends::<PACK, 4>(),
                9..16 => self.both_ends::<PACK, 8>(),
                17..=32 => self.both_ends::<PACK, 16>(),
                33..=64 => self.both_ends::<PACK, 32>(),
                65..=128 => self.both_ends::<PACK, 64>(),
                _ => self.blocks::<PACK>(),
            }
        }
    }

    #[inline(always)]
    fn each(self, mut visit: impl FnMut(usize, *mut u8)) {
        let (mut address, mut packed) = (self.address, self.packed);
        for _ in 0..self.count {
            visit(address, packed);
            address = address.wrapping_add_signed(self.stride);
            packed = packed.wrapping_add(self.step);
        }
    }

    unsafe fn blocks<const PACK: bool>(self) {
        // SAFETY: the caller's blocks.
        self.each(|address, packed| unsafe {
            move_block::<PACK>(address, packed, self.len, self.bools)
        });
    }

    /// Moves blocks of `N` to `2 * N` bytes as two overlapping pieces of constant size.
    #[inline(always)]
    unsafe fn both_ends<const PACK: bool, const N: usize>(self) {
        let last = self.len - N;
        // SAFETY: both pieces lie inside the block.
        self.each(|address, packed| unsafe {
            move_block::<PACK>(address, packed, N, false);
            move_block::<PACK>(address + last, packed.add(last), N, false);
        });
    }

    /// Moves blocks of one `W`. Where they are packed side by side, a group's loads all go before
    /// its stores, and share one turn of the loop.
    #[inline(always)]
    unsafe fn words<const PACK: bool, W: Copy>(mut self) {
        const GROUP: usize = 8;
        const AHEAD: usize = 16 * GROUP;
        #[cfg(target_arch = "x86_64")]
        if const { matches!(size_of::<W>(), 4 | 8) }
            && self.step == size_of::<W>()
            && self.count >= 32
        {
            let memory = ptr::with_exposed_provenance_mut(self.address);
            // SAFETY: the caller's blocks.
            let done = unsafe {
                super::interleaved::transfer::<PACK, W>(
                    memory,
                    self.stride,
                    self.packed,
                    self.count,
                )
            };
            self.address = self.address.wrapping_add_signed(done as isize * self.stride);
            self.packed = self.packed.wrapping_add(done * self.step);
            self.count -= done;
        }
        if self.step == size_of::<W>() {
            let (stride, count) = (self.stride, self.count / GROUP);
            let groups = Strip {
                stride: stride.wrapping_mul(GROUP as isize),
                step: GROUP * self.step,
                count,
                ..self
            };
            groups.each(|address, packed| {
                let first: *mut MaybeUninit<W> = ptr::with_exposed_provenance_mut(address);
                let word = |index: usize| {
                    first.wrapping_byte_offset((index as isize).wrapping_mul(stride))
                };
                let packed = packed.cast::<[MaybeUninit<W>; GROUP]>();
                // Small loads and stores fill the processor's window before it looks far ahead.
                prefetch::<false>(packed.cast::<u8>().wrapping_add(AHEAD * size_of::<W>()));
                for half in [0, GROUP / 2] {
                    prefetch::<false>(word(AHEAD + half).cast());
                }
                // SAFETY: these are `GROUP` consecutive blocks of the strip.
                unsafe {
                    if PACK {
                        packed.write_unaligned(std::array::from_fn(|index| {
                            word(index).read_unaligned()
                        }));
                    } else {
                        let words = packed.read_unaligned();
                        (0..GROUP).for_each(|index| word(index).write_unaligned(words[index]));
                    }
                }
            });
            self.address = self.address.wrapping_add(count.wrapping_mul(groups.stride as usize));
            self.packed = self.packed.wrapping_add(count * groups.step);
            self.count %= GROUP;
        }
        // SAFETY: a block is one `W`.
        self.each(|address, packed| unsafe {
            move_block::<PACK>(address, packed, size_of::<W>(), false)
        });
    }
}
