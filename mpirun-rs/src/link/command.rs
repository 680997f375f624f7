//! Agents started by a command, ssh or srun, whose standard streams carry the link.

use std::{
    cell::RefCell,
    ffi::{OsStr, OsString},
    io::{self, Write},
    os::unix::{
        ffi::{OsStrExt, OsStringExt},
        process::ExitStatusExt,
    },
    path::PathBuf,
    process::Stdio,
    rc::Rc,
    time::Duration,
};

use rankwise_transport::{
    Secret,
    auth::{Credentials, WIRE_VERSION, get_probe_window, introduce},
    machine,
    settings::LINK_KEY,
};
use sha2::{Digest, Sha256};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader},
    process::{Child, ChildStderr, Command},
    sync::mpsc::UnboundedReceiver,
    task::{JoinHandle, spawn_local},
    time::{Instant, sleep, timeout},
};

use super::{
    Channel, Limits, Link, Probe,
    retry::{Failure, THROTTLE, classify_line},
};
use crate::{
    hosts::slurm,
    protocol::{Ending, Event, Order, Plan},
};

/// The argument that makes mpirun-rs an agent.
pub const AGENT_FLAG: &str = "--agent";
/// With a link's id after it, this makes mpirun-rs probe the agent of that link on its own host.
pub const PROBE_FLAG: &str = "--agent-probe=";

/// Batch mode turns a password prompt, which nobody could answer, into an error.
pub const DEFAULT_SSH: &str = "ssh -x -T -o BatchMode=yes";
/// One task, with all that the allocation has on its host.
const SRUN: &str = "srun --nodes=1 --ntasks=1 --ntasks-per-node=1 --overlap --whole --mpi=none \
                    --cpu-bind=none --unbuffered --quiet --export=ALL --nodelist";

/// Starts the agent's first line. A login script may print anything before it.
pub(super) const GREETING: &str = "rankwise agent ";
const MOST_NOISE: u64 = 1 << 20;

/// How long a command that has closed its output gets to exit.
const EXIT_WAIT: Duration = Duration::from_millis(500);
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(100);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(1);

/// How mpirun-rs is run on another host.
pub struct RemoteCommand {
    /// The words of a command like ssh. `None`: srun.
    pub ssh: Option<Vec<String>>,
    pub host: String,
    pub agent_path: PathBuf,
    /// The GPUs that srun has to ask for.
    pub gpu_count: Option<usize>,
}

/// A command's process, and what its standard error says about a failure to connect.
struct Attempt {
    child: Child,
    /// Lines that are not shown unless the attempt is the last, and the worst failure so far.
    diagnosis: Rc<RefCell<(Vec<u8>, Option<Failure>)>>,
    stderr_reader: JoinHandle<()>,
}

impl RemoteCommand {
    fn get_program(&self) -> &str {
        self.ssh.as_ref().map_or("srun", |words| &words[0])
    }

    /// The command that runs mpirun-rs with `argument`. Nothing else of the job is on its line.
    fn build(&self, argument: &str) -> io::Result<Command> {
        let mut command = Command::new(self.get_program());
        let path = self.agent_path.as_os_str();
        if let Some(words) = &self.ssh {
            // ssh joins its arguments for the remote shell.
            let quoted = shlex::bytes::try_quote(path.as_bytes()).map_err(io::Error::other)?;
            let text = OsString::from_vec([b"exec ", &*quoted, b" ", argument.as_bytes()].concat());
            command.args(&words[1..]).arg(&self.host).arg(text);
        } else {
            command.args(self.gpu_count.map(|count| format!("--gpus-per-node={count}")));
            command.args(SRUN.split_whitespace().skip(1)).arg(&self.host).arg(path).arg(argument);
            slurm::TASK_OPTIONS.iter().for_each(|name| _ = command.env_remove(name));
        }
        // In a group of its own it misses Ctrl-C, and so can carry the order to stop.
        command.env_remove(LINK_KEY).process_group(0).kill_on_drop(true);
        crate::signals::end_with_this_thread(command.as_std_mut());
        Ok(command)
    }

    /// Starts the agent and leads it. Returns why the link ended.
    pub async fn lead(
        &self,
        plan: Plan,
        orders: UnboundedReceiver<Order>,
        events: impl Fn(Event),
        limits: Limits,
    ) -> String {
        let (mut attempt, channel) = match timeout(limits.start, self.start_agent(limits)).await {
            Ok(Ok(started)) => started,
            Ok(Err(reason)) => return reason,
            Err(_) => {
                let (program, limit) =
                    (self.get_program(), humantime::format_duration(limits.start));
                return format!("{program} started no agent within {limit} (--start-timeout)");
            }
        };
        let id = channel.id;
        let probe = Probe::Active(Box::new(move || Box::pin(self.probe_agent(id))));
        let reason = Link { channel, probe }.lead(plan, orders, events, limits).await;
        let reason = self.explain_exit(&mut attempt, reason).await;
        attempt.show_held_lines();
        reason
    }

    /// Tries again after a transient failure, for as long as a host may be silent.
    async fn start_agent(&self, limits: Limits) -> Result<(Attempt, Channel), String> {
        let mut remaining = limits.silence + get_probe_window(limits.silence);
        let (mut delay, mut failure) = (FIRST_RETRY_DELAY, None);
        loop {
            let is_throttled = failure == Some(Failure::Dropped);
            let _permit = if is_throttled { THROTTLE.acquire().await.ok() } else { None };
            let start = Instant::now();
            let (mut attempt, key) = self.spawn_agent().map_err(|error| {
                let error = machine::explain_task_limit(error, 1);
                format!("cannot run {}: {error}", self.get_program())
            })?;
            let reason = match connect(&mut attempt.child, &key).await {
                Ok(channel) => return Ok((attempt, channel)),
                Err(reason) => self.explain_exit(&mut attempt, reason).await,
            };
            let (duration, pause) = (start.elapsed(), delay.mul_f32(fastrand::f32() + 0.5));
            failure = attempt.diagnosis.borrow().1;
            remaining = remaining.saturating_sub(duration + pause);
            // The next attempt would take as long, and so end after the timeout.
            let is_late = remaining < duration.min(get_probe_window(limits.silence));
            if is_late || failure.is_none_or(|failure| failure == Failure::Permanent) {
                attempt.show_held_lines();
                return Err(reason);
            }
            sleep(pause).await;
            delay = MAX_RETRY_DELAY.min(2 * delay);
        }
    }

    /// Also returns the link's key. Slurm does not encrypt a task's streams, but passes on its
    /// environment; ssh passes on none, and authenticates the host itself.
    fn spawn_agent(&self) -> io::Result<(Attempt, OsString)> {
        let (mut command, mut key) = (self.build(AGENT_FLAG)?, OsString::new());
        if self.ssh.is_none() {
            key = hex::encode(Secret::random()?.0).into();
            command.env(LINK_KEY, &key);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, diagnosis) = (command.spawn()?, Rc::default());
        let stderr = child.stderr.take().expect("standard error is piped");
        let stderr_reader = spawn_local(forward_stderr(stderr, Rc::clone(&diagnosis)));
        Ok((Attempt { child, diagnosis, stderr_reader }, key))
    }

    /// Adds the command's status to `reason`, if it has failed.
    async fn explain_exit(&self, attempt: &mut Attempt, reason: String) -> String {
        let Ok(Ok(status)) = timeout(EXIT_WAIT, attempt.child.wait()).await else { return reason };
        if status.success() {
            return reason;
        }
        let _ = timeout(EXIT_WAIT, &mut attempt.stderr_reader).await;
        let exited = Ending::Exited(status.code().unwrap_or(1));
        let ending = status.signal().map_or(exited, Ending::Killed);
        format!("{reason} ({} {ending})", self.get_program())
    }

    async fn probe_agent(&self, link_id: u64) -> bool {
        let Ok(mut command) = self.build(&format!("{PROBE_FLAG}{link_id}")) else { return false };
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.status().await.is_ok_and(|status| status.success())
    }
}

impl Attempt {
    fn show_held_lines(&self) {
        let _ = io::stderr().write_all(&self.diagnosis.borrow().0);
    }
}

async fn forward_stderr(stderr: ChildStderr, diagnosis: Rc<RefCell<(Vec<u8>, Option<Failure>)>>) {
    let (mut stderr, mut line) = (BufReader::new(stderr), Vec::new());
    while let Ok(1..) = (&mut stderr).take(MOST_NOISE).read_until(b'\n', &mut line).await {
        let failure = classify_line(&String::from_utf8_lossy(&line));
        let (held, worst) = &mut *diagnosis.borrow_mut();
        *worst = failure.max(*worst);
        if failure.is_some() && held.len() < MOST_NOISE as usize {
            held.extend(&line);
        } else {
            let _ = io::stderr().write_all(&line);
        }
        line.clear();
    }
}

pub(super) fn version() -> String {
    format!("{} (wire version {WIRE_VERSION})", env!("CARGO_PKG_VERSION"))
}

pub(super) fn create_credentials(key: &OsStr) -> Credentials {
    let secret = Secret(Sha256::digest(key.as_bytes()).into());
    Credentials { secret, purpose: "agent", identity: 0 }
}

/// Waits for the greeting of the agent that `child` starts, and makes the handshake.
async fn connect(child: &mut Child, key: &OsStr) -> Result<Channel, String> {
    let (Some(output), Some(input)) = (child.stdin.take(), child.stdout.take()) else {
        unreachable!("both streams are piped");
    };
    let mut input = BufReader::new(input);
    let theirs = greeting(&mut input).await.ok_or("no agent answered")?;
    if theirs != version() {
        return Err(format!("mpirun-rs is {theirs} there and {} here", version()));
    }
    let mut stream = tokio::io::join(input, output);
    let session = introduce(&mut stream, &create_credentials(key), 0, Duration::MAX).await;
    let (input, output) = stream.into_inner();
    Ok(Channel::new(input, output, session.map_err(|error| error.to_string())?))
}

/// The version in the agent's greeting.
async fn greeting(read: &mut BufReader<impl AsyncRead + Unpin>) -> Option<String> {
    let mut lines = read.take(MOST_NOISE).split(b'\n');
    loop {
        let line = lines.next_segment().await.ok()??;
        if let Some((_, version)) = String::from_utf8_lossy(&line).split_once(GREETING) {
            return Some(version.trim().into());
        }
    }
}
