//! Attributes across languages. Fortran's are integers: C sees a pointer to one that Fortran set,
//! and Fortran sees the address that C set as an integer.

use std::sync::Arc;

use super::{read, write};
use crate::abi;
use crate::pointer::Address;
use crate::retained::Retained;

/// An argument that is an `INTEGER` if `is_narrow`, and otherwise as wide as an address.
pub fn read_integer(argument: Address, is_narrow: bool) -> i64 {
    if is_narrow { read::<i32>(argument).into() } else { read(argument) }
}

/// C's key for the one in `argument`. Fortran's predefined keys are C's, which are odd, plus 1.
pub fn read_keyval(argument: Address) -> i32 {
    let keyval = read::<i32>(argument);
    if keyval > abi::TAG_UB { (keyval - 1) | 1 } else { keyval }
}

/// A copy of the value in `argument`, whose address is the attribute for C.
pub fn retain(argument: Address, is_narrow: bool) -> Arc<Retained> {
    Retained::new(read_integer(argument, is_narrow), is_narrow).register()
}

/// Fortran's value of the attribute of `keyval` that is `attribute` in C.
pub fn export_value(keyval: i32, attribute: Address) -> i64 {
    use abi::*;
    match keyval {
        TAG_UB | HOST | IO | WTIME_IS_GLOBAL | UNIVERSE_SIZE | LASTUSEDCODE | APPNUM
        | WIN_DISP_UNIT | WIN_CREATE_FLAVOR | WIN_MODEL => read::<i32>(attribute).into(),
        WIN_SIZE => read(attribute),
        _ => match Retained::find(attribute) {
            Some(block) => block.value,
            None => attribute.raw().expose_provenance() as i64,
        },
    }
}

/// Sets `argument`, if the call that returned `code` has found `attribute`.
pub fn store(
    code: i32,
    flag: Address,
    keyval: Address,
    attribute: Address,
    argument: Address,
    is_narrow: bool,
) {
    if code == abi::SUCCESS && read::<i32>(flag) != 0 {
        let value = export_value(read_keyval(keyval), attribute);
        if is_narrow { write(argument, value as i32) } else { write(argument, value) }
    }
}
