//! The standard ABI of MPI 5, as a translation to the MPICH ABI, which is the native one here.
//!
//! Both ABIs have the same function names, and `--drop-in` preloads one library for any program.
//! So each function checks which ABI the process uses: the standard one if `libmpi_abi.so.1` is
//! loaded at the first call. A handle that is not predefined has the same number in both.

pub mod callback;
mod copy;
pub mod inquiry;
pub mod kind;

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

pub use copy::{Array, Scalar};
pub use kind::Kind;

use crate::abi;
use crate::pointer::{Address, Ptr};

const UNKNOWN: u8 = 0;
const MPICH: u8 = 1;
const STANDARD: u8 = 2;

static PROCESS_ABI: AtomicU8 = AtomicU8::new(UNKNOWN);

/// Whether the process is known to use the MPICH ABI.
#[inline(always)]
pub fn is_ruled_out() -> bool {
    PROCESS_ABI.load(Relaxed) == MPICH
}

/// Whether the process uses the standard ABI.
#[inline(always)]
pub fn is_active() -> bool {
    PROCESS_ABI.load(Relaxed) == STANDARD || detect_abi()
}

#[cold]
fn detect_abi() -> bool {
    if PROCESS_ABI.load(Relaxed) == UNKNOWN {
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
        // SAFETY: with these flags nothing is loaded.
        let library = unsafe { libc::dlopen(c"libmpi_abi.so.1".as_ptr(), flags) };
        PROCESS_ABI.store(if library.is_null() { MPICH } else { STANDARD }, Relaxed);
    }
    !is_ruled_out()
}

#[inline(always)]
pub fn import_buffer(buffer: Address) -> Address {
    let address = kind::ADDRESS::import(buffer.raw().addr() as isize);
    Ptr::to(buffer.raw().with_addr(address as usize))
}

pub fn import_weights(weights: Ptr<i32>) -> Ptr<i32> {
    const UNWEIGHTED: isize = 10;
    if weights.is(UNWEIGHTED) { Ptr::to(abi::UNWEIGHTED) } else { weights }
}

#[inline(always)]
pub fn export_code(code: i32) -> i32 {
    if code == abi::SUCCESS { code } else { export_failure(code) }
}

#[cold]
#[inline(never)]
fn export_failure(code: i32) -> i32 {
    kind::ERROR::export(code)
}

/// How many datatypes `MPI_Alltoallw` takes on `comm`.
pub fn count_peers(comm: abi::Comm) -> usize {
    comm.on().map_or(0, |on| on.peers())
}

/// Replaces the pointer to a predefined attribute whose value is a constant.
pub fn export_attribute(code: i32, keyval: i32, attribute: Address, flag: Ptr<i32>) {
    static VALUES: parking_lot::Mutex<Vec<&i32>> = parking_lot::Mutex::new(Vec::new());
    let export = match keyval {
        _ if code != abi::SUCCESS || flag.read().is_ok_and(|flag| flag == 0) => return,
        abi::HOST | abi::IO => kind::RANK::export,
        abi::WIN_CREATE_FLAVOR => kind::FLAVOR::export,
        abi::WIN_MODEL => kind::MODEL::export,
        _ => return,
    };
    let attribute = attribute.cast::<Ptr<i32>>();
    let Ok(value) = attribute.read().and_then(Ptr::read).map(export) else { return };
    let mut values = VALUES.lock();
    let known = values.iter().copied().find(|known| **known == value);
    let stored = known.unwrap_or_else(|| *values.push_mut(Box::leak(Box::new(value))));
    attribute.write(Ptr::to(stored)).expect("it has been read");
}

/// Translates the constants among the `integers` of a datatype that `combiner` made.
pub fn export_contents(combiner: i32, integers: &mut [i32]) {
    if !is_active() || !matches!(combiner, abi::COMBINER_SUBARRAY | abi::COMBINER_DARRAY) {
        return;
    }
    let (order, rest) = integers.split_last_mut().expect("the order is last");
    *order = kind::ORDER::export(*order);
    if combiner == abi::COMBINER_DARRAY {
        // The distributions, their arguments and the grid come before the order.
        let dimension_count = rest[2] as usize;
        let first = rest.len() - 3 * dimension_count;
        let (distributions, rest) = rest[first..].split_at_mut(dimension_count);
        for (distribution, argument) in distributions.iter_mut().zip(rest) {
            *distribution = kind::DISTRIBUTION::export(*distribution);
            *argument = kind::DARG::export(*argument);
        }
    }
}
