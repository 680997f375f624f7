//! Running the launcher in a scratch directory, under a time limit.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};

pub const MPIRUN: &str = env!("CARGO_BIN_EXE_mpirun-rs");

/// For a loaded machine. Ranks that must be stopped sleep for longer.
const LIMIT: Duration = Duration::from_secs(90);

/// For ranks: `pmi REQUEST` leaves the answer in `$reply`, and `await FILE` waits for a file.
const PRELUDE: &str = r#"
    rank=$RANKWISE_RANK
    pmi() { echo "$1" >&$PMI_FD; read -r reply <&$PMI_FD; }
    await() { until [ -e "$1" ]; do sleep 0.02; done; }
"#;

/// Runs the command here, in a fresh environment and directory as a login would, and after the
/// noise of a login script.
const SSH: &str = r#"
    host=$1; shift
    [ "$host" = down ] && { echo "no route to $host" >&2; exit 255; }
    echo $$ > "agent-$host"
    echo "Welcome to $host"
    cd / && exec env -i PATH="$PATH" STAND_IN_HOST="$host" sh -c "$*"
"#;

/// Polls until `ready` returns something.
pub fn wait_until<T>(what: &str, mut ready: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = ready() {
            return value;
        }
        assert!(start.elapsed() < LIMIT, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The letter that `ps` shows for a process, unless it is dead.
pub fn state(pid: Pid) -> Option<char> {
    let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    stat.rsplit_once(") ")?.1.chars().next().filter(|&state| state != 'Z')
}

/// The working directory of one test's jobs.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Scratch {
        let scratch = Scratch(tempfile::tempdir().unwrap());
        scratch.write("ssh", SSH);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn read_bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Waits for a process to write its id to the file `name`.
    pub fn pid(&self, name: &str) -> Pid {
        wait_until(name, || Pid::from_raw(self.read(name).strip_suffix('\n')?.parse().ok()?))
    }

    /// `program`, outside any job or allocation that the tests themselves run in.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::null()).env_clear();
        command.envs(
            ["PATH", "HOME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        command.env("MPIRUN", MPIRUN);
        command
    }

    /// The launcher with `flags`, which are split as by a shell.
    pub fn mpirun(&self, flags: &str) -> Command {
        let mut command = self.command(MPIRUN);
        command.args(shlex::split(flags).unwrap());
        command
    }

    /// The launcher with `flags`, and ranks that run `script`.
    pub fn job(&self, flags: &str, script: &str) -> Command {
        let mut command = self.mpirun(flags);
        command.args(["bash", "-c", &format!("{PRELUDE}{script}")]);
        command
    }

    /// A shell in which `$MPIRUN` is the launcher.
    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.command("bash");
        command.args(["-c", script]);
        command
    }
}

/// Runs `script` on ranks in a directory of their own.
pub fn job(flags: &str, script: &str) -> Finished {
    Scratch::new().job(flags, script).run()
}

pub trait Launcher {
    fn start(&mut self) -> Running;

    fn run(&mut self) -> Finished {
        self.start().finish()
    }
}

impl Launcher for Command {
    fn start(&mut self) -> Running {
        let files = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        self.stdout(files[0].reopen().unwrap()).stderr(files[1].reopen().unwrap());
        Running { child: self.spawn().unwrap(), files }
    }
}

/// Killed when dropped.
pub struct Running {
    child: Child,
    files: [tempfile::NamedTempFile; 2],
}

impl Running {
    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    pub fn stdout(&self) -> String {
        self.text(0)
    }

    fn text(&self, stream: usize) -> String {
        String::from_utf8_lossy(&fs::read(&self.files[stream]).unwrap()).into_owned()
    }

    pub fn finish(mut self) -> Finished {
        let status = wait_until("the launcher exits", || self.child.try_wait().unwrap());
        Finished { status: status.code(), stdout: self.text(0), stderr: self.text(1) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Finished {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// The sorted lines of standard output, after a success.
    #[track_caller]
    pub fn lines(&self) -> Vec<&str> {
        assert_eq!(self.status, Some(0), "{self:#?}");
        let mut lines: Vec<_> = self.stdout.lines().collect();
        lines.sort_unstable();
        lines
    }

    /// Asserts the status, and that the last line of standard error has all of `parts`.
    #[track_caller]
    pub fn fails(&self, status: i32, parts: &[&str]) {
        let last = self.stderr.lines().last().unwrap_or_default();
        assert_eq!(self.status, Some(status), "{self:#?}");
        assert!(parts.iter().all(|part| last.contains(part)), "{parts:?} are not in {self:#?}");
    }
}
