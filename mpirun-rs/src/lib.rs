//! Starts, watches and ends the ranks of an MPI job.
//!
//! `main`, behind the default feature `cli`, is the `mpirun-rs` command. [`Job::capture`] runs a
//! job on this host from code, with no installed launcher:
//!
//! ```
//! let outcome = mpirun_rs::Job::new(2, ["sh", "-c", "echo of $RANKWISE_SIZE"]).capture();
//! assert_eq!((outcome.status, outcome.stdout), (0, b"of 2\nof 2\n".to_vec()));
//! ```
//!
//! The top launcher (`job`) decides everything about the job. An `agent` on each host serves that
//! host's ranks, whose parent is the agent's keeper process. A `link` joins the two across hosts.

#![deny(unsafe_code)]
// Only the command starts other hosts.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod agent;
#[cfg(feature = "cli")]
mod cli;
mod cpus;
mod hosts;
mod job;
mod link;
mod output;
mod protocol;
mod report;
mod signals;
mod spec;

#[cfg(feature = "cli")]
pub use cli::{main, settings_page};
pub use spec::{Bind, CpuLayout, Job, Level, Outcome, Program, Wrap};
