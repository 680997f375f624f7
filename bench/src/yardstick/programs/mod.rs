//! Traffic shaped like a program's: calls of several kinds in turn, lengths that change from step
//! to step, and data that was written just before it is sent. Each case uses the form of call that
//! the guide recommends.

mod check;
mod run;

use rankwise::{Comm, Ragged, Result};

use super::memory::{Memory, Storage, Vector};
use crate::timing::time;

/// Reductions in flight in `gradients`.
const BUCKET_COUNT: usize = 12;
/// Messages in each direction in `wavefront`.
const STRIP_COUNT: usize = 16;
/// Tasks in one step of `farm`.
const TASK_COUNT: usize = 32;
/// Messages that a rank sends, and receives, in `stencil`.
const STENCIL_PART_COUNT: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Case {
    Stencil,
    Particles,
    Shuffle,
    Mixed,
    Farm,
    Wavefront,
    Gradients,
}

impl Case {
    /// The case of that name, and the least number of blocks of SIZE in its buffers.
    fn parse(name: &str) -> Option<(Case, usize)> {
        Some(match name {
            "stencil" => (Case::Stencil, STENCIL_PART_COUNT),
            "particles" => (Case::Particles, 2),
            "shuffle" => (Case::Shuffle, 2),
            "mixed" => (Case::Mixed, 2),
            "farm" => (Case::Farm, 2),
            "wavefront" => (Case::Wavefront, STRIP_COUNT),
            "gradients" => (Case::Gradients, 3),
            _ => return None,
        })
    }
}

/// The collectives of `mixed`.
#[derive(Clone, Copy)]
enum MixedCall {
    Bcast,
    Reduce,
    Allreduce,
    InPlace,
    Allgather,
    OnHalf,
}

const MIXED_CALLS: [MixedCall; 6] = {
    use MixedCall::*;
    [Bcast, Reduce, Allreduce, InPlace, Allgather, OnHalf]
};

/// Random numbers that every rank can compute. The state is the step, which lasts across cases.
#[derive(Clone, Copy, Default)]
pub(super) struct Random {
    pub step: u64,
}

impl Random {
    /// A number below `bound` that depends on the step and two keys.
    #[inline]
    pub fn draw(self, first_key: usize, second_key: usize, bound: usize) -> usize {
        let key = (self.step * 1024 + first_key as u64) * 1024 + second_key as u64;
        let mut bits = key.wrapping_add(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (bits >> 33) as usize % bound
    }

    /// The collective, length and root of this step of `mixed`.
    #[inline]
    fn draw_mixed(self, count: usize, rank_count: usize) -> (MixedCall, usize, usize) {
        let call = MIXED_CALLS[self.draw(0, 0, MIXED_CALLS.len())];
        (call, 1 + self.draw(1, 0, count), self.draw(2, 0, rank_count))
    }
}

/// What the program cases of one job share.
pub struct Programs<'a> {
    comm: &'a Comm,
    /// The ranks of this one's parity.
    half: Comm,
    random: Random,
    /// Changes before each check, so that a stale message fails it.
    salt: usize,
}

/// One case with its buffers.
struct Program<'a> {
    comm: &'a Comm,
    half: &'a Comm,
    case: Case,
    random: Random,
    salt: usize,
    /// Elements in SIZE bytes.
    count: usize,
    /// The left and right neighbours on the ring of ranks.
    neighbors: [usize; 2],
    input: Storage,
    output: Storage,
    /// Where a case writes what it sends.
    packed: Storage,
    /// By rank: the length of a block of `shuffle`, or of the task of a worker in `farm`.
    lengths: Vec<usize>,
    /// By rank: where a block of `shuffle` starts in `packed`.
    offsets: Vec<usize>,
    /// The results of the calls that find lengths themselves.
    particles: [Vec<f64>; 2],
    shuffled: Option<Ragged<f64>>,
    /// The buffers that `gradients` moves into its `i` calls.
    buckets: [Vector; BUCKET_COUNT],
}

impl<'a> Programs<'a> {
    pub async fn new(comm: &'a Comm) -> Result<Programs<'a>> {
        let half = comm.split(Some(comm.rank() % 2), 0).await?.expect("every rank has a color");
        Ok(Programs { comm, half, random: Random::default(), salt: 0 })
    }

    /// Nanoseconds for one step, or `None` if there is no such case or `size` holds no element.
    pub async fn measure(
        &mut self,
        memory: &Memory,
        name: &str,
        size: usize,
    ) -> Result<Option<f64>> {
        let (comm, count) = (self.comm, size / size_of::<f64>());
        let Some((case, block_count)) = Case::parse(name).filter(|_| count > 0) else {
            return Ok(None);
        };
        let (rank, rank_count) = (comm.rank(), comm.size());
        let create_buffer =
            || Storage::new(memory, count * block_count.max(rank_count) + BUCKET_COUNT, false);
        let mut program = Program {
            comm,
            half: &self.half,
            case,
            random: self.random,
            salt: self.salt,
            count,
            neighbors: [(rank + rank_count - 1) % rank_count, (rank + 1) % rank_count],
            input: create_buffer(),
            output: create_buffer(),
            packed: create_buffer(),
            lengths: vec![0; rank_count],
            offsets: (0..rank_count).map(|rank| rank * count).collect(),
            particles: Default::default(),
            shuffled: None,
            buckets: std::array::from_fn(|_| Vec::new_in(memory.clone())),
        };
        program.refill_buffers();
        let nanoseconds = time(comm, &mut program).await?;
        for _ in 0..if case == Case::Mixed { 4 * MIXED_CALLS.len() } else { rank_count } {
            program.refill_buffers();
            program.run_step().await?;
            program.check_result();
        }
        (self.random, self.salt) = (program.random, program.salt);
        Ok(Some(nanoseconds))
    }
}

/// The elements of a face, an edge or a corner. Each goes to both neighbours.
#[inline]
fn get_stencil_length(count: usize, part: usize) -> usize {
    [count, count / 16 + 1, 1][part / 2]
}

#[inline]
fn get_bucket_length(count: usize, bucket: usize) -> usize {
    (count >> (bucket * 5 % BUCKET_COUNT)) + usize::from(bucket > 0)
}

#[test]
fn random_numbers_are_those_of_the_c_program() {
    let drawn = [(1, 0, 0, 6), (2, 7, 1, 129), (1_000_000, 31, 0, 8193)].map(
        |(step, first_key, second_key, bound)| Random { step }.draw(first_key, second_key, bound),
    );
    assert_eq!(drawn, [4, 94, 1737]);
}
