//! Finds the blocks of a plan by their packed offsets.

use smallvec::SmallVec;

use super::plan::{Content, Leaf, Plan};

/// Consecutive bytes of memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    pub offset: isize,
    pub len: usize,
    pub bools: bool,
}

/// Remembers its path through nested lists, so that a pass over all blocks takes linear time.
/// The packed offsets that it is given must not decrease, and must be below the plan's size.
pub(crate) struct BlockCursor<'a> {
    current: Level<'a>,
    /// The levels around `current`, outermost first.
    enclosing: SmallVec<Level<'a>, 4>,
}

/// One copy of a plan, with the displacement and the packed offset at which it lies.
#[derive(Clone, Copy)]
struct Level<'a> {
    plan: &'a Plan,
    base: isize,
    start: usize,
}

impl<'a> BlockCursor<'a> {
    #[inline]
    pub fn new(plan: &'a Plan) -> BlockCursor<'a> {
        BlockCursor { current: Level { plan, base: 0, start: 0 }, enclosing: SmallVec::new() }
    }

    /// The rest of the block that holds packed byte `at`.
    pub fn find_block(&mut self, at: usize) -> Block {
        while at - self.current.start >= self.current.plan.size {
            self.current = self.enclosing.pop().expect("the offset is inside the plan");
        }
        loop {
            let Level { plan, base, start } = self.current;
            let (mut offset, mut inside, mut size) =
                (base.wrapping_add(plan.offset), at - start, plan.size);
            for axis in plan.axes.iter().rev() {
                offset =
                    offset.wrapping_add(axis.stride.wrapping_mul((inside / axis.step) as isize));
                (inside, size) = (inside % axis.step, axis.step);
            }
            let bools = match &plan.leaf {
                Leaf::Block { bools } => *bools,
                Leaf::List(list) => {
                    let entry = &list.entries_from(inside)[0];
                    (offset, inside, size) =
                        (offset.wrapping_add(entry.offset), inside - entry.start, entry.len);
                    match &entry.content {
                        Content::Block { bools } => *bools,
                        Content::Nested(plan) => {
                            self.enclosing.push(self.current);
                            self.current = Level { plan, base: offset, start: at - inside };
                            continue;
                        }
                    }
                }
            };
            return Block {
                offset: offset.wrapping_add_unsigned(inside),
                len: size - inside,
                bools,
            };
        }
    }

    /// The block that starts at packed byte `at`, with the stride and the count of the equal
    /// blocks that it is the first of on the innermost axis.
    pub fn find_strip(&mut self, at: usize) -> (Block, isize, usize) {
        let block = self.find_block(at);
        let Level { plan, start, .. } = self.current;
        let stride = plan.axes.first().map_or(0, |axis| axis.stride);
        (block, stride, 1 + plan.count_repeats(at - start, block.len, stride as usize))
    }

    /// The longest run of consecutive memory that starts at packed byte `at` and has at most `limit`
    /// bytes. It counts as bools if any part of it is.
    pub fn find_run(&mut self, at: usize, limit: usize) -> Block {
        let mut run = self.find_block(at);
        while run.len < limit {
            let next = self.find_block(at + run.len);
            if next.offset != run.offset.wrapping_add_unsigned(run.len) {
                break;
            }
            run.len += next.len;
            run.bools |= next.bools;
        }
        Block { len: run.len.min(limit), ..run }
    }
}
