//! From a job and its layout to each host's plan.

use std::io::{self, IsTerminal};

use rankwise_transport::{Secret, settings::Settings};

use super::{Layout, Reach, Site};
use crate::{
    Job, Program, Wrap,
    hosts::{MAX_RANKS, placement::pmi_mapping},
    protocol::{Input, Plan, ProgramPlan, RankPlan, Stdout},
};

/// Far beyond any machine's cores: more is a slip that would flood the host with processes.
const MAX_RANKS_PER_HOST: usize = 4096;

/// How many ranks each program has, on hosts with `slots` slots in all.
pub fn count_ranks(job: &Job, slots: usize) -> io::Result<Vec<usize>> {
    let default = if job.programs.len() == 1 { slots } else { 1 };
    let counts: Vec<_> =
        job.programs.iter().map(|program| program.ranks.unwrap_or(default)).collect();
    let size = counts.iter().fold(0, |sum: usize, &count| sum.saturating_add(count));
    if !(1..=MAX_RANKS).contains(&size) {
        return Err(io::Error::other(format!("a job has 1 to {MAX_RANKS} ranks, not {size}")));
    }
    Ok(counts)
}

/// What the worlds of a job have in common.
pub struct Planner {
    /// The name and the slots of each site, and whether it is the launcher's host.
    sites: Vec<(String, usize, bool)>,
    secret: Secret,
    /// Whether the output does not go to the launcher's own streams.
    capture: bool,
}

impl Planner {
    pub fn new(layout: &Layout, capture: bool) -> io::Result<Planner> {
        let describe = |it: &Site| (it.name.clone(), it.slots, matches!(it.reach, Reach::Here));
        let sites = layout.sites.iter().map(describe).collect();
        Ok(Planner { sites, secret: Secret::random()?, capture })
    }

    /// One plan for each site, for a world that runs `job` with its ranks on the sites `places`.
    pub fn create_plans(
        &self,
        job: &Job,
        first_rank: u32,
        places: &[usize],
    ) -> io::Result<Vec<Plan>> {
        let size = places.len() as u32;
        check_ranks(job, size)?;
        let programs = job.programs.iter().map(|program| program_plan(job, program));
        let programs = programs.collect::<io::Result<Vec<_>>>()?;
        let mapping = pmi_mapping(places);
        let name = format!("kvs_{}_{}", std::process::id(), fastrand::u32(..));

        let stdout = choose_stdout(job, self.capture);
        let slot_count = self.sites.iter().map(|(_, slots, _)| slots).sum();
        let mut plans: Vec<_> = (self.sites.iter())
            .map(|(host, ..)| Plan {
                host: host.clone(),
                name: name.clone(),
                secret: self.secret.clone(),
                first_rank,
                size,
                slot_count,
                mapping: mapping.clone(),
                drop_in: job.drop_in,
                stdout,
                bind: job.bind,
                cpus_per_rank: job.cpus_per_rank,
                programs: programs.clone(),
                ranks: Vec::new(),
            })
            .collect();

        let is_here = |rank: u32| self.sites[places[rank as usize]].2;
        let at_terminal = job.stdin.is_some() && io::stdin().is_terminal();
        let debugged =
            job.wraps.iter().find_map(only_rank).filter(|&rank| at_terminal && is_here(rank));
        let counts = count_ranks(job, size as usize)?;
        let of_ranks =
            counts.into_iter().enumerate().flat_map(|(at, n)| std::iter::repeat_n(at, n));
        for ((rank, program), &site) in (first_rank..).zip(of_ranks).zip(places) {
            let input = match debugged.or(job.stdin) {
                reader if reader != Some(rank) => Input::Nothing,
                _ if debugged.is_some() => Input::Terminal,
                // Outside the foreground process group, a rank cannot read the terminal itself.
                _ if at_terminal || !is_here(rank) => Input::Relayed,
                _ => Input::Inherited,
            };
            let words =
                job.wraps.iter().filter(|wrap| covers(wrap, rank)).flat_map(|wrap| &wrap.words);
            let wrapper = words.map(|word| word.replace("%r", &rank.to_string())).collect();
            plans[site].ranks.push(RankPlan { rank, program, wrapper, input });
        }
        match plans.iter().find(|plan| plan.ranks.len() > MAX_RANKS_PER_HOST) {
            Some(Plan { host, ranks, .. }) => Err(io::Error::other(format!(
                "{} ranks on {host} are over the limit of {MAX_RANKS_PER_HOST} for one host",
                ranks.len()
            ))),
            None => Ok(plans),
        }
    }
}

fn choose_stdout(job: &Job, capture: bool) -> Stdout {
    if job.pipe_stdout {
        return Stdout::Pipe;
    }
    let is_shown = !capture && job.output_dir.is_none();
    let size = rustix::termios::tcgetwinsize(io::stdout()).ok().filter(|_| is_shown);
    Stdout::Terminal { display_size: size.map(|size| (size.ws_row, size.ws_col)) }
}

fn program_plan(job: &Job, program: &Program) -> io::Result<ProgramPlan> {
    if program.command.is_empty() {
        return Err(io::Error::other("no program to run"));
    }
    let variables = [&job.variables[..], &program.variables].concat();
    // One error here spares the user the same one from every rank.
    Settings::from_variables(variables.iter().cloned()).map_err(io::Error::other)?;
    let directory = std::path::absolute(program.directory.as_deref().unwrap_or(".".as_ref()))
        .map_err(|error| io::Error::other(format!("cannot find the working directory: {error}")))?;
    Ok(ProgramPlan { command: program.command.clone(), directory, variables })
}

fn check_ranks(job: &Job, size: u32) -> io::Result<()> {
    let wrapped = job.wraps.iter().flat_map(|wrap| wrap.ranks.iter().flatten());
    let mut named =
        wrapped.map(|ranks| ("--wrap", *ranks.end())).chain(job.stdin.map(|r| ("--stdin", r)));
    named.find(|(_, rank)| *rank >= size).map_or(Ok(()), |(flag, rank)| {
        Err(io::Error::other(format!(
            "{flag} names rank {rank}, but the last rank is {}",
            size - 1
        )))
    })
}

fn covers(wrap: &Wrap, rank: u32) -> bool {
    wrap.ranks.as_ref().is_none_or(|ranges| ranges.iter().any(|range| range.contains(&rank)))
}

fn only_rank(wrap: &Wrap) -> Option<u32> {
    match wrap.ranks.as_deref()? {
        [range] if range.start() == range.end() => Some(*range.start()),
        _ => None,
    }
}
