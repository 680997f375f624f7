//! Collects the steps of one plan, and finds the call's data in its buffers.

use super::compiler::{Compiler, Definition};
use super::{Group, Partition, Size, Span};
use crate::plan::{Instruction, Side};
use crate::{Buffer, Call, Kind, Operand, Plan, Region, Root, Step, Team};

/// The fields of a [`Call`] that a plan may depend on.
pub(crate) struct CallKey {
    pub kind: Kind,
    pub root: Root,
    pub exact: bool,
    pub in_place: bool,
}

/// The part of the message that one repetition of a pipeline's steps works on.
pub(crate) struct Segment {
    pub offset: Size,
    pub len: Size,
    /// The length of the call's largest segment. Scratch may depend on this, but not on `len`.
    pub max_len: Size,
}

impl Segment {
    /// This segment of a buffer that holds the whole message.
    pub fn slice(&self, whole: Span) -> Span {
        whole.part(self.offset, self.len)
    }
}

/// A plan under construction. It drops steps that would do nothing in every call.
pub(crate) struct Builder<'a> {
    pub team: &'a Team,
    pub call: CallKey,
    steps: Vec<Step<Region>>,
    scratch: Size,
    compiler: Compiler,
    skips_empty: bool,
    /// Whether the steps repeat, so that a wait at either end separates two segments.
    is_pipeline: bool,
}

impl<'a> Builder<'a> {
    pub fn new(team: &'a Team, call: &Call) -> Self {
        let Call { kind, root, exact, in_place, .. } = *call;
        Builder {
            team,
            call: CallKey { kind, root, exact, in_place },
            steps: Vec::new(),
            scratch: Size::ZERO,
            compiler: Compiler::new(),
            skips_empty: false,
            is_pipeline: false,
        }
    }

    pub fn finish(mut self, algorithm: &'static str) -> Plan {
        self.steps.pop_if(|step| *step == Step::Wait && !self.is_pipeline);
        self.steps.shrink_to_fit();
        let scratch = self.compiler.compile_size(self.scratch);
        Plan {
            algorithm,
            reduces: self.steps.iter().any(|step| matches!(step, Step::Reduce { .. })),
            steps: self.steps,
            skips_empty: self.skips_empty,
            program: self.compiler.into_program(),
            scratch,
        }
    }

    /// The caller's whole group.
    pub fn world(&self) -> Group {
        Group::first(self.team.size, self.team.rank)
    }

    /// The call's root, or rank 0 if it has none.
    pub fn root(&self) -> usize {
        if let Root::Rank(root) = self.call.root { root } else { 0 }
    }

    /// An input of `len` bytes, which a call in place has at the front of its output.
    pub fn input(&self, len: Size) -> Span {
        if self.call.in_place { Span::output(len) } else { Span::input(len) }
    }

    /// The input and output of a call on whole vectors.
    pub fn vectors(&self) -> (Span, Span) {
        (self.input(Size::BYTES), Span::output(Size::BYTES))
    }

    /// The blocks that go to `peers` destinations.
    pub fn sent(&mut self, peers: usize) -> Partition {
        self.blocks(Side::Send, peers)
    }

    /// The blocks that come from `peers` sources.
    pub fn received(&mut self, peers: usize) -> Partition {
        self.blocks(Side::Recv, peers)
    }

    fn blocks(&mut self, side: Side, block_count: usize) -> Partition {
        use Kind::*;
        let has_counts = match self.call.kind {
            Gatherv | Scatterv | Allgatherv | Alltoallv | ReduceScatter => true,
            NeighborAllgatherv => side == Side::Recv,
            NeighborAlltoallv => true,
            Allgather | Alltoall => side == Side::Recv && self.team.remote > 0,
            _ => false,
        };
        if !has_counts {
            return Partition::uniform(Size::BYTES, block_count);
        }
        let sums = Instruction::PrefixSums { side, block_count };
        let ends = (0..block_count).map(|block| Definition::Output(sums, block));
        Partition::from_ends(ends.map(|end| self.compiler.define_atom(end)))
    }

    /// Cuts a span into `slice_count` slices of whole elements.
    pub fn slices(&mut self, span: Span, slice_count: usize) -> Partition {
        let total = span.len;
        let ends =
            (1..slice_count).map(|index| Definition::SliceBoundary { total, index, slice_count });
        Partition::from_ends(ends.map(|end| self.compiler.define_atom(end)).chain([total]))
    }

    /// Makes the plan a pipeline: all its steps repeat for each segment of the message, of about
    /// `max_bytes` at most. There is at least one segment, and no implicit wait between two.
    pub fn repeat_for_segments(&mut self, max_bytes: usize) -> Segment {
        debug_assert!(self.steps.is_empty(), "a pipeline has no steps outside its segments");
        self.is_pipeline = true;
        let segment = Instruction::Segment { max_bytes };
        let [offset, len, max_len] =
            [0, 1, 2].map(|number| self.compiler.define_atom(Definition::Output(segment, number)));
        Segment { offset, len, max_len }
    }

    /// Makes every send and receive of the plan conditional on its span not being empty.
    pub fn skip_empty_messages(&mut self) {
        self.skips_empty = true;
    }

    /// The largest of `sizes` in each call, or 0 if there are none.
    pub fn find_max(&mut self, sizes: impl IntoIterator<Item = Size>) -> Size {
        let mut sizes: Vec<Size> = sizes.into_iter().filter(|&size| size != Size::ZERO).collect();
        sizes.dedup();
        match sizes[..] {
            [] => Size::ZERO,
            [only] => only,
            _ => self.compiler.define_atom(Definition::Max(sizes)),
        }
    }

    pub fn scratch(&mut self, len: Size) -> Span {
        let offset = self.scratch;
        self.scratch += len;
        Span { buffer: Buffer::Scratch, offset, len }
    }

    fn push_step(&mut self, step: Step<Span>) {
        // A stage's receives go last, so that its other steps overlap with the wait for them.
        let receives =
            |step: &&Step<Region>| matches!(step, Step::Recv { .. } | Step::Reduce { .. });
        let step = step.map_spans(|span| self.compiler.compile_span(span));
        let is_last = step == Step::Wait || receives(&&step);
        let skipped_count =
            if is_last { 0 } else { self.steps.iter().rev().take_while(receives).count() };
        self.steps.insert(self.steps.len() - skipped_count, step);
    }

    pub fn send(&mut self, from: Span, to: usize) {
        self.multicast(from, [to]);
    }

    pub fn multicast(&mut self, from: Span, to: impl IntoIterator<Item = usize>) {
        let to: Vec<usize> = to.into_iter().collect();
        if !to.is_empty() {
            self.push_step(Step::Send { from, to });
        }
    }

    pub fn recv(&mut self, from: usize, into: Span) {
        self.push_step(Step::Recv { from, into });
    }

    /// Combines any number of operands. With none, `into` stays as it is.
    pub fn reduce(&mut self, operands: impl IntoIterator<Item = Operand<Span>>, into: Span) {
        let operands: Vec<Operand<Span>> = operands.into_iter().collect();
        match operands[..] {
            [] => {}
            [Operand::Local(from)] => self.copy(from, into),
            [Operand::Peer(from)] => self.recv(from, into),
            _ => self.push_step(Step::Reduce { operands, into }),
        }
    }

    /// Combines a message from each of `peers`, with `own` in the place of this rank.
    pub fn reduce_from(&mut self, peers: impl IntoIterator<Item = usize>, own: Span, into: Span) {
        let rank = self.team.rank;
        let operand = |peer| if peer == rank { Operand::Local(own) } else { Operand::Peer(peer) };
        self.reduce(peers.into_iter().map(operand), into);
    }

    pub fn copy(&mut self, from: Span, into: Span) {
        if from != into && from.len != Size::ZERO {
            self.push_step(Step::Copy { from, into });
        }
    }

    /// Moves a result, once it is complete, unless it is already where it belongs.
    pub fn deliver(&mut self, from: Span, into: Span) {
        if from != into && from.len != Size::ZERO {
            self.wait();
            self.copy(from, into);
        }
    }

    pub fn zero(&mut self, span: Span) {
        if span.len != Size::ZERO {
            self.push_step(Step::Zero(span));
        }
    }

    pub fn wait(&mut self) {
        if self.steps.last().map_or(self.is_pipeline, |step| *step != Step::Wait) {
            self.push_step(Step::Wait);
        }
    }
}
