//! The hosts of a Slurm allocation, from its variables.

use std::{collections::HashMap, process::Command};

use super::{Host, MAX_RANKS, is_plain_name};

/// The most digits of a number in brackets, with its padding.
const MOST_DIGITS: usize = 20;
/// The most bracketed ranges in one name. Each takes a pass over all the names so far.
const MOST_BRACKETS: usize = 8;

/// Slurm's own steps, such as the interactive one of `salloc`, have ids from here on.
const FIRST_RESERVED_STEP_ID: u32 = 0xffff_fff0;

/// Variables that srun reads as options, and that describe the tasks of the user's job. An agent's
/// step must not inherit them; ranks get them from the launcher instead.
pub const TASK_OPTIONS: [&str; 20] = [
    "SLURM_CPUS_PER_GPU",
    "SLURM_CPUS_PER_TASK",
    "SLURM_DISTRIBUTION",
    "SLURM_GPUS",
    "SLURM_GPUS_PER_SOCKET",
    "SLURM_GPUS_PER_TASK",
    "SLURM_GPU_BIND",
    "SLURM_HINT",
    "SLURM_LABELIO",
    "SLURM_MEM_BIND",
    "SLURM_NTASKS_PER_CORE",
    "SLURM_NTASKS_PER_GPU",
    "SLURM_NTASKS_PER_SOCKET",
    "SLURM_NTASKS_PER_TRES",
    "SLURM_STDERRMODE",
    "SLURM_STDINMODE",
    "SLURM_STDOUTMODE",
    "SLURM_TRES_BIND",
    "SLURM_TRES_PER_TASK",
    "SRUN_CPUS_PER_TASK",
];

/// The hosts of the step that this process runs in, or else of its job. `None` outside both.
pub fn allocation() -> Option<Result<Vec<Host>, String>> {
    let read = |name| Some((name, std::env::var(name).ok()?));
    let step_id = read("SLURM_STEP_ID").and_then(|(_, id)| id.parse::<u32>().ok());
    let step = read("SLURM_STEP_NODELIST").zip(read("SLURM_STEP_TASKS_PER_NODE"));
    let job_tasks = read("SLURM_TASKS_PER_NODE").or(read("SLURM_JOB_CPUS_PER_NODE"));
    let ((nodes_name, nodes), (tasks_name, tasks)) = step
        .filter(|_| step_id.is_none_or(|id| id < FIRST_RESERVED_STEP_ID))
        .or(read("SLURM_JOB_NODELIST").zip(job_tasks))?;
    let mismatch = || format!("cannot match {nodes_name}={nodes} with {tasks_name}={tasks}");
    Some(hosts(&nodes, &tasks).ok_or_else(mismatch))
}

/// How many GPUs the job has on each host, if it asked for them otherwise than by the node. A step of
/// one task would then get only that task's share, or not start.
pub fn query_gpu_counts() -> HashMap<String, usize> {
    let is_set = |name: &&str| name.contains("GPU") && std::env::var_os(name).is_some();
    let job_id = std::env::var("SLURM_JOB_ID").ok().filter(|_| TASK_OPTIONS.iter().any(is_set));
    let describe =
        |id| Command::new("scontrol").args(["--details", "show", "job"]).arg(id).output().ok();
    let description = job_id.and_then(describe).map(|output| output.stdout).unwrap_or_default();
    parse_gpu_counts(&String::from_utf8_lossy(&description))
}

/// Reads lines such as `Nodes=n[1-2] CPU_IDs=0-3 Mem=0 GRES=gpu:a100:2(IDX:0,3),nic:1(CNT:1)`.
fn parse_gpu_counts(description: &str) -> HashMap<String, usize> {
    let parse_line = |line: &str| {
        let find = |key| line.split_whitespace().find_map(|word| word.strip_prefix(key));
        let parse_count = |resource: &str| {
            let (name, _) =
                resource.trim_start_matches(',').strip_prefix("gpu:")?.split_once("(IDX")?;
            name.rsplit(':').next()?.parse::<usize>().ok()
        };
        let count: usize = find("GRES=")?.split_inclusive(')').filter_map(parse_count).sum();
        let names = expand_names(find("Nodes=")?).filter(|_| count > 0)?;
        Some(names.into_iter().map(move |name| (name, count)))
    };
    description.lines().filter_map(parse_line).flatten().collect()
}

/// `None` unless both lists are well formed, and within the limits on names and hosts.
pub fn hosts(nodes: &str, tasks: &str) -> Option<Vec<Host>> {
    let (names, slots) = (expand_names(nodes)?, counts(tasks)?);
    // In the interactive step of `salloc`, the counts may cover fewer nodes than the job has.
    (slots.len() <= names.len())
        .then(|| names.into_iter().zip(slots).map(|(name, slots)| Host::new(name, slots)).collect())
}

/// Expands `a[01-03,7],rack[1-2]-n[1-4]`.
pub fn expand_names(mut list: &str) -> Option<Vec<String>> {
    let (mut names, mut stems) = (Vec::new(), vec![String::new()]);
    let mut brackets = 0;
    loop {
        let (text, rest) = list.split_at(list.find([',', '[']).unwrap_or(list.len()));
        for stem in &mut stems {
            stem.push_str(text);
            (stem.is_empty() || is_plain_name(stem)).then_some(())?;
        }
        if let Some(rest) = rest.strip_prefix('[') {
            let (ranges, rest) = rest.split_once(']')?;
            brackets += 1;
            (brackets <= MOST_BRACKETS).then_some(())?;
            let mut longer = Vec::new();
            for (stem, range) in
                stems.iter().flat_map(|stem| ranges.split(',').map(move |r| (stem, r)))
            {
                let (low, high) = range.split_once('-').unwrap_or((range, range));
                let numbers = low.parse::<u64>().ok()?..=high.parse().ok()?;
                (!numbers.is_empty() && low.len() <= MOST_DIGITS).then_some(())?;
                for number in numbers {
                    longer.push(format!("{stem}{number:0width$}", width = low.len()));
                    (names.len() + longer.len() <= MAX_RANKS).then_some(())?;
                }
            }
            (stems, list) = (longer, rest);
        } else {
            (!stems[0].is_empty() && names.len() + stems.len() <= MAX_RANKS).then_some(())?;
            names.append(&mut std::mem::replace(&mut stems, vec![String::new()]));
            let Some(rest) = rest.strip_prefix(',') else { return Some(names) };
            (list, brackets) = (rest, 0);
        }
    }
}

/// Expands `4(x2),3`.
fn counts(list: &str) -> Option<Vec<usize>> {
    let mut counts = Vec::new();
    for item in list.split(',') {
        let (count, times) = item.trim_end_matches(')').split_once("(x").unwrap_or((item, "1"));
        let count = count.parse().ok().filter(|count| (1..=MAX_RANKS).contains(count))?;
        let room = 1..=MAX_RANKS - counts.len();
        let times: usize = times.parse().ok().filter(|times| room.contains(times))?;
        counts.extend(std::iter::repeat_n(count, times));
    }
    Some(counts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_keep_their_padding_and_multiply() {
        let hosts = hosts("n[08-10,7],r[1-2]-c[1-2].x,solo", "4(x3),2,1(x5)").unwrap();
        let hosts: Vec<_> =
            hosts.iter().map(|host| format!("{}:{}", host.name, host.slots)).collect();
        let expected = "n08:4 n09:4 n10:4 n7:2 r1-c1.x:1 r1-c2.x:1 r2-c1.x:1 r2-c2.x:1 solo:1";
        assert_eq!(hosts.join(" "), expected);
    }

    #[test]
    fn gpus_of_all_types_are_counted_for_each_host() {
        let description = "   NumNodes=4 JOB_GRES=gpu:7\n\
            Nodes=n[1-2] CPU_IDs=0-3 Mem=0 GRES=gpu:2(IDX:0,3),nic:1(CNT:1)\n\
            Nodes=m CPU_IDs=0 Mem=0 GRES=gpu:a100:2(IDX:0-1),gpu:v100:1(IDX:2)\n\
            Nodes=k CPU_IDs=0 Mem=0 GRES=";
        let expected = [("n1", 2), ("n2", 2), ("m", 3)].map(|(name, count)| (name.into(), count));
        assert_eq!(parse_gpu_counts(description), expected.into());
    }

    #[test]
    fn nonsense_is_refused() {
        for (nodes, tasks) in [("n[1-", "1"), ("n[0-99999999999]", "1"), ("a", "1(x2)"), ("a", "x")]
        {
            assert_eq!(hosts(nodes, tasks), None, "{nodes} {tasks}");
        }
        assert_eq!(hosts("a", "4(x0)"), None);
    }

    #[test]
    fn only_host_names_come_out_and_only_so_many() {
        let padded = format!("n[{}1]", "0".repeat(70_000));
        let long = format!("n[1-65536]{}", "x".repeat(100_000));
        let (nested, many) = ("[1]".repeat(9), "a,".repeat(MAX_RANKS) + "a");
        for nodes in ["", "a,,b", "-oX", "a b", "n]", "n[5-1],b", &padded, &long, &nested, &many] {
            assert_eq!(hosts(nodes, "1"), None, "{nodes:.20}");
        }
    }
}
