//! Jobs of the `mpirun-rs` command, for tests that need other hosts or act while a job runs.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStderr, Command, Stdio};

use rankwise::Comm;
use rankwise::testing::TestResult;
use rustix::process::{Pid, Signal, kill_process};

/// Runs the command on this host, in a fresh environment as a login would.
const SSH: &str = r#"sh -c 'shift; exec env -i PATH="$PATH" sh -c "$*"' ssh"#;

pub struct Launcher {
    child: Child,
    stderr: BufReader<ChildStderr>,
}

impl Launcher {
    /// Starts a job whose ranks run the current test again, and in it `body`.
    pub fn start(flags: &[&str], body: impl AsyncFnOnce(Comm) -> TestResult) -> Launcher {
        if std::env::var_os("RANKWISE_RANK").is_some() {
            let comm = rankwise::init().wait().unwrap();
            rankwise::block_on(body(comm.clone())).unwrap();
            comm.finalize().wait().unwrap();
            std::process::exit(0);
        }
        let mut command = Command::new(env!("CARGO_BIN_EXE_launcher"));
        command.args(["--ssh", SSH, "--timeout", "60s", "--bind", "none"]).args(flags);
        command.arg(std::env::current_exe().unwrap());
        command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        Launcher { stderr: BufReader::new(child.stderr.take().unwrap()), child }
    }

    /// Standard error up to the end of the next line with `part`, or else all of it.
    pub fn read_until(&mut self, part: &str) -> String {
        let mut text = String::new();
        while !text.contains(part) && self.stderr.read_line(&mut text).unwrap() > 0 {}
        text
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// The exit status, and the rest of standard error.
    pub fn finish(mut self) -> (Option<i32>, String) {
        let text = std::io::read_to_string(self.stderr).unwrap();
        (self.child.wait().unwrap().code(), text)
    }
}
