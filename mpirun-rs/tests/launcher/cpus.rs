//! Default rank counts, binding, and limits on descriptors.

use rankwise_transport::machine;

use crate::harness::{Launcher, Scratch, job};

const SHOW: &str = "echo $rank $(grep Cpus_allowed_list /proc/self/status | cut -f2)";

#[test]
fn the_default_rank_count_and_the_binding_follow_the_cpuset() {
    assert_eq!(job("", "echo").lines().len(), machine::usable_cores().unwrap());

    let cpu = *machine::affinity().unwrap().last().unwrap();
    let mut only = rustix::thread::CpuSet::new();
    only.set(cpu);
    rustix::thread::sched_setaffinity(None, &only).unwrap();
    let run = job("--report-bindings", SHOW);
    assert_eq!(run.lines(), [format!("0 {cpu}")]);
    assert!(run.stderr.ends_with(&format!("is bound to CPUs {cpu}\n")), "{run:#?}");
    job("--cpus-per-rank 2", SHOW).fails(1, &["--cpus-per-rank is 2", "1 CPUs"]);
}

#[test]
fn ranks_that_outnumber_the_cpus_are_spread_evenly() {
    let cpus = machine::affinity().unwrap();
    let run = job(&format!("-n {}", 2 * cpus.len()), SHOW);
    let cpu = |line: &str| line.split_once(' ').unwrap().1.parse().unwrap();
    let mut used: Vec<usize> = run.lines().into_iter().map(cpu).collect();
    used.sort_unstable();
    assert_eq!(used, cpus.iter().flat_map(|&cpu| [cpu, cpu]).collect::<Vec<_>>());
}

#[test]
fn unbound_ranks_may_use_every_cpu() {
    let all = machine::affinity().unwrap().len().to_string();
    assert_eq!(job("-n 2 --bind none", "nproc").lines(), [&all, &all]);
}

#[test]
fn many_ranks_run_under_a_low_soft_limit_and_a_hard_one_is_explained() {
    let scratch = Scratch::new();
    let run = scratch.shell("ulimit -Sn 256; $MPIRUN -n 128 echo").run();
    assert_eq!(run.lines().len(), 128);
    assert_eq!(scratch.shell("ulimit -n 544; $MPIRUN -n 128 echo").run().lines().len(), 128);
    scratch
        .shell("ulimit -n 256; $MPIRUN -n 128 echo")
        .run()
        .fails(1, &["need 544 file descriptors"]);
}
