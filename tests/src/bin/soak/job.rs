//! One short job, from the outside and from the inside.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use fastrand::Rng;
use rankwise::Any;
use rankwise_tests::pattern::{assert_same, pattern};
use rankwise_tests::process::Process;
use rustix::process::Pid;
use tempfile::{NamedTempFile, TempDir};

/// Stands in for ssh, and runs the agent of any host here.
const SSH: &str = r#"sh -c 'exec sh -c "$1"'"#;

/// What a rank prints last.
const DONE: &str = "done";

pub struct Job {
    ranks: usize,
    command: Command,
    launcher: Child,
    output: NamedTempFile,
    /// Its working and temporary directory.
    directory: TempDir,
}

impl Job {
    /// Starts a job of a random size on a random transport, with `agents` as if on two hosts.
    pub fn start(random: &mut Rng, agents: bool) -> Job {
        let (ranks, program) = (random.usize(2..=8), std::env::current_exe().unwrap());
        let (output, directory) = (NamedTempFile::new().unwrap(), TempDir::new().unwrap());
        let transport = if random.bool() { "shm" } else { "tcp" };
        let mut command = Command::new(&program);
        command.args(["-n", &ranks.to_string(), "--transport", transport]);
        command.args(["--bind", "none", "--timeout", "60s"]);
        if agents {
            command.args(["--ssh", SSH, "--host", "a.invalid:1,b.invalid:7"]);
        }
        command.arg(program).arg("rank").current_dir(&directory).env("TMPDIR", directory.path());
        let stream = || output.as_file().try_clone().unwrap();
        command.stdin(Stdio::null()).stdout(stream()).stderr(stream());
        Job { ranks, launcher: command.spawn().unwrap(), command, output, directory }
    }

    pub fn launcher(&self) -> Process {
        Process(Pid::from_child(&self.launcher))
    }

    /// The launcher's status, as a shell would give it.
    pub fn wait(&mut self) -> i32 {
        let status = self.launcher.wait().unwrap();
        status.code().or(status.signal().map(|signal| 128 + signal)).unwrap()
    }

    pub fn output(&self) -> String {
        std::fs::read_to_string(&self.output).unwrap()
    }

    /// Whether every rank has got through `finalize`.
    pub fn is_complete(&self) -> bool {
        self.output().lines().filter(|line| *line == DONE).count() == self.ranks
    }

    pub fn has_left_files(&self) -> bool {
        self.directory.path().read_dir().unwrap().next().is_some()
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}, which printed:\n{}", self.command, self.output())
    }
}

pub async fn rank(hang: bool) -> rankwise::Result<()> {
    let comm = rankwise::init().await?;
    let (rank, size) = (comm.rank(), comm.size());
    for (step, len) in [(1, 1), (2, 3000), (3, 100_000)] {
        let (to, from) = ((rank + step) % size, (rank + 3 * size - step) % size);
        let (got, _) = comm.sendrecv(&pattern(rank as u64, len), to, 0, from, 0).await?;
        assert_same(&got, &pattern(from as u64, len));
        comm.barrier().await?;
    }
    if hang {
        println!("ready");
        comm.recv::<u8>(Any, Any).await?;
    }
    comm.finalize().await?;
    println!("{DONE}");
    Ok(())
}
