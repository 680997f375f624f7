//! The values that differ between the ABIs. The build makes most from `table/constants.txt`.

#![allow(clippy::upper_case_acronyms, reason = "the tables name the kinds")]
#![allow(dead_code, reason = "a kind may belong to functions that are missing")]

use crate::abi;
use crate::pointer::Ptr;

/// One kind of value, and its translation.
pub trait Kind {
    type Native: Copy + PartialEq;
    type Standard: Copy;

    /// What an output holds until the function sets it, which no function gives.
    fn get_unset() -> Self::Native;

    fn import(value: Self::Standard) -> Self::Native;

    fn export(value: Self::Native) -> Self::Standard;

    /// Writes what the function has set of `value`.
    ///
    /// # Safety
    /// `into` may be written.
    #[inline(always)]
    unsafe fn store(value: Self::Native, into: Ptr<Self::Standard>) {
        // SAFETY: by this function's contract.
        unsafe { into.raw().write(Self::export(value)) }
    }
}

macro_rules! integer_kind {
    ($name:ident, $type:ty, $value:ident, $import:expr, $export:expr) => {
        pub struct $name;

        impl Kind for $name {
            type Native = $type;
            type Standard = $type;

            #[inline(always)]
            fn get_unset() -> $type {
                <$type>::MIN
            }

            #[inline]
            fn import($value: $type) -> $type {
                $import
            }

            #[inline]
            fn export($value: $type) -> $type {
                $export
            }
        }
    };
}

macro_rules! handle_kind {
    ($name:ident, $value:ident, $import:expr, $export:expr) => {
        impl Kind for abi::$name {
            type Native = Self;
            type Standard = isize;

            #[inline(always)]
            fn get_unset() -> Self {
                i32::MIN.into()
            }

            #[inline]
            fn import(handle: isize) -> Self {
                let $value = handle as i32;
                Self::from($import)
            }

            #[inline]
            fn export(handle: Self) -> isize {
                let $value = i32::from(handle);
                ($export) as isize
            }
        }
    };
}

/// Moves each bit of `value` that is the first of a pair to the second.
fn map_bits(value: i32, pairs: &[(i32, i32)]) -> i32 {
    let others = pairs.iter().fold(value, |others, (from, _)| others & !from);
    pairs.iter().filter(|(from, _)| value & from != 0).fold(others, |bits, (_, to)| bits | to)
}

include!(concat!(env!("OUT_DIR"), "/kinds.rs"));

// MPI_IN_PLACE and MPI_BUFFER_AUTOMATIC are 1 and 2, and natively -1 and -2.
integer_kind!(
    ADDRESS,
    isize,
    value,
    if matches!(value, 1 | 2) { -value } else { value },
    if matches!(value, -2 | -1) { -value } else { value }
);

/// The standard ABI's `MPI_Status`.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Status {
    source: i32,
    tag: i32,
    error: i32,
    bytes: usize,
    is_cancelled: i32,
    unused: [i32; 2],
}

impl Kind for abi::Status {
    type Native = Self;
    type Standard = Status;

    #[inline(always)]
    fn get_unset() -> Self {
        let mut status = Self::new(i32::MIN, i32::MIN, 0);
        status.error = i32::MIN;
        status
    }

    fn import(value: Status) -> Self {
        let mut status = Self::new(RANK::import(value.source), TAG::import(value.tag), value.bytes);
        status.error = ERROR::import(value.error);
        status.with_cancelled(value.is_cancelled != 0)
    }

    #[inline]
    fn export(value: Self) -> Status {
        Status {
            source: RANK::export(value.source),
            tag: TAG::export(value.tag),
            error: if value.error == i32::MIN {
                value.error
            } else {
                super::export_code(value.error)
            },
            bytes: value.bytes(),
            is_cancelled: value.cancelled().into(),
            unused: [0; 2],
        }
    }

    /// Most functions leave a status's error as it is.
    #[inline]
    unsafe fn store(value: Self, into: Ptr<Status>) {
        let mut status = Self::export(value);
        // SAFETY: by this function's contract.
        unsafe {
            if value.error == i32::MIN {
                status.error = (*into.raw()).error;
            }
            into.raw().write(status);
        }
    }
}

#[test]
fn an_invalid_value_stays_invalid_and_comes_back_unchanged() {
    assert!(RANK::import(-2) < abi::ROOT);
    assert!(TAG::import(-1) < abi::ANY_TAG);
    for value in -100..5000 {
        assert_eq!(RANK::export(RANK::import(value)), value);
        assert_eq!(ERROR::export(ERROR::import(value)), value);
        assert_eq!(AMODE::export(AMODE::import(value)), value);
    }
}
