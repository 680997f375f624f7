//! The top launcher: gives each host its plan, then runs the job's event loop.

mod directory;
mod hosts;
mod input;
mod plan;
mod state;
mod verdict;

use std::{io, time::Duration};

use rankwise_transport::machine;
use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    task::LocalSet,
    time::{Instant, sleep_until, timeout},
};

pub use plan::count_ranks;
pub use verdict::Rank;

use crate::{
    Job, Outcome, agent,
    hosts::Host,
    link::{Limits, Link, command::RemoteCommand},
    output::{Printer, Writer},
    protocol::{Event, Order},
    signals,
};
use state::State;
use verdict::Cause;

/// How long agents get to hear the job's status and hang up.
const FAREWELL: Duration = Duration::from_secs(2);

/// A host of the job. One without ranks is there for those that are spawned.
pub struct Site {
    pub name: String,
    pub slots: usize,
    pub reach: Reach,
}

/// How a site's agent is reached.
pub enum Reach {
    /// As a task of this process.
    Here,
    /// On the standard streams of this command.
    Command(RemoteCommand),
    /// Over a connection made at a rendezvous.
    Socket(Link<'static>),
}

/// Where a job runs.
pub struct Layout {
    pub sites: Vec<Site>,
    /// For each rank, its index in `sites`.
    pub places: Vec<usize>,
    pub limits: Limits,
}

/// Something that the event loop must act on.
pub enum Happening {
    /// From the agent of the site with this index.
    Event(usize, Event),
    /// The link to this site has ended, for this reason.
    Lost(usize, String),
    Signal(i32),
    OutputFailed(Cause),
}

/// The event loop's queue.
pub struct Inbox {
    sender: UnboundedSender<Happening>,
    queue: UnboundedReceiver<Happening>,
}

impl Inbox {
    fn new() -> Inbox {
        let (sender, queue) = unbounded_channel();
        Inbox { sender, queue }
    }

    /// A queue that also gets this process's signals.
    pub fn with_signals() -> io::Result<Inbox> {
        let inbox = Inbox::new();
        let sender = inbox.sender.clone();
        let heard = signals::FATAL
            .into_iter()
            .chain(signals::PASSED)
            .chain([libc::SIGTSTP, signals::REPORT]);
        signals::listen(heard, move |signal| drop(sender.send(Happening::Signal(signal))))?;
        Ok(inbox)
    }

    /// The next signal, for use while no job runs.
    pub async fn signal(&mut self) -> i32 {
        loop {
            if let Some(Happening::Signal(signal)) = self.queue.recv().await {
                return signal;
            }
        }
    }

    /// The next signal that ends a job, for use while no job runs.
    pub async fn fatal_signal(&mut self) -> i32 {
        loop {
            let signal = self.signal().await;
            if signals::FATAL.contains(&signal) {
                return signal;
            }
        }
    }
}

/// Runs `work` and its local tasks on this thread.
pub fn block_on<T>(work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = LocalSet::new().block_on(&runtime, work);
    // A read of standard input may never return.
    runtime.shutdown_background();
    result
}

/// Starts a thread, or names the limit that forbids it.
pub fn spawn_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<std::thread::JoinHandle<T>> {
    let spawned = std::thread::Builder::new().spawn(work);
    spawned.map_err(|error| machine::explain_task_limit(error, agent::LAUNCHER_TASK_COUNT))
}

/// Fails unless two threads can be started. tokio reads standard streams and resolves names on such
/// threads, and panics if it gets none.
pub fn check_spare_threads() -> io::Result<()> {
    let outer = spawn_thread(|| spawn_thread(|| ()).map(|inner| drop(inner.join())))?;
    outer.join().expect("the thread does not panic")
}

impl Job {
    /// Runs the job on this host and returns its outcome and output. Blocks, but needs no tokio
    /// runtime and disturbs none; it installs no signal handler, and jobs may run side by side.
    /// The ranks die with this process.
    pub fn capture(&self) -> Outcome {
        let work = || async {
            let here = Host::new(machine::host_name(), machine::usable_cores()?);
            let size = count_ranks(self, here.slots)?.iter().sum();
            let sites = vec![Site { name: here.name, slots: here.slots, reach: Reach::Here }];
            let layout = Layout { sites, places: vec![0; size], limits: Limits::default() };
            run(self, layout, &mut Inbox::new(), true).await
        };
        let result = std::thread::scope(|scope| scope.spawn(|| block_on(work())).join());
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).unwrap_or_else(|error| {
            Outcome { status: 1, failure: Some(error.to_string()), ..Outcome::default() }
        })
    }
}

/// Runs `job` to its end and writes its last line. An error means that no rank was started.
pub async fn run(
    job: &Job,
    layout: Layout,
    inbox: &mut Inbox,
    capture: bool,
) -> io::Result<Outcome> {
    let sender = inbox.sender.clone();
    let on_error =
        move |error: &io::Error| drop(sender.send(Happening::OutputFailed(error.into())));
    let printer = Printer::new(Writer::new(job, capture, on_error));
    let mut state = State::start(job, layout, (printer, capture), inbox.sender.clone())?;

    let limit = job.timeout.and_then(|limit| Some((Instant::now().checked_add(limit)?, limit)));
    while !state.is_over() {
        let time_limit = limit.filter(|_| state.is_running());
        let alarm = state.deadline().into_iter().chain(time_limit.map(|(at, _)| at)).min();
        let look = state.next_look();
        tokio::select! {
            biased;
            () = async { sleep_until(look.unwrap_or_else(Instant::now)).await }, if look.is_some() => {
                state.look()
            }
            () = async { sleep_until(alarm.unwrap_or_else(Instant::now)).await }, if alarm.is_some() => {
                match time_limit.filter(|(at, _)| Some(*at) == alarm) {
                    Some((_, limit)) => state.time_out(limit),
                    None => state.escalate(),
                }
            }
            Some(happening) = inbox.queue.recv() => state.handle(happening),
        }
    }

    let (mut outcome, printer, mut hosts) = state.conclude();
    // Nothing is left to stop, so a signal only ends the wait for whoever reads the output.
    let mut writer = tokio::select! {
        biased;
        writer = printer.finish() => writer,
        signal = inbox.fatal_signal() => return Ok(Outcome { status: 128 + signal, ..outcome }),
    };
    if let (0, Some(error)) = (outcome.status, &writer.error) {
        outcome = verdict::judge(Some(&error.into()), &[]);
    }
    if let Some(failure) = &outcome.failure {
        writer.conclude(failure);
    }
    [outcome.stdout, outcome.stderr] = writer.captured.unwrap_or_default();
    hosts.send_to_all(&Order::End(outcome.status, outcome.failure.clone()));
    let _ = timeout(FAREWELL, hosts.join_links()).await;
    Ok(outcome)
}
