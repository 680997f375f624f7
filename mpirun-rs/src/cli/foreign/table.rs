//! The flags of Open MPI's `mpirun`, MPICH's Hydra and Intel MPI's `mpiexec`, and what each means here.

use super::Dialect::{self, Hydra, Intel, OpenMpi};
use Action::{Ignore, Refuse, Replace, Special};

#[derive(Clone, Copy)]
pub enum Action {
    /// These arguments of ours stand for it. Its value replaces `{}`.
    Replace(&'static [&'static str]),
    /// It cannot change what the job does. A line says so.
    Ignore,
    /// It has no exact equivalent. The error gives this advice.
    Refuse(&'static str),
    /// Its meaning depends on its values.
    Special,
}

pub struct ForeignFlag {
    /// Its spellings without dashes, separated by spaces.
    pub names: &'static str,
    pub value_count: usize,
    /// The launcher whose command lines alone have it.
    pub dialect: Option<Dialect>,
    pub action: Action,
}

const fn flag(
    names: &'static str,
    value_count: usize,
    dialect: Option<Dialect>,
    action: Action,
) -> ForeignFlag {
    ForeignFlag { names, value_count, dialect, action }
}

const OPEN_MPI: Option<Dialect> = Some(OpenMpi);
const HYDRA: Option<Dialect> = Some(Hydra);
const INTEL: Option<Dialect> = Some(Intel);

const USE_CPUSET: &str =
    "start mpirun-rs under `taskset -c LIST`, or use --wrap 'RANKS=taskset -c LIST'";
const USE_HOSTFILE: &str = "list each rank's host on a line of its own in a file, and give -f FILE";
pub const USE_OUTPUT_DIR: &str = "use --output-dir DIR, which writes DIR/RANK.out and DIR/RANK.err";

#[rustfmt::skip]
pub const FLAGS: &[ForeignFlag] = &[
    // Ranks and hosts.
    flag("c", 1, OPEN_MPI, Replace(&["--np={}"])),
    flag("hosts hostlist", 1, HYDRA, Replace(&["--host={}"])),
    flag("hosts-group", 1, INTEL, Special),
    flag("f", 1, HYDRA, Replace(&["--hostfile={}"])),
    flag("machinefile", 1, None, Replace(&["--hostfile={}"])),
    flag("machine", 1, HYDRA, Replace(&["--hostfile={}"])),
    flag("default-hostfile", 1, OPEN_MPI, Replace(&["--hostfile={}"])),
    flag("ppn", 1, HYDRA, Replace(&["--ppn={}"])),
    flag("perhost grr", 1, INTEL, Replace(&["--ppn={}"])),
    flag("rr", 0, INTEL, Replace(&["--ppn=1"])),
    flag("N npernode", 1, OPEN_MPI, Replace(&["--map-by=ppr:{}:node"])),
    flag("pernode", 0, OPEN_MPI, Replace(&["--map-by=ppr:1:node"])),
    flag("npersocket", 1, OPEN_MPI, Replace(&["--map-by=ppr:{}:socket"])),
    flag("ppr", 1, OPEN_MPI, Replace(&["--map-by=ppr:{}"])),
    flag("bynode", 0, OPEN_MPI, Replace(&["--map-by=node"])),
    flag("byslot", 0, OPEN_MPI, Replace(&["--map-by=slot"])),
    flag("bycore", 0, OPEN_MPI, Replace(&["--map-by=core"])),
    flag("bysocket", 0, OPEN_MPI, Replace(&["--map-by=socket"])),
    flag("nolocal skip-launch-node", 0, None, Replace(&["--no-local"])),
    flag("nooversubscribe", 0, OPEN_MPI, Replace(&["--no-oversubscribe"])),
    flag("oversubscribe allow-run-as-root", 0, OPEN_MPI, Replace(&[])),
    flag("do-not-launch", 0, OPEN_MPI, Replace(&["--dry-run"])),
    flag("rankfile rf rankmap", 1, None, Refuse(USE_HOSTFILE)),
    flag("order-nodes", 1, HYDRA, Refuse("give the hosts in that order")),
    flag("add-host add-hostfile", 1, OPEN_MPI, Refuse("name all hosts in --host or --hostfile")),
    flag("soft arch", 1, None, Refuse("give -n N and --host for each program")),
    flag("app configfile", 1, None, Special),

    // CPUs and devices.
    flag("bind-to binding", 1, None, Replace(&["--bind={}"])),
    flag("bind-to-core", 0, OPEN_MPI, Replace(&["--bind=core"])),
    flag("bind-to-socket", 0, OPEN_MPI, Replace(&["--bind=socket"])),
    flag("bind-to-none", 0, OPEN_MPI, Replace(&["--bind=none"])),
    flag("cpus-per-proc", 1, OPEN_MPI, Replace(&["--cpus-per-rank={}"])),
    flag("use-hwthread-cpus", 0, OPEN_MPI, Replace(&["--hwthread-cpus"])),
    flag("cpu-set cpu-list slot-list cpu-bind", 1, None, Refuse(USE_CPUSET)),
    flag("membind", 1, HYDRA, Refuse("use --wrap 'all=numactl OPTIONS'")),
    flag("gpus-per-proc g", 1, HYDRA, Refuse("choose each rank's GPUs by RANKWISE_LOCAL_RANK")),
    flag("display-map display-devel-map print-rank-map prot", 0, None, Replace(&["--report-bindings"])),
    flag("display", 1, OPEN_MPI, Replace(&["--report-bindings"])),

    // The environment.
    flag("env genv", 2, HYDRA, Special),
    flag("envlist genvlist", 1, HYDRA, Special),
    flag("envall genvall", 0, HYDRA, Special),
    flag("envnone genvnone", 0, HYDRA, Refuse("start mpirun-rs under `env -i`")),
    flag("envexcl genvexcl", 1, INTEL, Refuse("start mpirun-rs under `env -u NAME`")),
    flag("wd gwdir", 1, None, Replace(&["--wdir={}"])),
    flag("path gpath", 1, None, Refuse("give the program's path, or -x PATH=LIST")),
    flag("set-cwd-to-session-dir", 0, OPEN_MPI, Refuse("use --wdir DIR")),
    flag("umask gumask", 1, INTEL, Refuse("set the umask in a script that runs the program")),
    flag("preload-binary", 0, OPEN_MPI, Refuse("copy the program to the same path on every host")),
    flag("preload-files", 1, OPEN_MPI, Refuse("copy the files to the same path on every host")),

    // Starting hosts, and the network.
    flag("mca gmca omca gomca prtemca pmixmca gpmixmca", 2, OPEN_MPI, Special),
    flag("tune am", 1, None, Refuse("give its variables with -x, and rules for collectives with --tuning FILE")),
    flag("launcher bootstrap rmk", 1, HYDRA, Special),
    flag("launcher-exec bootstrap-exec", 1, HYDRA, Special),
    flag("bootstrap-exec-args", 1, INTEL, Replace(&["--ssh-args={}"])),
    flag("iface", 1, HYDRA, Replace(&["--interface={}"])),
    flag("enable-x", 0, HYDRA, Replace(&["--ssh-args=-X"])),
    flag("disable-x", 0, HYDRA, Replace(&[])),
    flag("launch-agent", 1, OPEN_MPI, Refuse("use --agent-path PATH")),
    flag("nameserver ompi-server", 1, None, Refuse("run the programs as one job, with `:` between them")),

    // Input, output and failures.
    flag("l prepend-rank", 0, HYDRA, Replace(&["--tag-output"])),
    flag("prepend-pattern", 1, HYDRA, Refuse("use --tag-output, which starts each line with [RANK]")),
    flag("output", 1, OPEN_MPI, Special),
    flag("output-filename output-directory outfile-pattern errfile-pattern outfile errfile", 1, None, Refuse(USE_OUTPUT_DIR)),
    flag("merge-stderr-to-stdout", 0, OPEN_MPI, Refuse("redirect with 2>&1")),
    flag("timestamp-output prepend-timestamp xml", 0, None, Refuse("pipe the output through a filter, such as `ts`")),
    flag("s", 1, INTEL, Replace(&["--stdin={}"])),
    flag("disable-auto-cleanup enable-recovery continuous", 0, None, Replace(&["--keep-going"])),
    flag("with-ft", 1, OPEN_MPI, Special),
    flag("gdb debug tv", 0, None, Refuse("use --wrap '0=gdb --args'")),
    flag("gtool gtoolfile gdb-args xterm debugger", 1, None, Refuse("use --wrap RANKS=COMMAND")),
    flag("aps mps", 0, INTEL, Refuse("use --stats or --trace FILE")),

    // Diagnostics and internals of the other launchers.
    flag("v verbose q quiet d profile print-all-exitcodes", 0, None, Ignore),
    flag("noprefix display-allocation display-topo debug-daemons debug-devel leave-session-attached \
          show-progress report-state-on-timeout get-stack-traces report-child-jobs-separately", 0, OPEN_MPI, Ignore),
    flag("prefix tmpdir report-pid report-uri max-vm-size stream-buffering", 1, OPEN_MPI, Ignore),
    flag("disable-hostname-propagation enable-hostname-propagation pmi-port hybrid-hosts", 0, HYDRA, Ignore),
    flag("demux topolib localhost usize memory-alloc-kinds", 1, HYDRA, Ignore),
    flag("silent-abort ordered-output check_mpi check-mpi", 0, INTEL, Ignore),
    flag("branch-count", 1, INTEL, Ignore),
];

/// The MCA parameters that say something about the job, and the arguments that stand for them.
#[rustfmt::skip]
pub const MCA_PARAMETERS: &[(&str, Action)] = &[
    ("btl_tcp_if_include", Replace(&["--interface={}"])),
    ("plm_rsh_agent plm_ssh_agent orte_rsh_agent", Replace(&["--ssh={}"])),
    ("plm_rsh_args plm_ssh_args", Replace(&["--ssh-args={}"])),
    ("rmaps_base_mapping_policy rmaps_default_mapping_policy", Replace(&["--map-by={}"])),
    ("rmaps_base_ranking_policy rmaps_default_ranking_policy", Replace(&["--rank-by={}"])),
    ("hwloc_base_binding_policy hwloc_default_binding_policy", Replace(&["--bind={}"])),
    ("orte_default_hostfile prte_default_hostfile", Replace(&["--hostfile={}"])),
    ("btl_tcp_port_min_v4 btl_tcp_port_range_v4", Refuse("use --port-range LOW-HIGH")),
    ("mca_base_env_list", Refuse("give each variable with -x")),
];
