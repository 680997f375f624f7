//! The `mpirun-rs` command, for this package's tests: cargo builds no other package's binaries.

fn main() -> std::process::ExitCode {
    mpirun_rs::main()
}
