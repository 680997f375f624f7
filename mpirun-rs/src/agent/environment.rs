//! A rank's environment, built on its own host.

use std::{
    io,
    os::fd::{AsRawFd, BorrowedFd},
    process::Command,
};

use rankwise_transport::{
    bootstrap::{ALIASED_SIZE, describe_sockets},
    settings,
};

use super::drop_in;
use crate::protocol::Plan;

/// Variables by which an MPI library would find an outer launcher in place of this one.
const OUTER: [&str; 5] =
    ["PMI_", "PMIX_", "I_MPI_PMI_LIBRARY", settings::SECRET, settings::LINK_KEY];

/// The names of a number about a rank: those that are always set, which are ours and those of MPICH,
/// Open MPI and MVAPICH; and a scheduler's, which would be wrong if inherited but are not added,
/// because frameworks take them as a sign of that scheduler.
type Names = (&'static [&'static str], &'static [&'static str]);

const RANK: Names = (
    &[settings::RANK, "PMI_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK"],
    &["SLURM_PROCID", "FLUX_TASK_RANK", "PALS_RANKID"],
);
const SIZE: Names = (
    &[settings::SIZE, "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", ALIASED_SIZE],
    &["SLURM_NTASKS", "SLURM_NPROCS", "SLURM_STEP_NUM_TASKS", "FLUX_JOB_SIZE"],
);
const LOCAL_RANK: Names = (
    &[
        settings::LOCAL_RANK,
        "MPI_LOCALRANKID",
        "OMPI_COMM_WORLD_LOCAL_RANK",
        "OMPI_COMM_WORLD_NODE_RANK",
        "MV2_COMM_WORLD_LOCAL_RANK",
    ],
    &["SLURM_LOCALID", "FLUX_TASK_LOCAL_ID", "PALS_LOCAL_RANKID"],
);
const LOCAL_SIZE: Names = (
    &[
        settings::LOCAL_SIZE,
        "MPI_LOCALNRANKS",
        "OMPI_COMM_WORLD_LOCAL_SIZE",
        "MV2_COMM_WORLD_LOCAL_SIZE",
    ],
    &["PALS_LOCAL_SIZE"],
);

/// Gives `command` the agent's environment, then the job's variables, then the rank's identity.
pub fn apply(
    command: &mut Command,
    plan: &Plan,
    local: usize,
    pmi: BorrowedFd<'_>,
    control: BorrowedFd<'_>,
) -> io::Result<()> {
    for (name, _) in std::env::vars_os() {
        if OUTER.iter().any(|outer| name.as_encoded_bytes().starts_with(outer.as_bytes())) {
            command.env_remove(name);
        }
    }
    let rank = &plan.ranks[local];
    let program = &plan.programs[rank.program];
    if std::env::current_dir().ok().as_ref() != Some(&program.directory) {
        command.env("PWD", &program.directory);
    }
    command.envs(program.variables.iter().cloned());
    if plan.drop_in {
        drop_in::apply(command)?;
    }

    for ((always_set, corrected), value) in [
        (RANK, (rank.rank - plan.first_rank) as usize),
        (SIZE, plan.size as usize),
        (LOCAL_RANK, local),
        (LOCAL_SIZE, plan.ranks.len()),
    ] {
        let inherited = corrected.iter().filter(|name| std::env::var_os(name).is_some());
        command.envs(always_set.iter().chain(inherited).map(|name| (name, value.to_string())));
    }
    command.env("PMI_FD", pmi.as_raw_fd().to_string());
    command.env(settings::CONTROL, describe_sockets(pmi, control)?);
    Ok(())
}
