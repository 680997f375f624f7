//! A fixed-size summary of the primitives in a run of packed bytes.

use std::hash::{Hash, Hasher};

use crate::Primitive;

/// The type sequence of a run of packed bytes.
///
/// A run of one primitive has that primitive's signature whatever its length. A mixed run adds a
/// hash of 49 bits, so two different mixed runs match with a probability of 2^-49.
///
/// C programs compare integers by width alone, so a mixed run has a second hash, that of the same
/// run with unsigned integers. A message carries only one of the two: see
/// [`erase_signs`](Signature::erase_signs).
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// What a message carries, and all that `==` compares.
    bits: u64,
    /// The bits with the other hash. Equal to `bits` if there is no other, or it is unknown.
    alternate: u64,
}

/// The code of the first primitive.
const FIRST: u64 = 0x1f;
/// Set when the run begins or ends inside a primitive.
const CUT: u64 = 0x20;
/// Set when the hash ignores the signs of integers, and the run has signed ones.
const SIGNS_ERASED: u64 = 0x40;
/// The hash of the sequence; zero for a run of one primitive.
const HASH: u64 = (1 << Signature::BITS) - 0x80;

impl PartialEq for Signature {
    #[inline(always)]
    fn eq(&self, other: &Signature) -> bool {
        self.bits == other.bits
    }
}

impl Eq for Signature {}

impl Hash for Signature {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits.hash(state);
    }
}

impl Signature {
    /// Untyped bytes, an empty run, or any run that holds a [`Primitive::Byte`].
    pub const ANY: Signature = Signature::of(Primitive::Byte);
    /// A serde message. It matches only itself, not even [`Signature::ANY`].
    pub const VALUE: Signature = Signature::from_bits(FIRST);
    /// The width of [`to_bits`](Signature::to_bits).
    pub const BITS: u32 = 56;

    /// The signature of any number of one primitive.
    #[inline]
    pub const fn of(primitive: Primitive) -> Signature {
        Signature::from_bits(primitive as u64)
    }

    /// The signature of a message that carries `bits`.
    #[inline(always)]
    pub const fn from_bits(bits: u64) -> Signature {
        Signature { bits, alternate: bits }
    }

    /// What a message carries: a number of [`BITS`](Signature::BITS) bits.
    #[inline(always)]
    pub const fn to_bits(self) -> u64 {
        self.bits
    }

    /// The signature of `len` bytes at `offset` in a run of one primitive.
    #[inline]
    pub(crate) fn of_range(primitive: Primitive, offset: usize, len: usize) -> Signature {
        if len == 0 {
            Signature::ANY
        } else if (offset | len) & (primitive.size() - 1) == 0 {
            Signature::of(primitive)
        } else {
            Signature::from_bits(primitive as u64 | CUT)
        }
    }

    /// Whether a range with this signature may receive a message of the same length.
    #[inline]
    pub fn accepts(self, sent: Signature) -> bool {
        self == sent
            || (self == Self::ANY && sent != Self::VALUE)
            || (sent == Self::ANY && self != Self::VALUE)
            || (self.has_erased_signs() && self.alternate == sent.bits)
            || (sent.has_erased_signs() && self.signless() == sent.signless())
    }

    /// The signature that the run would have if all its integers were unsigned.
    ///
    /// For a mixed run with signed integers, that is unknown after
    /// [`from_bits`](Signature::from_bits) unless the sender erased the signs. The result then
    /// matches no other run's.
    #[inline]
    pub fn signless(self) -> Signature {
        let bits = if self.has_erased_signs() { self.bits } else { self.alternate };
        match Signature::from_bits(bits).first() {
            Some(first) => Signature::from_bits(bits & (CUT | HASH) | first.signless() as u64),
            None => self,
        }
    }

    /// The signature to send for a mixed run whose integers match those of either sign. That of a
    /// run of one primitive does not change: its receiver can ignore the sign without a hash.
    #[inline(always)]
    pub fn erase_signs(self) -> Signature {
        if self.bits == self.alternate || self.has_erased_signs() {
            return self;
        }
        Signature { bits: self.alternate | SIGNS_ERASED, alternate: self.bits }
    }

    /// Words for a run of `bytes` with this signature, such as `12 x f64`.
    pub fn describe(self, bytes: usize) -> String {
        match self.first() {
            None if self == Self::VALUE => "a serde value (`send_value`, `recv_value`)".to_owned(),
            None => format!("{bytes} bytes of an unknown type"),
            Some(Primitive::Byte) => format!("{bytes} bytes"),
            Some(first) if self.bits & (HASH | SIGNS_ERASED) != 0 => {
                format!("{bytes} bytes of mixed types starting with {first}")
            }
            Some(first) if self.bits & CUT != 0 || !bytes.is_multiple_of(first.size()) => {
                format!("{bytes} bytes of {first}, cut inside an element")
            }
            Some(first) => format!("{} x {first}", bytes / first.size()),
        }
    }

    #[inline]
    fn has_erased_signs(self) -> bool {
        self.bits & SIGNS_ERASED != 0
    }

    #[inline]
    fn first(self) -> Option<Primitive> {
        Primitive::ALL.get((self.bits & FIRST) as usize).copied()
    }
}

/// What a [`Signature`] is made from: a polynomial hash of a run, from which the hashes of joined
/// and repeated runs follow without the runs themselves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Digest {
    first: Option<Primitive>,
    untyped: bool,
    cut: bool,
    varies: bool,
    varies_beyond_sign: bool,
    exact: u64,
    blind: u64,
    /// `BASE` to the power of the number of primitives.
    shift: u64,
}

const MODULUS: u64 = (1 << 61) - 1;
const BASE: u64 = 0x0d6e_8feb_8665_9fd9;

/// `a * b + c` modulo [`MODULUS`], for arguments below it.
fn multiply_add(a: u64, b: u64, c: u64) -> u64 {
    let wide = u128::from(a) * u128::from(b) + u128::from(c);
    let folded = (wide as u64 & MODULUS) + (wide >> 61) as u64;
    if folded >= MODULUS { folded - MODULUS } else { folded }
}

/// Spreads `hash` over the bits of [`HASH`], never leaving them all zero.
fn squeeze(hash: u64) -> u64 {
    let bits = hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - HASH.count_ones());
    bits.max(1) << HASH.trailing_zeros()
}

impl Digest {
    pub const EMPTY: Digest = Digest {
        first: None,
        untyped: false,
        cut: false,
        varies: false,
        varies_beyond_sign: false,
        exact: 0,
        blind: 0,
        shift: 1,
    };

    /// Of `len` bytes at `offset` in a run of one primitive.
    pub fn of_range(primitive: Primitive, offset: usize, len: usize) -> Digest {
        let one = Digest {
            first: Some(primitive),
            untyped: primitive == Primitive::Byte,
            cut: !(offset | len).is_multiple_of(primitive.size()),
            exact: primitive as u64,
            blind: primitive.signless() as u64,
            shift: BASE,
            ..Digest::EMPTY
        };
        one.repeat(len.div_ceil(primitive.size()))
    }

    /// Of this run followed by `next`.
    pub fn then(self, next: Digest) -> Digest {
        let Some(ours) = self.first else { return next };
        let Some(theirs) = next.first else { return self };
        Digest {
            first: self.first,
            untyped: self.untyped || next.untyped,
            cut: self.cut || next.cut,
            varies: self.varies || next.varies || ours != theirs,
            varies_beyond_sign: self.varies_beyond_sign
                || next.varies_beyond_sign
                || ours.signless() != theirs.signless(),
            exact: multiply_add(self.exact, next.shift, next.exact),
            blind: multiply_add(self.blind, next.shift, next.blind),
            shift: multiply_add(self.shift, next.shift, 0),
        }
    }

    /// Of `count` such runs in a row, by doubling.
    pub fn repeat(self, count: usize) -> Digest {
        let Some(top) = count.checked_ilog2() else { return Digest::EMPTY };
        (0..top).rev().fold(self, |half, bit| {
            let doubled = half.then(half);
            if count >> bit & 1 == 1 { doubled.then(self) } else { doubled }
        })
    }

    pub fn signature(self) -> Signature {
        match self.first {
            Some(first) if !self.untyped => {
                let head = first as u64 | if self.cut { CUT } else { 0 };
                let blind = if self.varies_beyond_sign { squeeze(self.blind) } else { 0 };
                let exact = if self.varies { squeeze(self.exact) } else { 0 };
                Signature { bits: head | exact, alternate: head | blind }
            }
            _ => Signature::ANY,
        }
    }
}
