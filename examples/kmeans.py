"""k-means in NumPy. Each step's centres are one scatter, and the exact mean makes them the same in any order."""

import numpy as np
from numpy.typing import NDArray

import tally

Points = NDArray[np.float32]


def kmeans(points: Points, centres: Points, steps: int = 20) -> Points:
    for _ in range(steps):
        nearest = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2).argmin(axis=1)
        centres = tally.scatter(points, nearest, len(centres), op="mean", exact=True)
    return centres


def main() -> None:
    random = np.random.default_rng(1)
    true_centres = 10 * np.eye(4, dtype=np.float32)
    points = true_centres[random.integers(4, size=20_000)] + random.standard_normal((20_000, 4), dtype=np.float32)
    guess = true_centres + 3 * random.standard_normal((4, 4), dtype=np.float32)

    centres = kmeans(points, guess)
    print(np.array2string(centres, precision=1, suppress_small=True))
    assert np.abs(centres - true_centres).max() < 0.1
    assert np.array_equal(centres, kmeans(random.permutation(points), guess))


if __name__ == "__main__":
    main()
