//! Where a layout's packed bytes lie in memory, whatever their types.
//!
//! Displacements wrap: [`Bounds`](super::bounds::Bounds) has already shown that the true ones fit.

use std::sync::Arc;

use smallvec::SmallVec;

/// A nest of loops around a leaf.
#[derive(Clone)]
pub(crate) struct Plan {
    pub offset: isize,
    /// Packed bytes.
    pub size: usize,
    /// Innermost first.
    pub axes: SmallVec<Axis, 4>,
    pub leaf: Leaf,
}

/// One loop of two or more steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    /// Bytes of memory from one step to the next.
    pub stride: isize,
    /// Packed bytes in a step.
    pub step: usize,
}

#[derive(Clone)]
pub(crate) enum Leaf {
    /// Consecutive bytes: all of them bools, or none.
    Block {
        bools: bool,
    },
    List(Arc<List>),
}

/// Two or more irregular pieces, none empty.
pub(crate) struct List {
    pub entries: Vec<Entry>,
    /// Whether every entry is a block.
    pub flat: bool,
    grain: usize,
}

pub(crate) struct Entry {
    pub offset: isize,
    /// Packed bytes of the list before this entry.
    pub start: usize,
    pub len: usize,
    pub content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    Block { bools: bool },
    Nested(Box<Plan>),
}

impl Plan {
    pub fn block(size: usize, bools: bool) -> Plan {
        Plan { offset: 0, size, axes: SmallVec::new(), leaf: Leaf::Block { bools } }
    }

    pub fn shifted(mut self, by: isize) -> Plan {
        self.offset = self.offset.wrapping_add(by);
        self
    }

    /// `count` copies, `stride` bytes apart. The packed size must fit an `isize`.
    pub fn repeat(mut self, count: usize, stride: isize) -> Plan {
        if count == 0 || self.size == 0 {
            return Plan::block(0, false);
        }
        let carries_on = match self.axes.last() {
            Some(outer) => {
                outer.stride.checked_mul((self.size / outer.step) as isize) == Some(stride)
            }
            None => self.is_block() && stride == self.size as isize,
        };
        if count > 1 && !carries_on {
            self.axes.push(Axis { stride, step: self.size });
        }
        self.size *= count;
        self
    }

    /// The plans one after another, with touching blocks merged.
    pub fn join(plans: impl Iterator<Item = Plan>) -> Plan {
        let mut entries: Vec<Entry> = Vec::new();
        let mut size = 0;
        for plan in plans.filter(|plan| plan.size > 0) {
            let (offset, len) = (plan.offset, plan.size);
            let content = match plan.leaf {
                Leaf::Block { bools } if plan.axes.is_empty() => Content::Block { bools },
                _ => Content::Nested(Box::new(Plan { offset: 0, ..plan })),
            };
            match entries.last_mut() {
                Some(last)
                    if last.content.is_block_like(&content)
                        && last.offset.wrapping_add_unsigned(last.len) == offset =>
                {
                    last.len += len;
                }
                _ => entries.push(Entry { offset, start: size, len, content }),
            }
            size += len;
        }
        match entries.as_slice() {
            [] => Plan::block(0, false),
            [only] => only.plan(),
            [first, second, ..] => {
                let stride = second.offset.wrapping_sub(first.offset);
                let regular = entries.array_windows().all(|[a, b]| {
                    a.content.is_block_like(&b.content)
                        && a.len == b.len
                        && b.offset.wrapping_sub(a.offset) == stride
                });
                if regular {
                    return first.plan().repeat(entries.len(), stride);
                }
                let flat =
                    entries.iter().all(|entry| matches!(entry.content, Content::Block { .. }));
                let grain = entries.iter().fold(0, |grain, entry| grain | entry.plan().grain());
                let leaf = Leaf::List(Arc::new(List { entries, flat, grain }));
                Plan { offset: 0, size, axes: SmallVec::new(), leaf }
            }
        }
    }

    /// The steps left on the innermost axis after packed byte `at`, if one starts there and each
    /// is a block of `len` bytes, `stride` bytes after the last. Otherwise 0.
    pub fn count_repeats(&self, at: usize, len: usize, stride: usize) -> usize {
        let (Leaf::Block { .. }, [inner, outer @ ..]) = (&self.leaf, &self.axes[..]) else {
            return 0;
        };
        let size = outer.first().map_or(self.size, |axis| axis.step);
        let is_match = (inner.step, inner.stride as usize, at % len) == (len, stride, 0);
        if is_match { (size - at % size) / len - 1 } else { 0 }
    }

    pub fn is_block(&self) -> bool {
        self.axes.is_empty() && matches!(self.leaf, Leaf::Block { .. })
    }

    /// Whether it is plain to see that no `len` packed bytes are one run. Of any three blocks in a
    /// row, two are steps of the innermost axis, and those never touch.
    #[inline]
    pub fn has_no_run_of(&self, len: usize) -> bool {
        matches!((&self.leaf, self.axes.first()), (Leaf::Block { .. }, Some(axis)) if len > 2 * axis.step)
    }

    /// The bitwise or of every displacement and stride: a power of two that divides it divides
    /// every block's offset.
    pub fn grain(&self) -> usize {
        let leaf = match &self.leaf {
            Leaf::Block { .. } => 0,
            Leaf::List(list) => list.grain,
        };
        self.axes
            .iter()
            .fold(leaf | self.offset as usize, |grain, axis| grain | axis.stride as usize)
    }
}

impl List {
    /// The entry that holds packed byte `at`, and those after it.
    pub fn entries_from(&self, at: usize) -> &[Entry] {
        &self.entries[self.entries.partition_point(|entry| entry.start <= at) - 1..]
    }
}

impl Drop for List {
    /// Moves nested lists' entries to a work list, so that dropping does not recurse.
    fn drop(&mut self) {
        while !self.flat
            && let Some(entry) = self.entries.pop()
        {
            if let Content::Nested(plan) = entry.content
                && let Leaf::List(list) = plan.leaf
                && let Some(mut list) = Arc::into_inner(list)
            {
                self.entries.append(&mut list.entries);
            }
        }
    }
}

impl Entry {
    fn plan(&self) -> Plan {
        match &self.content {
            Content::Block { bools } => Plan::block(self.len, *bools),
            Content::Nested(plan) => Plan::clone(plan),
        }
        .shifted(self.offset)
    }
}

impl Content {
    fn is_block_like(&self, other: &Content) -> bool {
        matches!((self, other), (Content::Block { bools: a }, Content::Block { bools: b }) if a == b)
    }
}
