//! The scalar types that every message is made of.

/// A scalar type. `usize` and `isize` are the integers of their width; a complex number is two floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// A whole word, so that a buffer with one in it moves in words. Reading back a byte that was just
// written as part of something wider stalls the processor.
#[repr(usize)]
#[allow(missing_docs, reason = "a variant named after a Rust type is that type")]
pub enum Primitive {
    /// An untyped byte, which matches any other primitive.
    Byte,
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    F16,
    Bf16,
    F32,
    F64,
    /// C's 16-byte `long double`.
    LongDouble,
}

use Primitive::*;

impl Primitive {
    /// Every primitive, in the order of their codes.
    pub const ALL: [Primitive; 17] = [
        Byte, Bool, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, F16, Bf16, F32, F64,
        LongDouble,
    ];

    /// Its size in bytes, a power of two, which is also its alignment in a struct.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Byte | Bool | I8 | U8 => 1,
            I16 | U16 | F16 | Bf16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
            I128 | U128 | LongDouble => 16,
        }
    }

    /// Its name in error messages.
    pub const fn name(self) -> &'static str {
        const NAMES: [&str; 17] = [
            "byte",
            "bool",
            "i8",
            "i16",
            "i32",
            "i64",
            "i128",
            "u8",
            "u16",
            "u32",
            "u64",
            "u128",
            "f16",
            "bf16",
            "f32",
            "f64",
            "long double",
        ];
        NAMES[self as usize]
    }

    /// The unsigned integer of the same width for a signed one; otherwise itself.
    #[inline]
    pub const fn signless(self) -> Primitive {
        match self {
            I8 => U8,
            I16 => U16,
            I32 => U32,
            I64 => U64,
            I128 => U128,
            other => other,
        }
    }

    /// Whether it is a signed or unsigned integer.
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self.signless(), U8 | U16 | U32 | U64 | U128)
    }
}

impl std::fmt::Display for Primitive {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
