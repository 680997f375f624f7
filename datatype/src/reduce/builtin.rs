//! Which kernel serves which operator and type.
//!
//! Types share a kernel wherever their bits agree: signed and unsigned sums, for example, and all
//! bitwise operators, which work on bytes.

use std::sync::LazyLock;

use super::kernel::{Kernel, scalar, vector};
use super::number::Ranked;
use super::operators::*;
#[cfg(target_arch = "x86_64")]
use super::x87::LongDouble;
use crate::{Primitive, bf16, f16};

/// A built-in operator, for choosing one at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[allow(missing_docs, reason = "each is the operator of that name in `op`")]
pub enum Builtin {
    Sum = 1,
    Product,
    Min,
    Max,
    And,
    Or,
    Xor,
    BitAnd,
    BitOr,
    BitXor,
    MinLoc,
    MaxLoc,
}

impl Builtin {
    /// Every operator, in the order of their codes.
    pub const ALL: [Builtin; 12] = {
        use Builtin::*;
        [Sum, Product, Min, Max, And, Or, Xor, BitAnd, BitOr, BitXor, MinLoc, MaxLoc]
    };
}

/// What a built-in operator works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementKind {
    /// One primitive.
    Plain(Primitive),
    /// A real and an imaginary part.
    Complex(Primitive),
    /// A value, then its index. MPI's pairs exist: `i8` to `i64`, `f32`, `f64` or `long double`
    /// with an `i32`, two `f32` and two `f64`.
    Loc(Primitive, Primitive),
}

impl ElementKind {
    /// Its packed bytes.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            ElementKind::Plain(primitive) => primitive.size(),
            ElementKind::Complex(part) => 2 * part.size(),
            ElementKind::Loc(value, index) => value.size() + index.size(),
        }
    }
}

/// The kernel of `$operator` for the type that `$primitive` names, among the groups listed.
macro_rules! choose {
    ($primitive:expr, $operator:ident; $($group:ident)*) => {
        None$(.or(choose!(@$group $primitive, $operator)))*
    };
    (@unsigned $primitive:expr, $operator:ident) => {
        choose!(@among $primitive, $operator; U8 vector u8, U16 vector u16, U32 vector u32, U64 vector u64, U128 scalar u128)
    };
    (@signed $primitive:expr, $operator:ident) => {
        choose!(@among $primitive, $operator; I8 vector i8, I16 vector i16, I32 vector i32, I64 vector i64, I128 scalar i128)
    };
    (@halves $primitive:expr, $operator:ident) => {
        choose!(@among $primitive, $operator; F16 vector f16, Bf16 vector bf16)
    };
    (@floats $primitive:expr, $operator:ident) => {
        choose!(@among $primitive, $operator; F32 vector f32, F64 vector f64, #[cfg(target_arch = "x86_64")] LongDouble scalar LongDouble)
    };
    (@among $primitive:expr, $operator:ident; $($(#[$only:meta])? $name:ident $loop:ident $type:ty),*) => {
        match $primitive {
            $($(#[$only])? Primitive::$name => Some($loop::<$operator<$type>> as Kernel),)*
            _ => None,
        }
    };
}

/// By operator and primitive, since every call of a reduction asks.
static PLAIN: LazyLock<[[Option<Kernel>; Primitive::ALL.len()]; Builtin::MaxLoc as usize + 1]> =
    LazyLock::new(|| {
        let mut table = [[None; _]; _];
        for operator in Builtin::ALL {
            table[operator as usize] = Primitive::ALL.map(|primitive| plain(operator, primitive));
        }
        table
    });

#[inline(always)]
pub(super) fn kernel(operator: Builtin, kind: ElementKind) -> Option<Kernel> {
    match kind {
        ElementKind::Plain(primitive) => PLAIN[operator as usize][primitive as usize],
        _ => compound(operator, kind),
    }
}

fn compound(operator: Builtin, kind: ElementKind) -> Option<Kernel> {
    match (operator, kind) {
        (Builtin::Sum, ElementKind::Complex(part)) => choose!(part, Sum; floats),
        (Builtin::Product, ElementKind::Complex(part)) => choose!(part, ComplexProduct; floats),
        (Builtin::MinLoc, ElementKind::Loc(value, index)) => pair::<false>(value, index),
        (Builtin::MaxLoc, ElementKind::Loc(value, index)) => pair::<true>(value, index),
        _ => None,
    }
}

fn plain(operator: Builtin, primitive: Primitive) -> Option<Kernel> {
    let signless = primitive.signless();
    let truth = if primitive == Primitive::Bool { Primitive::U8 } else { signless };
    let bits = primitive.is_integer() || primitive == Primitive::Byte;
    match operator {
        #[cfg(target_arch = "x86_64")]
        Builtin::Sum if let Some(kernel) = super::halves::kernel::<false>(primitive) => {
            Some(kernel)
        }
        #[cfg(target_arch = "x86_64")]
        Builtin::Product if let Some(kernel) = super::halves::kernel::<true>(primitive) => {
            Some(kernel)
        }
        Builtin::Sum => choose!(signless, Sum; floats unsigned halves),
        Builtin::Product => choose!(signless, Product; floats unsigned halves),
        Builtin::Min => choose!(primitive, Min; floats signed unsigned halves),
        Builtin::Max => choose!(primitive, Max; floats signed unsigned halves),
        Builtin::And => choose!(truth, And; unsigned),
        Builtin::Or => choose!(truth, Or; unsigned),
        Builtin::Xor => choose!(truth, Xor; unsigned),
        Builtin::BitAnd => bits.then_some(vector::<BitAnd<u8>>),
        Builtin::BitOr => bits.then_some(vector::<BitOr<u8>>),
        Builtin::BitXor => bits.then_some(vector::<BitXor<u8>>),
        Builtin::MinLoc | Builtin::MaxLoc => None,
    }
}

/// The kernel of min-loc, or max-loc if `MAX`.
pub(super) fn locate<T: Ranked, I: Ranked, const MAX: bool>() -> Kernel {
    scalar::<Locate<T, I, MAX>>
}

/// The kernels for MPI's pair types.
fn pair<const MAX: bool>(value: Primitive, index: Primitive) -> Option<Kernel> {
    use Primitive::*;
    Some(match (value, index) {
        (I8, I32) => locate::<i8, i32, MAX>(),
        (I16, I32) => locate::<i16, i32, MAX>(),
        (I32, I32) => locate::<i32, i32, MAX>(),
        (I64, I32) => locate::<i64, i32, MAX>(),
        (F32, I32) => locate::<f32, i32, MAX>(),
        (F64, I32) => locate::<f64, i32, MAX>(),
        (F32, F32) => locate::<f32, f32, MAX>(),
        (F64, F64) => locate::<f64, f64, MAX>(),
        #[cfg(target_arch = "x86_64")]
        (Primitive::LongDouble, I32) => locate::<super::x87::LongDouble, i32, MAX>(),
        _ => return None,
    })
}
