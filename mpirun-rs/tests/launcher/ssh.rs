//! Jobs on several hosts, each of which is this one behind a stand-in for ssh.

use std::time::Duration;

use rustix::process::{Signal, kill_process};

use crate::{
    failures::{FAMILY, all_die, family},
    harness::{Launcher, MPIRUN, Scratch, job, state, wait_until},
    streams::noise,
};

const TWO_HOSTS: &str = "--ssh 'sh ssh' --host a,b";

#[test]
fn ranks_run_on_their_hosts_with_the_settings_and_the_tuning_file() {
    let scratch = Scratch::new();
    scratch.write("rules", "version = 1");
    let flags = "--ssh 'sh ssh' -H a:2,localhost,unused -n 3 --tuning rules -x SENT";
    let script = "echo $rank $RANKWISE_LOCAL_RANK ${STAND_IN_HOST:-here} $SENT $KEPT $RANKWISE_SPIN $RANKWISE_TUNING_TEXT";
    let run = scratch
        .job(flags, script)
        .envs([("SENT", "s"), ("KEPT", "k"), ("RANKWISE_SPIN", "0")])
        .run();
    assert_eq!(
        run.lines(),
        ["0 0 a s 0 version = 1", "1 1 a s 0 version = 1", "2 0 here s k 0 version = 1"]
    );
    assert!(run.stderr.is_empty() && !scratch.path("agent-unused").exists(), "{run:#?}");
}

#[test]
fn awkward_paths_arguments_and_variables_arrive_unchanged() {
    const AWKWARD: &str = r#"a  b 'c' "d" $HOME `e` \ ; * é"#;
    let scratch = Scratch::new();
    let installed = scratch.write(&format!("{AWKWARD}/file"), "").with_file_name("mpirun-rs");
    std::os::unix::fs::symlink(MPIRUN, &installed).unwrap();
    let mut command = scratch.mpirun(TWO_HOSTS);
    command.arg("--agent-path").arg(installed).args([
        "--wdir",
        AWKWARD,
        "-x",
        &format!("V={AWKWARD}"),
    ]);
    command.args(["sh", "-c", r#"printf '%s\n' "$0" "$V" "${PWD##*/}""#, AWKWARD]);
    assert_eq!(command.run().lines(), [AWKWARD; 6]);
}

#[test]
fn what_is_missing_on_a_host_is_named_with_the_host() {
    let scratch = Scratch::new();
    let run = |rest| scratch.mpirun(&format!("{TWO_HOSTS} {rest}")).run();
    run("sleep 600 : ./absent").fails(127, &["./absent on b"]);
    run("sleep 600 : --wdir /absent true").fails(1, &["/absent does not exist on b"]);
    run("-n 1 --agent-path /absent true").fails(1, &["cannot start ranks on a", "status 127"]);
    run("-n 1 --ssh ./absent true").fails(1, &["on a", "cannot run ./absent"]);
}

#[test]
fn a_host_that_is_down_or_mute_fails_the_start() {
    let run = job("--ssh 'sh ssh' -H a,down --keep-going", "sleep 600");
    run.fails(1, &["cannot start ranks on down", "status 255"]);
    assert!(run.stderr.contains("no route to down"), "{run:#?}");
    let mute = job("--ssh \"sh -c 'exec sleep 600'\" -H a --start-timeout 0.3", "true");
    mute.fails(1, &["on a", "within 300ms"]);
    let old = job("--ssh \"sh -c 'echo rankwise agent 0.0.0'\" -H a", "true");
    old.fails(1, &["on a", "is 0.0.0 there"]);
}

#[test]
fn a_start_that_fails_for_a_while_is_retried_in_silence() {
    let scratch = Scratch::new();
    let script = "echo >> tries-$1; [ $(wc -l < tries-$1) -gt 2 ] && exec sh ssh \"$@\"
                  echo \"$MESSAGE\" >&2; exit 255";
    scratch.write("flaky", script);
    let run = |flags: &str, message| {
        scratch.job(&format!("--ssh 'sh flaky' {flags}"), "echo up").env("MESSAGE", message).run()
    };
    for (host, message) in [
        ("a", "kex_exchange_identification: Connection closed by remote host"),
        ("b", "ssh: connect to host b port 22: No route to host"),
    ] {
        let run = run(&format!("-H {host}"), message);
        assert_eq!((run.lines(), &*run.stderr), (vec!["up"], ""));
    }
    let denied = run("-H c", "jump: Permission denied (publickey).\nConnection closed by UNKNOWN");
    denied.fails(1, &["cannot start ranks on c"]);
    assert!(denied.stderr.contains("Permission denied") && scratch.read("tries-c") == "\n");
    let late = run("-H d --peer-timeout 10ms", "No route to host");
    assert!(late.status == Some(1) && late.stderr.starts_with("No route to host"), "{late:#?}");
}

#[test]
fn a_silent_link_is_waited_for_while_its_agent_answers_probes() {
    for relay in ["to", "from"] {
        let scratch = Scratch::new();
        let script = r#"case $2 in *probe*) exec sh ssh "$@"; esac
            sh -c 'echo $$ > to; exec cat' | sh ssh "$@" | sh -c 'echo $$ > from; exec cat'"#;
        scratch.write("relayed", script);
        let flags = "--ssh 'sh relayed' -H a --peer-timeout 4";
        let running = scratch.job(flags, "echo up; await go; echo done").start();
        wait_until("the rank is up", || (running.stdout() == "up\n").then_some(()));
        kill_process(scratch.pid(relay), Signal::STOP).unwrap();
        std::thread::sleep(Duration::from_secs(6));
        kill_process(scratch.pid(relay), Signal::CONT).unwrap();
        scratch.write("go", "");
        assert_eq!(running.finish().lines(), ["done", "up"]);
    }
}

#[test]
fn the_link_carries_no_argument_variable_or_output_in_clear() {
    let scratch = Scratch::new();
    scratch.write("tapped", r#"tee to | sh ssh "$@" | tee from"#);
    let run = scratch.job("--ssh 'sh tapped' -H a -x WORD=confidential", "echo $WORD").run();
    assert_eq!(run.lines(), ["confidential"]);
    for direction in ["to", "from"] {
        let recording = scratch.read_bytes(direction);
        let text = String::from_utf8_lossy(&recording);
        assert!(recording.len() > 100 && !text.contains("confidential"), "{text}");
    }
}

#[test]
fn hosts_start_side_by_side() {
    let scratch = Scratch::new();
    scratch.write(
        "gate",
        "touch at-$1; until [ -e at-a -a -e at-b ]; do sleep 0.02; done; exec sh ssh \"$@\"",
    );
    assert_eq!(scratch.job("--ssh 'sh gate' -H a,b", "echo $rank").run().lines(), ["0", "1"]);
}

#[test]
fn input_and_output_cross_hosts_byte_for_byte() {
    let scratch = Scratch::new();
    scratch.write("in", noise());
    let script = format!("$MPIRUN {TWO_HOSTS} --stdin 1 cat < in | cmp - in && echo same");
    assert_eq!(scratch.shell(&script).run().lines(), ["same"]);
}

#[test]
fn a_killed_agent_is_named_and_leaves_no_process() {
    let scratch = Scratch::new();
    let running = scratch.job(TWO_HOSTS, &format!("echo up; {FAMILY}")).start();
    let pids = family(&scratch);
    wait_until("both are up", || (running.stdout() == "up\nup\n").then_some(()));
    kill_process(scratch.pid("agent-b"), Signal::KILL).unwrap();
    running.finish().fails(1, &["rank 1 (b", "lost with its host"]);
    all_die(&pids);
}

#[test]
fn a_killed_launcher_leaves_no_process_on_any_host() {
    let scratch = Scratch::new();
    // As with real ssh, the agent is not the launcher's child and learns only from its input.
    scratch.write("detached", "sh ssh \"$@\"; true");
    let running = scratch.job("--ssh 'sh detached' -H a,b", FAMILY).start();
    let pids = [family(&scratch), vec![scratch.pid("agent-a"), scratch.pid("agent-b")]].concat();
    running.signal(Signal::KILL);
    all_die(&pids);
}

#[test]
fn silence_is_noticed_at_both_ends_but_a_stopped_rank_is_not_silence() {
    let start = |scratch: &Scratch| {
        let script = "echo $$ > rank-$rank; echo up; kill -STOP $$";
        let running = scratch.job(&format!("{TWO_HOSTS} --peer-timeout 2"), script).start();
        wait_until("both are up", || (running.stdout() == "up\nup\n").then_some(()));
        (running, [scratch.pid("rank-0"), scratch.pid("rank-1")])
    };
    let scratches = [Scratch::new(), Scratch::new()];
    let [(first, first_ranks), (second, second_ranks)] = scratches.each_ref().map(start);
    std::thread::sleep(Duration::from_secs(3));
    assert_eq!(first_ranks.map(state), [Some('T'); 2]);

    kill_process(scratches[0].pid("agent-b"), Signal::STOP).unwrap();
    second.signal(Signal::STOP);
    first.finish().fails(1, &["rank 1 (b", "silent for 2s"]);
    all_die(&[first_ranks, second_ranks].concat());
}

#[test]
fn ctrl_z_suspends_the_whole_job_for_any_length_of_time() {
    let scratch = Scratch::new();
    let flags = "--ssh 'sh ssh' -H localhost,b --peer-timeout 2";
    let script = "mkfifo go-$rank; echo $$ > rank-$rank; echo up; read < go-$rank";
    let running = scratch.job(flags, script).start();
    wait_until("both are up", || (running.stdout() == "up\nup\n").then_some(()));
    running.signal(Signal::TSTP);
    let pids = [running.pid(), scratch.pid("rank-0"), scratch.pid("rank-1")];
    wait_until("all are stopped", || (pids.map(state) == [Some('T'); 3]).then_some(()));
    std::thread::sleep(Duration::from_secs(3));
    running.signal(Signal::CONT);
    assert_eq!(scratch.shell("echo > go-0; echo > go-1").run().status, Some(0));
    assert_eq!(running.finish().lines(), ["up", "up"]);
}

#[test]
fn inside_a_slurm_allocation_srun_starts_the_agents() {
    let scratch = Scratch::new();
    let srun = "#!/bin/sh\nuntil [ $1 = --nodelist ]; do shift; done; export NODE=$2; shift 2; exec \"$@\"";
    scratch.write("bin/srun", srun);
    let script = "PATH=$PWD/bin:$PATH SLURM_JOB_NODELIST='n[1-2]' SLURM_TASKS_PER_NODE=2,1 \
                  $MPIRUN sh -c 'echo $RANKWISE_RANK $NODE'";
    assert_eq!(scratch.shell(script).run().lines(), ["0 n1", "1 n1", "2 n2"]);
}

#[test]
fn srun_does_not_inherit_the_allocations_task_options_but_ranks_do() {
    let scratch = Scratch::new();
    let srun = "#!/bin/sh\n[ -z $SLURM_NTASKS_PER_GPU ] || exit 9
                until [ $1 = --nodelist ]; do shift; done; shift 2; SLURM_PROCID=0 exec \"$@\"";
    scratch.write("bin/srun", srun);
    let script = "PATH=$PWD/bin:$PATH SLURM_JOB_NODELIST=n1 SLURM_TASKS_PER_NODE=2 \
                  SLURM_NTASKS_PER_GPU=4 $MPIRUN \
                  sh -c 'echo $SLURM_PROCID $SLURM_NTASKS_PER_GPU $RANKWISE_LINK_KEY'";
    assert_eq!(scratch.shell(script).run().lines(), ["0 4", "1 4"]);
}
