"""Times tally.distributed.sort beside mpsort, on 64-bit integer keys with a payload, and checks both.

usage: mpirun python3 global_sort.py [KEYS...]      each count is of all ranks' keys
"""

import importlib.util
import statistics
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from mpi4py import MPI

import tally.distributed

SAMPLES = 3
WORLD = MPI.COMM_WORLD


def key_sets(first: int, count: int) -> dict[str, Any]:
    random = np.random.default_rng(first)
    return {
        "uniform": random.integers(0, 2**64, count, np.uint64),
        "zipf": np.exp(random.uniform(0, 20, count)).astype(np.uint64),
        "equal": np.full(count, 7, np.uint64),
        "reversed": np.uint64(2**40) - np.arange(first, first + count, dtype=np.uint64),
    }


def pair_hash(keys: Any, payload: Any) -> int:
    words = (keys ^ keys >> np.uint64(29)) * (2 * payload + 1)
    return int(WORLD.allreduce(int(words.sum()))) % 2**64


def median_ms(given: tuple[Any, Any], arrays: tuple[Any, Any], sort: Callable[[], object]) -> float:
    """Fills `arrays` with the keys and the payload before each sample. The slowest rank's time counts."""
    times = []
    for _ in range(SAMPLES):
        arrays[0][...], arrays[1][...] = given
        WORLD.Barrier()
        start = MPI.Wtime()
        sort()
        times.append(WORLD.allreduce(MPI.Wtime() - start, MPI.MAX) * 1e3)
    keys = arrays[0]
    ends = np.concatenate(WORLD.allgather(keys[[0, -1]]))
    if np.any(keys[1:] < keys[:-1]) or np.any(ends[1:] < ends[:-1]) or pair_hash(*arrays) != pair_hash(*given):
        print("the keys are not sorted, or have lost their payload", file=sys.stderr, flush=True)
        WORLD.Abort(1)
    return float(statistics.median(times))


def measure(given: tuple[Any, Any]) -> str:
    arrays = (given[0].copy(), given[1].copy())
    plain = median_ms(given, arrays, lambda: tally.distributed.sort(WORLD, *arrays))
    stable = median_ms(given, arrays, lambda: tally.distributed.sort(WORLD, *arrays, stable=True))
    line = f"tally {plain:.1f}, stable {stable:.1f}"
    if not importlib.util.find_spec("mpsort"):
        return line + "; mpsort is not installed"
    mpsort = importlib.import_module("mpsort")
    records = np.empty(len(given[0]), [("key", "u8"), ("payload", "u8")])  # the layout that it sorts with no copy
    peer = median_ms(given, (records["key"], records["payload"]), lambda: mpsort.sort(records, "key", comm=WORLD))
    return f"{line}, mpsort {peer:.1f} ({peer / plain:.2f}x and {peer / stable:.2f}x)"


def main() -> None:
    for total in [int(float(text)) for text in sys.argv[1:]] or [2**24]:
        count = max(total // WORLD.size, 1)
        first = count * WORLD.rank
        for name, keys in key_sets(first, count).items():
            line = measure((keys, np.arange(first, first + count, dtype=np.uint64)))
            if WORLD.rank == 0:
                print(f"{count * WORLD.size} {name} keys on {WORLD.size} ranks, in ms: {line}", flush=True)


if __name__ == "__main__":
    main()
