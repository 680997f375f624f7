//! Command lines written for other launchers. `.ci/launchers` compares placements with the real ones.

use crate::{
    harness::{Launcher, Scratch, job},
    hosts::hosts,
};

#[test]
fn ranks_are_placed_as_by_the_launcher_that_the_flags_belong_to() {
    let scratch = Scratch::new();
    scratch.write("repeats", "a:2\nb:1\na:1\n");
    scratch.write("pairs", "a\na\nb\nb\n");
    scratch.write("slots", "a slots=2\nb slots=3\n");
    scratch.write("programs", "# two programs\r\n-n 1 -host b ./one\r\n\r\n-n 2 -host a ./two\r\n");
    for (flags, expected) in [
        ("-hosts a,b,c -ppn 1 -n 5", "a b c a b"),
        ("-hosts a:2,b:1 -n 7", "a a b a a b a"),
        ("-hosts a,b,a -ppn 2 -n 7", "a a b b a a a"),
        ("-f repeats -n 6", "a a b a a a"),
        ("-machinefile repeats -n 6", "a a b a a a"),
        ("-f pairs -ppn 1 -n 4", "a b a b"),
        ("-hosts a,b -rr -n 3", "a b a"),
        ("-hosts-group 'n[1-2]' -perhost 2", "n1 n1 n2 n2"),
        ("-hosts localhost,a -nolocal -n 2", "a a"),
        ("-hostfile slots -np 7 -oversubscribe", "a a a b b b b"),
        ("--hostfile slots --host b", "b"),
        ("--hostfile repeats --map-by seq", "a a b a"),
        ("--host a:1,b:3 -n 7 --oversubscribe", "a a a b b b b"),
        ("--host a:1,b:3 -n 5 --map-by node:OVERSUBSCRIBE", "a b a b a"),
        ("--host a:4,b:4 --map-by ppr:2:node", "a a b b"),
        ("--host a:4,b:4 -N 2 -n 3", "a a b"),
        ("--host a:4,b:4 --map-by core -n 6", "a a a a b b"),
        ("--host a:2,b:2 --map-by slot --rank-by node", "a b a b"),
        ("--host a:2,b:2 --map-by node --rank-by slot -n 3", "a a b"),
        ("--host a:2,b:2 --mca rmaps_base_mapping_policy node", "a b a b"),
        ("-host a:2 -n 1 ./one : -host b:2 -n 2 ./two : -host a:2,b:2 ./three", "a b b a"),
        ("-configfile programs", "b a a"),
    ] {
        assert_eq!(hosts(scratch.mpirun(&format!("--dry-run {flags}")).run()), expected, "{flags}");
    }
    let mut command = scratch.mpirun("--dry-run -n 5");
    assert_eq!(hosts(command.env("HYDRA_HOST_FILE", "repeats").run()), "a a b a a");
    assert_eq!(hosts(command.env("I_MPI_PERHOST", "1").run()), "a b a a b");
}

#[test]
fn a_placement_that_may_differ_is_announced() {
    let scratch = Scratch::new();
    scratch.write("bare", "a\nb\n");
    for (flags, launcher) in
        [("-hostfile bare", "Open MPI"), ("-f bare -silent-abort", "Intel MPI")]
    {
        let run = |rest| scratch.mpirun(&format!("--dry-run -n 4 {flags} {rest}")).run();
        run("").fails(0, &["one for each core", launcher]);
        assert!(!run("-ppn 2").stderr.contains("for each core"));
    }
}

#[test]
fn what_cannot_matter_is_ignored_with_one_line() {
    let run = job("-np 2 -bind-to none -map-by slot -mca pml ob1 -mca btl ^openib", "echo $rank");
    assert_eq!(run.lines(), ["0", "1"]);
    assert_eq!(
        run.stderr,
        "mpirun-rs: the MCA settings do not apply here and are ignored: pml, btl\n"
    );
    job("-n 1 --prefix /opt/mpi -verbose", "true").fails(0, &["ignored: --prefix, -verbose"]);
    job("-n 1 -x UNSET_NAME", "[ -z ${UNSET_NAME+set} ]").fails(0, &["UNSET_NAME is not set"]);
    job("-n 1 -genv I_MPI_PIN_DOMAIN omp", "true").fails(0, &["I_MPI_PIN_DOMAIN", "--bind"]);
}

#[test]
fn what_has_no_equivalent_is_refused_with_advice() {
    for (flags, parts) in [
        ("--rankfile ranks", ["--rankfile", "-f FILE"]),
        ("--cpu-set 0-3", ["--cpu-set", "taskset"]),
        ("-outfile-pattern out.%r", ["-outfile-pattern", "--output-dir"]),
        ("-launcher pdsh", ["-launcher pdsh", "--ssh"]),
        ("-mca btl_tcp_port_min_v4 5000", ["btl_tcp_port_min_v4", "--port-range"]),
        ("-H a,b --map-by ppr:1:node -n 3", ["3 ranks do not fit", "allows 2"]),
        ("-hostfiel hosts", ["-hostfiel is not a flag", "--hostfile"]),
        ("-frobnicate", ["-frobnicate is not a flag", "the nearest is --"]),
    ] {
        job(&format!("--dry-run {flags}"), "true").fails(2, &parts);
    }
    Scratch::new().mpirun("-genv NAME").run().fails(2, &["-genv needs 2"]);
}

#[test]
fn variables_have_the_scope_that_hydra_gives_them() {
    let show = "sh -c 'echo $RANKWISE_RANK $A,$B,$C'";
    let flags = format!("-genv A a -env B 'b=1' {show} : -genv C=c -env A '' {show}");
    assert_eq!(Scratch::new().mpirun(&flags).run().lines(), ["0 a,b=1,c", "1 ,,c"]);
    for (flags, expected) in
        [("-genvlist ONE,OTHER", "1,,3"), ("-genv ONE 0 -genvall", "0,2,3"), ("-x 'ON*'", "1,2,")]
    {
        let scratch = Scratch::new();
        let flags = format!("-mca plm_rsh_agent sh -mca plm_rsh_args ssh -H a {flags}");
        let mut command = scratch.job(&flags, "echo $ONE,$ONLY,$OTHER");
        let variables = [("ONE", "1"), ("ONLY", "2"), ("OTHER", "3")];
        assert_eq!(command.envs(variables).run().lines(), [expected], "{flags}");
    }
}

#[test]
fn a_rank_finds_itself_under_other_launchers_names() {
    let script = "for prefix in OMPI MV2; do for name in RANK SIZE LOCAL_RANK LOCAL_SIZE; do
                  printf '%s ' $(printenv ${prefix}_COMM_WORLD_$name); done; done; echo $SLURM_PROCID";
    let run = job("--ssh 'sh ssh' -H a:1,b:2", script);
    assert_eq!(run.lines(), ["0 3 0 1 0 3 0 1 ", "1 3 0 2 1 3 0 2 ", "2 3 1 2 2 3 1 2 "]);
}

#[test]
fn flags_for_output_and_time_limits_are_translated() {
    assert_eq!(job("-n 1 -prepend-rank", "echo hi").lines(), ["[0] hi"]);
    let scratch = Scratch::new();
    scratch.job("-n 1", "sleep 600").env("MPIEXEC_TIMEOUT", "1").run().fails(124, &["timed out"]);
}
