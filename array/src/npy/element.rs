//! The element types that NumPy has too.

use rankwise::Datatype;
use rankwise::datatype::{Complex, f16};

/// An element that a `.npy` file can hold: `bool`, an integer of up to 64 bits, `f16`, `f32`,
/// `f64`, or a complex number of the last two.
pub trait NpyElement: Datatype {
    /// NumPy's letter for its kind, which its size follows in a type string such as `<f8`.
    const KIND: char;

    /// The value with the bytes of each number reversed.
    fn reverse_bytes(self) -> Self;
}

macro_rules! impl_numbers {
    ($($kind:literal: $($type:ty),+;)*) => {$($(
        impl NpyElement for $type {
            const KIND: char = $kind;

            fn reverse_bytes(self) -> Self {
                Self::from_be_bytes(self.to_le_bytes())
            }
        }
    )+)*};
}

impl_numbers! {
    'i': i8, i16, i32, i64, isize;
    'u': u8, u16, u32, u64, usize;
    'f': f16, f32, f64;
}

macro_rules! impl_complex {
    ($($part:ty),*) => {$(
        impl NpyElement for Complex<$part> {
            const KIND: char = 'c';

            fn reverse_bytes(self) -> Self {
                Complex::new(self.re.reverse_bytes(), self.im.reverse_bytes())
            }
        }
    )*};
}

impl_complex!(f32, f64);

impl NpyElement for bool {
    const KIND: char = 'b';

    fn reverse_bytes(self) -> bool {
        self
    }
}
