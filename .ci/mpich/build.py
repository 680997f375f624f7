"""Compiles the suite's programs on demand, and keeps them for later runs."""

import hashlib
import os
import re
import subprocess
import tempfile
import threading
from pathlib import Path

# For each top directory: the suffix of its sources, and its part of the suite's support library.
LANGUAGES = {
    "f77": (".f", "mtest_f77.f"),
    "f90": (".f90", "mtest_f90.f90"),
    "f08": (".f90", "mtest_f08.f90"),
    "threads": (".c", "mtest_thread.c"),
}
C_LANGUAGE = (".c", "mtest_single.c")


class BuildError(Exception):
    """A compiler failed. The message is its output."""


class Builder:
    """Builds with the wrappers under `prefix`, into a directory for each version of our headers."""

    def __init__(self, suite: Path, prefix: Path, is_standard_abi: bool) -> None:
        self.suite = suite
        self.prefix = prefix
        self.abi_flags = ["-mpi-abi"] if is_standard_abi else []
        self.library_lock = threading.Lock()

    def get_output_directory(self, suffix: str) -> Path:
        include = self.prefix / "include/rankwise"
        if suffix == ".c":
            # A new function does not change what an old program compiles to.
            header = include / ("mpi_abi.h" if self.abi_flags else "mpi.h")
            text = "".join(re.findall(r"^#define MPI_.*", header.read_text(), re.MULTILINE))
        else:
            paths = sorted(include.glob("mpif.h")) + sorted(include.glob("*.f90"))
            text = "".join(path.read_text() for path in paths)
        return self.suite / "built" / hashlib.sha256(text.encode()).hexdigest()[:12]

    def run_compiler(self, output: Path, sources: list[Path], flags: list[str]) -> Path:
        """Makes `output` unless it exists. It appears whole, since other runs may share it."""
        if output.exists():
            return output
        is_fortran = any(source.suffix != ".c" for source in sources)
        compiler = self.prefix / "bin" / ("mpifort-rs" if is_fortran else "mpicc-rs")
        includes = [self.suite / "include", self.suite / "dtpools/include", sources[0].parent]
        command = [str(compiler), *self.abi_flags, "-O0", "-w", *(f"-I{path}" for path in includes)]
        if is_fortran:
            command += ["-fcray-pointer", "-fallow-argument-mismatch", f"-I{self.suite}/f77/attr"]
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent) as directory:
            command += [*map(str, sources), *flags, "-o", "output"]
            try:
                subprocess.check_output(command, cwd=directory, stderr=subprocess.STDOUT, text=True)
            except subprocess.CalledProcessError as error:
                raise BuildError(error.output) from error
            os.replace(Path(directory, "output"), output)
        return output

    def build_library(self, support: str) -> list[str]:
        """The linker's arguments for the support library, of which a program takes what it uses."""
        sources = [self.suite / "util" / support]
        if support.endswith(".c"):
            sources += [self.suite / "util" / name for name in ("mtest.c", "mtest_common.c", "dtypes.c")]
            sources += self.suite.glob("dtpools/src/*.c")
        directory = self.get_output_directory(sources[0].suffix)
        with self.library_lock:
            # Filling and checking buffers is most of the time that the datatype tests take.
            objects = [
                self.run_compiler(directory / f"{source.stem}.o", [source], ["-c", "-O1"])
                for source in sources
            ]
            archive = directory / f"{support}.a"
            if not archive.exists():
                subprocess.run(["ar", "rcs", archive, *objects], check=True)
        return [str(archive), "-lm", "-pthread"]

    def build_program(self, name: str) -> Path:
        """Builds the program `name`, from the sources and flags in its directory's Makefile.am."""
        top_directory = name.partition("/")[0]
        suffix, support = LANGUAGES.get(top_directory, C_LANGUAGE)
        directory, program = (self.suite / name).parent, Path(name).name
        makefile = (directory / "Makefile.am").read_text().replace("\\\n", " ")

        def get_variable(variable: str) -> list[str]:
            match = re.search(rf"^(?:nodist_)?{program}_{variable}\s*=(.*)", makefile, re.MULTILINE)
            return match[1].split() if match else []

        if "Makefile_single.mtest" in makefile:
            suffix, support = C_LANGUAGE
        names = get_variable("SOURCES") or [program + suffix]
        sources = [directory / name for name in names if not name.endswith(".h")]
        flags = [flag for flag in get_variable("CPPFLAGS") if flag.startswith("-D")]
        flags += ["-DMTEST_USE_THREAD"] if top_directory == "threads" else []
        if "$(mtest_c_objects)" in get_variable("LDADD"):
            suffix, support = C_LANGUAGE
        output = self.get_output_directory(suffix) / name
        return self.run_compiler(output, sources, flags + self.build_library(support))
