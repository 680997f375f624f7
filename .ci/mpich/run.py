"""Runs cases of MPICH's suite. It fails unless each passes or is a known failure."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from build import Builder, BuildError
from cases import LISTS, Case, read_cases, read_notes

DEFAULT_TIMEOUT_SECONDS = 180
TIMEOUT_STATUS = 124
OUTPUT_LINE_LIMIT = 12


def parse_options() -> argparse.Namespace:
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    parser = argparse.ArgumentParser(prog=".ci/mpich-suite", description=__doc__)
    parser.add_argument("suite", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("work", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("patterns", nargs="*", help="lists, directories, tests, globs, or `all`")
    parser.add_argument("--transport", default="shm", choices=["shm", "tcp"])
    parser.add_argument("--standard-abi", action="store_true", help="build C tests for that ABI")
    parser.add_argument("--jobs", type=int, default=1, help="cases that run at once")
    parser.add_argument("--timeout", type=int, help="seconds for a case, instead of the suite's")
    parser.add_argument("--memory", type=float, default=memory_gib / 2, help="skip cases over so many GiB")
    parser.add_argument("--first", action="store_true", help="only the first case of each program")
    parser.add_argument("--part", default="1/1", metavar="K/N", help="every Nth case, from the Kth")
    parser.add_argument("--verbose", action="store_true", help="print cases that pass, and all output")
    return parser.parse_intermixed_args()


def select_cases(options: argparse.Namespace, quick: list[str]) -> list[Case]:
    cases = list(dict.fromkeys(case for name in LISTS for case in read_cases(options.suite, name)))
    patterns = LISTS if options.patterns == ["all"] else options.patterns or quick
    for pattern in patterns:
        if not any(case.matches(pattern) for case in cases):
            sys.exit(f"mpich-suite: no test matches {pattern}")
    cases = [case for case in cases if any(map(case.matches, patterns))]
    if options.first or not options.patterns:
        cases = list({case.name: case for case in reversed(cases)}.values())[::-1]
    part, part_count = map(int, options.part.split("/"))
    return cases[part - 1 :: part_count]


def is_success(case: Case, status: int, output: str) -> bool:
    """Judges a run as the suite's own `runtests` does."""
    match case.options.get("resultTest"):
        case "TestStatus" | "TestErrFatal":
            return status != 0 and (status != TIMEOUT_STATUS or case.name == "init/timeout")
        case _:
            lines = [line.strip().lower() for line in output.splitlines()]
            return status == 0 and [line for line in lines if line != "fortran stop"] == ["no errors"]


def run_case(case: Case, builder: Builder, options: argparse.Namespace) -> tuple[str, str]:
    """The verdict on `case`, which is passed, skipped or failed, and its output."""
    if float(case.options.get("mem", 0)) > options.memory:
        return "skipped", f"it needs {case.options['mem']} GiB"
    try:
        program = builder.build_program(case.name)
    except BuildError as error:
        return "failed", "\n".join(re.findall(r".*(?:[Ee]rror|undefined).*", str(error))) or str(error)
    timeout = int(case.options.get("timeLimit", DEFAULT_TIMEOUT_SECONDS))
    timeout = min(timeout, options.timeout or timeout)
    command: list[str | Path] = [
        builder.prefix / "bin/mpirun-rs",
        *("-n", str(case.rank_count), "--drop-in"),
        *("--transport", options.transport, "--timeout", f"{timeout}s"),
        # Without free slots in MPI_UNIVERSE_SIZE, a test that spawns does nothing.
        *(["--host", "localhost:64"] if "spawn/" in case.name else []),
        *(f"-x{variable}" for variable in case.environment),
        program,
        *case.arguments,
    ]
    with tempfile.TemporaryDirectory() as directory:
        result = subprocess.run(
            command,
            # A program that spawns itself does so as ./NAME.
            cwd=program.parent if "spawn/" in case.name else directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=timeout + 60,
            check=False,
        )
    if result.returncode == 0 and result.stdout.strip() == "Test Skipped":
        return "skipped", "it skips itself"
    verdict = "passed" if is_success(case, result.returncode, result.stdout) else "failed"
    return verdict, f"{result.stdout}the status is {result.returncode}"


def main() -> int:
    options = parse_options()
    notes = [read_notes(name) for name in LISTS]
    reasons = {pattern: reason for _, known in notes for pattern, reason in known.items()}
    cases = select_cases(options, [pattern for quick, _ in notes for pattern in quick])
    builder = Builder(options.suite, options.work / "prefix", options.standard_abi)

    def report_case(case: Case) -> str:
        start_time = time.monotonic()
        verdict, output = run_case(case, builder, options)
        reason = next((reasons[pattern] for pattern in reasons if case.matches(pattern)), None)
        if reason and verdict == "failed":
            verdict, output = "known", f"{reason}\n{output}" if options.verbose else reason
        elif verdict == "passed":
            output = f"it is listed as a known failure: {reason}" if reason else ""
        if output or options.verbose:
            lines = output.splitlines()[: None if options.verbose else OUTPUT_LINE_LIMIT]
            label = "FAILED" if verdict == "failed" else verdict
            heading = f"{label:8}{case} ({time.monotonic() - start_time:.1f} s)"
            print("\n        | ".join([heading, *lines]) + "\n", end="", flush=True)
        return verdict

    with ThreadPoolExecutor(options.jobs) as executor:
        counts = Counter(executor.map(report_case, cases))
    print(
        f"mpich-suite: of {len(cases)} cases, {counts['passed']} passed, {counts['known']} are known"
        f" failures, {counts['skipped']} were skipped and {counts['failed']} failed"
    )
    return 1 if counts["failed"] or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
