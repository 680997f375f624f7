//! `libmpi_abi.so.1`, which programs for the standard ABI link with.
//!
//! It is an ELF filter: the linker finds the names here, and the loader takes their definitions
//! from `libmpi.so.12`. That library serves the standard ABI in a process that has loaded this one.

macro_rules! declare {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() {
            report_missing_library()
        }
    )*};
}

fn report_missing_library() -> ! {
    eprintln!("libmpi_abi.so.1: the libmpi.so.12 beside it is not rankwise's, or is older");
    std::process::abort()
}

include!(concat!(env!("OUT_DIR"), "/names.rs"));
