//! Finding hosts and placing ranks, seen through `--dry-run`, which contacts nobody.

use crate::harness::{Finished, Launcher, Scratch};

pub fn hosts(run: Finished) -> String {
    assert_eq!(run.status, Some(0), "{run:#?}");
    let lines = run.stdout.lines().enumerate();
    let hosts = lines.map(|(rank, line)| line.strip_prefix(&format!("{rank} ")).unwrap());
    hosts.collect::<Vec<_>>().join(" ")
}

#[test]
fn ranks_are_placed_as_asked() {
    let scratch = Scratch::new();
    for (flags, expected) in [
        ("--host a:2,b:2 ./app", "a a b b"),
        ("-host a:2 -H b:2 --map-by node -n 3", "a b a"),
        ("--host a,b -n 4", "a a b b"),
        ("--host a,b -ppn 3 -n 4", "a a a b"),
        ("--host a.east,a.west,a.east,[::1]", "a.east a.east a.west ::1"),
        ("--host a:2,b:2 ./one : -n 2 ./two", "a a b"),
    ] {
        let run = scratch.mpirun(&format!("--ssh 'sh ssh' --dry-run {flags}")).run();
        assert_eq!(hosts(run), expected, "{flags}");
    }
    assert!(!scratch.path("agent-a").exists());
}

#[test]
fn a_hostfile_reads_alike_however_it_was_saved() {
    let (scratch, text) = (Scratch::new(), "\u{feff}a\tslots=2 # é\r\n\r\nb:1\r\n");
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16, b"a slots=2 # \xe9\nb"] {
        scratch.write("hosts", bytes);
        assert_eq!(hosts(scratch.mpirun("--dry-run --hostfile hosts").run()), "a a b");
    }
}

#[test]
fn a_bad_hostfile_is_named_with_its_line() {
    let scratch = Scratch::new();
    scratch.write("hosts.txt", "a\n\n# b\nc slots=two\n");
    let run = |file| scratch.mpirun(&format!("--dry-run -f {file}")).run();
    run("hosts.txt").fails(2, &["mpirun-rs: hosts.txt line 4: \"slots=two\" is not a number"]);
    run("absent").fails(2, &["absent", "No such file"]);
    run("/dev/zero").fails(2, &["limit of 16 MiB"]);
}

#[test]
fn a_scheduler_names_the_hosts_unless_a_flag_does() {
    let scratch = Scratch::new();
    scratch.write("nodes", "a\na\nb\n");
    for variable in ["PBS_NODEFILE", "OMPI_MCA_orte_default_hostfile", "I_MPI_HYDRA_HOST_FILE"] {
        assert_eq!(hosts(scratch.mpirun("--dry-run").env(variable, "nodes").run()), "a a b");
    }
    let slurm = [("SLURM_JOB_NODELIST", "n[09-10],x"), ("SLURM_TASKS_PER_NODE", "1(x2),2")];
    assert_eq!(hosts(scratch.mpirun("--dry-run").envs(slurm).run()), "n09 n10 x x");
    assert_eq!(hosts(scratch.mpirun("--dry-run -H c").envs(slurm).run()), "c");
}

#[test]
fn inside_a_slurm_step_its_nodes_are_used_unless_it_is_the_interactive_one() {
    for (step_id, expected) in [("0", "n3 n3 n4"), ("4294967290", "n1 n2 n3 n4")] {
        let variables = [
            ("SLURM_JOB_NODELIST", "n[1-4]"),
            ("SLURM_TASKS_PER_NODE", "1(x4)"),
            ("SLURM_STEP_ID", step_id),
            ("SLURM_STEP_NODELIST", "n[3-4]"),
            ("SLURM_STEP_TASKS_PER_NODE", "2,1"),
        ];
        assert_eq!(hosts(Scratch::new().mpirun("--dry-run").envs(variables).run()), expected);
    }
}
