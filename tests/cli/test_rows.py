"""Rows from files, through every strategy, against NumPy and SciPy."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse

RANDOM = np.random.default_rng(3)


def outputs(tally, deck):
    """The output of each strategy that ran, of which `auto` must be one."""
    Path("deck.yaml").write_text(f"{{{deck}, strategy: all, samples: 1, output: '{{strategy}}.out.npy'}}")
    done = subprocess.run([tally.program, "run", "deck.yaml", "--json", "-"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    ran = {row["strategy"]: row["status"] for row in json.loads(done.stdout)["results"] if row["status"] != "skipped"}
    assert set(ran.values()) == {"pass"}
    assert "auto" in ran
    return {name: np.load(f"{name}.out.npy") for name in ran}


def expect(found, wanted):
    for name, output in found.items():
        assert output.shape == wanted.shape, name
        assert np.array_equal(output, wanted), name


def whole_numbers(*shape):
    values = RANDOM.integers(-9, 10, shape).astype(np.float32)
    np.save("values.npy", values)
    return values


@pytest.mark.parametrize("row", [(3,), (2, 5, 4), (16384,)], ids=str)
def test_scatter_segment_and_gather(tally, row):
    values, indices = whole_numbers(40, *row), RANDOM.integers(0, 7, 40)
    np.save("indices.npy", indices)
    sums = np.zeros((9, *row), np.float32)
    np.add.at(sums, indices, values)
    files = "values: {file: values.npy}, indices: {file: indices.npy}"
    expect(outputs(tally, f"kind: scatter, bins: 9, {files}"), sums)
    expect(outputs(tally, f"kind: gather, {files}"), values[indices])
    largest = np.stack([values[2:30].max(0), np.full(row, -np.inf), values[30:39].max(0)])
    deck = "kind: segment, op: max, values: {file: values.npy}, segments: {list: [2, 30, 30, 39]}"
    expect(outputs(tally, deck), largest)


def test_a_sparse_matrix_times_rows(tally):
    matrix = scipy.sparse.csr_array(RANDOM.integers(1, 5, (30, 20)) * (RANDOM.random((30, 20)) < 0.2))
    scipy.io.mmwrite("a.mtx", matrix)
    product = matrix @ whole_numbers(20, 6)
    edges = "values: {file: values.npy}, sources: {file: a.mtx, column: col}, weights: {file: a.mtx}"
    found = outputs(tally, f"kind: scatter, indices: {{file: a.mtx, column: row}}, {edges}")
    assert {"atomic", "exact", "sorted", "sorted_exact"} < set(found)
    expect(found, product)
    expect(outputs(tally, f"kind: segment, segments: {{list: {matrix.indptr.tolist()}}}, {edges}"), product)


@pytest.mark.parametrize("key", ["sources", "weights"])
def test_an_output_never_replaces_the_edges(tally, key):
    np.save("edges.npy", [0, 1])
    edges = {"sources": "uniform", key: {"file": "edges.npy"}}
    Path("deck.yaml").write_text(json.dumps({"kind": "scatter", "bins": 2, "output": "edges.npy"} | edges))
    assert subprocess.run([tally.program, "run", "deck.yaml"], capture_output=True).returncode == 2
    assert np.load("edges.npy").tolist() == [0, 1]
