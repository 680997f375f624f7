//! The input of each program case, and its expected result.

use super::{
    Case, MixedCall, Program, STENCIL_PART_COUNT, STRIP_COUNT, get_bucket_length,
    get_stencil_length,
};

impl Program<'_> {
    /// Element `index` of the input of rank `owner`.
    #[inline]
    pub(super) fn compute_value(&self, owner: usize, index: usize) -> f64 {
        (owner + 1 + self.salt + index % 251) as f64
    }

    /// The sum of element `index` over all ranks.
    #[inline]
    pub(super) fn compute_sum(&self, index: usize) -> f64 {
        let rank_count = self.comm.size();
        rank_count as f64
            * (self.compute_value(0, index) + self.compute_value(rank_count - 1, index))
            / 2.0
    }

    pub(super) fn refill_buffers(&mut self) {
        self.salt += 1;
        for index in 0..self.input.elements().len() {
            self.input.elements()[index] = self.compute_value(self.comm.rank(), index);
        }
        self.output.elements().fill(-1.0);
    }

    /// Ends the job with status 3 unless `is_correct`.
    #[inline]
    pub(super) fn require(&self, is_correct: bool, subject: &str) {
        if !is_correct {
            eprintln!("rank {}: wrong {subject}", self.comm.rank());
            self.comm.abort(3);
        }
    }

    /// Requires that `actual` is `len` elements of the input of rank `owner`, from `offset` on.
    fn require_input(&self, actual: &[f64], owner: usize, offset: usize, len: usize) {
        let expected = (offset..offset + len).map(|index| self.compute_value(owner, index));
        self.require(expected.eq(actual.iter().copied()), &format!("data from rank {owner}"));
    }

    /// Requires that `actual` is `len` sums, from element `offset` on.
    fn require_sums(&self, actual: &[f64], offset: usize, len: usize) {
        let expected = (offset..offset + len).map(|index| self.compute_sum(index));
        self.require(expected.eq(actual.iter().copied()), "sums");
    }

    pub(super) fn check_result(&self) {
        let (rank, rank_count, count) = (self.comm.rank(), self.comm.size(), self.count);
        let output = &self.output.vector[self.output.first..];
        match self.case {
            Case::Stencil => {
                for part in 0..STENCIL_PART_COUNT {
                    let (offset, len) = (part * count, get_stencil_length(count, part));
                    self.require_input(
                        &output[offset..][..len],
                        self.neighbors[part % 2],
                        offset,
                        len,
                    );
                }
            }
            Case::Particles => {
                for (side, source) in self.neighbors.into_iter().enumerate() {
                    let len = self.random.draw(source, side, count + 1);
                    self.require_input(&self.particles[side], source, side * count, len);
                }
            }
            Case::Shuffle => {
                let blocks = self.shuffled.as_ref().expect("a step has run");
                for source in 0..rank_count {
                    let len = self.random.draw(source, rank, count + 1);
                    self.require_input(&blocks[source], source, self.offsets[rank], len);
                }
            }
            Case::Mixed => self.check_mixed(output),
            // The manager checks each answer.
            Case::Farm => {}
            Case::Wavefront if rank_count == 1 => {}
            Case::Wavefront => {
                let (source, len) =
                    (if rank == rank_count - 1 { 0 } else { rank_count - 1 }, STRIP_COUNT * count);
                self.require_input(&output[..len], source, 0, len);
            }
            Case::Gradients => {
                let mut offset = 0;
                for (index, bucket) in self.buckets.iter().enumerate() {
                    self.require_sums(bucket, offset, get_bucket_length(count, index));
                    offset += bucket.len();
                }
            }
        }
    }

    fn check_mixed(&self, output: &[f64]) {
        let (rank, rank_count) = (self.comm.rank(), self.comm.size());
        let (call, len, root) = self.random.draw_mixed(self.count, rank_count);
        match call {
            MixedCall::Bcast if rank == root => {}
            MixedCall::Bcast => self.require_input(&output[..len], root, 0, len),
            MixedCall::Reduce if rank != root => {}
            MixedCall::Reduce | MixedCall::Allreduce | MixedCall::InPlace => {
                self.require_sums(&output[..len], 0, len)
            }
            MixedCall::Allgather => {
                for (source, block) in output.chunks(len).take(rank_count).enumerate() {
                    self.require_input(block, source, 0, len);
                }
            }
            MixedCall::OnHalf => self.require_input(&output[..len], rank % 2, 0, len),
        }
    }
}
