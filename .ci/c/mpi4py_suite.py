"""Runs modules of mpi4py's test suite on this rank: mpi4py_suite.py TEST_FOLDER [all | MODULE...].

Rank 0 prints the totals. A failure ends the job at once, since the other ranks may be waiting
for this one.
"""

import collections
import pathlib
import sys
import unittest

from mpi4py import MPI

MODULES = [
    "attributes", "cco_buf", "cco_buf_inter", "cco_nb_buf", "cco_nb_vec", "cco_ngh_buf", "cco_ngh_obj", "cco_obj",
    "cco_obj_inter", "cco_pr_buf", "cco_pr_vec", "cco_vec", "cco_vec_inter", "comm", "comm_inter", "comm_topo",
    "datatype", "errhandler", "group", "info", "msgzero", "op", "p2p_buf", "p2p_buf_matched", "p2p_obj",
    "p2p_obj_matched", "pack", "request", "status", "threads", "util_pkl5", "dynproc", "p2p_buf_part", "session",
    "ulfm",
]

# The tests that are left out, each with the reason.
LEFT_OUT = {
    "test_msgspec.TestMessageDLPackCPUBuf.testDtypeLanes": "it sends u8 to u32, which is a type error",
    "test_mpiabi.TestMPIABI.testGetFortranInfo": "the wheel was compiled without MPI_LOGICAL1",
    "test_ulfm.TestULFMWorld.testIAgree": "the wheel's Iallreduce and a barrier differ in order between ranks",
}

WORLD = MPI.COMM_WORLD


class Result(unittest.TestResult):
    def end_job_if_failed(self):
        for test, trace in self.errors + self.failures:
            print(f"rank {WORLD.rank}: {test}\n{trace}", file=sys.stderr, flush=True)
            WORLD.Abort(1)

    def addSubTest(self, test, subtest, err):
        super().addSubTest(test, subtest, err)
        self.end_job_if_failed()

    def stopTest(self, test):
        super().stopTest(test)
        self.end_job_if_failed()


def cases(suite):
    for item in suite:
        yield from cases(item) if isinstance(item, unittest.TestSuite) else [item]


def main(folder, *modules):
    library = MPI.Get_library_version()
    assert library.startswith("rankwise"), f"mpi4py has loaded {library}"
    sys.path.insert(0, folder)
    sys.modules.update(cupy=None, numba=None)
    import numpy  # noqa: F401  The suite would go on quietly without it.

    if modules == ("all",):
        modules = sorted(path.stem.removeprefix("test_") for path in pathlib.Path(folder).glob("test_*.py"))
    found = unittest.defaultTestLoader.loadTestsFromNames(f"test_{name}" for name in modules or MODULES)
    everything = list(cases(found))
    chosen = [test for test in everything if not test.id().startswith(tuple(LEFT_OUT))]
    result = Result()
    unittest.TestSuite(chosen).run(result)
    result.end_job_if_failed()
    if WORLD.rank == 0:
        skipped = collections.Counter(reason for _, reason in result.skipped)
        passed, left_out = result.testsRun - skipped.total(), len(everything) - len(chosen)
        print(f"{passed} passed, {left_out} left out, skipped by the suite: {dict(skipped)}")


# The workers of a pool import this file.
if __name__ == "__main__":
    main(*sys.argv[1:])
