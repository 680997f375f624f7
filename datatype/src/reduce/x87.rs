//! C's `long double` on x86-64: an 80-bit float in 16 bytes, for which Rust has no type.

use std::arch::asm;

use super::number::{Ranked, Ring};

/// 64 bits of significand, 15 of exponent, the sign, and 48 that mean nothing.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct LongDouble(u128);

const SIGN: u128 = 1 << 79;
const INFINITY: u128 = 0x7fff_8000_0000_0000_0000;

macro_rules! x87 {
    ($instruction:literal, $left:expr, $right:expr) => {{
        let mut result = LongDouble(0);
        // SAFETY: it reads ten bytes of each operand, writes ten of the result, and leaves the
        // register stack empty.
        unsafe {
            asm!(
                "fld tbyte ptr [{left}]",
                "fld tbyte ptr [{right}]",
                $instruction,
                "fstp tbyte ptr [{result}]",
                left = in(reg) &raw const $left,
                right = in(reg) &raw const $right,
                result = in(reg) &raw mut result,
                out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
                out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
                options(nostack),
            );
        }
        result
    }};
}

impl Ring for LongDouble {
    fn add(self, other: Self) -> Self {
        x87!("faddp st(1), st", self, other)
    }

    fn mul(self, other: Self) -> Self {
        x87!("fmulp st(1), st", self, other)
    }

    fn neg(self) -> Self {
        LongDouble(self.0 ^ SIGN)
    }
}

impl Ranked for LongDouble {
    type Key = i128;
    const NAN: Option<Self> = Some(LongDouble(INFINITY | 1 << 62));

    fn key(self) -> i128 {
        let magnitude = (self.0 & (SIGN - 1)) as i128;
        if self.0 & SIGN == 0 { magnitude } else { !magnitude }
    }

    fn is_nan(self) -> bool {
        self.0 & (SIGN - 1) > INFINITY
    }

    fn is_signed_zero(self) -> bool {
        self.0 & (SIGN - 1) == 0
    }
}
