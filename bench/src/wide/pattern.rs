//! What goes into each case, and how its result is compared.

use std::fmt::Debug;

use rankwise::datatype::bf16;
use rankwise::{Comm, Datatype};

/// An element that stands for a small number.
pub trait Sample: Datatype + PartialEq + Debug {
    fn of(number: usize) -> Self;
}

impl Sample for f64 {
    fn of(number: usize) -> f64 {
        number as f64
    }
}

impl Sample for f32 {
    fn of(number: usize) -> f32 {
        number as f32
    }
}

impl Sample for bf16 {
    fn of(number: usize) -> bf16 {
        bf16::from_f32(number as f32)
    }
}

/// The data of every rank. No element is 0, which is what outputs start as.
#[derive(Clone, Copy)]
pub struct Pattern<'a> {
    pub comm: &'a Comm,
    /// Changes before the check, so that a stale message fails it.
    pub salt: usize,
}

impl Pattern<'_> {
    fn element<T: Sample>(self, owner: usize, at: usize) -> T {
        T::of(owner + 1 + self.salt + at % 251)
    }

    /// Writes this rank's elements from number `first` on.
    pub fn fill<T: Sample>(self, data: &mut [T], first: usize) {
        (first..).zip(data).for_each(|(at, x)| *x = self.element(self.comm.rank(), at));
    }

    /// Expects `owner`'s elements from number `first` on.
    pub fn expect_from<T: Sample>(self, data: &[T], owner: usize, first: usize) {
        self.expect(data, |at| self.element(owner, first + at));
    }

    /// Ends the job with status 3 unless every element is as `wanted`.
    pub fn expect<T: PartialEq + Debug>(self, data: &[T], wanted: impl Fn(usize) -> T) {
        if let Some(at) = (0..data.len()).find(|&at| data[at] != wanted(at)) {
            let rank = self.comm.rank();
            eprintln!("rank {rank}: element {at} is {:?}, not {:?}", data[at], wanted(at));
            self.comm.abort(3);
        }
    }
}
