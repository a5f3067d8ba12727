"""tally.distributed, under mpirun. Every rank makes the same whole problem, and takes its part."""

import math
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from support import need

MPI = pytest.importorskip("mpi4py.MPI")
from tally import distributed  # noqa: E402

WORLD = MPI.COMM_WORLD
BINS = 50


def mine(array):
    """The first of several ranks gets nothing."""
    parts = np.array_split(array, max(WORLD.size - 1, 1))
    return (array[:0] if WORLD.rank == 0 < WORLD.size - 1 else parts[WORLD.rank - 1]).copy()


def owned(array):
    return np.array_split(array, WORLD.size)[WORLD.rank]


@pytest.fixture
def random():
    return np.random.default_rng(3)


def test_exact_sums_are_those_of_one_rank(random):
    index, values = random.integers(0, BINS, 999), random.normal(size=999) * 10.0 ** random.integers(-9, 9, 999)
    wanted = owned(np.array([math.fsum(values[index == row]) for row in range(BINS)]))
    got = distributed.scatter(WORLD, mine(values), mine(index), len(wanted), exact=True)
    assert got.tobytes() == wanted.tobytes()


def test_an_exchange_combines_rows_and_sends_them_back(random):
    index, values = random.integers(0, BINS - 1, 300, np.int32), random.integers(-9, 9, (300, 2, 3)).astype(float)
    bins = owned(np.arange(BINS))
    plan = distributed.Exchange(WORLD, mine(index), len(bins))
    assert (plan.first_bin, plan.bins) == (bins[0], BINS)
    for op, function, start in ("sum", np.add, 0), ("min", np.minimum, np.inf), ("max", np.maximum, -np.inf):
        whole = np.full((BINS, 2, 3), start, float)
        function.at(whole, index, values)
        np.testing.assert_array_equal(plan.scatter(mine(values), op=op), owned(whole))
    out = np.full((len(bins), 2, 3), 5.0)[::-1]  # which the kernels cannot address
    assert plan.scatter(mine(values), op="max", out=out) is out
    np.testing.assert_array_equal(out, np.maximum(owned(whole), 5))

    np.testing.assert_array_equal(plan.gather(owned(whole)), whole[mine(index)])
    np.testing.assert_array_equal(plan.ghost_bins, np.setdiff1d(mine(index), bins))
    np.testing.assert_array_equal(plan.update_ghosts(owned(whole)), whole[plan.ghost_bins])


@pytest.mark.parametrize("descending", [False, True])
def test_a_sort_is_global_and_stable(random, descending):
    keys, rows = random.integers(0, 9, 1001), random.integers(0, 99, (1001, 3), np.int16)
    order = np.argsort(-keys if descending else keys, kind="stable")
    my_keys, my_rows = mine(keys), np.asfortranarray(mine(rows))
    distributed.sort(WORLD, my_keys, my_rows, stable=True, descending=descending)
    np.testing.assert_array_equal(my_keys, mine(keys[order]))
    np.testing.assert_array_equal(my_rows, mine(rows[order]))


def test_a_mistake_on_one_rank_raises_on_all():
    odd = WORLD.rank == WORLD.size - 1
    with pytest.raises(IndexError if odd else RuntimeError):
        distributed.Exchange(WORLD, [WORLD.size if odd else 0], 1)
    plan = distributed.Exchange(WORLD, [0, -1], 1, check=False)
    with pytest.raises(ValueError if odd else RuntimeError):
        plan.scatter(np.ones(2 + odd))
    with pytest.raises(TypeError if odd else RuntimeError):
        distributed.sort(WORLD, np.ones(2), np.ones(2, "f8,f8" if odd else float))
    if WORLD.size > 1:
        with pytest.raises(ValueError, match="ranks differ"):
            plan.scatter(np.ones(2), exact=odd)
    assert plan.scatter(np.ones(2)) == (WORLD.size if WORLD.rank == 0 else 0)


def test_autograd_notices_a_tensor_that_was_sorted():
    torch = need("torch")
    keys = torch.tensor([3.0, 1, 2])
    loss = (torch.ones(3, requires_grad=True) * keys).sum()
    distributed.sort(WORLD, keys)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_the_benchmark_runs(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["global_sort.py", "600"])
    runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/global_sort.py"), run_name="__main__")
    assert capsys.readouterr().out.count("stable") == (4 if WORLD.rank == 0 else 0)
