//! Which primitives a layout's packed bytes are, wherever they lie in memory.

use std::sync::Arc;

use crossbeam_utils::atomic::AtomicCell;
use smallvec::SmallVec;

use crate::signature::Digest;
use crate::{Primitive, Signature};

/// A type sequence that repeats without end. Its users know how many bytes of it they have.
#[derive(Clone)]
pub(crate) enum Sequence {
    Uniform(Primitive),
    Mixed(Arc<Period>),
}

/// One period of a mixed sequence: two or more parts, none empty.
pub(crate) struct Period {
    parts: Vec<Part>,
    size: usize,
    primitives: usize,
    digest: Digest,
    /// The length of the latest prefix whose signature was asked for, and that signature.
    latest: AtomicCell<(usize, Signature)>,
}

struct Part {
    /// Packed bytes of the period before this part.
    start: usize,
    /// Primitives of the period before this part.
    before: usize,
    /// A whole number of the periods of `sequence`.
    len: usize,
    sequence: Sequence,
}

impl Sequence {
    /// The given numbers of bytes of each sequence, one after another. Their sum must fit a `usize`.
    pub fn join<'a>(runs: impl Iterator<Item = (&'a Sequence, usize)>) -> Sequence {
        let mut period = Period {
            parts: Vec::new(),
            size: 0,
            primitives: 0,
            digest: Digest::EMPTY,
            latest: AtomicCell::new((0, Signature::ANY)),
        };
        for (sequence, len) in runs.filter(|&(_, len)| len > 0) {
            match period.parts.last_mut() {
                Some(last) if last.sequence.is(sequence) => last.len += len,
                _ => period.parts.push(Part {
                    start: period.size,
                    before: period.primitives,
                    len,
                    sequence: sequence.clone(),
                }),
            }
            period.size += len;
            period.primitives += sequence.primitives_in(len).0;
        }
        match period.parts.as_slice() {
            [] => Sequence::Uniform(Primitive::Byte),
            [only] => only.sequence.clone(),
            _ => {
                let digests = period.parts.iter().map(|part| part.sequence.digest(0, part.len));
                period.digest = digests.fold(Digest::EMPTY, Digest::then);
                Sequence::Mixed(Arc::new(period))
            }
        }
    }

    fn is(&self, other: &Sequence) -> bool {
        match (self, other) {
            (Sequence::Uniform(a), Sequence::Uniform(b)) => a == b,
            (Sequence::Mixed(a), Sequence::Mixed(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    #[inline]
    pub fn signature(&self, offset: usize, len: usize) -> Signature {
        match self {
            Sequence::Uniform(primitive) => Signature::of_range(*primitive, offset, len),
            Sequence::Mixed(period) => match period.latest.load() {
                (prefix, signature) if offset == 0 && prefix == len => signature,
                _ => self.new_signature(period, offset, len),
            },
        }
    }

    #[inline(never)]
    fn new_signature(&self, period: &Period, offset: usize, len: usize) -> Signature {
        let signature = self.digest(offset, len).signature();
        if offset == 0 {
            period.latest.store((len, signature));
        }
        signature
    }

    pub fn digest(&self, offset: usize, len: usize) -> Digest {
        let mut digest = Digest::EMPTY;
        // Ranges of (sequence, offset, bytes) that are still to be added, the next one last.
        let mut pending = SmallVec::<_, 8>::new();
        pending.push((self, offset, len));
        while let Some((sequence, offset, len)) = pending.pop() {
            let period = match sequence {
                Sequence::Uniform(primitive) => {
                    digest = digest.then(Digest::of_range(*primitive, offset, len));
                    continue;
                }
                Sequence::Mixed(period) => period,
            };
            let offset = offset % period.size;
            let taken = match offset == 0 && len >= period.size {
                true => len - len % period.size,
                false => len.min(period.size - offset),
            };
            if taken < len {
                pending.push((sequence, 0, len - taken));
            }
            if taken >= period.size {
                digest = digest.then(period.digest.repeat(taken / period.size));
            } else if taken > 0 {
                let (parts, end) = (period.parts_from(offset), offset + taken);
                let parts = &parts[..parts.partition_point(|part| part.start < end)];
                pending.extend(parts.iter().rev().map(|part| {
                    let (from, to) = (offset.max(part.start), end.min(part.start + part.len));
                    (&part.sequence, from - part.start, to - from)
                }));
            }
        }
        digest
    }

    /// The whole primitives in the first `bytes`, and the bytes left over.
    pub fn primitives_in(&self, mut bytes: usize) -> (usize, usize) {
        let (mut sequence, mut count) = (self, 0);
        while bytes > 0 {
            match sequence {
                Sequence::Uniform(primitive) => {
                    return (count + bytes / primitive.size(), bytes % primitive.size());
                }
                Sequence::Mixed(period) => {
                    let offset = bytes % period.size;
                    let part = &period.parts_from(offset)[0];
                    count += bytes / period.size * period.primitives + part.before;
                    (sequence, bytes) = (&part.sequence, offset - part.start);
                }
            }
        }
        (count, 0)
    }
}

impl Period {
    /// The part that holds `offset`, and those after it.
    fn parts_from(&self, offset: usize) -> &[Part] {
        &self.parts[self.parts.partition_point(|part| part.start <= offset) - 1..]
    }
}

impl Drop for Period {
    /// Moves nested periods' parts to a work list, so that dropping does not recurse.
    fn drop(&mut self) {
        while let Some(part) = self.parts.pop() {
            if let Sequence::Mixed(period) = part.sequence
                && let Some(mut period) = Arc::into_inner(period)
            {
                self.parts.append(&mut period.parts);
            }
        }
    }
}

/// Remembers its path through nested periods, so that a pass over all runs takes linear time.
pub(super) struct RunCursor<'a> {
    /// Sequences with the packed offsets at which they start and end, outermost first.
    path: SmallVec<(&'a Sequence, usize, usize), 4>,
}

impl<'a> RunCursor<'a> {
    pub fn new(sequence: &'a Sequence) -> RunCursor<'a> {
        RunCursor { path: SmallVec::from([(sequence, 0, usize::MAX)]) }
    }

    /// The primitive at packed offset `at`, and for how many bytes from there, at least, it goes
    /// on. `at` must not decrease from call to call.
    pub fn find_run(&mut self, at: usize) -> (Primitive, usize) {
        loop {
            match *self.path.last().expect("the outermost sequence has no end") {
                (_, _, end) if at >= end => drop(self.path.pop()),
                (Sequence::Uniform(primitive), _, end) => return (*primitive, end - at),
                (Sequence::Mixed(period), start, _) => {
                    let offset = (at - start) % period.size;
                    let part = &period.parts_from(offset)[0];
                    let start = at - offset + part.start;
                    self.path.push((&part.sequence, start, start + part.len));
                }
            }
        }
    }
}
