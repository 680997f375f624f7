//! C callbacks that call a Fortran program's, which they find in their extra state; and the
//! callbacks that MPI predefines for Fortran.
//!
//! An `INTEGER` is the low half of the 64-bit value that is passed for it.

use std::cell::RefCell;
use std::sync::Arc;

use super::attribute::{export_value, read_integer, retain};
use super::{read, write};
use crate::abi::{self, SUCCESS};
use crate::alias::alias;
use crate::pointer::{Address, Ptr};
use crate::retained::Retained;

pub fn wrap_state(callbacks: &[usize], state: Address, is_narrow: bool) -> Address {
    Retained::new(read_integer(state, is_narrow), is_narrow).into_state(callbacks, state)
}

/// Calls the callback at `$index` with the arguments and `ierror`, which it gives.
macro_rules! call {
    ($state:ident[$index:expr]($($argument:expr => $type:ty),*)) => {{
        // SAFETY: the standard gives the callback these parameters.
        let function = unsafe { $state.get_callback::<extern "C" fn($($type,)* &mut i32)>($index) };
        let mut code = SUCCESS;
        if let Some(function) = function {
            function($($argument,)* &mut code);
        }
        code
    }};
}

thread_local! {
    /// The value that `copy_function` made last, which its caller has yet to store.
    static LATEST_COPY: RefCell<Option<Arc<Retained>>> = const { RefCell::new(None) };
}

pub extern "C" fn copy_function(
    mut object: i32,
    mut keyval: i32,
    state: Address,
    attribute: Address,
    copy: &mut Address,
    flag: &mut i32,
) -> i32 {
    let (state, mut input, mut output) =
        (Retained::from_state(state), export_value(keyval, attribute), 0);
    let code = call!(state[0](
        &mut object => &mut i32, &mut keyval => &mut i32, &mut { state.value } => &mut i64,
        &mut input => &mut i64, &mut output => &mut i64, flag => &mut i32
    ));
    let block = retain(Ptr::lent(&mut output).cast(), state.is_narrow);
    *copy = block.get_address();
    LATEST_COPY.set(Some(block));
    code
}

pub extern "C" fn delete_function(
    mut object: i32,
    mut keyval: i32,
    attribute: Address,
    state: Address,
) -> i32 {
    let (state, mut value) = (Retained::from_state(state), export_value(keyval, attribute));
    call!(state[1](
        &mut object => &mut i32, &mut keyval => &mut i32, &mut value => &mut i64,
        &mut { state.value } => &mut i64
    ))
}

// As in MPICH, a generalized request's callbacks get the program's own variable, and may change it.

pub extern "C" fn grequest_query_function(state: Address, status: &mut abi::Status) -> i32 {
    let state = Retained::from_state(state);
    call!(state[0](state.get_state() => Address, status => &mut abi::Status))
}

pub extern "C" fn grequest_free_function(address: Address) -> i32 {
    let state = Retained::from_state(address);
    Retained::release_state(address);
    call!(state[1](state.get_state() => Address))
}

pub extern "C" fn grequest_cancel_function(state: Address, mut is_complete: i32) -> i32 {
    let state = Retained::from_state(state);
    call!(state[2](state.get_state() => Address, &mut is_complete => &mut i32))
}

/// Whether `function` is `MPI_CONVERSION_FN_NULL` under one of the names that programs use.
pub fn is_null_conversion(function: usize) -> bool {
    unsafe extern "C" {
        fn mpi_conversion_fn_null_();
        fn mpi_conversion_fn_null_c_();
        fn __mpi_f08_callbacks_MOD_mpi_conversion_fn_null();
        fn __mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c();
    }
    let names = [
        mpi_conversion_fn_null_,
        mpi_conversion_fn_null_c_,
        __mpi_f08_callbacks_MOD_mpi_conversion_fn_null,
        __mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c,
    ];
    names.iter().any(|&name| name as usize == function)
}

pub extern "C" fn convert_data<Count, const INDEX: usize>(
    memory: Address,
    mut datatype: abi::Datatype,
    mut count: Count,
    bytes: Address,
    mut position: i64,
    state: Address,
) -> i32 {
    let state = Retained::from_state(state);
    call!(state[INDEX](
        memory => Address, &mut datatype => &mut abi::Datatype, &mut count => &mut Count,
        bytes => Address, &mut position => &mut i64, &mut { state.value } => &mut i64
    ))
}

pub extern "C" fn datarep_extent_function(
    mut datatype: abi::Datatype,
    extent: &mut i64,
    state: Address,
) -> i32 {
    let state = Retained::from_state(state);
    call!(state[2](
        &mut datatype => &mut abi::Datatype, extent => &mut i64, &mut { state.value } => &mut i64
    ))
}

extern "C" fn copy_value<T>(
    _object: Address,
    _keyval: Address,
    _state: Address,
    input: Address,
    output: Address,
    flag: &mut i32,
    ierror: &mut i32,
) {
    write(output, read::<T>(input));
    (*flag, *ierror) = (1, SUCCESS);
}

extern "C" fn copy_nothing(
    _object: Address,
    _keyval: Address,
    _state: Address,
    _input: Address,
    _output: Address,
    flag: &mut i32,
    ierror: &mut i32,
) {
    (*flag, *ierror) = (0, SUCCESS);
}

extern "C" fn delete_nothing(_: Address, _: Address, _: Address, _: Address, ierror: &mut i32) {
    *ierror = SUCCESS;
}

/// For procedures that only need an address, or only keep the compiler from moving code.
extern "C" fn do_nothing() {}

/// Exports each procedure under all the names that MPICH has for it.
macro_rules! predefined {
    ($($target:path: $($name:literal $upper_case_name:literal)*;)*) => {$($(
        alias!(concat!("mpi_", $name, "_"), $target);
        alias!(concat!("pmpi_", $name), $target);
        alias!(concat!("pmpi_", $name, "_"), $target);
        alias!(concat!("pmpi_", $name, "__"), $target);
        alias!(concat!("PMPI_", $upper_case_name), $target);
        alias!(concat!("__mpi_f08_callbacks_MOD_mpi_", $name), $target);
    )*)*};
}

predefined! {
    copy_value::<i32>: "dup_fn" "DUP_FN";
    copy_value::<i64>: "comm_dup_fn" "COMM_DUP_FN" "type_dup_fn" "TYPE_DUP_FN" "win_dup_fn" "WIN_DUP_FN";
    copy_nothing: "null_copy_fn" "NULL_COPY_FN" "comm_null_copy_fn" "COMM_NULL_COPY_FN"
        "type_null_copy_fn" "TYPE_NULL_COPY_FN" "win_null_copy_fn" "WIN_NULL_COPY_FN";
    delete_nothing: "null_delete_fn" "NULL_DELETE_FN" "comm_null_delete_fn" "COMM_NULL_DELETE_FN"
        "type_null_delete_fn" "TYPE_NULL_DELETE_FN" "win_null_delete_fn" "WIN_NULL_DELETE_FN";
    do_nothing: "conversion_fn_null" "CONVERSION_FN_NULL" "conversion_fn_null_c" "CONVERSION_FN_NULL_C"
        "f_sync_reg" "F_SYNC_REG";
}

// MPICH's initializers of the sentinels, which are found by their symbols here.
alias!("mpirinitc_", do_nothing);
alias!("mpirinitf_", do_nothing);
