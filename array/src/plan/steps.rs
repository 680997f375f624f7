//! The steps of a section's dimension at which one part owns the source and another the target.
//!
//! Ownership along a walk is periodic, so only one period is examined, a block at a time; and
//! inside a long block of one side, only one period of the other. With strides of 1 a dimension of
//! n indices therefore takes at most about sqrt(n) pieces, and usually two or three.

use std::ops::Range;

use super::pieces::Piece;
use crate::distribution::Share;
use crate::section::Walk;

/// The steps of a walk whose indices lie in one share.
pub(super) struct Steps {
    within: Range<usize>,
    comb: Option<Comb>,
}

/// The steps k at which `(phase + k * stride) % cycle < block`.
#[derive(Clone, Copy)]
struct Comb {
    phase: usize,
    stride: usize,
    block: usize,
    cycle: usize,
}

pub(super) fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Steps {
    pub fn new(walk: &Walk, share: &Share) -> Steps {
        let (start, stride, up) = (walk.start, walk.stride.unsigned_abs(), walk.stride > 0);
        match *share {
            _ if walk.len == 0 => Steps { within: 0..0, comb: None },
            Share::Range(ref range) => {
                let reaching = |distance: usize| distance.div_ceil(stride).min(walk.len);
                let [first, end] = match up {
                    true => [range.start, range.end].map(|edge| edge.saturating_sub(start)),
                    false => [range.end, range.start].map(|edge| (start + 1).saturating_sub(edge)),
                };
                Steps { within: reaching(first)..reaching(end), comb: None }
            }
            Share::Blocks { first, block, cycle } => {
                let phase = (start + cycle - first) % cycle;
                // Seen from above, a block starts at its last index.
                let phase = if up { phase } else { (cycle + block - 1 - phase) % cycle };
                Steps { within: 0..walk.len, comb: Some(Comb { phase, stride, block, cycle }) }
            }
        }
    }

    /// The steps in both sets, in order. Each run lies in one block of either side.
    pub fn common(source: &Steps, target: &Steps) -> Vec<Piece> {
        let (a, b) = (&source.within, &target.within);
        let range = a.start.max(b.start)..a.end.min(b.end);
        let mut pieces = Vec::new();
        match (source.comb, target.comb) {
            _ if range.is_empty() => {}
            (None, None) => pieces.push(Piece::Run(range)),
            (Some(comb), None) | (None, Some(comb)) => comb.pieces(range, &mut pieces),
            (Some(a), Some(b)) => {
                let a_is_coarser =
                    a.block as u128 * b.stride as u128 > b.block as u128 * a.stride as u128;
                let (coarse, fine) = if a_is_coarser { (a, b) } else { (b, a) };
                let period = (a.period() / gcd(a.period(), b.period())).saturating_mul(b.period());
                coarse.fold(range, period, &mut pieces, |range, pieces| {
                    coarse.runs(range).for_each(|run| fine.pieces(run, pieces));
                });
            }
        }
        pieces
    }
}

impl Comb {
    /// After this many steps the pattern repeats.
    fn period(&self) -> usize {
        self.cycle / gcd(self.cycle, self.stride)
    }

    /// Whether a step is in a block, and the first step past that block or gap.
    fn at(&self, step: usize) -> (bool, usize) {
        let offset = (self.phase + step * self.stride) % self.cycle;
        let inside = offset < self.block;
        let edge = if inside { self.block } else { self.cycle };
        (inside, step + (edge - offset).div_ceil(self.stride))
    }

    fn runs(self, Range { mut start, end }: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            while start < end {
                let (inside, next) = self.at(start);
                let first = std::mem::replace(&mut start, next);
                if inside {
                    return Some(first..next.min(end));
                }
            }
            None
        })
    }

    fn pieces(&self, range: Range<usize>, pieces: &mut Vec<Piece>) {
        self.fold(range, self.period(), pieces, |range, pieces| {
            pieces.extend(self.runs(range).map(Piece::Run));
        });
    }

    /// Adds what `list` finds in a range, but lists only the first of its whole periods.
    fn fold(
        &self,
        range: Range<usize>,
        period: usize,
        pieces: &mut Vec<Piece>,
        list: impl Fn(Range<usize>, &mut Vec<Piece>),
    ) {
        // Periods start at a block's edge, so that they cut no run in two.
        let first = self.at(range.start).1;
        let count = range.end.saturating_sub(first) / period;
        if count < 2 {
            return list(range, pieces);
        }
        let mut body = Vec::new();
        list(range.start..first, pieces);
        list(first..first + period, &mut body);
        if !body.is_empty() {
            pieces.push(Piece::Repeat { body, count, period });
        }
        list(first + count * period..range.end, pieces);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Split;

    fn expand(pieces: &[Piece], shift: usize, steps: &mut Vec<usize>) {
        for piece in pieces {
            match piece {
                Piece::Run(run) => steps.extend(run.clone().map(|step| step + shift)),
                Piece::Repeat { body, count, period } => {
                    (0..*count).for_each(|turn| expand(body, shift + turn * period, steps));
                }
            }
        }
    }

    fn count(pieces: &[Piece]) -> usize {
        let inner = |piece: &Piece| match piece {
            Piece::Run(_) => 1,
            Piece::Repeat { body, .. } => count(body),
        };
        pieces.iter().map(inner).sum()
    }

    #[test]
    fn common_steps_are_those_that_both_parts_own() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..4000 {
            let len = random.usize(1..400);
            let sides = [(); 2].map(|()| {
                let stride = random.isize(1..8) * if random.bool() { 1 } else { -1 };
                let (skip, span) = (random.usize(..20), (len - 1) * stride.unsigned_abs());
                let start = if stride > 0 { skip } else { skip + span };
                let longest = [2, 6, 60, 900][random.usize(..4)];
                let (block, parts) = (random.usize(1..longest), random.usize(1..5));
                let split = Split::block_cyclic(skip + span + 1, block, parts);
                (Walk { start, len, stride, kept: true }, split, random.usize(..parts))
            });
            let [a, b] =
                sides.each_ref().map(|(walk, split, at)| Steps::new(walk, &split.share(*at)));
            let mut found = Vec::new();
            expand(&Steps::common(&a, &b), 0, &mut found);
            let owned = |&k: &usize| {
                sides.iter().all(|(walk, split, at)| split.owner(walk.index(k)) == *at)
            };
            assert_eq!(found, Vec::from_iter((0..len).filter(owned)), "{sides:?}");
        }
    }

    #[test]
    fn the_pieces_of_a_huge_dimension_do_not_grow_with_its_length() {
        let len = 1 << 50;
        let walk = Walk { start: 3, len: len - 3, stride: 1, kept: true };
        let steps = |block| Steps::new(&walk, &Split::block_cyclic(len, block, 8).share(1));
        for (a, b, most) in [(1, 1, 2), (1, 1 << 30, 8), (1 << 47, 5, 4), (64, 100, 30)] {
            let pieces = count(&Steps::common(&steps(a), &steps(b)));
            assert!((1..=most).contains(&pieces), "{pieces} pieces for blocks of {a} and {b}");
        }
    }
}
