//! What goes into each case, and what must come out.

use super::{Bench, Case, WINDOW};

impl Bench<'_> {
    fn value(&self, owner: usize, at: usize) -> f64 {
        (owner + 1 + self.salt + at % 251) as f64
    }

    /// The sum of the values of ranks `0..=last`.
    fn prefix(&self, last: usize, at: usize) -> f64 {
        (last + 1) as f64 * (self.value(0, at) + self.value(last, at)) / 2.0
    }

    pub(super) fn refill(&mut self) {
        for at in 0..self.input.elements().len() {
            self.input.elements()[at] = self.value(self.comm.rank(), at);
        }
        self.output.elements().fill(-1.0);
    }

    /// Ends the job with status 3 unless the first `len` elements of the output are as `wanted`.
    fn expect(&self, len: usize, wanted: impl Fn(usize) -> f64) {
        let output = &self.output.vector[self.output.first..][..len];
        if let Some(at) = (0..len).find(|&at| output[at] != wanted(at)) {
            let rank = self.comm.rank();
            eprintln!("rank {rank}: element {at} is {}, not {}", output[at], wanted(at));
            self.comm.abort(3);
        }
    }

    pub(super) fn check(&self) {
        let (rank, ranks, count, root) =
            (self.comm.rank(), self.comm.size(), self.count, self.root);
        let (partner, odd) = (rank ^ 1, rank % 2 == 1);
        let from = |owner| move |at| self.value(owner, at);
        let sum = |at| self.prefix(ranks - 1, at);
        match self.case {
            Case::Barrier | Case::Late => {}
            Case::Echo if rank >= 2 => {}
            Case::Stream | Case::Posted | Case::Unexpected if !odd => {}
            Case::Bcast if rank == root => {}
            Case::Reduce | Case::Ireduce | Case::Gatherv if rank != root => {}

            Case::Pingpong | Case::Posted | Case::Unexpected => self.expect(count, from(partner)),
            Case::Echo => self.expect(count, from(0)),
            Case::Stream => self.expect(WINDOW * count, from(partner)),
            Case::Column => {
                self.expect(
                    2 * count,
                    |at| if at % 2 == 0 { self.value(partner, at) } else { -1.0 },
                );
            }
            Case::Halo => {
                let neighbours = [(rank + ranks - 1) % ranks, (rank + 1) % ranks];
                self.expect(2 * count, |at| self.value(neighbours[at / count], at % count));
            }
            Case::Bcast => self.expect(count, from(root)),
            Case::Reduce | Case::Ireduce | Case::Allreduce | Case::Iallreduce | Case::Overlap => {
                self.expect(count, sum);
            }
            Case::Scan => self.expect(count, |at| self.prefix(rank, at)),
            Case::ReduceScatter => self.expect(count, |at| sum(rank * count + at)),
            Case::Allgather | Case::Gatherv => {
                self.expect(ranks * count, |at| self.value(at / count, at % count));
            }
            Case::Alltoall => {
                self.expect(ranks * count, |at| self.value(at / count, rank * count + at % count));
            }
        }
    }
}
