//! `libmpi.so.12`: MPI's C interface with the MPICH ABI, as a translation to [`rankwise::raw`].
//!
//! The build makes the exported functions from the chapters in `table/`. Each passes its arguments
//! to the function of the same name here, which therefore has MPI's parameters in MPI's order.
//! The entry points for Fortran and the standard ABI come from the same tables.
//!
//! As a Rust library, it lets a program hand a [`rankwise::Comm`] to C: see [`init`].

#![allow(clippy::too_many_arguments, reason = "the MPI standard sets the parameters")]

mod abi;
mod alias;
mod attribute;
mod boundary;
mod buffer;
mod collective;
mod comm;
mod datatype;
mod device;
mod environment;
mod errors;
mod file;
mod form;
mod fortran;
mod group;
mod guarded;
mod handle;
mod info;
mod interop;
mod memory;
mod missing;
mod operator;
mod p2p;
mod pointer;
mod request;
mod retained;
mod session;
mod standard;
mod status;
mod window;

pub use interop::{CommHandle, finalize, import_comm, init};

const _: () = assert!(
    size_of::<usize>() == 8 && cfg!(target_endian = "little"),
    "the ABI here is 64-bit little-endian"
);

#[allow(
    nonstandard_style,
    unused_mut,
    unused_parens,
    unused_variables,
    clippy::all,
    reason = "generated"
)]
mod exports {
    use crate::alias::alias;
    use crate::buffer::{Blocks, Data};
    use crate::collective::reduction::Operands;
    use crate::datatype::recipe::Width;
    use crate::form::Form;
    use crate::fortran::{Text, attribute};
    use crate::pointer::{Address, Ptr};
    use crate::standard::Kind as _;
    use crate::{boundary, fortran, standard};

    include!(concat!(env!("OUT_DIR"), "/exports.rs"));
}

#[test]
fn the_committed_headers_are_what_the_tables_give() {
    for name in ["mpi.h", "mpi_abi.h"] {
        let generated = format!("{}/{name}", env!("OUT_DIR"));
        let committed = format!("{}/include/{name}", env!("CARGO_MANIFEST_DIR"));
        let [expected, actual] = [&generated, &committed].map(|it| std::fs::read(it).unwrap());
        assert!(expected == actual, "{committed} is out of date: copy {generated} over it");
    }
}
