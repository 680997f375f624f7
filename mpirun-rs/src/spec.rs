//! The description of a job, and what came of it.

use std::{ffi::OsString, ops::RangeInclusive, path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};

/// What to run, and how to watch it.
#[derive(Clone, Debug)]
pub struct Job {
    /// Ranks are numbered through the programs in order.
    pub programs: Vec<Program>,
    /// Variables for every rank, settings among them.
    pub variables: Vec<(OsString, OsString)>,
    /// Loads rankwise's C library in place of the MPI that the programs were built for.
    pub drop_in: bool,
    /// How ranks are tied to CPUs.
    pub bind: Bind,
    /// Gives each rank this many CPUs in place of an even share.
    pub cpus_per_rank: Option<usize>,
    /// Prints each rank's CPUs on standard error.
    pub report_bindings: bool,
    /// Prefixes each line of output with its rank.
    pub tag_output: bool,
    /// Writes each rank's output to files in this directory instead.
    pub output_dir: Option<PathBuf>,
    /// Makes each rank's standard output a pipe instead of a pseudo-terminal.
    pub pipe_stdout: bool,
    /// The rank that reads the launcher's standard input.
    pub stdin: Option<u32>,
    /// Commands put in front of some ranks' programs.
    pub wraps: Vec<Wrap>,
    /// Ends the job after this long, with status 124.
    pub timeout: Option<Duration>,
    /// How long survivors get after a failure before SIGTERM, and again before SIGKILL.
    pub grace: Duration,
    /// Lets the other ranks run on after one fails.
    pub keep_going: bool,
}

/// One program of a job.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    /// `None` for one rank in each slot, or for one rank in a job of several programs.
    pub ranks: Option<usize>,
    /// The working directory, by default the launcher's.
    pub directory: Option<PathBuf>,
    /// Variables for this program's ranks, over the job's.
    pub variables: Vec<(OsString, OsString)>,
}

/// A command, such as a debugger, that runs the program of some ranks.
#[derive(Clone, Debug)]
pub struct Wrap {
    /// `None` for every rank.
    pub ranks: Option<Vec<RangeInclusive<u32>>>,
    /// The command's words, in which `%r` stands for the rank.
    pub words: Vec<String>,
}

/// How ranks are tied to CPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Bind {
    /// An even share of the host's cores; one CPU each, in turn, when ranks outnumber them.
    Auto,
    /// One core each.
    Core,
    /// Every rank may run anywhere.
    None,
    /// As other launchers' `--map-by` and `--bind-to` describe it.
    Layout(CpuLayout),
}

/// Ranks are dealt in turn to a host's objects at one level, and each is bound at another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CpuLayout {
    /// The level of the objects that ranks are dealt to.
    pub map_level: Level,
    /// How many ranks an object gets before the next gets any. `None`: one.
    pub ranks_per_object: Option<usize>,
    /// How many such objects every host must have.
    pub object_count: Option<usize>,
    /// Whether the ranks of one object are consecutive, instead of numbered as they are dealt.
    pub numbers_by_object: bool,
    /// A rank is bound to the next objects of this level within its own, or to the one around it.
    pub bind_level: Level,
    /// How many objects at `bind_level` a rank gets.
    pub width: usize,
}

/// A kind of object that holds CPUs, from the largest to the smallest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Level {
    /// A processor package.
    Socket,
    /// A NUMA node.
    Numa,
    /// A level 3 cache.
    L3Cache,
    /// A level 2 cache.
    L2Cache,
    /// A level 1 cache.
    L1Cache,
    /// A core, with its SMT siblings.
    Core,
    /// One CPU, as the kernel counts them.
    HardwareThread,
}

impl Level {
    pub(crate) const ALL: [Level; 7] = {
        use Level::*;
        [Socket, Numa, L3Cache, L2Cache, L1Cache, Core, HardwareThread]
    };
}

impl std::fmt::Display for Level {
    /// Its name on a command line.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names = ["socket", "numa", "l3cache", "l2cache", "l1cache", "core", "hwthread"];
        f.write_str(names[*self as usize])
    }
}

/// What came of a job.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The launcher's exit status: 0, or the first failure's.
    pub status: i32,
    /// The launcher's last line, which names the failure.
    pub failure: Option<String>,
    /// The rank that gets the blame, if one does.
    pub failed_rank: Option<u32>,
    /// Standard output of all ranks, in whole lines, when captured.
    pub stdout: Vec<u8>,
    /// Standard error of all ranks and of the launcher, when captured.
    pub stderr: Vec<u8>,
}

impl Job {
    /// The default for [`Job::grace`]. Twice this is under the two seconds in which a failed job ends.
    pub const GRACE: Duration = Duration::from_millis(750);

    /// `ranks` ranks of one command, with no standard input and no time limit.
    pub fn new(ranks: usize, command: impl IntoIterator<Item = impl Into<OsString>>) -> Job {
        let command = command.into_iter().map(Into::into).collect();
        Job {
            programs: vec![Program { command, ranks: Some(ranks), ..Program::default() }],
            variables: Vec::new(),
            drop_in: false,
            bind: Bind::Auto,
            cpus_per_rank: None,
            report_bindings: false,
            tag_output: false,
            output_dir: None,
            pipe_stdout: false,
            stdin: None,
            wraps: Vec::new(),
            timeout: None,
            grace: Job::GRACE,
            keep_going: false,
        }
    }
}
