//! The procedures and type descriptors that gfortran would compile from the modules, under the
//! names that MPICH's modules give them. Ours have the same names, and need no object file.

use super::section::Descriptor;
use super::write;
use crate::abi::{SUCCESS, Status};
use crate::alias::alias;
use crate::pointer::Address;

extern "C" fn is_equal(left: &i32, right: &i32) -> i32 {
    (left == right).into()
}

extern "C" fn is_unequal(left: &i32, right: &i32) -> i32 {
    (left != right).into()
}

extern "C" fn copy_value<T: Copy>(from: &T, into: Address) {
    write(into, *from);
}

extern "C" fn assign_status(into: Address, from: &Status) {
    write(into, *from);
}

extern "C" fn convert_status(from: &Status, into: Address, ierror: Address) {
    write(into, *from);
    write(ierror, SUCCESS);
}

extern "C" fn get_element_size(value: &Descriptor, size: &mut i32, ierror: Address) {
    *size = value.element_size as i32;
    write(ierror, SUCCESS);
}

extern "C" fn get_fixed_size<const SIZE: i32>(_value: Address, size: &mut i32, ierror: Address) {
    *size = SIZE;
    write(ierror, SUCCESS);
}

/// What gfortran knows of a derived type at run time, for `CLASS(*)` and `SELECT TYPE`.
#[repr(C)]
struct VirtualTable<T: 'static> {
    hash: u32,
    size: usize,
    parent: usize,
    initial_value: &'static T,
    copy: extern "C" fn(&T, Address),
    finalizers: [usize; 2],
}

/// The number by which gfortran identifies the type `MODULE_Type`.
const fn hash_type_name(name: &str) -> u32 {
    let (mut hash, mut index) = (0_u32, 0);
    while index < name.len() {
        hash = hash.wrapping_mul(65599).wrapping_add(name.as_bytes()[index] as u32);
        index += 1;
    }
    hash % 100_000_000
}

macro_rules! procedures {
    ($($target:path: $prefix:literal [$($name:literal)*];)*) => {$($(
        alias!(concat!($prefix, $name), $target);
    )*)*};
}

/// Exports what `$module` has for each type `$name`, which has `$length` integers.
macro_rules! types {
    ($module:literal, $length:literal: $($name:expr),*) => {$(const _: () = {
        #[unsafe(export_name = concat!("__", $module, "_MOD___def_init_", $name))]
        static INITIAL_VALUE: [i32; $length] = [0; _];
        #[unsafe(export_name = concat!("__", $module, "_MOD___vtab_", $name))]
        static TABLE: VirtualTable<[i32; $length]> = VirtualTable {
            hash: hash_type_name($name),
            size: size_of::<[i32; $length]>(),
            parent: 0,
            initial_value: &INITIAL_VALUE,
            copy: copy_value,
            finalizers: [0; 2],
        };
        alias!(concat!("__", $module, "_MOD___copy_", $name), copy_value::<[i32; $length]>);
    };)*};
}

/// Exports the types and comparisons of each kind of handle, for `mpi_f08` and for `mpi`.
macro_rules! handles {
    ($($prefix:literal: $($name:literal)*;)*) => {$($(
        types!("mpi_f08_types", 1: concat!("mpi_f08_types_M", $prefix, $name));
        types!("mpi_constants", 1: concat!("mpi_constants_M", $prefix, $name));
        handles!(@compare $prefix $name "eq" is_equal);
        handles!(@compare $prefix $name "neq" is_unequal);
    )*)*};
    (@compare $prefix:literal $name:literal $operator:literal $target:path) => {
        alias!(concat!("__mpi_constants_MOD_", $name, $operator), $target);
        alias!(concat!("__mpi_f08_types_MOD_m", $prefix, $name, "_", $operator), $target);
        alias!(concat!("__mpi_f08_types_MOD_m", $prefix, $name, "_f08_", $operator, "_f"), $target);
        alias!(concat!("__mpi_f08_types_MOD_m", $prefix, $name, "_f_", $operator, "_f08"), $target);
    };
}

handles! {
    "pi_": "comm" "datatype" "errhandler" "file" "group" "info" "message" "op" "request" "session" "win";
    "pix_": "stream";
}

types!("mpi_f08_types", 5: "mpi_f08_types_Mpi_status");
types!("mpi_constants", 5: "mpi_constants_Mpi_status");
types!("mpi_c_interface_types", 5: "mpi_c_interface_types_C_status");
types!("mpi_c_interface_types", 2: "__iso_c_binding_C_ptr", "__iso_c_binding_C_funptr");

procedures! {
    convert_status: "__mpi_f08_types_MOD_" ["mpi_status_f2f08" "mpi_status_f082f"];
    convert_status: "__mpi_f08_types_MOD_" ["pmpi_status_f2f08" "pmpi_status_f082f"];
    convert_status: "__mpi_f08_types_MOD_" ["mpi_status_c2f08" "mpi_status_f082c"];
    convert_status: "__mpi_f08_types_MOD_" ["pmpi_status_c2f08" "pmpi_status_f082c"];
    assign_status: "__mpi_f08_types_MOD_mpi_status_" ["c_assign_f08" "f08_assign_c"];
    get_element_size: "__mpi_f08_types_MOD_mpi_sizeof_" ["character" "logical" "xint8" "xint16" "xint32"
        "xint64" "xreal32" "xreal64" "xreal128" "xcomplex32" "xcomplex64" "xcomplex128"];
    get_fixed_size::<1>: "__mpi_sizeofs_MOD_mpi_sizeof_" ["ch1" "ch1v" "i1" "i1v"];
    get_fixed_size::<2>: "__mpi_sizeofs_MOD_mpi_sizeof_" ["i2" "i2v"];
    get_fixed_size::<4>: "__mpi_sizeofs_MOD_mpi_sizeof_" ["i4" "i4v" "l4" "l4v" "r4" "r4v"];
    get_fixed_size::<8>: "__mpi_sizeofs_MOD_mpi_sizeof_" ["i8" "i8v" "r8" "r8v" "cx8" "cx8v"];
    get_fixed_size::<16>: "__mpi_sizeofs_MOD_mpi_sizeof_" ["cx16" "cx16v"];
}
