//! Recognising a launcher that offers no `PMI_FD`, so that its N processes do not each run as a
//! job of one rank.

use std::io;

use crate::settings::SIZE;

/// Holds the job's size where mpirun-rs has also set it under other launchers' names.
pub const ALIASED_SIZE: &str = "MPIRUN_RS_SIZE";

const USE_OURS: &str = "start the program with `mpirun-rs -n N` instead";

/// Variables that hold a job's size, innermost launcher first, and what to do about each.
const SIZES: [(&str, &str); 6] = [
    ("OMPI_COMM_WORLD_SIZE", USE_OURS),
    ("MV2_COMM_WORLD_SIZE", USE_OURS),
    (SIZE, "let PMI_FD and its descriptor through any wrapper"),
    // Unlike SLURM_NTASKS, this is not set for a batch script.
    ("SLURM_STEP_NUM_TASKS", "start the program with `srun --mpi=pmi2`"),
    ("FLUX_JOB_SIZE", "start the program with `flux run -o pmi=simple`"),
    ("PMI_SIZE", USE_OURS),
];

/// Variables that show a launcher but not its job's size.
const MARKS: [(&str, &str); 3] = [
    ("PMI_PORT", "run mpiexec without `-pmi-port`"),
    ("PMIX_RANK", USE_OURS),
    ("PALS_RANKID", USE_OURS),
];

/// Fails if `variable` shows that this process is one of several.
pub(super) fn refuse(variable: impl Fn(&str) -> Option<String>) -> io::Result<()> {
    let set = |table: &[(&'static str, &'static str)]| -> Vec<_> {
        table.iter().filter_map(|&(name, advice)| Some((name, variable(name)?, advice))).collect()
    };
    let (mut sizes, aliased_size) = (set(&SIZES), variable(ALIASED_SIZE));
    sizes.retain(|(name, size, _)| {
        [SIZE, "PMI_SIZE"].contains(name) || Some(size) != aliased_size.as_ref()
    });
    let sign = if sizes.is_empty() {
        set(&MARKS).into_iter().next()
    } else {
        sizes.into_iter().find(|(_, size, _)| size.parse().is_ok_and(|size: usize| size > 1))
    };
    sign.map_or(Ok(()), |(name, value, advice)| {
        Err(io::Error::other(format!(
            "started by a launcher ({name}={value}) that offers no PMI-1 socket: {advice}"
        )))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn under(variables: &[(&str, &str)]) -> Result<(), String> {
        refuse(|name| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into()))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn a_step_of_several_tasks_is_told_the_flag() {
        let error = under(&[("SLURM_STEP_NUM_TASKS", "4"), ("PMIX_RANK", "0")]).unwrap_err();
        assert!(error.contains("--mpi=pmi2"), "{error}");
        assert!(under(&[("OMPI_COMM_WORLD_SIZE", "2")]).unwrap_err().contains("mpirun-rs"));
        assert!(under(&[("PMIX_RANK", "1")]).is_err());
    }

    #[test]
    fn a_batch_script_or_a_single_task_is_a_job_of_one() {
        assert_eq!(under(&[("SLURM_NTASKS", "8")]), Ok(()));
        assert_eq!(under(&[("OMPI_COMM_WORLD_SIZE", "8"), (ALIASED_SIZE, "8")]), Ok(()));
        assert_eq!(under(&[("SLURM_STEP_NUM_TASKS", "1"), ("PMIX_RANK", "0")]), Ok(()));
    }
}
