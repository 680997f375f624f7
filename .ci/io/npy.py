"""Checks save_npy and load_npy against NumPy: npy.py formats|kills MPIRUN PROGRAM.

PROGRAM is tests/src/bin/npy.rs. Files are made in the working directory.
"""

import itertools
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

KILL_COUNT = 100
SIDE = 600


def check_formats(mpirun: str, program: str) -> None:
    """Every version, order and byte order that NumPy writes is loaded, saved and read back."""
    generator = np.random.default_rng(1)
    shapes = itertools.cycle([(7,), (5, 13), (3, 4, 9), (), (0, 3)])
    arrays: dict[str, np.ndarray] = {}
    for element, byte_order, order, version in itertools.product(
        ["b1", "u1", "i4", "f2", "f8", "c8"], "<>", "CF", [1, 2, 3]
    ):
        shape = next(shapes)
        values = generator.uniform(0, 200, shape) * generator.integers(0, 2, shape)
        values = values * (1 + 2j) if element == "c8" else values
        array = np.asarray(values).astype(byte_order + element, order="C" if order == "C" else "F")
        path = f"{element}-{len(arrays)}.npy"
        with open(path, "wb") as file:
            np.lib.format.write_array(file, array, version=(version, 0))
        arrays[path] = array
    subprocess.run([mpirun, "-n", "3", "--timeout", "2m", program, "copy", *arrays], check=True)
    for path, array in arrays.items():
        expected = array.astype(array.dtype.newbyteorder("="))
        np.testing.assert_array_equal(np.load(f"{path}.copy"), expected, path, strict=True)
    print(f"{len(arrays)} files match")


def list_rank_processes(launcher: int, program: str) -> list[int]:
    """The descendants of `launcher` that run `program`."""
    found, pending = [], [launcher]
    while pending:
        process = Path(f"/proc/{pending.pop()}")
        if (process / "exe").resolve() == Path(program).resolve():
            found.append(int(process.name))
            continue
        for children in process.glob("task/*/children"):
            pending += map(int, children.read_text().split())
    return found


def load_generation(path: str) -> int:
    """The generation in the file, all of whose elements must be of that one."""
    array = np.load(path)
    np.testing.assert_array_equal(array, array[0, 0] + np.arange(SIDE * SIDE).reshape(SIDE, SIDE))
    return int(array[0, 0])


def check_kills(mpirun: str, program: str) -> None:
    """Kills a job that does nothing but save, at a random moment: one of its ranks, or all."""
    draw, path, partial_count = random.Random(1), "checkpoint.npy", 0
    command = [mpirun, "-n", "3", "--timeout", "1m", program, "save", path, str(SIDE)]
    subprocess.run([*command, "0"], check=True, stdout=subprocess.DEVNULL)
    saved = 0
    for _ in range(KILL_COUNT):
        generations = [str(saved + step) for step in range(1, 1000)]
        with subprocess.Popen([*command, *generations], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as job:
            assert job.stdout is not None
            begun = [int(job.stdout.readline())]
            ranks = list_rank_processes(job.pid, program)
            time.sleep(draw.uniform(0, 0.03))
            victims = draw.sample(ranks, draw.choice([1, len(ranks)]))
            # Stopping them first keeps the launcher from ending some before they are killed.
            for number, rank in itertools.product([signal.SIGSTOP, signal.SIGKILL], victims):
                try:
                    os.kill(rank, number)
                except ProcessLookupError:
                    assert number == signal.SIGKILL
            begun += map(int, job.stdout.read().split())
        assert job.returncode != 0, "the job ended before it was killed"
        saved = load_generation(path)
        assert saved in (begun[-1] - 1, begun[-1]), f"the file has generation {saved} after {begun[-1]} was begun"
        partial_count += os.path.exists(f"{path}.partial")
    assert partial_count > 0, "no kill interrupted a write"
    subprocess.run([*command, "7"], check=True, stdout=subprocess.DEVNULL)
    assert (load_generation(path), list(Path().glob("checkpoint*"))) == (7, [Path(path)])
    print(f"{KILL_COUNT} kills left the old or the new array; {partial_count} also left a partial file")


{"formats": check_formats, "kills": check_kills}[sys.argv[1]](*sys.argv[2:])
