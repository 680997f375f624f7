//! What the top launcher and its agents, one for each host, say to each other.

use std::{ffi::OsString, fmt, path::PathBuf};

use rankwise_transport::{
    Secret,
    bootstrap::{Notice, Report},
};
use serde::{Deserialize, Serialize};

use crate::{Bind, signals};

/// Pairs put in the job's PMI key-value space.
pub type Entries = Vec<(String, String)>;

/// Environment variables, in which later ones win.
pub type Variables = Vec<(OsString, OsString)>;

/// From the top launcher to an agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Order {
    /// Starts the host's share of a spawned world.
    Start(Box<Plan>),
    /// Kills the world that has this rank, which could not start whole.
    Discard(u32),
    /// Every rank of this rank's world is in the PMI barrier, having put these.
    Release(u32, Entries),
    /// For one rank, or for all.
    Notify(Option<u32>, Notice),
    Signal(i32),
    /// Ends every process of the job at once.
    Kill,
    /// Stops the ranks. The top launcher may be silent until [`Order::Resume`].
    Suspend,
    Resume,
    /// Standard input for the rank that reads it; empty at its end.
    Input(Vec<u8>),
    /// This many bytes of a rank's output are dealt with, so as many more may come from its world.
    Printed(u32, usize),
    /// The job is over, with this status and last line.
    End(i32, Option<String>),
}

/// From an agent to the top launcher.
#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// The agent has its plan.
    Up,
    Started {
        rank: u32,
        pid: i32,
        cpus: Vec<usize>,
    },
    /// The host cannot run its ranks of the world at `first_rank`. The message names the host.
    Failed {
        first_rank: u32,
        status: i32,
        message: String,
    },
    /// `bytes` is empty at the stream's end.
    Output {
        rank: u32,
        stream: Stream,
        bytes: Vec<u8>,
    },
    Pmi {
        rank: u32,
        step: Step,
    },
    Report {
        rank: u32,
        report: Report,
    },
    /// Comes after all that the rank said over PMI and the control channel.
    Ended {
        rank: u32,
        ending: Ending,
    },
    /// The last [`Order::Input`] is written.
    InputTaken,
    Suspended,
    /// The agent got a signal.
    Signalled(i32),
    /// No process of the world with this first rank is left on the host, and all output is sent.
    Done(u32),
}

/// What a rank does over PMI that concerns the whole job.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// `listens` if the rank reads the control channel, which other MPI libraries do not.
    Init {
        listens: bool,
    },
    Barrier(Entries),
    Finalize,
    Abort {
        status: i32,
        message: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// How a rank ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Killed(i32),
    /// Its host or agent is gone, for this reason.
    Lost(String),
}

impl Ending {
    /// The exit status that a shell would show.
    pub fn status(&self) -> i32 {
        match self {
            Ending::Exited(status) => *status,
            Ending::Killed(signal) => 128 + signal,
            Ending::Lost(_) => 1,
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Exited(status) => write!(f, "exited with status {status}"),
            Ending::Killed(signal) => write!(f, "was killed by {}", signals::name(*signal)),
            Ending::Lost(reason) => write!(f, "was lost with its host: {reason}"),
        }
    }
}

/// One host's share of a world: the ranks that are started together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// The host's name as the user wrote it.
    pub host: String,
    /// The name of the PMI key-value space, different for every world.
    pub name: String,
    pub secret: Secret,
    /// The number in the job of the world's rank 0. Orders and events use such numbers.
    pub first_rank: u32,
    pub size: u32,
    /// How many ranks the job's hosts have slots for.
    pub slot_count: usize,
    /// The value of `PMI_process_mapping`.
    pub mapping: String,
    pub drop_in: bool,
    pub stdout: Stdout,
    pub bind: Bind,
    pub cpus_per_rank: Option<usize>,
    pub programs: Vec<ProgramPlan>,
    /// In local rank order.
    pub ranks: Vec<RankPlan>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProgramPlan {
    pub command: Vec<OsString>,
    pub directory: PathBuf,
    pub variables: Variables,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RankPlan {
    pub rank: u32,
    /// An index into [`Plan::programs`].
    pub program: usize,
    /// Words that go before the command.
    pub wrapper: Vec<String>,
    pub input: Input,
}

/// What a rank's standard output is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Stdout {
    Pipe,
    /// A pseudo-terminal, on hosts that have one to spare.
    Terminal {
        /// The rows and columns of the terminal that shows the output, if one does.
        display_size: Option<(u16, u16)>,
    },
}

/// Where a rank's standard input comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    Nothing,
    /// The launcher's own descriptor.
    Inherited,
    /// [`Order::Input`], through a pipe.
    Relayed,
    /// The launcher's terminal, which also takes the rank's output and sends it Ctrl-C.
    Terminal,
}
