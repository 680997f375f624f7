//! Generates the exported functions, the constants, the headers and the Fortran modules from
//! `table/` and `templates/`, and sets the library's soname.

mod foreign;
mod fortran;
mod header;
mod rust;
mod standard;
mod table;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=table");
    println!("cargo::rerun-if-changed=templates");
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libmpi.so.12");
    // Its threads and exit handlers must outlast a `dlclose`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // glibc registers a thread-local's destructor under the loader's lock, so the library's threads
    // would deadlock with an `MPI_Init` in a constructor that `dlopen` runs. This leaves std's weak
    // reference to that function null, and std then uses a pthread key.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap=__cxa_thread_atexit_impl");
    // Libraries that an example loads must find the MPI functions in it.
    println!("cargo::rustc-link-arg-examples=-rdynamic");

    let table = table::Table::read(Path::new("table"))?;
    let directory = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let symbols = fortran::entry::format_constants(&table.constants)
        + &foreign::format_symbols(&fs::read_to_string("table/foreign.symbols")?);
    let files = [
        ("constants.rs", rust::constants(&table.constants)),
        ("kinds.rs", standard::format_kinds(&table.constants)),
        ("exports.rs", rust::exports(&table) + &symbols),
        ("mpi.h", header::fill(&read_template("mpi.h")?, &table)),
        ("mpi_abi.h", header::fill_standard(&read_template("mpi_abi.h")?, &table)),
        ("mpif.h", fortran::source::fill(&read_template("mpif.h")?, &table)),
        ("mpi.f90", fortran::source::fill(&read_template("mpi.f90")?, &table)),
    ];
    files.iter().try_for_each(|(name, text)| fs::write(directory.join(name), text))
}

/// `templates/NAME.in`, with each line `@INCLUDE OTHER@` replaced by that template.
fn read_template(name: &str) -> io::Result<String> {
    let expand = |line: &str| match line.strip_prefix("@INCLUDE ") {
        Some(other) => read_template(other.trim_end_matches('@')),
        None => Ok(format!("{line}\n")),
    };
    fs::read_to_string(format!("templates/{name}.in"))?.lines().map(expand).collect()
}
