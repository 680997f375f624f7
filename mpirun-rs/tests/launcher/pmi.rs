//! The PMI-1 server, as another MPI library sees it.

use crate::harness::job;

const INIT: &str = "pmi 'cmd=init pmi_version=1 pmi_subversion=1'";

#[test]
fn a_put_is_seen_on_every_host_after_a_barrier() {
    let script = format!(
        r#"{INIT}
        pmi "cmd=put kvsname=k key=card$rank value=from$rank"; pmi cmd=barrier_in
        for request in "get key=card$(((rank + 1) % 4))" "get key=PMI_process_mapping" \
                       "get key=absent" get_universe_size finalize; do
            pmi "cmd=$request"; [ $rank != 3 ] || echo "$reply"
        done"#
    );
    let expected = [
        "cmd=finalize_ack rc=0",
        "cmd=get_result rc=-1 msg=no_such_key value=unknown",
        "cmd=get_result rc=0 msg=success value=(vector,(0,1,1),(1,1,3))",
        "cmd=get_result rc=0 msg=success value=from0",
        "cmd=universe_size size=4 rc=0",
    ];
    assert_eq!(job("--ssh 'sh ssh' --host localhost,b:3", &script).lines(), expected);
}

#[test]
fn a_rank_that_leaves_before_a_barrier_fails_the_job_even_with_status_0() {
    for (flags, pause) in [("-n 3", "0"), ("-n 3 --keep-going", "0.3")] {
        let script = format!("[ $rank = 1 ] && exec sleep {pause}; {INIT}; pmi cmd=barrier_in");
        job(flags, &script).fails(1, &["rank 1 (", "exited with status 0 while rank", "needed it"]);
    }
}

#[test]
fn a_rank_that_dies_while_the_others_wait_in_a_barrier_is_named() {
    let script = format!("{INIT}; [ $rank = 2 ] && kill -ABRT $$; pmi cmd=barrier_in");
    job("-n 4", &script).fails(134, &["rank 2 (", "killed by SIGABRT"]);
}

#[test]
fn an_abort_gives_the_job_its_status() {
    for (code, status) in [(42, 42), (256, 1), (-1, 255)] {
        let abort = format!("pmi 'cmd=abort exitcode={code} message=out of luck'");
        let run = job("-n 2 --keep-going", &format!("{INIT}; [ $rank = 1 ] && {abort}; sleep 600"));
        run.fails(status, &["rank 1 (", "aborted", "out of luck"]);
    }
}

#[test]
fn leaving_without_finalize_does_not_leave_the_others_waiting() {
    let run = job("-n 2", &format!("{INIT}; [ $rank = 0 ] || sleep 600"));
    run.fails(1, &["rank 0 (", "without calling MPI_Finalize"]);
}

#[test]
fn a_put_beyond_the_announced_limits_is_refused() {
    let script = format!(
        r#"{INIT}
        for lengths in "64 1024" "65 1" "1 1025"; do
            set -- $lengths
            pmi "cmd=put key=$(printf "%0$1d" 0) value=$(printf "%0$2d" 0)"; echo "$reply"
        done; pmi cmd=finalize"#
    );
    let expected = [
        "cmd=put_result rc=-1 msg=key_too_long",
        "cmd=put_result rc=-1 msg=value_too_long",
        "cmd=put_result rc=0",
    ];
    assert_eq!(job("-n 1", &script).lines(), expected);
}

#[test]
fn nonsense_is_named() {
    job("-n 1", "pmi mcmd=spawn").fails(1, &["does not serve", "mcmd=spawn"]);
    job("-n 1", "cat /dev/zero >&$PMI_FD").fails(1, &["does not serve"]);
}
