"""Times NumPy's stable argsort beside sort_benchmark's, on the same keys. Options go to sort_benchmark."""

import statistics
import subprocess
import sys
import timeit

import numpy as np
from numpy.typing import NDArray


def mix(x: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """As in src/runtime/mix.hpp."""
    x = x + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def random_keys(size: int) -> NDArray[np.float64]:
    """As in keys.hpp."""
    seeds = mix(np.arange(size, dtype=np.uint64))
    keys = np.zeros(size)
    for term in range(4):
        keys += mix(seeds + np.uint64(term)).view(np.int64) * 2.0**-63
    return keys


def main() -> None:
    report = subprocess.run(["sort_benchmark", "argsort", *sys.argv[1:]], check=True, stdout=subprocess.PIPE, text=True)
    *_, size, _, ms = next(line for line in report.stdout.splitlines() if " argsort " in line).split()
    keys = random_keys(int(size))
    numpy_ms = 1e3 * statistics.median(timeit.repeat(lambda: np.argsort(keys, kind="stable"), repeat=3, number=1))
    print(f"{size} f64 keys: NumPy {np.__version__} {numpy_ms:.1f} ms, tally {ms} ms, {numpy_ms / float(ms):.1f}x")


if __name__ == "__main__":
    main()
