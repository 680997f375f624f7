//! Lists the functions that `mpi_abi.h` declares, and makes the library a filter on `libmpi.so.12`.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=mpi_abi.h");
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libmpi_abi.so.1");
    println!("cargo::rustc-link-arg-cdylib=-Wl,--filter=libmpi.so.12,-rpath,$ORIGIN");
    let header = fs::read_to_string("mpi_abi.h")?;
    let declarations = header.lines().filter(|line| line.starts_with("RANKWISE_DECLARE("));
    let names = declarations.filter_map(|line| line.split(", ").nth(1));
    let text: String = names.map(|name| format!("declare!({name} P{name});\n")).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("names.rs"), text)
}
