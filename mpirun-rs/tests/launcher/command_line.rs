//! Flags, settings and the ranks' environment.

use crate::harness::{Launcher, Scratch, job};

#[test]
fn any_program_runs_with_its_place_in_the_environment() {
    let run = job("-np 3", "echo $rank $RANKWISE_SIZE $RANKWISE_LOCAL_RANK $RANKWISE_LOCAL_SIZE");
    assert_eq!(run.lines(), ["0 3 0 3", "1 3 1 3", "2 3 2 3"]);
    assert_eq!(run.stderr, "");
}

#[test]
fn a_programs_arguments_are_not_the_launchers() {
    let scratch = Scratch::new();
    let run = scratch.mpirun("-n 1 -x A=-np printf '%s|' -np --help -- '' 'a b'").run();
    assert_eq!(run.lines(), ["-np|--help|--||a b|"]);
    assert_eq!(scratch.mpirun("-n 1 -- echo a : b").run().lines(), ["a : b"]);
}

#[test]
fn several_programs_share_one_job() {
    let show = "sh -c 'echo $0 $RANKWISE_RANK/$RANKWISE_SIZE $A$B'";
    let run = Scratch::new().mpirun(&format!("-x A=a {show} one : -n 2 -x B=b {show} two")).run();
    assert_eq!(run.lines(), ["one 0/3 a", "two 1/3 ab", "two 2/3 ab"]);
}

#[test]
fn flags_become_variables_and_win_over_them() {
    let flags = "-n 1 --transport tcp --algorithm allreduce=ring --algorithm bcast=binomial --no-type-checks --sync-sends";
    let script = "env | grep -E '^RANKWISE_(TRANSPORT|ALGORITHM|TYPE|SYNC|BUDGET)'";
    let variables = [("RANKWISE_TRANSPORT", "shm"), ("RANKWISE_BUDGET", "1MiB")];
    let run = Scratch::new().job(flags, script).envs(variables).run();
    let expected = "ALGORITHM=allreduce=ring,bcast=binomial BUDGET=1MiB SYNC_SENDS=on TRANSPORT=tcp TYPE_CHECKS=off";
    assert_eq!(run.lines().join(" ").replace("RANKWISE_", ""), expected);
}

#[test]
fn bad_input_is_named_and_starts_nothing() {
    let scratch = Scratch::new();
    scratch.write("malformed.toml", "version = [");
    for (flags, cause) in [
        ("--frobnicate", "--frobnicate"),
        ("-n 0", "1 to 65536"),
        ("-n -3", "1 to 65536"),
        ("-n 5000", "limit of 4096"),
        ("--budget lots", "\"lots\" is not a size"),
        ("--timeout soon", "\"soon\" is not a time"),
        ("--tuning absent.toml", "absent.toml"),
        ("-x RANKWISE_BUGDET=1", "RANKWISE_BUGDET is not a setting"),
        ("--tuning malformed.toml", "tuning"),
        ("--algorithm allreduce=absent", "absent"),
        ("-n 1 true : -x RANKWISE_ALGORITHM=absent=ring", "absent"),
        ("-n 2 --stdin 2", "--stdin names rank 2"),
        ("-n 2 --wrap 1-2=env", "--wrap names rank 2"),
        ("--wrap gdb", "RANKS=COMMAND"),
        ("--output-dir ssh/x", "ssh/x"),
        ("-n 1 touch started : --tag-output", "--tag-output"),
    ] {
        let run = scratch.job(flags, "touch started").run();
        assert!(run.status == Some(2) && run.stderr.contains(cause), "{flags}: {run:#?}");
    }
    scratch.mpirun("-n 2").run().fails(2, &["no program"]);
    assert!(!scratch.path("started").exists());
}

#[test]
fn a_program_that_cannot_run_is_named_once() {
    let scratch = Scratch::new();
    let run = scratch.mpirun("-n 4 ./absent").run();
    run.fails(127, &["./absent", "No such file"]);
    assert_eq!(run.stderr.lines().count(), 1);
    scratch.mpirun("-n 1 /dev/null").run().fails(126, &["/dev/null"]);
    scratch.write("my-app", "");
    scratch.mpirun("-n 1 my-app").run().fails(127, &["write ./my-app"]);
}

#[test]
fn a_wrapper_runs_the_ranks_that_it_names() {
    let run = job("-n 4 --wrap \"0,2-3=env 'SEEN=rank %r'\"", "echo $rank $SEEN");
    assert_eq!(run.lines(), ["0 rank 0", "1", "2 rank 2", "3 rank 3"]);
}

#[test]
fn an_example_is_built_in_whichever_member_has_it() {
    let scratch = Scratch::new();
    scratch.write("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['demo']");
    scratch.write(
        "demo/Cargo.toml",
        "[package]\nname = 'demo'\nedition = '2021'\n[features]\nloud = []",
    );
    scratch.write("demo/src/lib.rs", "");
    let main =
        r#"fn main() { println!("{} {:?}", cfg!(feature = "loud"), std::env::args().nth(1)) }"#;
    scratch.write("demo/examples/hi.rs", main);
    let run = |flags| {
        let toolchain = std::env::vars().filter(|(name, _)| name.starts_with("RUSTUP_"));
        scratch.mpirun(flags).env("CARGO", env!("CARGO")).envs(toolchain).run()
    };
    assert_eq!(run("-n 2 --example hi --features loud x").lines(), ["true Some(\"x\")"; 2]);
    run("--bin hi").fails(2, &["--bin hi"]);
}

#[test]
fn help_and_completions_cover_every_setting() {
    let scratch = Scratch::new();
    let [help, bash] =
        ["--help", "--completions bash"].map(|flags| scratch.mpirun(flags).run().stdout);
    for setting in rankwise_transport::settings::SETTINGS {
        assert!(help.contains(setting.variable) && bash.contains(setting.flag), "{setting:?}");
    }
}

#[test]
fn the_settings_page_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/settings.md");
    if std::env::var_os("RANKWISE_TEST_UPDATE").is_some() {
        std::fs::write(path, mpirun_rs::settings_page()).unwrap();
    }
    let page = std::fs::read_to_string(path).unwrap();
    assert!(page == mpirun_rs::settings_page(), "run this test with RANKWISE_TEST_UPDATE=1");
}
