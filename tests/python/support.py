"""Plain references for the tests."""

import importlib
import os
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
OPS = ["sum", "mean", "prod", "min", "max", "argmin", "argmax"]


def need(module):
    """A missing framework skips a test, except in a build that requires everything."""
    return importlib.import_module(module) if os.getenv("TALLY_REQUIRE_ALL") == "1" else pytest.importorskip(module)


def by_loop(values, index, bins, op="sum"):
    """tally.scatter, one bin at a time."""
    values, index = np.asarray(values), np.asarray(index)
    limits = np.iinfo(values.dtype) if values.dtype.kind == "i" else None
    highest, lowest = (limits.max, limits.min) if limits else (np.inf, -np.inf)
    empty = {"sum": 0, "mean": 0, "prod": 1, "min": highest, "max": lowest, "argmin": -1, "argmax": -1}[op]
    dtype = np.int64 if op.startswith("arg") else np.float64 if op == "mean" and limits else values.dtype
    out = np.full((bins, *values.shape[1:]), empty, dtype)
    for number in range(bins):
        (rows,) = np.nonzero(index == number)
        if len(rows):
            result = getattr(np, op)(values[rows], axis=0)
            out[number] = rows[result] if op.startswith("arg") else result
    return out


def true_sum(values):
    """The exact sum, rounded to the nearest number of the values' type."""
    total = sum(map(Fraction, values.tolist()))
    guess = values.dtype.type(float(total))
    near = [guess, *(np.nextafter(guess, values.dtype.type(way)) for way in (-np.inf, np.inf))]
    return min(near, key=lambda candidate: abs(Fraction(float(candidate)) - total))


def wild(random, shape, dtype):
    """Values of many magnitudes, whose plain sum depends on its order."""
    return (random.standard_normal(shape) * 10.0 ** random.integers(-6, 7, shape)).astype(dtype)
