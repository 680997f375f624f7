//! Walks any packed range of a plan, moving its bytes to or from a packed buffer.
//!
//! Every function here has one safety rule: the blocks of the range, displaced by `base`, and as
//! many bytes at `packed` are valid for the move's direction and do not overlap. `PACK` is true
//! for the direction from blocks to packed bytes.

use super::plan::{Axis, Content, Leaf, List, Plan};
use super::strip::{Strip, move_block};

/// Lists this short, such as a struct's fields, move field by field across many elements.
const FEW_FIELDS: usize = 16;
/// Few enough elements that they stay in the first-level cache from field to field.
const BATCH: usize = 64;

impl Plan {
    /// Moves packed bytes `at..at + len`.
    ///
    /// # Safety
    /// The module's rule.
    pub unsafe fn transfer<const PACK: bool>(
        &self,
        base: usize,
        at: usize,
        packed: *mut u8,
        len: usize,
    ) {
        // SAFETY: the caller's range.
        unsafe {
            nest::<PACK>(
                &self.axes,
                &self.leaf,
                base.wrapping_add_signed(self.offset),
                at,
                packed,
                len,
            )
        }
    }
}

unsafe fn nest<const PACK: bool>(
    axes: &[Axis],
    leaf: &Leaf,
    base: usize,
    at: usize,
    packed: *mut u8,
    len: usize,
) {
    // SAFETY: each call moves one piece of the caller's range, at its place in `packed`.
    unsafe {
        let Some((&Axis { stride, step }, inner)) = axes.split_last() else {
            return match leaf {
                Leaf::Block { bools } => {
                    move_block::<PACK>(base.wrapping_add(at), packed, len, *bools)
                }
                Leaf::List(list) => entries::<PACK>(list, base, at, packed, len),
            };
        };
        let after =
            |base: usize, steps: usize| base.wrapping_add(steps.wrapping_mul(stride as usize));
        let (skipped, inside) = if at == 0 { (0, 0) } else { (at / step, at % step) };
        let (mut base, mut packed, mut len) = (after(base, skipped), packed, len);
        if inside > 0 {
            let head = len.min(step - inside);
            nest::<PACK>(inner, leaf, base, inside, packed, head);
            (base, packed, len) = (after(base, 1), packed.add(head), len - head);
        }
        let (count, tail) = (len / step, len % step);
        match (inner, leaf) {
            ([], &Leaf::Block { bools }) => {
                Strip { address: base, stride, packed, step, count, len: step, bools }
                    .transfer::<PACK>();
            }
            ([], Leaf::List(list))
                if list.flat && list.entries.len() <= FEW_FIELDS && count > 1 =>
            {
                for first in (0..count).step_by(BATCH) {
                    for entry in &list.entries {
                        let strip = Strip {
                            address: after(base, first).wrapping_add_signed(entry.offset),
                            stride,
                            packed: packed.add(first * step + entry.start),
                            step,
                            count: BATCH.min(count - first),
                            len: entry.len,
                            bools: matches!(entry.content, Content::Block { bools: true }),
                        };
                        strip.transfer::<PACK>();
                    }
                }
            }
            _ => {
                for index in 0..count {
                    nest::<PACK>(
                        inner,
                        leaf,
                        after(base, index),
                        0,
                        packed.add(index * step),
                        step,
                    );
                }
            }
        }
        if tail > 0 {
            nest::<PACK>(inner, leaf, after(base, count), 0, packed.add(count * step), tail);
        }
    }
}

/// Recurses only into axes, and into lists that hold at most half of the range. Either halves a
/// size, so the stack stays shallow however deeply lists nest.
unsafe fn entries<const PACK: bool>(
    list: &List,
    base: usize,
    at: usize,
    packed: *mut u8,
    len: usize,
) {
    let mut largest = Some((list, base, at, packed, len));
    while let Some((list, base, at, packed, total)) = largest.take() {
        let end = at + total;
        for entry in list.entries_from(at).iter().take_while(|entry| entry.start < end) {
            let from = at.max(entry.start);
            let (inside, len) = (from - entry.start, end.min(entry.start + entry.len) - from);
            let base = base.wrapping_add_signed(entry.offset);
            // SAFETY: this is the entry's share of the caller's range.
            unsafe {
                let packed = packed.add(from - at);
                match &entry.content {
                    Content::Nested(plan) => match &plan.leaf {
                        Leaf::List(list) if plan.axes.is_empty() && len > total / 2 => {
                            let base = base.wrapping_add_signed(plan.offset);
                            largest = Some((list, base, inside, packed, len));
                        }
                        _ => plan.transfer::<PACK>(base, inside, packed, len),
                    },
                    // A gather of single numbers would spend its time calling `memcpy`.
                    Content::Block { bools: false } if len == 8 => {
                        move_block::<PACK>(base.wrapping_add(inside), packed, 8, false)
                    }
                    Content::Block { bools: false } if len == 4 => {
                        move_block::<PACK>(base.wrapping_add(inside), packed, 4, false)
                    }
                    Content::Block { bools } => {
                        move_block::<PACK>(base.wrapping_add(inside), packed, len, *bools)
                    }
                }
            }
        }
    }
}
