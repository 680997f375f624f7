//! One step of each program case.

use std::array;

use rankwise::op::{Max, Min, Sum};
use rankwise::{Any, Blocks, Result};
use tokio::try_join;

use super::{
    BUCKET_COUNT, Case, MixedCall, Program, STENCIL_PART_COUNT, STRIP_COUNT, TASK_COUNT,
    get_bucket_length, get_stencil_length,
};
use crate::timing::Timed;
use crate::yardstick::memory::take_vector;

/// The tags of `farm`.
const TASK: u32 = 1;
const STOP: u32 = 2;
const ANSWER: u32 = 3;

/// Copies `len` elements at `offset` of `input` to the same offset of `target`, and gives the copy.
#[inline]
fn write_fresh<'a>(
    target: &'a mut [f64],
    input: &[f64],
    offset: usize,
    len: usize,
) -> &'a mut [f64] {
    let fresh = &mut target[offset..][..len];
    fresh.copy_from_slice(&input[offset..][..len]);
    fresh
}

impl Timed for Program<'_> {
    #[inline]
    fn run(&mut self) -> impl Future<Output = Result<()>> {
        self.run_step()
    }
}

impl Program<'_> {
    pub(super) async fn run_step(&mut self) -> Result<()> {
        match self.case {
            Case::Stencil => self.run_stencil().await,
            Case::Particles => self.run_particles().await,
            Case::Shuffle => self.run_shuffle().await,
            Case::Mixed => self.run_mixed().await,
            Case::Farm if self.comm.rank() == 0 => self.run_farm_manager().await,
            Case::Farm => self.run_farm_worker().await,
            Case::Wavefront => self.run_wavefront().await,
            Case::Gradients => self.run_gradients().await,
        }
    }

    /// A face, an edge and a corner to each neighbour, then two scalar reductions.
    async fn run_stencil(&mut self) -> Result<()> {
        let (comm, count, [left, right]) = (self.comm, self.count, self.neighbors);
        let (input, packed) = (&*self.input.elements(), self.packed.elements());
        let ranges: [_; STENCIL_PART_COUNT] =
            array::from_fn(|part| part * count..part * count + get_stencil_length(count, part));
        for range in &ranges {
            write_fresh(packed, input, range.start, range.len());
        }
        let edges = ranges.clone().map(|range| &packed[range]);
        let [left_face, right_face, left_edge, right_edge, left_corner, right_corner] =
            self.output.elements().get_disjoint_mut(ranges).expect("each part has its own block");
        try_join!(
            biased;
            comm.recv_into(left_face, left, 0),
            comm.recv_into(right_face, right, 1),
            comm.recv_into(left_edge, left, 2),
            comm.recv_into(right_edge, right, 3),
            comm.recv_into(left_corner, left, 4),
            comm.recv_into(right_corner, right, 5),
            comm.send(edges[0], right, 0),
            comm.send(edges[1], left, 1),
            comm.send(edges[2], right, 2),
            comm.send(edges[3], left, 3),
            comm.send(edges[4], right, 4),
            comm.send(edges[5], left, 5),
        )?;
        let mut total = input[0];
        comm.allreduce_in_place(&mut total, Sum).await?;
        let largest = comm.allreduce(&input[0], Max).await?;
        let is_correct =
            total == self.compute_sum(0) && largest == self.compute_value(comm.size() - 1, 0);
        self.require(is_correct, "reduction");
        Ok(())
    }

    /// Each neighbour gets a number of elements that it does not know; then all count what is left.
    async fn run_particles(&mut self) -> Result<()> {
        self.random.step += 1;
        let (comm, count, [left, right]) = (self.comm, self.count, self.neighbors);
        let (input, packed) = (&*self.input.elements(), self.packed.elements());
        let [right_count, left_count] =
            [0, 1].map(|side| self.random.draw(comm.rank(), side, count + 1));
        write_fresh(packed, input, 0, right_count);
        write_fresh(packed, input, count, left_count);
        self.particles = Default::default();
        let ((), (), (from_left, _), (from_right, _)) = try_join!(
            biased;
            comm.send(&packed[..right_count], right, 0),
            comm.send(&packed[count..][..left_count], left, 1),
            comm.recv::<f64>(left, 0),
            comm.recv::<f64>(right, 1),
        )?;
        let mut balance =
            (from_left.len() + from_right.len()) as i64 - (right_count + left_count) as i64;
        self.particles = [from_left, from_right];
        comm.allreduce_in_place(&mut balance, Sum).await?;
        self.require(balance == 0, "balance");
        Ok(())
    }

    /// A sort's exchange: `alltoallv` sends the counts, then blocks of those lengths.
    async fn run_shuffle(&mut self) -> Result<()> {
        self.random.step += 1;
        let (input, packed) = (&*self.input.elements(), self.packed.elements());
        for (target, length) in self.lengths.iter_mut().enumerate() {
            *length = self.random.draw(self.comm.rank(), target, self.count + 1);
            write_fresh(packed, input, self.offsets[target], *length);
        }
        let blocks = Blocks::Displaced { counts: &self.lengths, displacements: &self.offsets };
        self.shuffled = None;
        self.shuffled = Some(self.comm.alltoallv(&*packed, blocks).await?);
        Ok(())
    }

    /// One of six collectives, with a new length and root each time.
    async fn run_mixed(&mut self) -> Result<()> {
        self.random.step += 1;
        let comm = self.comm;
        let (call, len, root) = self.random.draw_mixed(self.count, comm.size());
        let (input, output, packed) =
            (&*self.input.elements(), self.output.elements(), self.packed.elements());
        match call {
            MixedCall::Bcast if comm.rank() == root => {
                comm.bcast(write_fresh(packed, input, 0, len), root).await
            }
            MixedCall::Bcast => comm.bcast(&mut output[..len], root).await,
            MixedCall::Reduce => {
                comm.reduce_into(write_fresh(packed, input, 0, len), &mut output[..len], Sum, root)
                    .await
            }
            MixedCall::Allreduce => {
                comm.allreduce_into(write_fresh(packed, input, 0, len), &mut output[..len], Sum)
                    .await
            }
            MixedCall::InPlace => {
                comm.allreduce_in_place(write_fresh(output, input, 0, len), Sum).await
            }
            MixedCall::Allgather => {
                comm.allgather_into(
                    write_fresh(packed, input, 0, len),
                    &mut output[..len * comm.size()],
                )
                .await
            }
            MixedCall::OnHalf => {
                self.half
                    .allreduce_into(write_fresh(packed, input, 0, len), &mut output[..len], Min)
                    .await
            }
        }
    }

    /// Sends tasks of changing length to whichever worker answers first.
    async fn run_farm_manager(&mut self) -> Result<()> {
        self.random.step += 1;
        let (comm, mut next_task) = (self.comm, 0);
        let turn_count = if comm.size() == 1 { 0 } else { comm.size() + TASK_COUNT };
        for turn in 1..turn_count {
            let mut worker = turn;
            if turn >= comm.size() {
                let answer = &mut self.output.elements()[0];
                worker = comm.recv_into(answer, Any, ANSWER).await?.source;
                let is_correct = *answer == self.input.elements()[self.lengths[worker] - 1];
                self.require(is_correct, "answer");
            }
            let (len, tag) = match next_task < TASK_COUNT {
                true => (1 + self.random.draw(next_task, 0, self.count), TASK),
                false => (0, STOP),
            };
            (self.lengths[worker], next_task) = (len, next_task + 1);
            let task = write_fresh(self.packed.elements(), self.input.elements(), 0, len);
            comm.send(task, worker, tag).await?;
        }
        Ok(())
    }

    /// Answers each task with its last element.
    async fn run_farm_worker(&mut self) -> Result<()> {
        self.random.step += 1;
        let task = &mut self.output.elements()[..self.count];
        loop {
            let status = self.comm.recv_into(task, 0, Any).await?;
            if status.tag == STOP {
                return Ok(());
            }
            self.comm.send(&task[status.count::<f64>() - 1], 0, ANSWER).await?;
        }
    }

    /// Strips flow through the ranks in order, then back.
    async fn run_wavefront(&mut self) -> Result<()> {
        let (comm, count) = (self.comm, self.count);
        let (input, output, packed) =
            (&*self.input.elements(), self.output.elements(), self.packed.elements());
        let below = comm.rank().checked_sub(1);
        let above = Some(comm.rank() + 1).filter(|&above| above < comm.size());
        for (source, target) in [(below, above), (above, below)] {
            for (strip, received) in output.chunks_mut(count).take(STRIP_COUNT).enumerate() {
                let data = match source {
                    Some(source) => {
                        comm.recv_into(received, source, strip as u32).await?;
                        received
                    }
                    None => write_fresh(packed, input, strip * count, count),
                };
                if let Some(target) = target {
                    comm.send(data, target, strip as u32).await?;
                }
            }
        }
        Ok(())
    }

    /// Buckets of different lengths are summed in place, all in flight at once.
    async fn run_gradients(&mut self) -> Result<()> {
        let mut input = &*self.input.elements();
        let requests: [_; BUCKET_COUNT] = array::from_fn(|index| {
            let gradients = input.split_off(..get_bucket_length(self.count, index));
            let mut bucket = take_vector(&mut self.buckets[index]);
            bucket.clear();
            bucket.extend_from_slice(gradients.expect("the input holds all buckets"));
            self.comm.iallreduce_in_place(bucket, Sum)
        });
        for (bucket, request) in self.buckets.iter_mut().zip(requests) {
            *bucket = request.await?;
        }
        Ok(())
    }
}
