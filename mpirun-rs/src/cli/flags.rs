//! The command line's flags. Those of settings are added from their table.

use std::{ffi::OsString, os::unix::ffi::OsStrExt, path::PathBuf, time::Duration};

use clap::{
    Args, Parser, ValueHint,
    builder::{OsStringValueParser, TypedValueParser},
};
use rankwise_transport::settings::parse;

use super::mapping::{BindTo, MapBy, RankBy, parse_bind, parse_map_by};
use crate::{Wrap, hosts::MAX_RANKS};

const HOSTS: &str = "Hosts";
const CPUS: &str = "CPUs";
const STREAMS: &str = "Input and output";
const FAILURES: &str = "Failures";

/// Runs a program as the ranks of an MPI job, on this host or on many.
#[derive(Parser)]
#[command(
    name = "mpirun-rs",
    version,
    args_override_self = true,
    override_usage = "mpirun-rs [OPTIONS] PROGRAM [ARGS]... [: [-n N] PROGRAM [ARGS]...]...",
    after_help = "Examples:\n  mpirun-rs -n 8 ./app\n  mpirun-rs -n 8 --example pi\n  \
                  mpirun-rs --host a:4,b:4 ./manager : -n 7 ./worker\n\n\
                  The flags of Open MPI's mpirun, Hydra and Intel MPI are accepted too."
)]
pub struct Flags {
    #[command(flatten)]
    pub first: ProgramFlags,
    /// Run programs built for MPICH or Intel MPI on rankwise's libmpi.so.12
    #[arg(long)]
    pub drop_in: bool,
    /// Print a completion script for a shell
    #[arg(long, value_name = "SHELL")]
    pub completions: Option<clap_complete::Shell>,

    /// A file with one host on each line [default: the scheduler's hosts, or this one]
    #[arg(long, value_name = "FILE", help_heading = HOSTS)]
    pub hostfile: Option<PathBuf>,
    /// Give the hosts this many ranks each, in turn
    #[arg(long, value_name = "N", value_parser = count, help_heading = HOSTS)]
    pub ppn: Option<usize>,
    /// How ranks are dealt: by slot (the default), by node, by socket, numa, l3cache, core or hwthread
    /// within a host, or as ppr:N:OBJECT. :PE=N after it gives each rank N cores
    #[arg(long, value_name = "ORDER", value_parser = parse_map_by, help_heading = HOSTS)]
    pub map_by: Option<MapBy>,
    /// Print "RANK HOST" for each rank, with --report-bindings its CPUs too, and start nothing
    #[arg(long, help_heading = HOSTS)]
    pub dry_run: bool,
    /// Start other hosts with COMMAND HOST SHELL_TEXT [default: ssh -x -T -o BatchMode=yes]
    #[arg(long, value_name = "COMMAND", value_parser = |text: &str| words(text).map(Words), help_heading = HOSTS)]
    pub ssh: Option<Words>,
    /// Where mpirun-rs is on other hosts [default: where it is here]
    #[arg(long, value_name = "PATH", help_heading = HOSTS)]
    pub agent_path: Option<PathBuf>,
    /// Meet the launchers of other hosts, each started with this same command, at this address
    #[arg(long, value_name = "HOST:PORT", value_parser = address, requires = "nodes",
        conflicts_with_all = ["host", "hostfile", "ssh", "dry_run"], help_heading = HOSTS)]
    pub rendezvous: Option<(String, u16)>,
    /// How many launchers meet at the rendezvous
    #[arg(long, value_name = "N", value_parser = count, requires = "rendezvous", help_heading = HOSTS)]
    pub nodes: Option<usize>,
    /// A file with the rendezvous's secret [default: the variable RANKWISE_SECRET]
    #[arg(long, value_name = "FILE", requires = "rendezvous", help_heading = HOSTS)]
    pub secret_file: Option<PathBuf>,
    /// How long to wait for other hosts to appear [default: 2m]
    #[arg(long, value_name = "TIME", value_parser = parse::positive_duration, help_heading = HOSTS)]
    pub start_timeout: Option<Duration>,

    /// What each rank is tied to: auto (the default), none, socket, numa, l3cache, core or hwthread
    #[arg(long, value_name = "HOW", value_parser = parse_bind, help_heading = CPUS)]
    pub bind: Option<BindTo>,
    /// Give each rank this many CPUs, for its threads
    #[arg(long, value_name = "N", value_parser = count, help_heading = CPUS)]
    pub cpus_per_rank: Option<usize>,
    /// Print each rank's CPUs as it starts
    #[arg(long, help_heading = CPUS)]
    pub report_bindings: bool,

    /// Start each line of output with its rank
    #[arg(long, help_heading = STREAMS)]
    pub tag_output: bool,
    /// Write each rank's output to DIR/RANK.out and DIR/RANK.err instead
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = STREAMS)]
    pub output_dir: Option<PathBuf>,
    /// Give ranks a pipe, not a terminal, as standard output: faster, but a crash loses buffered lines
    #[arg(long, help_heading = STREAMS)]
    pub pipe_stdout: bool,
    /// The rank that reads standard input
    #[arg(long, value_name = "RANK|none", default_value = "0", value_parser = reader, help_heading = STREAMS)]
    pub stdin: Reader,
    /// Run some ranks (all, or 0,2-5) under a command, with %r for the rank. A single rank on this
    /// host gets the terminal, as in --wrap '1=gdb --args'
    #[arg(long, value_name = "RANKS=COMMAND", value_parser = wrap, help_heading = STREAMS)]
    pub wrap: Vec<Wrap>,

    /// End the job after this long, with status 124
    #[arg(long, value_name = "TIME", value_parser = parse::positive_duration, help_heading = FAILURES)]
    pub timeout: Option<Duration>,
    /// How long survivors of a failure get before SIGTERM, and again before SIGKILL [default: 750ms]
    #[arg(long, value_name = "TIME", value_parser = parse::duration, help_heading = FAILURES)]
    pub grace: Option<Duration>,
    /// Let the other ranks run on after one fails. The job's status is still the failure's
    #[arg(long, help_heading = FAILURES)]
    pub keep_going: bool,

    // What other launchers' flags are translated to.
    #[arg(long, hide = true, ignore_case = true)]
    pub rank_by: Option<RankBy>,
    #[arg(long, hide = true)]
    pub no_local: bool,
    #[arg(long, hide = true)]
    pub no_oversubscribe: bool,
    #[arg(long, hide = true)]
    pub hwthread_cpus: bool,
    #[arg(long, hide = true, value_parser = |text: &str| words(text).map(Words))]
    pub ssh_args: Vec<Words>,
}

/// What may be given for each program of `a : b`.
#[derive(Args)]
pub struct ProgramFlags {
    /// The number of ranks [default: one for each slot or usable core]
    #[arg(short = 'n', long = "np", value_name = "N", value_parser = count, allow_negative_numbers = true)]
    pub ranks: Option<usize>,
    /// Hosts and their slots, as in a:4,b:4. After a ":", for that program alone
    #[arg(short = 'H', long, value_name = "HOST[:SLOTS],..", help_heading = HOSTS)]
    pub host: Vec<String>,
    /// Build this example of the cargo workspace in release mode, and run it
    #[arg(long, value_name = "NAME", group = "target")]
    pub example: Option<String>,
    /// Build this binary of the cargo workspace in release mode, and run it
    #[arg(long, value_name = "NAME", group = "target")]
    pub bin: Option<String>,
    /// Cargo features for --example or --bin
    #[arg(long, value_name = "LIST", requires = "target")]
    pub features: Vec<String>,
    /// Set a variable for the ranks on every host; without a value, to the launcher's
    #[arg(short = 'x', value_name = "VAR[=VALUE]", value_parser = OsStringValueParser::new().try_map(variable))]
    pub variables: Vec<(OsString, Option<OsString>)>,
    /// As -x, but for this program alone even if it is the first
    #[arg(long, hide = true, value_parser = OsStringValueParser::new().try_map(variable))]
    pub program_env: Vec<(OsString, Option<OsString>)>,
    /// The ranks' working directory [default: the launcher's]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub wdir: Option<PathBuf>,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

/// A program after ":". Options for the whole job go before the first program.
#[derive(Parser)]
#[command(name = "mpirun-rs ... :", args_override_self = true)]
pub struct LaterFlags {
    #[command(flatten)]
    pub program: ProgramFlags,
}

#[derive(Clone)]
pub struct Words(pub Vec<String>);

#[derive(Clone)]
pub struct Reader(pub Option<u32>);

pub fn count(text: &str) -> Result<usize, String> {
    let count = text.trim().parse().ok().filter(|count| (1..=MAX_RANKS).contains(count));
    count.ok_or_else(|| format!("expected a number from 1 to {MAX_RANKS}"))
}

fn reader(text: &str) -> Result<Reader, &'static str> {
    match text {
        "none" => Ok(Reader(None)),
        rank => rank.parse().map(|rank| Reader(Some(rank))).map_err(|_| "expected a rank or none"),
    }
}

/// Splits a command as a shell would, without expanding anything.
pub fn words(text: &str) -> Result<Vec<String>, &'static str> {
    shlex::split(text)
        .filter(|words| !words.is_empty())
        .ok_or("expected a command, with its quotes closed")
}

fn wrap(text: &str) -> Result<Wrap, &'static str> {
    const FORM: &str = "expected RANKS=COMMAND, where RANKS is all or a list such as 0,2-5";
    let range = |item: &str| {
        let (low, high) = item.split_once('-').unwrap_or((item, item));
        Some(low.trim().parse().ok()?..=high.trim().parse().ok()?).filter(|range| !range.is_empty())
    };
    let (ranks, command) = text.split_once('=').ok_or(FORM)?;
    let ranks = match ranks.trim() {
        "all" => None,
        list => Some(list.split(',').map(range).collect::<Option<_>>().ok_or(FORM)?),
    };
    Ok(Wrap { ranks, words: words(command)? })
}

fn variable(text: OsString) -> Result<(OsString, Option<OsString>), &'static str> {
    let mut parts =
        text.as_bytes().splitn(2, |&byte| byte == b'=').map(std::ffi::OsStr::from_bytes);
    let name = parts.next().filter(|name| !name.is_empty()).ok_or("expected a variable's name")?;
    Ok((name.into(), parts.next().map(Into::into)))
}

fn address(text: &str) -> Result<(String, u16), &'static str> {
    let parsed = text.rsplit_once(':').and_then(|(host, port)| {
        let port = port.parse().ok().filter(|&port| port > 0 && !host.is_empty())?;
        Some((host.trim_matches(['[', ']']).into(), port))
    });
    parsed.ok_or("expected HOST:PORT, such as node0:7077 or [::1]:7077")
}
