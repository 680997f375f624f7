//! The `MPI_Abi_` functions. The properties of Fortran's types are fixed, as gfortran has them.

use super::is_active;
use crate::abi;
use crate::errors::{Outcome, fail};
use crate::handle::Handle;
use crate::pointer::{Address, Ptr};

const TYPE_SIZES: [(&str, &str); 4] =
    [("logical", "4"), ("integer", "4"), ("real", "4"), ("double_precision", "8")];
const OPTIONAL_TYPES: &str = "logical1 logical2 logical4 logical8 logical16 integer1 integer2 \
    integer4 integer8 integer16 real2 real4 real8 real16 complex4 complex8 complex16 complex32 \
    double_complex";

fn create_info<'a>(
    entries: impl Iterator<Item = (String, &'a str)>,
    info: Ptr<abi::Info>,
) -> Outcome {
    let entries = entries.map(|(key, value)| (format!("mpi_{key}").into(), value.into()));
    Handle::create(entries.collect::<Vec<_>>().into(), info)
}

pub fn abi_get_version(major: Ptr<i32>, minor: Ptr<i32>) -> Outcome {
    let version = if is_active() { (1, 0) } else { (-1, -1) };
    major.write(version.0)?;
    minor.write(version.1)
}

pub fn abi_get_info(info: Ptr<abi::Info>) -> Outcome {
    let sizes = ["aint_size", "count_size", "offset_size"].map(|key| (key.into(), "8"));
    create_info(sizes.into_iter(), info)
}

pub fn abi_get_fortran_info(info: Ptr<abi::Info>) -> Outcome {
    let sizes = TYPE_SIZES.map(|(name, size)| (format!("{name}_size"), size));
    let optional = OPTIONAL_TYPES.split(' ').map(|name| (format!("{name}_supported"), "true"));
    create_info(sizes.into_iter().chain(optional), info)
}

pub fn abi_set_fortran_info(_info: abi::Info) -> Outcome {
    Err(fail!(ERR_ABI, "the properties of Fortran's types are set already"))
}

pub fn abi_get_fortran_booleans(
    size: i32,
    true_value: Address,
    false_value: Address,
    is_set: Ptr<i32>,
) -> Outcome {
    if !matches!(size, 1 | 2 | 4 | 8 | 16) {
        return Err(fail!(ERR_ARG, "logical_size is {size}, but no LOGICAL has that many bytes"));
    }
    for (into, value) in [(true_value, 1_u128), (false_value, 0)] {
        into.cast::<u8>().write_all(value.to_le_bytes().into_iter().take(size as usize))?;
    }
    is_set.write(true)
}

pub fn abi_set_fortran_booleans(_size: i32, _true: Address, _false: Address) -> Outcome {
    Err(fail!(ERR_ABI, "the values of Fortran's booleans are set already"))
}
