"""Writes and reads datasets through HDF5's mpio driver: hdf5.py PATH."""

import sys
from contextlib import nullcontext

import h5py
import numpy as np
from mpi4py import MPI

WORLD = MPI.COMM_WORLD
EXPECTED = np.arange(240 * 200, dtype="f8").reshape(240, 200)
STORAGES: dict[str, dict[str, object]] = {
    "contiguous": {},
    "chunked": {"chunks": (32, 48)},
    "compressed": {"chunks": (32, 48), "compression": "gzip", "shuffle": True},
}


def list_selections(rank: int) -> dict[str, tuple[slice, slice]]:
    """Ways to divide a dataset among the ranks, each with the part of `rank`."""
    row_count, column_count = (side // WORLD.size for side in EXPECTED.shape)
    return {
        "rows": np.s_[rank * row_count : (rank + 1) * row_count, :],
        "columns": np.s_[:, rank * column_count : (rank + 1) * column_count],
        "interleaved": np.s_[:, rank :: WORLD.size],
    }


def write_datasets(path: str) -> list[str]:
    names = []
    with h5py.File(path, "w", driver="mpio", comm=WORLD) as file:
        for storage, options in STORAGES.items():
            # HDF5 writes compressed datasets only collectively.
            for mode in ["collective"] + ["independent"] * (storage != "compressed"):
                for division, selection in list_selections(WORLD.rank).items():
                    names.append(f"{storage}-{mode}-{division}")
                    dataset = file.create_dataset(names[-1], EXPECTED.shape, "f8", **options)
                    with dataset.collective if mode == "collective" else nullcontext():
                        dataset[selection] = EXPECTED[selection]
    return names


def main(path: str) -> None:
    library = MPI.Get_library_version()
    assert library.startswith("rankwise"), f"h5py has loaded {library}"
    names = write_datasets(path)
    with h5py.File(path, "r", driver="mpio", comm=WORLD) as file:
        for dataset in (file[name] for name in names):
            for selection in list_selections((WORLD.rank + 1) % WORLD.size).values():
                for mode in dataset.collective, nullcontext():
                    with mode:
                        np.testing.assert_array_equal(dataset[selection], EXPECTED[selection], dataset.name)
    if WORLD.rank == 0:
        # The default driver does not use MPI.
        with h5py.File(path, "r") as file:
            for name in names:
                np.testing.assert_array_equal(file[name][:], EXPECTED, name)
            assert file["compressed-collective-rows"].id.get_storage_size() < EXPECTED.nbytes / 2
        print(f"{len(names)} datasets match")


main(sys.argv[1])
