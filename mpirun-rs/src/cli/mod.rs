//! The `mpirun-rs` command: from its arguments to a job, and from the job's outcome to a status.

mod cargo;
mod cluster;
mod flags;
mod foreign;
mod mapping;
mod segments;
mod settings;

use std::{
    ffi::OsString,
    io::{self, Write},
    process::ExitCode,
};

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};
use rankwise_transport::{
    machine,
    settings::{Encryption, Settings},
};

pub use settings::settings_page;

use crate::{
    Job, Program,
    hosts::{Host, hostfile},
    job::{self, Inbox, block_on},
    link::{
        self, Limits,
        command::{AGENT_FLAG, PROBE_FLAG},
        rendezvous::{self, Rendezvous, Role},
    },
    protocol::Variables,
};
use cluster::Cluster;
use flags::{Flags, LaterFlags, ProgramFlags};
use foreign::Dialect;
use mapping::Mapping;

/// The status when no job was started, as for a bad flag.
const REFUSED: i32 = 2;

/// All that a command line asks for.
struct Request {
    flags: Flags,
    dialect: Dialect,
    mapping: Mapping,
    job: Job,
    /// By program: the hosts that it names after a `:`.
    program_hosts: Vec<Option<Vec<Host>>>,
}

/// Runs the `mpirun-rs` command with this process's arguments.
pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let status = if arguments == [AGENT_FLAG] {
        let on_host = |error| io::Error::other(format!("on {}: {error}", machine::host_name()));
        block_on(link::remote::run_agent()).map(|()| 0).map_err(on_host)
    } else if let [argument] = &arguments[..]
        && let Some(link_id) = argument.to_str().and_then(|text| text.strip_prefix(PROBE_FLAG))
    {
        link_id.parse().map_err(io::Error::other).and_then(link::remote::probe_agent).map(|()| 0)
    } else {
        launch(arguments)
    };
    ExitCode::from(status.unwrap_or_else(|error| {
        complain(&error);
        REFUSED
    }) as u8)
}

fn complain(text: &impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("mpirun-rs: {text}\n").as_bytes());
}

/// Writes to standard output, whose reader may stop early.
fn print(text: &[u8]) -> io::Result<()> {
    match io::stdout().write_all(text) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn launch(arguments: Vec<OsString>) -> io::Result<i32> {
    let mut command = Flags::command().args(settings::flags());
    command.build();
    let named = |segment: Vec<OsString>| [OsString::from("mpirun-rs")].into_iter().chain(segment);
    let (segments, translation) = segments::split(&command, arguments).map_err(io::Error::other)?;
    translation.notes.iter().for_each(complain);
    let mut segments = segments.into_iter().map(named);
    let matches = command.try_get_matches_from_mut(segments.next().into_iter().flatten());
    let matches = matches.unwrap_or_else(|error| error.exit());
    let flags = Flags::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let Some(shell) = flags.completions {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, "mpirun-rs", &mut script);
        return print(&script).map(|()| 0);
    }
    let later: Vec<_> = segments.map(|segment| LaterFlags::parse_from(segment).program).collect();

    let request =
        describe(flags, translation.dialect, &later, &matches).map_err(io::Error::other)?;
    let Request { flags, job, .. } = &request;
    let settings =
        Settings::from_variables(job.variables.iter().cloned()).map_err(io::Error::other)?;
    settings::check_algorithms(job).map_err(io::Error::other)?;
    let start = flags.start_timeout.unwrap_or(Limits::default().start);
    let limits = Limits { start, silence: settings.peer_timeout };
    if flags.dry_run {
        return Cluster::named(&request)?.print_places().map(|()| 0);
    }
    block_on(run(&request, &settings, limits))
}

async fn run(request: &Request, settings: &Settings, limits: Limits) -> io::Result<i32> {
    let Request { flags, job, .. } = request;
    let Some(((host, port), nodes)) = flags.rendezvous.clone().zip(flags.nodes) else {
        let layout = Cluster::named(request)?.layout(limits)?;
        return Ok(job::run(job, layout, &mut Inbox::with_signals()?, false).await?.status);
    };
    let key = rendezvous::key(flags.secret_file.as_deref()).map_err(io::Error::other)?;
    let (place, mut inbox) = (Rendezvous { host, port, nodes, key }, Inbox::with_signals()?);
    let role = tokio::select! {
        role = place.meet(limits) => role?,
        signal = inbox.fatal_signal() => return Ok(128 + signal),
    };
    let outcome = match role {
        Role::Leader(others) => {
            let layout = Cluster::met(request, others)?.layout(limits)?;
            job::run(job, layout, &mut inbox, false).await?
        }
        Role::Follower(link) => {
            let outcome = link.follow(settings.encryption != Encryption::Off, &mut inbox).await?;
            outcome.failure.iter().for_each(complain);
            outcome
        }
    };
    Ok(outcome.status)
}

fn describe(
    mut flags: Flags,
    dialect: Dialect,
    later: &[ProgramFlags],
    matches: &ArgMatches,
) -> Result<Request, String> {
    let variables = settings::variables(matches, resolve_variables(&flags.first.variables))?;
    let mut programs = vec![program(&flags.first, &flags, Variables::new())?];
    let mut program_hosts = vec![None];
    for one in later {
        programs.push(program(one, &flags, resolve_variables(&one.variables))?);
        let own = (!one.host.is_empty()).then(|| hostfile::list(&one.host.join(",")));
        program_hosts.push(own.transpose()?);
    }
    if flags.rendezvous.is_some() && program_hosts.iter().any(Option::is_some) {
        return Err("--host cannot be used with --rendezvous".into());
    }
    let dialect = foreign::apply_variables(&mut flags, &variables, dialect)?;
    let mapping = mapping::resolve(&flags, dialect)?;
    let job = Job {
        programs,
        variables,
        drop_in: flags.drop_in,
        bind: mapping.bind,
        cpus_per_rank: flags.cpus_per_rank,
        report_bindings: flags.report_bindings,
        tag_output: flags.tag_output,
        output_dir: flags.output_dir.clone(),
        pipe_stdout: flags.pipe_stdout,
        stdin: flags.stdin.0,
        wraps: flags.wrap.clone(),
        timeout: flags.timeout,
        grace: flags.grace.unwrap_or(Job::GRACE),
        keep_going: flags.keep_going,
    };
    Ok(Request { flags, dialect, mapping, job, program_hosts })
}

fn program(own: &ProgramFlags, flags: &Flags, mut variables: Variables) -> Result<Program, String> {
    variables.extend(resolve_variables(&own.program_env));
    let mut command = own.command.clone();
    let target = own.example.as_ref().map(|name| ("example", name));
    match target.or(own.bin.as_ref().map(|name| ("bin", name))) {
        _ if flags.dry_run => {}
        Some((kind, name)) => command.insert(0, cargo::build(kind, name, &own.features)?.into()),
        None if command.is_empty() => {
            return Err(
                "no program to run; try `mpirun-rs -n 4 ./app` or `mpirun-rs --help`".into()
            );
        }
        None => {}
    }
    let directory = own.wdir.clone().or(flags.first.wdir.clone());
    Ok(Program { command, ranks: own.ranks, directory, variables })
}

/// The values of `-x`. `PREFIX*` stands for each of the launcher's variables that starts so.
fn resolve_variables(given: &[(OsString, Option<OsString>)]) -> Variables {
    let mut variables = Variables::new();
    for (name, value) in given {
        if let Some(value) = value.clone().or_else(|| std::env::var_os(name)) {
            variables.push((name.clone(), value));
        } else if let Some(prefix) = name.as_encoded_bytes().strip_suffix(b"*") {
            let all = std::env::vars_os();
            variables.extend(all.filter(|(name, _)| name.as_encoded_bytes().starts_with(prefix)));
        } else {
            complain(&format!(
                "{} is not set here, so it is not sent to the ranks",
                name.display()
            ));
        }
    }
    variables
}
