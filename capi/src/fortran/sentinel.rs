//! The variables whose addresses stand for `MPI_IN_PLACE` and its like.
//!
//! A program usually has its own copy of each, which then replaces the library's everywhere. So
//! their sizes are MPICH's, and only their addresses are used.

use crate::abi;
use crate::pointer::{Address, Ptr};

macro_rules! variables {
    ($($name:ident: $type:ty = $($symbol:literal)+;)*) => {$(
        variables!(@one $name, $type, $($symbol)+);
    )*};
    (@one $name:ident, $type:ty, $symbol:literal $($others:literal)*) => {
        #[unsafe(export_name = $symbol)]
        static mut $name: $type = [0; _];
        $(const _: () = { variables!(@one OTHER, $type, $others); };)*
    };
}

// Those after a variable's first symbol are there for programs to link with, and are not read.
variables! {
    // MPI_BOTTOM, MPI_IN_PLACE and MPI_STATUS_IGNORE.
    COMMON_1: [i32; 7] = "mpipriv1_";
    // MPI_STATUSES_IGNORE and MPI_ERRCODES_IGNORE.
    COMMON_2: [i32; 6] = "mpipriv2_";
    COMMON_ARGV: [u8; 2] = "mpiprivc_";
    UNWEIGHTED: [i32; 1] = "mpifcmb5_" "mpifcmb9_";
    AUTOMATIC: [i32; 1] = "mpifcmba_";
    F08_BOTTOM: [i32; 1] = "MPIR_F08_MPI_BOTTOM";
    F08_IN_PLACE: [i32; 1] = "MPIR_F08_MPI_IN_PLACE";
    F08_STATUS: [i32; 5] = "MPIR_F08_MPI_STATUS_IGNORE_OBJ";
    F08_STATUSES: [i32; 5] = "MPIR_F08_MPI_STATUSES_IGNORE_OBJ";
    F08_AUTOMATIC: [i32; 1] = "__mpi_f08_link_constants_MOD_mpi_buffer_automatic";
    F08_UNWEIGHTED: [i32; 1] = "__mpi_f08_link_constants_MOD_mpi_unweighted"
        "__mpi_f08_link_constants_MOD_mpi_weights_empty";
    F08_ERRCODES: [i32; 1] = "__mpi_f08_link_constants_MOD_mpi_errcodes_ignore";
    F08_ARGV: [u8; 1] = "__mpi_f08_link_constants_MOD_mpi_argv_null";
    F08_ARGVS: [u8; 1] = "__mpi_f08_link_constants_MOD_mpi_argvs_null";
    FALSE: [i32; 1] = "MPIR_fortran_false" "MPIR_F_NeedInit";
    NULL: [usize; 1] = "MPI_F_ARGV_NULL" "MPI_F_ARGVS_NULL" "MPI_F_ERRCODES_IGNORE"
        "MPIR_F_MPI_WEIGHTS_EMPTY" "MPI_T_PVAR_ALL_HANDLES";
}

#[unsafe(export_name = "MPIR_fortran_true")]
static TRUE: i32 = 1;

/// Exports the address of a variable's element for C.
macro_rules! pointers {
    ($($symbol:literal = $variable:ident[$index:literal];)*) => {$(
        const _: () = {
            #[unsafe(export_name = $symbol)]
            static mut POINTER: *const i32 = (&raw const $variable).cast::<i32>().wrapping_add($index);
        };
    )*};
}

pointers! {
    "MPI_F_STATUS_IGNORE" = COMMON_1[2];
    "MPI_F_STATUSES_IGNORE" = COMMON_2[0];
    "MPI_F08_STATUS_IGNORE" = F08_STATUS[0];
    "MPI_F08_STATUSES_IGNORE" = F08_STATUSES[0];
    "MPIR_F_MPI_BOTTOM" = COMMON_1[0];
    "MPIR_F_MPI_IN_PLACE" = COMMON_1[1];
    "MPIR_F_MPI_BUFFER_AUTOMATIC" = AUTOMATIC[0];
    "MPIR_F_MPI_UNWEIGHTED" = UNWEIGHTED[0];
}

/// Whether `argument` is the element at `index` of `variable`. The compiler does not know that the
/// loader may replace the variable, but it cannot see where an argument points either.
#[inline(always)]
fn is_element<T>(argument: Address, variable: *const T, index: usize) -> bool {
    argument.raw().addr() == variable.addr() + index * size_of::<i32>()
}

pub fn import_buffer(buffer: Address) -> Address {
    let is = |variable: *const [i32; 1]| is_element(buffer, variable, 0);
    if is_element(buffer, &raw const COMMON_1, 0) || is(&raw const F08_BOTTOM) {
        Ptr::mark(abi::BOTTOM)
    } else if is_element(buffer, &raw const COMMON_1, 1) || is(&raw const F08_IN_PLACE) {
        Ptr::mark(abi::IN_PLACE)
    } else if is(&raw const AUTOMATIC) || is(&raw const F08_AUTOMATIC) {
        Ptr::mark(abi::BUFFER_AUTOMATIC)
    } else {
        buffer
    }
}

pub fn import_status(status: Address) -> Ptr<abi::Status> {
    let is_ignored = is_element(status, &raw const COMMON_1, 2)
        || is_element(status, &raw const COMMON_2, 0)
        || is_element(status, &raw const F08_STATUS, 0)
        || is_element(status, &raw const F08_STATUSES, 0);
    if is_ignored { Ptr::mark(abi::STATUS_IGNORE) } else { status.cast() }
}

/// `MPI_WEIGHTS_EMPTY` needs no translation, since none of its elements is read.
pub fn import_weights(weights: Address) -> Ptr<i32> {
    let variables = [&raw const UNWEIGHTED, &raw const F08_UNWEIGHTED];
    let is_unweighted = variables.iter().any(|&variable| is_element(weights, variable, 0));
    if is_unweighted { Ptr::to(abi::UNWEIGHTED) } else { weights.cast() }
}

pub fn import_errcodes(codes: Address) -> Ptr<i32> {
    let is_ignored =
        is_element(codes, &raw const COMMON_2, 5) || is_element(codes, &raw const F08_ERRCODES, 0);
    if is_ignored { Ptr::mark(0) } else { codes.cast() }
}

/// Whether it is `MPI_ARGV_NULL` or `MPI_ARGVS_NULL`.
pub fn is_null_argv(argv: Address) -> bool {
    is_element(argv, &raw const COMMON_ARGV, 0)
        || is_element(argv.shifted(-1), &raw const COMMON_ARGV, 0)
        || is_element(argv, &raw const F08_ARGV, 0)
        || is_element(argv, &raw const F08_ARGVS, 0)
}
