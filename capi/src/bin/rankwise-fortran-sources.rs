//! Writes `mpif.h` and `mpi.f90`, the source of the modules, into the working directory.

fn main() -> std::io::Result<()> {
    std::fs::write("mpif.h", include_str!(concat!(env!("OUT_DIR"), "/mpif.h")))?;
    std::fs::write("mpi.f90", include_str!(concat!(env!("OUT_DIR"), "/mpi.f90")))
}
