"""Times mpi4py with NumPy buffers, as rankwise-bench times the Rust API.

    mpiexec -n 2 python numpy_mpi.py pingpong:8 allreduce:1048576

Rank 0 prints "CASE:SIZE NANOSECONDS" for each argument. SIZE is bytes of float64 in one message
or block. `pingpong` and `pickled` count one way of a round trip. A wrong result ends the job
with status 3.
"""

import itertools
import statistics
import sys
import time

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank, ranks = comm.rank, comm.size
partner = rank ^ 1
roots = itertools.cycle(range(ranks))


def values(owner, count, salt):
    return owner + 1.0 + salt + np.arange(count) % 251


# Each case gives a function that runs it once and returns its result, and one for what that
# result should be.


def pingpong(count, salt):
    mine, out = values(rank, count, salt), np.zeros(count)

    def run():
        if rank < partner:
            comm.Send(mine, partner)
        comm.Recv(out, partner)
        if rank > partner:
            comm.Send(mine, partner)
        return out

    return run, lambda: values(partner, count, salt)


def pickled(count, salt):
    mine = {"owner": rank, "unit": "kelvin", "samples": values(rank, count, salt)}

    def run():
        if rank < partner:
            comm.send(mine, partner)
        theirs = comm.recv(source=partner)
        if rank > partner:
            comm.send(mine, partner)
        return theirs["samples"]

    return run, lambda: values(partner, count, salt)


def allreduce(count, salt):
    mine, out = values(rank, count, salt), np.zeros(count)

    def run():
        comm.Allreduce(mine, out)
        return out

    return run, lambda: sum(values(owner, count, salt) for owner in range(ranks))


def bcast(count, salt):
    mine, out, root = values(rank, count, salt), np.zeros(count), None

    def run():
        nonlocal root
        root = next(roots)
        data = mine if rank == root else out
        comm.Bcast(data, root)
        return data

    return run, lambda: values(root, count, salt)


def alltoall(count, salt):
    mine, out = values(rank, count * ranks, salt), np.zeros(count * ranks)

    def run():
        comm.Alltoall(mine, out)
        return out

    def wanted():
        inputs = (values(owner, count * ranks, salt) for owner in range(ranks))
        return np.concatenate([data[rank * count :][:count] for data in inputs])

    return run, wanted


PAIRED = {"pingpong": pingpong, "pickled": pickled}
CASES = {"allreduce": allreduce, "bcast": bcast, "alltoall": alltoall} | ({} if ranks % 2 else PAIRED)


def batch(run, calls):
    comm.Barrier()
    start = time.perf_counter_ns()
    for _ in range(calls):
        run()
    return comm.allreduce(time.perf_counter_ns() - start, MPI.MAX)


def stop(status, message):
    print(message, file=sys.stderr, flush=True)
    comm.Abort(status)


def measure(name, count):
    run, _ = CASES[name](count, 0)
    batch(run, 1)
    calls = 1
    while batch(run, calls) < 5e6:
        calls *= 2
    nanoseconds = statistics.median(batch(run, calls) / calls for _ in range(5))
    run, wanted = CASES[name](count, 1)
    if not np.array_equal(run(), wanted()):
        stop(3, f"rank {rank}: {name} gave a wrong result")
    return nanoseconds / (2 if name in PAIRED else 1)


for argument in sys.argv[1:]:
    name, _, size = argument.partition(":")
    if name not in CASES or not size.isdecimal():
        stop(2, f"{argument}: not a CASE:SIZE that runs on {ranks} ranks")
    nanoseconds = measure(name, int(size) // 8)
    if rank == 0:
        print(f"{argument} {nanoseconds:.1f}", flush=True)
