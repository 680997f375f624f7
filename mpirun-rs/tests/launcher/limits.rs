//! A low limit on processes and threads, which does not bind root.

use crate::harness::{Launcher, MPIRUN, Scratch};

#[test]
fn a_low_process_limit_is_named_and_never_a_panic() {
    let scratch = Scratch::new();
    let mut command = scratch.shell("ulimit -u 1; exec ./mpirun-rs -n 4 --report-bindings echo");
    if rustix::process::geteuid().is_root() {
        use std::os::unix::{fs::PermissionsExt, process::CommandExt};
        std::fs::set_permissions(scratch.path(""), PermissionsExt::from_mode(0o755)).unwrap();
        command.uid(65534).gid(65534);
    }
    // Another user may not be able to reach the build directory.
    assert_eq!(scratch.shell(&format!("cp '{MPIRUN}' .")).run().status, Some(0));
    command.run().fails(1, &["`ulimit -u` is 1", "needs up to 21"]);
}
