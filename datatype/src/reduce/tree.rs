//! The binomial tree over more operands than one step takes, a cache-sized block at a time.
//!
//! Every function here has the safety rule of [`Reducer::reduce`](super::Reducer::reduce).

use std::mem::MaybeUninit;
use std::{ptr, slice};

use smallvec::SmallVec;

use super::CustomFn;
use super::kernel::{FAN_IN, Kernel};

/// Bytes of a kernel's partial result. [`FAN_IN`] of them fit the first-level cache.
const KERNEL_BLOCK: usize = 2048;
/// Bytes that a user's function gets in one call, unless one element is larger.
const CUSTOM_BLOCK: usize = 8192;

/// The whole elements that fit `limit` bytes, and at least one, in bytes.
fn block_of(element: usize, limit: usize) -> usize {
    (limit / element).max(1) * element
}

/// Reduces more than [`FAN_IN`] operands with a kernel.
pub(super) unsafe fn wide(
    kernel: Kernel,
    element: usize,
    operands: &[*const u8],
    into: *mut u8,
    bytes: usize,
) {
    let block = block_of(element, KERNEL_BLOCK);
    for at in (0..bytes).step_by(block) {
        // SAFETY: a block of the caller's bytes.
        unsafe { wide_block(kernel, operands, at, into.add(at), block.min(bytes - at)) }
    }
}

/// Aligned groups of a power of [`FAN_IN`] operands are subtrees, and the tree over their results
/// is the rest of the tree.
unsafe fn wide_block(kernel: Kernel, operands: &[*const u8], at: usize, into: *mut u8, len: usize) {
    let mut partials = [const { MaybeUninit::<[u8; KERNEL_BLOCK]>::uninit() }; FAN_IN];
    let mut results = [ptr::null(); FAN_IN];
    let groups = operands.chunks(FAN_IN.pow((operands.len() - 1).ilog(FAN_IN)));
    let count = groups.len();
    // SAFETY: each partial holds `len` bytes, and only the last step writes `into`.
    unsafe {
        for ((group, partial), result) in groups.zip(&mut partials).zip(&mut results) {
            let partial = partial.as_mut_ptr().cast();
            *result = match group {
                [only] => only.add(at),
                _ => {
                    wide_block(kernel, group, at, partial, len);
                    partial
                }
            };
        }
        kernel(&results[..count], into, len);
    }
}

/// Reduces two or more operands with a user's function.
pub(super) unsafe fn custom(
    function: &CustomFn,
    element: usize,
    operands: &[*const u8],
    into: *mut u8,
    bytes: usize,
) {
    let block = block_of(element, CUSTOM_BLOCK.min(bytes));
    // The result starts as a copy of the last operand, which would destroy any other.
    let staged = operands[..operands.len() - 1].contains(&into.cast_const());
    let partials = (operands.len() - 1).ilog2() as usize + usize::from(staged);
    // In units of `u128`, so that C functions find their elements aligned.
    let room = block.next_multiple_of(size_of::<u128>());
    let mut scratch = SmallVec::<u128, 64>::with_capacity(partials * room / size_of::<u128>());
    let tree = CustomTree { function, room };
    let scratch = scratch.as_mut_ptr().cast::<u8>();
    for at in (0..bytes).step_by(block) {
        let len = block.min(bytes - at);
        // SAFETY: a block of the caller's bytes, with a partial for each level of left subtrees.
        unsafe {
            if staged {
                tree.evaluate(operands, at, len, scratch, scratch.add(room));
                rankwise_memory::copy(scratch, into.add(at), len);
            } else {
                tree.evaluate(operands, at, len, into.add(at), scratch);
            }
        }
    }
}

struct CustomTree<'a> {
    function: &'a CustomFn,
    /// Bytes from one partial result to the next.
    room: usize,
}

impl CustomTree<'_> {
    /// Writes the result to `into`, which is the last operand or none of them. `spare` has room
    /// for log2(operands - 1) partial results.
    unsafe fn evaluate(
        &self,
        operands: &[*const u8],
        at: usize,
        len: usize,
        into: *mut u8,
        spare: *mut u8,
    ) {
        // SAFETY: a left subtree is done after the right one, and needs one partial fewer than this.
        unsafe {
            if let [only] = operands {
                return rankwise_memory::copy(only.add(at), into, len);
            }
            let (left, right) = operands.split_at(1 << (operands.len() - 1).ilog2());
            self.evaluate(right, at, len, into, spare);
            let left = match left {
                [only] => only.add(at),
                _ => {
                    self.evaluate(left, at, len, spare, spare.add(self.room));
                    spare
                }
            };
            (self.function)(slice::from_raw_parts(left, len), slice::from_raw_parts_mut(into, len));
        }
    }
}
