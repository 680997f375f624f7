//! What this process may use of the machine, and which machine it is.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{fs, io, mem::MaybeUninit, ptr, thread};

use rustix::process::{Resource, getrlimit};

use crate::settings::LOCAL_SIZE;

/// CPUs in one word of an affinity mask.
const WORD_BITS: usize = libc::c_ulong::BITS as usize;
/// Far more CPUs than a kernel can be built for.
const MAX_CPU_COUNT: usize = 1 << 20;

/// A limit on processor time that a control group imposes on all its processes together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Quota {
    /// The limit in cores, rounded up.
    pub cores: usize,
    /// Equal for the processes of one kernel that share the limit.
    pub group: u64,
}

/// The CPUs that the calling thread may run on, in rising order.
pub fn affinity() -> io::Result<Vec<usize>> {
    read_affinity(|mask| {
        // SAFETY: the kernel writes at most the given number of bytes.
        match unsafe { libc::sched_getaffinity(0, size_of_val(mask), mask.as_mut_ptr().cast()) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    })
}

/// `fill` refuses a mask with fewer bits than the kernel has possible CPUs.
fn read_affinity(fill: impl Fn(&mut [libc::c_ulong]) -> io::Result<()>) -> io::Result<Vec<usize>> {
    let mut mask = vec![0; libc::CPU_SETSIZE as usize / WORD_BITS];
    while let Err(error) = fill(&mut mask) {
        if error.kind() != io::ErrorKind::InvalidInput || mask.len() * WORD_BITS >= MAX_CPU_COUNT {
            return Err(error);
        }
        mask.resize(2 * mask.len(), 0);
    }
    let is_set = |cpu: &usize| mask[cpu / WORD_BITS] >> (cpu % WORD_BITS) & 1 == 1;
    Ok((0..mask.len() * WORD_BITS).filter(is_set).collect())
}

/// A set of CPUs with any numbers, which the C library's `cpu_set_t` limits to 1,023.
#[derive(Debug, Clone)]
pub struct AffinityMask(Vec<libc::c_ulong>);

impl AffinityMask {
    /// The set of `cpus`.
    pub fn new(cpus: &[usize]) -> AffinityMask {
        let mut words = vec![0; cpus.iter().max().map_or(1, |last| last / WORD_BITS + 1)];
        cpus.iter().for_each(|cpu| words[cpu / WORD_BITS] |= 1 << (cpu % WORD_BITS));
        AffinityMask(words)
    }

    /// Binds the calling thread to these CPUs. It is safe between `fork` and `exec`.
    pub fn apply(&self) -> io::Result<()> {
        let words = &self.0[..];
        // SAFETY: the kernel reads at most the given number of bytes.
        match unsafe { libc::sched_setaffinity(0, size_of_val(words), words.as_ptr().cast()) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

/// Fails, naming the value needed, if `ulimit -f` forbids shared memory of `bytes` bytes.
pub fn check_file_size_limit(bytes: u64) -> io::Result<()> {
    let Some(limit) = getrlimit(Resource::Fsize).current.filter(|&limit| limit < bytes) else {
        return Ok(());
    };
    let (needed, limit) = (bytes.div_ceil(1024), limit / 1024);
    let reason = format!(
        "shared memory needs a file size limit (`ulimit -f`) of {needed} KiB, and it is {limit} KiB"
    );
    Err(io::Error::new(io::ErrorKind::FileTooLarge, reason))
}

/// If `error`, from starting a thread or process, is due to a limit on their number, names the
/// limit and a value that leaves room for `task_count` more of them.
pub fn explain_task_limit(error: io::Error, task_count: usize) -> io::Error {
    if error.kind() != io::ErrorKind::WouldBlock {
        return error;
    }
    let reason = match getrlimit(Resource::Nproc).current {
        Some(limit) => format!(
            "the limit on processes and threads is reached: `ulimit -u` is {limit}, and this job \
             needs up to {}",
            limit.saturating_add(task_count as u64)
        ),
        None => "the limit on processes and threads (the cgroup's pids.max) is reached".into(),
    };
    io::Error::new(error.kind(), reason)
}

/// The threads of a rank: the program's first, the background thread, the TCP connector, and one
/// that answers the launcher or watches for the program's end.
pub const THREADS_PER_RANK: usize = 4;

/// The tightest CPU quota of this process's control group and its ancestors (cgroup v1 or v2).
pub fn cpu_quota() -> Option<Quota> {
    quota_under(Path::new("/sys/fs/cgroup"), &fs::read_to_string("/proc/self/cgroup").ok()?)
}

/// How many cores this process can keep busy: its affinity mask, capped by its quota.
pub fn usable_cores() -> io::Result<usize> {
    let allowed = affinity()?.len();
    Ok(cpu_quota().map_or(allowed, |quota| quota.cores.min(allowed)))
}

/// Names the running kernel, unless `/proc/sys` is hidden. Containers on one machine share it.
pub fn boot_id() -> Option<u128> {
    let text = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    u128::from_str_radix(&text.trim().replace('-', ""), 16).ok()
}

/// Names the calling thread's network namespace among those of this kernel.
pub fn network_namespace() -> io::Result<u64> {
    const PATH: &str = "/proc/thread-self/ns/net";
    Ok(fs::metadata(PATH).map_err(|error| unreadable(PATH, error))?.ino())
}

/// The host's name, for messages. It is never resolved.
pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// The threads of [`spawn_without_signals`] that are at their work.
static OWN_THREADS: AtomicUsize = AtomicUsize::new(0);

struct OwnThread;

impl Drop for OwnThread {
    fn drop(&mut self) {
        OWN_THREADS.fetch_sub(1, SeqCst);
    }
}

/// How many threads of [`spawn_without_signals`] are at their work.
pub fn count_library_threads() -> usize {
    OWN_THREADS.load(SeqCst)
}

/// How many threads the process has besides those of [`spawn_without_signals`]. One of those that
/// is just starting or ending may be counted too.
pub fn program_threads() -> Option<usize> {
    let own = OWN_THREADS.load(SeqCst);
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let all = status.lines().find_map(|line| line.strip_prefix("Threads:"))?;
    // A main thread that has called `pthread_exit` stays in that count, as a zombie.
    let zombies = usize::from(status.contains("\nState:\tZ"));
    all.trim().parse::<usize>().ok()?.checked_sub(zombies + own.min(OWN_THREADS.load(SeqCst)))
}

/// Starts a thread with every signal blocked, so that signals stay the application's business.
pub fn spawn_without_signals<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<thread::JoinHandle<T>> {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // The thread inherits the mask, which leaves no moment in which it could take a signal.
    // SAFETY: `sigfillset` initialises `all` before it is read, and `before` is only written.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
    }
    let spawned = thread::Builder::new().name(name.to_owned()).spawn(|| {
        OWN_THREADS.fetch_add(1, SeqCst);
        let _counted = OwnThread;
        work()
    });
    // SAFETY: the call above, which cannot fail with these arguments, initialised `before`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut()) };
    spawned.map_err(|error| {
        let rank_count = std::env::var(LOCAL_SIZE).ok().and_then(|text| text.parse().ok());
        explain_task_limit(error, THREADS_PER_RANK.saturating_mul(rank_count.unwrap_or(1)))
    })
}

fn unreadable(path: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot read {path}: {error}"))
}

/// `membership` holds `ID:CONTROLLERS:PATH` lines; version 2 lists no controllers.
fn quota_under(root: &Path, membership: &str) -> Option<Quota> {
    let of_line = |line: &str| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        let unified = controllers.is_empty();
        if !unified && !controllers.split(',').any(|name| name == "cpu") {
            return None;
        }
        let mount = if unified { root.to_owned() } else { root.join("cpu") };
        // A container may see its own group at the mount point, which the walk up reaches last.
        let groups = Path::new(path.trim_start_matches('/')).ancestors();
        groups.filter_map(|group| quota_of(&mount.join(group), unified)).min_by_key(|q| q.cores)
    };
    membership.lines().filter_map(of_line).min_by_key(|quota| quota.cores)
}

fn quota_of(group: &Path, unified: bool) -> Option<Quota> {
    let read = |name| fs::read_to_string(group.join(name)).ok();
    let text = match unified {
        true => read("cpu.max")?,
        false => read("cpu.cfs_quota_us")? + " " + &read("cpu.cfs_period_us")?,
    };
    // "max" and "-1", which mean no limit, do not parse.
    let mut numbers = text.split_whitespace().map(|word| word.parse::<usize>().ok());
    let (time, period) = (numbers.next()??, numbers.next()??);
    Some(Quota { cores: time.div_ceil(period.max(1)).max(1), group: group.metadata().ok()?.ino() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cores(files: &[(&str, &str)], membership: &str) -> Option<usize> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        quota_under(root.path(), membership).map(|quota| quota.cores)
    }

    #[test]
    fn the_tightest_ancestor_sets_a_version_2_quota() {
        let files = [("a/cpu.max", "150000 100000\n"), ("a/b/cpu.max", "400000 100000\n")];
        assert_eq!(cores(&files, "0::/a/b\n"), Some(2));
        assert_eq!(cores(&[("cpu.max", "max 100000\n")], "0::/\n"), None);
    }

    #[test]
    fn a_container_finds_its_version_1_quota_at_the_mount_point() {
        let membership = "5:cpuset:/x\n4:cpu,cpuacct:/docker/abc\n0::/\n";
        let period = ("cpu/cpu.cfs_period_us", "100000\n");
        assert_eq!(cores(&[("cpu/cpu.cfs_quota_us", "300000\n"), period], membership), Some(3));
        assert_eq!(cores(&[("cpu/cpu.cfs_quota_us", "-1\n"), period], membership), None);
    }

    #[test]
    fn cpus_beyond_1024_are_read_and_written() {
        let cpus = [0, 63, 1024, 5000];
        let AffinityMask(words) = AffinityMask::new(&cpus);
        let fill = |mask: &mut [libc::c_ulong]| {
            mask.get_mut(..words.len()).ok_or(rustix::io::Errno::INVAL)?.copy_from_slice(&words);
            Ok(())
        };
        assert_eq!(read_affinity(fill).unwrap(), cpus);
        let first = affinity().unwrap()[0];
        AffinityMask::new(&[first, 100_000]).apply().unwrap();
        assert_eq!(affinity().unwrap(), [first]);
    }

    #[test]
    fn only_the_spawned_thread_blocks_signals() {
        let blocks_sigterm = || {
            let status = fs::read_to_string("/proc/thread-self/status").unwrap();
            let mask = status.lines().find_map(|line| line.strip_prefix("SigBlk:")).unwrap();
            u64::from_str_radix(mask.trim(), 16).unwrap() & 1 << (libc::SIGTERM - 1) != 0
        };
        assert!(spawn_without_signals("quiet", blocks_sigterm).unwrap().join().unwrap());
        assert!(!blocks_sigterm());
    }
}
