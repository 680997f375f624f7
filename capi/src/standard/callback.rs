//! Calling the functions of a program that uses the standard ABI.
//!
//! Callbacks with an extra state are replaced by the native ones here, which find the program's in
//! that state. Operators and error handlers have none, and are called through [`lend_handle`].

use super::kind::{ERROR, KEYVAL, Status};
use super::{Kind, is_active};
use crate::abi::{self, Encoded};
use crate::pointer::Address;
use crate::retained::Retained;

/// The value of `MPI_COMM_DUP_FN` and its like.
const DUP_FN: usize = 1;

pub fn wrap_state(callbacks: &[usize], state: Address) -> Address {
    Retained::default().into_state(callbacks, state)
}

/// Translates a handle of any kind that callbacks get. Their predefined numbers are all distinct.
fn export_handle(bits: i32) -> isize {
    let bits = abi::File::export(bits.into()) as i32;
    let bits = abi::Comm::export(bits.into()) as i32;
    let bits = abi::Session::export(bits.into()) as i32;
    let bits = abi::Win::export(bits.into()) as i32;
    abi::Datatype::export(bits.into())
}

/// Gives `call` a pointer to `handle`, as the process's ABI has it.
pub fn lend_handle<H: Encoded>(mut handle: H, call: impl FnOnce(&mut H)) {
    if !is_active() {
        return call(&mut handle);
    }
    let mut standard_handle = export_handle(handle.into());
    // SAFETY: a native handle is an integer that is no larger than a pointer.
    call(unsafe { &mut *(&raw mut standard_handle).cast() })
}

/// `code` as the process's ABI has it.
pub fn translate_code(code: i32) -> i32 {
    if is_active() { ERROR::export(code) } else { code }
}

pub extern "C" fn copy_function(
    object: i32,
    keyval: i32,
    state: Address,
    value: Address,
    copy: &mut Address,
    flag: &mut i32,
) -> i32 {
    type Function = extern "C" fn(isize, i32, Address, Address, &mut Address, &mut i32) -> i32;
    let state = Retained::from_state(state);
    if state.callbacks[0] == DUP_FN {
        return abi::copy_as_is(object, keyval, state.get_state(), value, copy, flag);
    }
    let (object, keyval) = (export_handle(object), KEYVAL::export(keyval));
    // SAFETY: the standard gives it this type.
    let function = unsafe { state.get_callback::<Function>(0) };
    ERROR::import(function.map_or(0, |it| it(object, keyval, state.get_state(), value, copy, flag)))
}

pub extern "C" fn delete_function(object: i32, keyval: i32, value: Address, state: Address) -> i32 {
    type Function = extern "C" fn(isize, i32, Address, Address) -> i32;
    let (state, object) = (Retained::from_state(state), export_handle(object));
    // SAFETY: the standard gives it this type.
    let function = unsafe { state.get_callback::<Function>(1) };
    ERROR::import(
        function.map_or(0, |it| it(object, KEYVAL::export(keyval), value, state.get_state())),
    )
}

pub extern "C" fn grequest_query_function(state: Address, status: &mut abi::Status) -> i32 {
    let (state, mut standard_status) = (Retained::from_state(state), abi::Status::export(*status));
    // SAFETY: the standard gives it this type.
    let function = unsafe { state.get_callback::<extern "C" fn(Address, &mut Status) -> i32>(0) };
    let code = function.map_or(0, |it| it(state.get_state(), &mut standard_status));
    *status = abi::Status::import(standard_status);
    ERROR::import(code)
}

pub extern "C" fn grequest_free_function(address: Address) -> i32 {
    let state = Retained::from_state(address);
    Retained::release_state(address);
    // SAFETY: the standard gives it this type.
    let function = unsafe { state.get_callback::<abi::callback::Grequest_free_function>(1) };
    ERROR::import(function.map_or(0, |it| it(state.get_state())))
}

pub extern "C" fn grequest_cancel_function(state: Address, is_complete: i32) -> i32 {
    let state = Retained::from_state(state);
    // SAFETY: the standard gives it this type.
    let function = unsafe { state.get_callback::<abi::callback::Grequest_cancel_function>(2) };
    ERROR::import(function.map_or(0, |it| it(state.get_state(), is_complete)))
}

/// `MPI_CONVERSION_FN_NULL` is a null pointer.
pub fn is_null_conversion(function: usize) -> bool {
    function == 0
}

pub extern "C" fn convert_data<Count, const INDEX: usize>(
    memory: Address,
    datatype: abi::Datatype,
    count: Count,
    bytes: Address,
    position: i64,
    state: Address,
) -> i32 {
    type Function<Count> = extern "C" fn(Address, isize, Count, Address, i64, Address) -> i32;
    let (state, datatype) = (Retained::from_state(state), abi::Datatype::export(datatype));
    // SAFETY: the standard gives it this type.
    let function = unsafe { state.get_callback::<Function<Count>>(INDEX) };
    ERROR::import(
        function.map_or(0, |it| it(memory, datatype, count, bytes, position, state.get_state())),
    )
}

pub extern "C" fn datarep_extent_function(
    datatype: abi::Datatype,
    extent: &mut i64,
    state: Address,
) -> i32 {
    let (state, datatype) = (Retained::from_state(state), abi::Datatype::export(datatype));
    // SAFETY: the standard gives it this type.
    let function =
        unsafe { state.get_callback::<extern "C" fn(isize, &mut i64, Address) -> i32>(2) };
    function.map_or(abi::ERR_ARG, |it| ERROR::import(it(datatype, extent, state.get_state())))
}
