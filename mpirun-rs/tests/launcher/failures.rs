//! How jobs end when something goes wrong, and that nothing outlives them.

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Launcher, Running, Scratch, job, state, wait_until};

/// A wrapper script with a spinning child, a daemon and a child that ignores signals.
pub const FAMILY: &str = r#"
    sh -c 'echo $$ > spinner-$0; while :; do sleep 0.05; done' $rank &
    (setsid sh -c 'echo $$ > daemon-$0; exec sleep 600' $rank &)
    sh -c 'trap "" INT TERM HUP; echo $$ > deaf-$0; exec sleep 600' $rank &
    echo $PPID > keeper-$rank
    echo $$ > wrapper-$rank
    await finish
"#;

/// Every process of two ranks that run [`FAMILY`].
pub fn family(scratch: &Scratch) -> Vec<Pid> {
    let members = ["spinner", "daemon", "deaf", "keeper", "wrapper"];
    members
        .iter()
        .flat_map(|name| [0, 1].map(|rank| scratch.pid(&format!("{name}-{rank}"))))
        .collect()
}

pub fn all_die(pids: &[Pid]) {
    wait_until("all are dead", || pids.iter().all(|&pid| state(pid).is_none()).then_some(()));
}

fn start_family() -> (Scratch, Running, Vec<Pid>) {
    let scratch = Scratch::new();
    let running = scratch.job("-n 2", FAMILY).start();
    let pids = family(&scratch);
    (scratch, running, pids)
}

#[test]
fn when_every_rank_exits_3_so_does_the_launcher() {
    let scratch = Scratch::new();
    for _ in 0..20 {
        scratch.mpirun("-n 8 sh -c 'exit 3'").run().fails(3, &["exited with status 3"]);
    }
}

#[test]
fn the_last_line_names_the_first_failure_and_follows_its_output() {
    let run = job("-n 3", "[ $rank = 1 ] && { printf oops >&2; kill -SEGV $$; }; sleep 600");
    run.fails(139, &["mpirun-rs: rank 1 (", "killed by SIGSEGV", "stopped the other 2 ranks"]);
    assert!(run.stderr.starts_with("oops\n"), "{run:#?}");
}

#[test]
fn ctrl_c_leaves_no_process() {
    let (_scratch, running, pids) = start_family();
    running.signal(Signal::INT);
    running.finish().fails(130, &["interrupted by SIGINT"]);
    assert!(pids.into_iter().all(|pid| state(pid).is_none()));
}

#[test]
fn a_successful_job_leaves_no_process() {
    let (scratch, running, pids) = start_family();
    scratch.write("finish", "");
    assert_eq!(running.finish().status, Some(0));
    assert!(pids.into_iter().all(|pid| state(pid).is_none()));
}

#[test]
fn a_killed_launcher_leaves_no_process() {
    let (_scratch, running, pids) = start_family();
    running.signal(Signal::KILL);
    all_die(&pids);
}

#[test]
fn a_killed_keeper_fails_the_job_and_ends_the_ranks_groups() {
    let scratch = Scratch::new();
    let running = scratch
        .job("-n 1", "sleep 600 & echo $! > child; echo $PPID > keeper; echo up; wait")
        .start();
    wait_until("the rank is known", || running.stdout().contains("up").then_some(()));
    kill_process(scratch.pid("keeper"), Signal::KILL).unwrap();
    running.finish().fails(1, &["rank 0", "kept its ranks was killed"]);
    all_die(&[scratch.pid("child")]);
}

#[test]
fn signals_reach_the_ranks_and_only_fatal_ones_end_the_job() {
    let scratch = Scratch::new();
    let script =
        "trap 'echo $$ > usr1' USR1; trap 'echo saved; exit' TERM; echo $$ > up; await never";
    let running = scratch.job("-n 1 --grace 10m", script).start();
    scratch.pid("up");
    running.signal(Signal::USR1);
    scratch.pid("usr1");
    running.signal(Signal::TERM);
    let run = running.finish();
    run.fails(143, &["SIGTERM"]);
    assert_eq!(run.stdout, "saved\n");
}

#[test]
fn a_wrapped_program_gets_the_whole_grace_period() {
    let script = r#"
        [ $rank = 1 ] && { await up; exit 7; }
        bash -c 'trap "sleep 1.5; echo saved; exit" TERM; touch up; while :; do sleep 0.1; done' & wait
    "#;
    let run = job("-n 2 --grace 10m", script);
    run.fails(7, &["rank 1"]);
    assert_eq!(run.stdout, "saved\n");
}

#[test]
fn a_timeout_ends_ranks_that_are_deaf_or_stopped() {
    let run = job("-n 2 --timeout 0.5", "trap '' TERM; [ $rank = 0 ] && kill -STOP $$; sleep 600");
    run.fails(124, &["timed out after 500ms"]);
}

#[test]
fn with_keep_going_the_others_finish_and_the_status_is_the_failures() {
    let run = job("-n 3 --keep-going --grace 0", "[ $rank = 2 ] && exit 9; sleep 1; echo done");
    run.fails(9, &["rank 2", "status 9"]);
    assert_eq!(run.stdout, "done\ndone\n");
}

#[test]
fn a_hang_up_is_ignored_under_nohup() {
    let scratch = Scratch::new();
    let script = "trap '' HUP; exec $MPIRUN -n 1 sh -c 'echo $$ > up; sleep 1; echo done'";
    let running = scratch.shell(script).start();
    scratch.pid("up");
    running.signal(Signal::HUP);
    assert_eq!(running.finish().lines(), ["done"]);
}
