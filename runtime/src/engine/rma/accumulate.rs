//! Updating a window's elements atomically, for origins on its host and for its own engine alike.
//!
//! An element is guarded by the lock of the stripe in which it starts, so whole runs of elements
//! go through the vector kernels.

use std::ops::Range;

use rankwise_datatype::{RawBuffer, Reducer};
use rankwise_transport::Peer;

use super::update::MAX_ELEMENT;
use super::{ControlBlock, Operator, Update};
use crate::engine::constants::STRIPE_LEN;

/// One rank's part of a window, as this process reaches it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct WindowMemory {
    /// The exposed address of displacement 0.
    pub base: usize,
    pub control: ControlBlock,
}

/// The packed operands of an update, and where the previous contents go unless that is null.
#[derive(Clone, Copy)]
pub(crate) struct Operands {
    pub values: *const u8,
    pub previous: *mut u8,
}

impl Operands {
    #[inline(always)]
    fn skip(self, len: usize) -> Operands {
        let previous =
            if self.previous.is_null() { self.previous } else { self.previous.wrapping_add(len) };
        Operands { values: self.values.wrapping_add(len), previous }
    }
}

/// # Safety
/// `elements` has `len` bytes that nobody else updates, and `operands` has room for as many.
#[inline(always)]
unsafe fn apply(
    (update, reducer): (Update, &Option<Reducer>),
    elements: *mut u8,
    len: usize,
    operands: Operands,
) {
    let Operands { values, previous } = operands;
    // SAFETY: by this function's contract.
    unsafe {
        if !previous.is_null() {
            rankwise_memory::copy(elements, previous, len);
        }
        let get_bytes = |first: *const u8| std::slice::from_raw_parts(first, len);
        match (update.operator, reducer) {
            (_, Some(reducer)) => reducer.reduce(&[elements, values], elements, len),
            (Operator::Replace, _) => rankwise_memory::copy(values, elements, len),
            (Operator::CompareAndSwap, _) if get_bytes(elements) == get_bytes(values) => {
                rankwise_memory::copy(values.add(len), elements, len)
            }
            _ => {}
        }
    }
}

impl WindowMemory {
    /// Updates `len` bytes of consecutive `elements`.
    ///
    /// # Safety
    /// They are whole elements of this memory that all start in one stripe, and `operands` are valid
    /// for that many.
    #[inline(always)]
    pub unsafe fn update_run(
        &self,
        update: (Update, &Option<Reducer>),
        (elements, len): (*mut u8, usize),
        operands: Operands,
        caller: (Peer, &impl Fn(Peer) -> bool),
    ) {
        let stripe = (elements.addr() - self.base) / STRIPE_LEN;
        // SAFETY: by this function's contract, and the stripe's lock is held.
        self.control
            .with_stripe(stripe, caller, || unsafe { apply(update, elements, len, operands) })
    }

    /// Updates a packed `range` of `target`. `caller` is this rank in the job, and tells whether
    /// another has ended.
    ///
    /// # Safety
    /// `target` lies in this memory, the range is whole elements of it, and `operands` are valid
    /// for that many. A compare-and-swap has one element.
    #[inline(always)]
    pub unsafe fn accumulate(
        &self,
        update: Update,
        (target, mut range): (&RawBuffer, Range<usize>),
        mut operands: Operands,
        caller: (Peer, &impl Fn(Peer) -> bool),
    ) {
        let (element_len, reducer) = (update.element_len(), update.get_reducer());
        while !range.is_empty() {
            let (address, run_len) =
                target.find_run(range.start, range.len().min(STRIPE_LEN + MAX_ELEMENT));
            let offset = address - self.base;
            let stripe_rest = STRIPE_LEN - offset % STRIPE_LEN;
            let len = match run_len == range.len() && run_len <= stripe_rest {
                true => run_len,
                false => {
                    (run_len / element_len).min(stripe_rest.div_ceil(element_len)) * element_len
                }
            };
            let (update, first) =
                ((update, &reducer), std::ptr::with_exposed_provenance_mut(address));
            // SAFETY: by this function's contract, and each of these elements starts in the stripe.
            unsafe {
                match len {
                    0 => self.control.with_stripe(offset / STRIPE_LEN, caller, || {
                        apply_to_split_element(update, (target, range.start), operands)
                    }),
                    _ => self.update_run(update, (first, len), operands, caller),
                }
            }
            range.start += len.max(element_len);
            operands = operands.skip(len.max(element_len));
        }
    }
}

/// [`apply`] for one element with a gap in it, such as a `short` with an `int`.
#[inline(never)]
unsafe fn apply_to_split_element(
    update: (Update, &Option<Reducer>),
    (target, offset): (&RawBuffer, usize),
    operands: Operands,
) {
    let element = &mut [0; MAX_ELEMENT][..update.0.element_len()];
    // SAFETY: by the contract of `accumulate`.
    unsafe {
        target.pack(offset, element);
        apply(update, element.as_mut_ptr(), element.len(), operands);
        target.unpack(offset, element);
    }
}
