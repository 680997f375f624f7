//! What /proc says about a process of the job.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::{Pid, Signal, getpid, kill_process};

/// A process that may have ended, in which case it has no threads, children or descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(pub Pid);

fn field(task: &Path, name: &str) -> Option<String> {
    let status = fs::read_to_string(task.join("status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    Some(value.split_whitespace().next()?.to_owned())
}

impl Process {
    /// This one.
    pub fn current() -> Process {
        Process(getpid())
    }

    /// The one with this number.
    pub fn parse(number: &str) -> Option<Process> {
        Pid::from_raw(number.trim().parse().ok()?).map(Process)
    }

    /// Its directory in /proc.
    pub fn path(self) -> PathBuf {
        format!("/proc/{}", self.0).into()
    }

    fn entries(self, directory: &str) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.path().join(directory)).into_iter().flatten();
        entries.flatten().map(|entry| entry.path())
    }

    /// Sends it a signal, unless it has ended.
    pub fn signal(self, signal: Signal) {
        let _ = kill_process(self.0, signal);
    }

    /// The state of each thread: `R` runs, `S` sleeps, `T` is stopped, `Z` has ended.
    pub fn states(self) -> String {
        self.entries("task").filter_map(|thread| field(&thread, "State")).collect()
    }

    /// Whether it has ended, whether or not it has been reaped.
    pub fn has_ended(self) -> bool {
        self.states().chars().all(|state| matches!(state, 'Z' | 'X'))
    }

    fn context_switches(self) -> u64 {
        let counts = self.entries("task").flat_map(|thread| {
            ["voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"].map(|it| field(&thread, it))
        });
        counts.flatten().map(|count| count.parse::<u64>().unwrap()).sum()
    }

    /// Watches it for a quarter of a second, and says whether no thread of it ran.
    pub fn sleeps(self) -> bool {
        let before = self.context_switches();
        std::thread::sleep(Duration::from_millis(250));
        let states = self.states();
        !states.is_empty()
            && states.chars().all(|state| state == 'S')
            && self.context_switches() == before
    }

    /// Bytes of private memory that it has touched.
    pub fn private_memory(self) -> usize {
        field(&self.path(), "RssAnon").unwrap().parse::<usize>().unwrap() << 10
    }

    /// What each of its descriptors refers to.
    pub fn descriptors(self) -> Vec<PathBuf> {
        self.entries("fd").filter_map(|descriptor| fs::read_link(descriptor).ok()).collect()
    }

    /// The process that started or adopted it.
    pub fn parent(self) -> Option<Process> {
        Process::parse(&field(&self.path(), "PPid")?)
    }

    /// Its children, theirs, and so on.
    pub fn descendants(self) -> Vec<Process> {
        let lists = self.entries("task").flat_map(|it| fs::read_to_string(it.join("children")));
        let lists: Vec<_> = lists.collect();
        let children = lists.iter().flat_map(|it| it.split_whitespace()).filter_map(Process::parse);
        children.flat_map(|child| [vec![child], child.descendants()].concat()).collect()
    }
}
