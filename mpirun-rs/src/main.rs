//! The `mpirun-rs` command.

fn main() -> std::process::ExitCode {
    mpirun_rs::main()
}
