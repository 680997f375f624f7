//! The library's side of start-up against the launcher's. Each test runs itself as the ranks.

use std::process::{Command, exit};

use rankwise_transport::{
    Exchange,
    bootstrap::{Control, Launch, Notice, Report},
    settings::Settings,
};

use crate::harness::{Finished, Launcher, Scratch, wait_until};

const AS_RANK: &str = "RANKWISE_TEST_AS_RANK";

/// Adds the current test to `command`, as its program.
fn this_test(command: &mut Command) -> &mut Command {
    let name = std::thread::current().name().unwrap().to_owned();
    command.arg(std::env::current_exe().unwrap()).args(["--exact", &name, "--no-capture"])
}

/// In a rank, runs `work` and exits.
fn as_rank(work: impl FnOnce()) {
    if std::env::var_os(AS_RANK).is_some() {
        work();
        exit(0);
    }
}

fn run(flags: &str) -> Finished {
    this_test(&mut Scratch::new().mpirun(&format!("-x {AS_RANK}=1 {flags}"))).run()
}

/// A rank whose peers have all joined too.
fn joined() -> (Launch, Control) {
    let mut launch = Launch::from_env().unwrap();
    launch.allgather(&[]).unwrap();
    let control = launch.take_control().unwrap();
    (launch, control)
}

fn next_notice(control: &Control) -> Notice {
    wait_until("a notice comes", || control.try_recv().unwrap())
}

/// Checks that the ranks share one secret, and that cards of many lengths arrive.
fn exchange_cards() {
    Settings::from_env().unwrap();
    let mut launch = Launch::from_env().unwrap();
    let card = |rank: usize| vec![rank as u8; rank * 251 % 1500];
    let cards = launch.allgather(&card(launch.rank())).unwrap();
    assert_eq!(cards, (0..launch.size()).map(card).collect::<Vec<_>>());
    let secret = launch.secret().0;
    assert!(launch.allgather(&secret).unwrap().iter().all(|theirs| *theirs == secret));
    launch.finalize().unwrap();
    println!("\nexchanged among {}", launch.size());
}

fn exchanges(run: &Finished, size: usize) -> usize {
    run.lines().iter().filter(|line| **line == format!("exchanged among {size}")).count()
}

#[test]
fn cards_and_the_secret_reach_every_rank() {
    as_rank(exchange_cards);
    for (flags, size) in [("-n 1", 1), ("-n 5", 5), ("--ssh 'sh ssh' -H localhost:20,b:20", 40)] {
        assert_eq!(exchanges(&run(flags), size), size);
    }
    // Without the control channel, this is what another launcher offers.
    assert_eq!(exchanges(&run("-n 34 env -u RANKWISE_CONTROL"), 34), 34);
    let twice = run(r#"-n 3 sh -c '"$@" && "$@"' sh"#);
    assert_eq!(exchanges(&twice, 3), 6);
    let alone = this_test(Scratch::new().command("env").env(AS_RANK, "1")).run();
    assert_eq!(exchanges(&alone, 1), 1);
}

#[test]
fn launchers_that_meet_derive_one_secret() {
    as_rank(exchange_cards);
    let (scratch, flags) = (Scratch::new(), crate::rendezvous::flags(2));
    let start = || this_test(&mut scratch.mpirun(&format!("{flags} -n 4 -x {AS_RANK}=1"))).start();
    crate::rendezvous::write_secret(&scratch);
    let runs = [start(), start()].map(|running| exchanges(&running.finish(), 4));
    assert_eq!(runs.iter().sum::<usize>(), 4);
}

#[test]
fn survivors_hear_of_a_failure_and_get_time_to_act() {
    as_rank(|| {
        let (launch, control) = joined();
        match launch.rank() {
            0 => control.send(&Report::Finalized).unwrap(),
            1 => {
                std::thread::sleep(std::time::Duration::from_millis(200));
                exit(5);
            }
            _ => {
                let cause = "exited with status 5".into();
                assert_eq!(next_notice(&control), Notice::Gone { rank: 1, cause, failed: true });
                std::thread::sleep(std::time::Duration::from_secs(1));
                println!("\nsaved");
            }
        }
    });
    let run = run("--grace 10m --ssh 'sh ssh' -H a:2,b");
    run.fails(5, &["rank 1 (a, "]);
    assert!(run.stdout.contains("saved"), "{run:#?}");
}

#[test]
fn the_rank_that_left_is_blamed_and_not_those_that_needed_it() {
    as_rank(|| {
        let (mut launch, control) = joined();
        let Some(needed) = (launch.rank() as u32).checked_sub(1) else {
            return launch.finalize().unwrap();
        };
        while !matches!(next_notice(&control), Notice::Gone { rank, .. } if rank == needed) {}
        control.send(&Report::Needed { rank: needed }).unwrap();
        exit(101);
    });
    let run = run("-n 3 --grace 10m");
    run.fails(1, &["rank 0 (", "exited with status 0 while rank 1 still needed it"]);
}

#[test]
fn a_rank_may_leave_early_if_nobody_needs_it() {
    as_rank(|| {
        let (launch, control) = joined();
        if launch.rank() == 1 {
            assert!(matches!(next_notice(&control), Notice::Gone { rank: 0, failed: false, .. }));
        }
    });
    assert_eq!(run("-n 2").status, Some(0));
}

#[test]
fn an_aborts_message_is_the_last_line() {
    as_rank(|| {
        let mut launch = Launch::from_env().unwrap();
        if launch.rank() == 1 {
            launch.abort(17, "matrix is\nsingular");
            exit(17);
        }
        std::thread::park();
    });
    run("-n 2").fails(17, &["rank 1 (", "aborted with status 17: matrix is singular"]);
}

#[test]
fn a_ranks_child_does_not_write_to_whatever_has_the_sockets_number() {
    as_rank(|| {
        if std::env::var_os("IS_CHILD").is_some() {
            return println!("\n{}", Launch::from_env().unwrap_err());
        }
        let _launch = Launch::from_env().unwrap();
        assert!(Launch::from_env().is_err());
        for script in [r#""$@""#, r#"eval "exec $PMI_FD>other"; "$@"; test ! -s other"#] {
            let mut child = Command::new("bash");
            child.args(["-c", script, "bash"]).env("IS_CHILD", "1");
            assert!(this_test(&mut child).status().unwrap().success());
        }
    });
    let run = run("-n 1");
    assert_eq!(
        run.lines().iter().filter(|line| line.contains("not the launcher's socket")).count(),
        2
    );
}

#[test]
fn a_wrapper_may_close_the_inherited_descriptors() {
    as_rank(|| {
        let mut launch = Launch::from_env().unwrap();
        assert!(launch.take_control().is_some());
        println!("\ncards {:?}", launch.allgather(&[launch.rank() as u8]).unwrap());
        launch.finalize().unwrap();
    });
    let wrapper = r#"for fd in {3..99}; do eval "exec $fd>&-"; done; "$@" && "$@""#;
    let run = run(&format!("-n 2 bash -c '{wrapper}' bash"));
    assert_eq!(run.lines().iter().filter(|line| **line == "cards [[0], [1]]").count(), 4);
}

#[test]
fn a_slurm_step_without_pmi_is_told_the_flag() {
    as_rank(|| eprintln!("{}", Launch::from_env().unwrap_err()));
    let variables = [(AS_RANK, "1"), ("SLURM_STEP_NUM_TASKS", "2")];
    this_test(Scratch::new().command("env").envs(variables)).run().fails(0, &["--mpi=pmi2"]);
}
