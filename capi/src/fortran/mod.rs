//! What the generated Fortran entry points use to translate their arguments.
//!
//! Fortran passes every argument by reference, and its handles, statuses and logicals are C's.
//! The symbols are those of MPICH's `libmpifort`, as gfortran names and calls them.

pub mod attribute;
pub mod callback;
mod module;
mod section;
mod sentinel;
mod text;

pub use section::Section;
pub use sentinel::{import_buffer, import_errcodes, import_status, import_weights};
pub use text::{Text, TextList};

use crate::abi;
use crate::pointer::Address;

/// The value of an argument that is not optional.
#[inline(always)]
pub fn read<T>(argument: Address) -> T {
    // SAFETY: Fortran passes a reference to a value of the type that the standard gives.
    unsafe { argument.cast::<T>().raw().read() }
}

/// Sets an argument, unless it is optional and absent.
#[inline(always)]
pub fn write<T>(argument: Address, value: T) {
    if !argument.raw().is_null() {
        // SAFETY: as in `read`.
        unsafe { argument.cast::<T>().raw().write(value) }
    }
}

/// The first `count` values of an `INTEGER` array, as addresses.
pub fn widen(array: Address, count: Address) -> Vec<i64> {
    let indexes = 0..read::<i32>(count) as isize;
    indexes
        .map(|index| read::<i32>(array.shifted(index * size_of::<i32>() as isize)).into())
        .collect()
}

/// The length of a string argument with C's terminator. 0 asks for the length only, as in C.
pub fn import_length(argument: Address) -> i32 {
    let length = read::<i32>(argument);
    length.saturating_add(length.signum())
}

pub fn is_root(root: Address, comm: Address) -> bool {
    read::<abi::Comm>(comm).has_rank(read(root))
}

pub fn export_index(index: i32) -> i32 {
    if index == abi::UNDEFINED { index } else { index + 1 }
}

/// Makes the `count` indexes of a call that returned `code` start from 1.
pub fn export_indexes(code: i32, indexes: Address, count: Address) {
    if matches!(code, abi::SUCCESS | abi::ERR_IN_STATUS) {
        for offset in 0..read::<i32>(count) as isize {
            let index = indexes.shifted(offset * size_of::<i32>() as isize);
            write(index, export_index(read(index)));
        }
    }
}
