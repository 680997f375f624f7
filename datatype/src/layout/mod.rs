//! Layouts: MPI's derived datatypes.
//!
//! A layout is kept as three independent things: its [`Bounds`], the [`Plan`] of where its bytes
//! lie, and the [`Sequence`] of their types. Lists may nest to any depth, so nothing here recurses
//! once for each level.

mod bounds;
mod construct;
mod cursor;
mod error;
#[cfg(target_arch = "x86_64")]
mod interleaved;
mod plan;
mod sequence;
mod strip;
mod transfer;

use std::sync::Arc;
use std::{fmt, iter};

pub use construct::Order;
pub(crate) use cursor::BlockCursor;
pub use error::LayoutError;
pub(crate) use strip::move_block;

use crate::{Primitive, Signature};
use bounds::Bounds;
use plan::Plan;
use sequence::RunCursor;
pub(crate) use sequence::Sequence;

/// A list of primitives and their displacements from a base address: MPI's derived datatype.
///
/// Cloning is cheap, and a regular shape takes the same memory whatever its counts.
#[derive(Clone)]
pub struct Layout(Arc<Compiled>);

struct Compiled {
    bounds: Bounds,
    plan: Plan,
    /// As many copies of `plan`, an extent apart, as a buffer can hold, so that a buffer of any
    /// count needs no plan of its own.
    tiled: Plan,
    sequence: Sequence,
}

impl Layout {
    fn compile(bounds: Bounds, plan: Plan, sequence: Sequence) -> Layout {
        let most = (isize::MAX as usize).checked_div(plan.size).unwrap_or(0);
        let tiled = plan.clone().repeat(most, bounds.extent());
        Layout(Arc::new(Compiled { bounds, plan, tiled, sequence }))
    }

    /// Its packed bytes (`MPI_Type_size`).
    #[inline]
    pub fn size(&self) -> usize {
        self.0.bounds.size
    }

    /// Its lower bound.
    pub fn lb(&self) -> isize {
        self.0.bounds.outer.unwrap_or_default().low
    }

    /// The distance in bytes between consecutive copies of it. Resizing can make it negative.
    #[inline]
    pub fn extent(&self) -> isize {
        self.0.bounds.extent()
    }

    /// The displacement of its lowest byte of data.
    pub fn true_lb(&self) -> isize {
        self.0.bounds.data.unwrap_or_default().low
    }

    /// The distance from its lowest byte of data to just past its highest.
    pub fn true_extent(&self) -> isize {
        self.0.bounds.data.map_or(0, |span| span.high - span.low)
    }

    /// The one primitive that it is made of, unless it is mixed or empty.
    pub fn uniform(&self) -> Option<Primitive> {
        match self.0.sequence {
            Sequence::Uniform(primitive) if self.size() > 0 => Some(primitive),
            _ => None,
        }
    }

    /// The signature of one copy.
    pub fn signature(&self) -> Signature {
        self.0.sequence.signature(0, self.size())
    }

    /// How many primitives the first `bytes` packed bytes of consecutive copies hold
    /// (`MPI_Get_elements`), or `None` if they end inside one.
    pub fn primitives_in(&self, bytes: usize) -> Option<usize> {
        if self.size() == 0 {
            return (bytes == 0).then_some(0);
        }
        let (count, left) = self.0.sequence.primitives_in(bytes);
        (left == 0).then_some(count)
    }

    /// The type sequence of one copy, as the longest runs of (primitive, count).
    pub fn runs(&self) -> impl Iterator<Item = (Primitive, usize)> + '_ {
        let (mut at, mut runs) = (0, RunCursor::new(&self.0.sequence));
        iter::from_fn(move || {
            let start = at;
            let mut found = None;
            while at < self.size() {
                let (primitive, len) = runs.find_run(at);
                if *found.get_or_insert(primitive) != primitive {
                    break;
                }
                at += len.min(self.size() - at);
            }
            found.map(|primitive| (primitive, (at - start) / primitive.size()))
        })
    }

    /// The memory of one copy in packing order, as the longest blocks of (displacement, bytes).
    pub fn blocks(&self) -> impl Iterator<Item = (isize, usize)> + '_ {
        let (mut at, mut blocks) = (0, BlockCursor::new(&self.0.plan));
        iter::from_fn(move || {
            let run = (at < self.size()).then(|| blocks.find_run(at, self.size() - at))?;
            at += run.len;
            Some((run.offset, run.len))
        })
    }

    /// The memory of one copy in packing order, as rows of equal blocks: (first displacement, bytes
    /// of a block, stride in bytes, count). A regular row takes constant time. Blocks may touch.
    pub fn strips(&self) -> impl Iterator<Item = (isize, usize, isize, usize)> + '_ {
        let (mut at, mut blocks) = (0, BlockCursor::new(&self.0.plan));
        iter::from_fn(move || {
            let (block, stride, count) = (at < self.size()).then(|| blocks.find_strip(at))?;
            at += block.len * count;
            Some((block.offset, block.len, stride, count))
        })
    }

    /// The memory of one copy in packing order, as blocks of (displacement, primitive, bytes).
    pub(crate) fn typed_blocks(&self) -> impl Iterator<Item = (isize, Primitive, usize)> + '_ {
        let (mut at, mut blocks) = (0, BlockCursor::new(&self.0.plan));
        let mut runs = RunCursor::new(&self.0.sequence);
        iter::from_fn(move || {
            let block = (at < self.size()).then(|| blocks.find_block(at))?;
            let (primitive, run) = runs.find_run(at);
            let len = block.len.min(run);
            at += len;
            Some((block.offset, primitive, len))
        })
    }

    /// Whether every block's displacement is a multiple of `size`, a power of two.
    pub(crate) fn is_aligned_to(&self, size: usize) -> bool {
        self.0.plan.grain().is_multiple_of(size)
    }

    /// The packed bytes of `count` copies, if they and the copies' bounds fit.
    #[inline]
    pub(crate) fn size_of_copies(&self, count: usize) -> Result<usize, LayoutError> {
        if count == 1 || self.0.bounds.surely_holds(count) {
            return Ok(count * self.size());
        }
        Ok(self.0.bounds.repeat(count, self.extent())?.size)
    }

    /// The displacement and primitive of `count` copies, if they are one dense run.
    #[inline]
    pub(crate) fn dense_run(&self, count: usize) -> Option<(isize, Primitive)> {
        let plan = if count == 1 { &self.0.plan } else { &self.0.tiled };
        Some((plan.offset, self.uniform().filter(|_| plan.is_block())?))
    }

    /// The plan of any number of consecutive copies.
    pub(crate) fn tiled(&self) -> &Plan {
        &self.0.tiled
    }

    pub(crate) fn sequence(&self) -> &Sequence {
        &self.0.sequence
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let contents = self.signature().describe(self.size());
        write!(f, "Layout({contents}, lb {}, extent {})", self.lb(), self.extent())
    }
}
