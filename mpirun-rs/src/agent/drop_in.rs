//! Making a rank load rankwise's C library, wherever its program looks for MPI.
//!
//! A preloaded library answers to its soname before any rpath is searched, and its symbols come
//! first. Each other name that programs ask for needs a library of its own, an [`alias`]. Aliases
//! are anonymous files that the keeper holds open: it outlives every process of the job, and
//! nothing is left to remove when it dies.

mod alias;

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    io::{self, Read, Write},
    os::fd::AsRawFd,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use rustix::fs::{MemfdFlags, memfd_create};

const LIBRARY: &str = "libmpi.so";
const SONAME: &str = "libmpi.so.12";

/// The sonames of MPICH's bindings for C++ and Fortran, and Debian's names for all three libraries.
/// Compiler wrappers link the bindings into C programs too, and they do not load without MPICH.
const ALIASES: [&str; 5] = [
    "libmpicxx.so.12",
    "libmpifort.so.12",
    "libmpich.so.12",
    "libmpichcxx.so.12",
    "libmpichfort.so.12",
];

/// What the loader of each rank on this host is given.
struct Preloads {
    directory: PathBuf,
    paths: Vec<OsString>,
    /// The descriptors that `paths` name.
    _files: Vec<File>,
}

impl Preloads {
    fn open() -> io::Result<Preloads> {
        let directory = find_library_directory()?;
        let contains = |byte: u8| directory.as_os_str().as_encoded_bytes().contains(&byte);
        if contains(b':') || contains(b';') {
            let path = directory.display();
            return Err(io::Error::other(format!(
                "the loader cannot search {path}, which has : or ;"
            )));
        }
        let mut files = vec![File::open(directory.join(LIBRARY))?];
        let mut header = [0; alias::HEADER_SIZE];
        files[0].read_exact(&mut header)?;
        for name in ALIASES {
            let mut file = File::from(memfd_create(name, MemfdFlags::CLOEXEC)?);
            file.write_all(&alias::build_library(&header, name, SONAME))?;
            files.push(file);
        }

        // By process id, since a rank's child may close what it inherits, and a debugger has a
        // /proc/self of its own.
        let descriptors = Path::new("/proc").join(fs::read_link("/proc/self")?).join("fd");
        let get_path = |file: &File| descriptors.join(file.as_raw_fd().to_string()).into();
        let mut paths: Vec<OsString> = files.iter().map(get_path).collect();
        // Core files need the real path, but the loader splits its list of preloads at spaces.
        if !contains(b' ') {
            paths[0] = directory.join(LIBRARY).into();
        }
        Ok(Preloads { directory, paths, _files: files })
    }
}

/// The launcher's own directory in a build tree, or else the library's under the launcher's prefix.
fn find_library_directory() -> io::Result<PathBuf> {
    let launcher = std::env::current_exe()?;
    let candidates = [launcher.with_file_name(""), launcher.with_file_name("../lib/rankwise")];
    let found = candidates.iter().find(|directory| directory.join(LIBRARY).exists());
    let found = found.ok_or_else(|| {
        io::Error::other(format!(
            "--drop-in finds no {LIBRARY} in {} or {}; \
             `cargo build --release --workspace` builds it, and `capi/install PREFIX` installs it",
            candidates[0].display(),
            candidates[1].display()
        ))
    })?;
    found.canonicalize()
}

/// The value that `command` would give the variable, unless it is empty.
fn get_variable(command: &Command, name: &str) -> Option<OsString> {
    let set = command.get_envs().find(|(key, _)| *key == name);
    let value = set.map_or_else(|| std::env::var_os(name), |(_, value)| value.map(Into::into));
    value.filter(|value| !value.is_empty())
}

/// Sets the loader's variables in `command`. Only the keeper may call this.
pub fn apply(command: &mut Command) -> io::Result<()> {
    static PRELOADS: LazyLock<io::Result<Preloads>> = LazyLock::new(Preloads::open);
    let Preloads { directory, paths, .. } =
        PRELOADS.as_ref().map_err(|error| io::Error::other(error.to_string()))?;
    // The user's preloads stay in front, where a profiling library has to be.
    let mut preloads = Vec::from_iter(get_variable(command, "LD_PRELOAD"));
    preloads.extend_from_slice(paths);
    // The search path serves `dlopen("libmpi.so")`.
    let mut search_path = vec![directory.into()];
    search_path.extend(get_variable(command, "LD_LIBRARY_PATH"));
    command.env("LD_PRELOAD", preloads.join(OsStr::new(":")));
    command.env("LD_LIBRARY_PATH", search_path.join(OsStr::new(":")));
    Ok(())
}
