//! Schedules without lengths: a plan is built once, and each call supplies the offsets.

mod instruction;
mod planner;
mod sizes;

pub(crate) use instruction::{Instruction, Side};
pub use planner::{PlanId, Planner};
pub(crate) use sizes::Term;
pub use sizes::{Region, Sizes};

use crate::{Call, Operand, Schedule, Step};

/// One rank's steps for every length, with the rules of a [`Schedule`].
///
/// Some lengths leave steps with no effect, which the executor must accept: a `Copy` or `Zero` of
/// 0 bytes, a `Copy` whose two spans are equal, and a stage without steps.
#[derive(Debug, Clone)]
pub struct Plan {
    /// The name of the algorithm that made it.
    pub algorithm: &'static str,
    /// What to do; in a pipeline, for each segment.
    pub steps: Vec<Step<Region>>,
    /// Whether `Send` and `Recv` steps whose span is empty are skipped.
    pub skips_empty: bool,
    pub(crate) reduces: bool,
    /// Computes the values that regions refer to. Empty if all are multiples of [`Call::bytes`].
    pub(crate) program: Box<[Instruction]>,
    pub(crate) scratch: Term,
}

impl Plan {
    /// Computes the offsets and lengths of `call`, or of its first segment if the plan is a
    /// pipeline. It allocates only if `sizes` has never held as many values.
    ///
    /// # Panics
    ///
    /// If a side of the call's counts is neither empty nor long enough for the team.
    #[inline]
    pub fn bind(&self, call: &Call, sizes: &mut Sizes) {
        (sizes.bytes, sizes.segment_index, sizes.segment_count) = (call.bytes, 0, 0);
        if !self.program.is_empty() {
            instruction::run_program(&self.program, call, sizes);
        }
        sizes.scratch = sizes.evaluate(self.scratch);
    }

    /// Moves `sizes` to the next segment of a pipeline and returns true. The executor then
    /// restarts at step 0 with no implicit wait: the open stage continues.
    ///
    /// Returns false after the last segment, and for a plan that is not a pipeline.
    #[inline]
    pub fn bind_next_segment(&self, call: &Call, sizes: &mut Sizes) -> bool {
        let has_next = sizes.segment_index + 1 < sizes.segment_count;
        if has_next {
            sizes.segment_index += 1;
            instruction::run_program(&self.program, call, sizes);
        }
        has_next
    }

    /// Whether any step is a [`Step::Reduce`].
    #[inline]
    pub fn reduces(&self) -> bool {
        self.reduces
    }

    /// The concrete steps of `call`, over all its segments, without those that have no effect.
    ///
    /// # Panics
    ///
    /// As [`bind`](Self::bind).
    pub fn instantiate(&self, call: &Call) -> Schedule {
        let (mut sizes, mut steps) = (Sizes::default(), Vec::with_capacity(self.steps.len()));
        self.bind(call, &mut sizes);
        loop {
            for step in &self.steps {
                let step = step.map_spans(|region| sizes.resolve(region));
                let has_effect = match step {
                    Step::Send { from: span, .. } | Step::Recv { into: span, .. } => {
                        span.len > 0 || !self.skips_empty
                    }
                    Step::Reduce { .. } => true,
                    Step::Copy { from, into } => from.len > 0 && from != into,
                    Step::Zero(span) => span.len > 0,
                    Step::Wait => steps.last().is_some_and(|last| *last != Step::Wait),
                };
                if has_effect {
                    steps.push(step);
                }
            }
            if !self.bind_next_segment(call, &mut sizes) {
                break;
            }
        }
        steps.pop_if(|step| *step == Step::Wait);
        Schedule { algorithm: self.algorithm, steps, scratch: sizes.scratch() }
    }

    /// The bytes that this plan occupies, without the allocator's overhead.
    fn measure_memory(&self) -> usize {
        let lists = self.steps.iter().map(|step| match step {
            Step::Send { to, .. } => to.capacity() * size_of::<usize>(),
            Step::Reduce { operands, .. } => operands.capacity() * size_of::<Operand<Region>>(),
            _ => 0,
        });
        let steps = self.steps.capacity() * size_of::<Step<Region>>();
        size_of::<Plan>() + size_of_val(&*self.program) + steps + lists.sum::<usize>()
    }
}
