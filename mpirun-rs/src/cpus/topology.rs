//! Which CPUs share a core, a cache, a NUMA node or a socket, as sysfs describes it.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
};

use rankwise_transport::machine;

use crate::Level;

/// Names a recorded tree that stands in for `/sys`. All its CPUs count as usable.
const RECORDED_TREE: &str = "RANKWISE_TEST_SYSFS";

/// A hardware thread.
#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    /// The kernel's number for it.
    pub number: usize,
    /// By [`Level`]: the lowest CPU of the object that it is in.
    objects: [usize; Level::ALL.len()],
}

impl Cpu {
    /// Equal for the CPUs of one object at `level`.
    pub fn get_object(&self, level: Level) -> usize {
        self.objects[level as usize]
    }
}

/// The CPUs that this thread may use. Those of each object are adjacent.
pub fn read_usable_cpus() -> io::Result<Vec<Cpu>> {
    let Some(root) = std::env::var_os(RECORDED_TREE).map(PathBuf::from) else {
        return Ok(read_cpus(Path::new("/sys"), &machine::affinity()?));
    };
    let has_topology = |(_, path): &(usize, PathBuf)| path.join("topology").exists();
    let directory = root.join("devices/system/cpu");
    let cpus = list_numbered(&directory, "cpu").filter(has_topology);
    let numbers: Vec<_> = cpus.map(|(number, _)| number).collect();
    if numbers.is_empty() {
        return Err(io::Error::other(format!("{RECORDED_TREE} names a tree without CPUs")));
    }
    Ok(read_cpus(&root, &numbers))
}

/// Where sysfs under `root` is hidden, each CPU is a core and all share the rest.
pub fn read_cpus(root: &Path, numbers: &[usize]) -> Vec<Cpu> {
    let system = root.join("devices/system");
    // A list names all CPUs of its object, so it is read only for the first of them.
    let mut known = HashMap::new();
    for (_, node) in list_numbered(&system.join("node"), "node") {
        record_object(&mut known, Level::Numa, &node.join("cpulist"));
    }
    let mut cpus = Vec::new();
    for &number in numbers {
        let directory = system.join(format!("cpu/cpu{number}"));
        for (level, list) in
            [(Level::Socket, "core_siblings_list"), (Level::Core, "thread_siblings_list")]
        {
            if !known.contains_key(&(level, number)) {
                record_object(&mut known, level, &directory.join("topology").join(list));
            }
        }
        if !known.contains_key(&(Level::L1Cache, number)) {
            for (_, cache) in list_numbered(&directory.join("cache"), "index") {
                let level = match fs::read_to_string(cache.join("level")).unwrap_or_default().trim()
                {
                    "1" => Level::L1Cache,
                    "2" => Level::L2Cache,
                    "3" => Level::L3Cache,
                    _ => continue,
                };
                if !known.contains_key(&(level, number)) {
                    record_object(&mut known, level, &cache.join("shared_cpu_list"));
                }
            }
        }
        let find = |level| known.get(&(level, number)).copied();
        let (core, socket) =
            (find(Level::Core).unwrap_or(number), find(Level::Socket).unwrap_or(0));
        let objects = Level::ALL.map(|level| match level {
            Level::Socket => socket,
            Level::Numa => find(level).unwrap_or(0),
            Level::L3Cache => find(level).unwrap_or(socket),
            // Some kernels give each sibling a cache of its own, which must not split the core.
            Level::L2Cache | Level::L1Cache | Level::Core => find(level).unwrap_or(core).min(core),
            Level::HardwareThread => number,
        });
        cpus.push(Cpu { number, objects });
    }
    cpus.sort_by_key(|cpu| cpu.objects);
    cpus
}

/// `cpus` grouped by their object at `level`, in order of first appearance.
pub fn group_by(cpus: &[Cpu], level: Level) -> Vec<Vec<Cpu>> {
    let (mut groups, mut indices) = (Vec::<Vec<Cpu>>::new(), HashMap::new());
    for cpu in cpus {
        let index = *indices.entry(cpu.get_object(level)).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(*cpu);
    }
    groups
}

/// The entries of `directory` that are named `prefix` and a number, with that number.
fn list_numbered(directory: &Path, prefix: &str) -> impl Iterator<Item = (usize, PathBuf)> {
    fs::read_dir(directory).into_iter().flatten().flatten().filter_map(move |entry| {
        Some((entry.file_name().to_str()?.strip_prefix(prefix)?.parse().ok()?, entry.path()))
    })
}

/// Enters the CPUs in the file `list`, which looks like `0-3,64-67`, as one object.
fn record_object(known: &mut HashMap<(Level, usize), usize>, level: Level, list: &Path) {
    let text = fs::read_to_string(list).unwrap_or_default();
    let parse_range = |item: &str| {
        let (low, high) = item.split_once('-').unwrap_or((item, item));
        Some(low.parse::<usize>().ok()?..=high.parse().ok()?)
    };
    // Some kernels end the list with a NUL.
    let numbers: Vec<_> = text.split([',', '\n', '\0']).filter_map(parse_range).flatten().collect();
    known.extend(numbers.iter().map(|&number| ((level, number), numbers[0])));
}
