//! Binding on made-up sysfs trees. `.ci/launchers` uses trees recorded on real machines.

use crate::harness::{Launcher, Scratch};

/// Two sockets of two NUMA nodes, each with two L3 caches of `cores_per_cache` cores. As on x86,
/// the second thread of core N is CPU N + the number of cores.
fn create_machine(cores_per_cache: usize) -> Scratch {
    let (scratch, core_count) = (Scratch::new(), 8 * cores_per_cache);
    let list = |core: usize, size: usize| {
        let (low, high) = (core / size * size, core / size * size + size - 1);
        format!("{low}-{high},{}-{}\n\0", low + core_count, high + core_count)
    };
    for cpu in 0..2 * core_count {
        let core = cpu % core_count;
        let write =
            |name, text| scratch.write(&format!("sys/devices/system/cpu/cpu{cpu}/{name}"), text);
        write("topology/core_siblings_list", list(core, 4 * cores_per_cache));
        write("topology/thread_siblings_list", list(core, 1));
        write("cache/index0/level", "1\n".into());
        write("cache/index0/shared_cpu_list", format!("{cpu}\n"));
        write("cache/index3/level", "3\n".into());
        write("cache/index3/shared_cpu_list", list(core, cores_per_cache));
    }
    for node in 0..4 {
        let text = list(node * 2 * cores_per_cache, 2 * cores_per_cache);
        scratch.write(&format!("sys/devices/system/node/node{node}/cpulist"), text);
    }
    scratch
}

/// The CPUs of each rank.
fn bind(machine: &Scratch, flags: &str) -> Vec<Vec<usize>> {
    let mut command = machine.mpirun(&format!("--dry-run --report-bindings {flags}"));
    let run = command.env("RANKWISE_TEST_SYSFS", "sys").run();
    assert_eq!(run.status, Some(0), "{run:#?}");
    let lists = run.stdout.lines().map(|line| line.rsplit(' ').next().unwrap());
    lists.map(|list| list.split(',').map(|cpu| cpu.parse().unwrap()).collect()).collect()
}

#[test]
fn even_shares_use_every_cpu_once_and_respect_cores_and_nodes() {
    let machine = create_machine(4);
    for rank_count in [1, 2, 3, 4, 5, 7, 8, 12, 13, 31, 32, 33, 63, 64] {
        let shares = bind(&machine, &format!("-n {rank_count}"));
        let mut all = shares.concat();
        all.sort_unstable();
        assert_eq!(all, Vec::from_iter(0..64), "{shares:?}");
        for share in &shares {
            let spans =
                |size: usize| share.iter().any(|cpu| cpu % 32 / size != share[0] % 32 / size);
            assert!(rank_count < 4 || !spans(8), "a rank spans NUMA nodes: {shares:?}");
            assert!(rank_count % 8 != 0 || !spans(4), "a rank spans caches: {shares:?}");
            let has_whole_cores = share.iter().all(|cpu| share.contains(&((cpu + 32) % 64)));
            assert!(rank_count > 32 || has_whole_cores, "ranks share a core: {shares:?}");
        }
    }
    let extra: Vec<_> = bind(&machine, "-n 66").split_off(64).concat();
    assert_eq!(extra, [0, 1]);
}

#[test]
fn a_cache_boundary_does_not_shrink_a_share() {
    assert!(bind(&create_machine(8), "-n 12").iter().all(|share| share.len() >= 10));
}

#[test]
fn cpus_per_rank_are_on_separate_cores_of_one_node() {
    let machine = create_machine(2);
    assert_eq!(bind(&machine, "-n 2 --cpus-per-rank 1"), [[0], [8]]);
    assert_eq!(
        bind(&machine, "-n 4 --cpus-per-rank 3"),
        [[0, 1, 2], [4, 5, 6], [8, 9, 10], [12, 13, 14]]
    );
    assert_eq!(bind(&machine, "-n 8 --cpus-per-rank 4")[7], [14, 15, 30, 31]);
}

#[test]
fn other_launchers_flags_bind_as_they_do_there() {
    let machine = create_machine(1);
    for (flags, expected) in [
        ("-n 4 --bind-to socket", "0123 0123 4567 4567"),
        ("-n 3 -bind-to socket", "0123 4567 0123"),
        ("-n 3 -bind-to socket -x A=b", "0123 0123 4567"),
        ("-n 4 --bind-to numa", "01 23 45 67"),
        ("-n 3 --map-by core", "0 1 2"),
        ("-n 5 --map-by socket --bind-to core", "0 1 2 4 5"),
        ("-n 5 -map-by socket -bind-to core", "0 4 1 5 2"),
        ("-n 2 -bind-to core:3", "012 345"),
        ("-n 2 --map-by slot --bind-to socket", "0123 0123"),
        ("--map-by ppr:2:socket:pe=2", "01 23 45 67"),
        ("-n 2 --map-by node:PE=3", "012 456"),
    ] {
        let list_cores = |share: Vec<usize>| -> String {
            share.iter().filter(|&&cpu| cpu < 8).map(usize::to_string).collect()
        };
        let shares: Vec<_> = bind(&machine, flags).into_iter().map(list_cores).collect();
        assert_eq!(shares.join(" "), expected, "{flags}");
    }
    assert_eq!(bind(&machine, "-n 3 --map-by hwthread"), [[0], [8], [1]]);
}

#[test]
fn a_host_with_other_sockets_than_ppr_counted_is_an_error() {
    let machine = create_machine(1);
    // The agent gets a fresh environment, and so sees this machine.
    let mut command = machine.job("--ssh 'sh ssh' -H a --map-by ppr:1:hwthread", "true");
    let run = command.env("RANKWISE_TEST_SYSFS", "sys").run();
    if rankwise_transport::machine::affinity().unwrap().len() != 16 {
        run.fails(1, &["ppr counted 16", "--ppn"]);
    }
}
