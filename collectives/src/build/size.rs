//! Symbolic numbers of bytes: linear combinations of quantities that each call supplies.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul, Sub};

/// The most atoms in one size. Sums of consecutive blocks cancel to two prefix sums, so the need
/// does not grow with the ranks: a round of a ragged alltoall in place has the most, with 5.
const MAX_TERMS: usize = 6;

/// A quantity that is unknown until a call is bound. The [`Compiler`](super::compiler::Compiler)
/// has its definition at this index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Atom(pub u32);

impl Atom {
    /// [`Call::bytes`](crate::Call::bytes).
    pub const BYTES: Atom = Atom(0);
}

/// A number of bytes in normal form. Equal sizes are equal in every call; unequal ones may still
/// coincide in some.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Size {
    /// Atoms in ascending order with factors other than 0, and then `(Atom::BYTES, 0)` as padding.
    terms: [(Atom, i32); MAX_TERMS],
}

impl Size {
    pub const ZERO: Size = Size { terms: [(Atom::BYTES, 0); MAX_TERMS] };
    /// [`Call::bytes`](crate::Call::bytes).
    pub const BYTES: Size = Size::from_atom(Atom::BYTES);

    pub(super) const fn from_atom(atom: Atom) -> Size {
        let mut size = Size::ZERO;
        size.terms[0] = (atom, 1);
        size
    }

    /// Each atom with its factor.
    pub(super) fn terms(&self) -> &[(Atom, i32)] {
        &self.terms[..self.terms.iter().take_while(|term| term.1 != 0).count()]
    }

    /// `self + other * scale`, by merging the two lists of terms.
    fn add_scaled(self, other: Size, scale: i64) -> Size {
        let (mut left, mut right) = (self.terms(), other.terms());
        let (mut sum, mut term_count) = (Size::ZERO, 0);
        loop {
            let atom = match (left, right) {
                ([], []) => return sum,
                ([a, ..], [b, ..]) => a.0.min(b.0),
                ([only, ..], []) | ([], [only, ..]) => only.0,
            };
            let factor = take_factor(&mut left, atom) + take_factor(&mut right, atom) * scale;
            if factor != 0 {
                assert!(term_count < MAX_TERMS, "a size has more than {MAX_TERMS} terms");
                let factor = i32::try_from(factor).expect("a size has fewer than 2^31 blocks");
                sum.terms[term_count] = (atom, factor);
                term_count += 1;
            }
        }
    }
}

/// Removes the first of `terms` if it is a multiple of `atom`, and returns its factor or 0.
fn take_factor(terms: &mut &[(Atom, i32)], atom: Atom) -> i64 {
    match **terms {
        [(first, factor), ref rest @ ..] if first == atom => {
            *terms = rest;
            factor.into()
        }
        _ => 0,
    }
}

impl Add for Size {
    type Output = Size;

    fn add(self, other: Size) -> Size {
        self.add_scaled(other, 1)
    }
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Size) {
        *self = *self + other;
    }
}

impl Sub for Size {
    type Output = Size;

    fn sub(self, other: Size) -> Size {
        self.add_scaled(other, -1)
    }
}

impl Mul<Size> for usize {
    type Output = Size;

    fn mul(self, size: Size) -> Size {
        Size::ZERO.add_scaled(size, self as i64)
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Size>>(sizes: I) -> Size {
        sizes.fold(Size::ZERO, Size::add)
    }
}
