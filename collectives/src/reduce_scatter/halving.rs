//! Recursive-halving reduce-scatter: ceil(log2 p) + 1 rounds, about p n bytes in all.
//!
//! Nearest partners swap halves first, which follows the order of reduction and keeps the largest
//! messages within a host. Ranks form clusters by the binary digits of p. Each cluster halves on
//! its own and hands its slices to the next larger, as the tree joins them. That leaves the
//! slices with the first cluster in bit-reversed order, and a last round takes blocks home.

use std::ops::Range;

use crate::build::*;

pub const HALVING: Algorithm =
    Algorithm::new("recursive_halving", cost!(|p, n| log(2, p) + 1, (p + log(2, p) + 2) * n), plan);

fn plan(b: &mut Builder) {
    let ((blocks, input, output), world) = (super::buffers(b), b.world());
    let halving = Halving::new(&world);
    // A slice is one or two whole blocks.
    let first = |slice: usize| (slice * world.size).div_ceil(halving.slices);
    let owners = |slice| first(slice)..first(slice + 1);
    let slices = Partition::ragged((0..halving.slices).map(|slice| blocks.bytes(owners(slice))));
    let work = b.scratch(input.len);
    let result = halving.reduce(b, &slices, input, work);
    b.wait();
    let mut own = None;
    if let Some(result) = result {
        let owners = owners(halving.share(world.me, halving.slices).start);
        for owner in owners.clone() {
            let block = blocks.within(result, owners.start, owner..owner + 1);
            if owner == world.me { own = Some(block) } else { b.send(block, owner) }
        }
    }
    halving.fetch(b, world.me * halving.slices / world.size, own, output);
}

/// One member's part in recursive halving and in its reverse.
pub struct Halving<'a> {
    group: &'a Group,
    /// How many slices the vector must be cut into: the size of the first cluster.
    pub slices: usize,
    cluster: Range<usize>,
    /// This member's place in its cluster.
    offset: usize,
}

/// The cluster of `member` among `size`.
fn cluster(size: usize, member: usize) -> Range<usize> {
    let len = 1 << (member ^ size).ilog2();
    member / len * len..(member / len + 1) * len
}

impl<'a> Halving<'a> {
    pub fn new(group: &'a Group) -> Self {
        let cluster = cluster(group.size, group.me);
        let offset = group.me - cluster.start;
        Halving { group, slices: 1 << group.size.ilog2(), cluster, offset }
    }

    /// The slices left with the member at `offset` once subtrees of `width` have shared them out.
    fn share(&self, offset: usize, width: usize) -> Range<usize> {
        let index = offset.reverse_bits().unbounded_shr(usize::BITS - width.ilog2());
        let count = self.slices / width;
        index * count..(index + 1) * count
    }

    /// For each round of halving: the partner's member number, the slices kept and those given.
    fn swaps(&self) -> impl DoubleEndedIterator<Item = (usize, Range<usize>, Range<usize>)> {
        (0..self.cluster.len().ilog2()).map(|level| 1 << level).map(|bit| {
            let share = |offset| self.share(offset, 2 * bit);
            (self.group.me ^ bit, share(self.offset), share(self.offset ^ bit))
        })
    }

    /// The peer in the next smaller cluster whose share includes this member's.
    fn smaller(&self) -> Option<usize> {
        let Range { end, .. } = self.cluster;
        let next = (end < self.group.size).then(|| cluster(self.group.size, end))?;
        Some(self.group.peer(end + self.offset % next.len()))
    }

    /// The peers in the next larger cluster that divide this member's share, with their slices.
    fn larger(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let before = self.cluster.start.checked_sub(1);
        let next = before.map_or(0..0, |member| cluster(self.group.size, member));
        let offsets = (self.offset..next.len()).step_by(self.cluster.len());
        offsets.map(move |at| (self.group.peer(next.start + at), self.share(at, next.len())))
    }

    fn mine(&self) -> Range<usize> {
        self.share(self.offset, self.cluster.len())
    }

    /// Reduces `input` by way of `work`, which may be the same span. Returns the finished slice
    /// of a member of the first cluster.
    pub fn reduce(
        &self,
        b: &mut Builder,
        cut: &Partition,
        input: Span,
        work: Span,
    ) -> Option<Span> {
        let (me, mut partial) = (self.group.me, input);
        for (partner, kept, given) in self.swaps() {
            b.send(cut.run(partial, given), self.group.peer(partner));
            let pair = [me.min(partner), me.max(partner)].map(|member| self.group.peer(member));
            b.reduce_from(pair, cut.run(partial, kept.clone()), cut.run(work, kept));
            b.wait();
            partial = work;
        }
        let mine = cut.run(partial, self.mine());
        if let Some(peer) = self.smaller() {
            b.reduce([Operand::Local(mine), Operand::Peer(peer)], mine);
            b.wait();
        }
        self.larger().for_each(|(peer, slices)| b.send(cut.run(partial, slices), peer));
        (self.cluster.start == 0).then_some(mine)
    }

    /// Takes `into` from whoever finished `slice`: from `own` if that is this member.
    pub fn fetch(&self, b: &mut Builder, slice: usize, own: Option<Span>, into: Span) {
        // Reversing bits is its own inverse.
        let holder = self.share(slice, self.slices).start;
        match own {
            Some(own) if holder == self.group.me => b.copy(own, into),
            _ => b.recv(self.group.peer(holder), into),
        }
    }

    /// Gives every member all the finished slices of `work`, by the same paths in reverse.
    pub fn spread(&self, b: &mut Builder, cut: &Partition, work: Span) {
        self.larger().for_each(|(peer, slices)| b.recv(peer, cut.run(work, slices)));
        b.wait();
        b.multicast(cut.run(work, self.mine()), self.smaller());
        for (partner, kept, given) in self.swaps().rev() {
            b.send(cut.run(work, kept), self.group.peer(partner));
            b.recv(self.group.peer(partner), cut.run(work, given));
            b.wait();
        }
    }
}
