"""Input and output files, against NumPy and SciPy."""

import itertools
import json
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse


def sum_by(path, column):
    return f"kind: scatter, indices: {{file: {path}, column: {column}}}, values: {{file: {path}, column: value}}"


def copy_of(path, shape):
    """A grid that keeps every axis gives its input back."""
    return f"kind: grid, values: {{file: {path}}}, keep: {list(range(len(shape)))}"


def test_row_sums_of_real_matrices(tally, data):
    paths = [data / "mtx" / f"{name}.mtx" for name in ("bcsstk13", "jagmesh7", "lp_afiro")]
    for column, axis in ("row", 1), ("col", 0):
        for path, sums in zip(paths, tally.outputs(*(sum_by(path, column) for path in paths)), strict=True):
            matrix = scipy.sparse.csr_array(scipy.io.mmread(path))
            assert sums.shape == (matrix.shape[1 - axis],)
            assert np.all(abs(sums - matrix.sum(axis)) <= 1e-14 * abs(matrix).sum(axis))


def test_degrees_of_a_real_graph(tally, data):
    path = data / "edges" / "as20graph.txt"
    [degrees] = tally.outputs(f"kind: scatter, type: i64, indices: {{file: {path}, column: 0}}, values: ones")
    np.testing.assert_array_equal(degrees, np.bincount(np.loadtxt(path, np.int64)[:, 0]), strict=True)


def test_real_traces(tally, data):
    for name in "lulesh", "amg":
        path = data / "spatter" / f"{name}.json"
        entries = json.loads(path.read_text())
        keys = "kind: scatter, values: ones, indices: {{file: {}, entry: {}, count: 50}}"
        outputs = tally.outputs(*(keys.format(path, number) for number in range(len(entries))))
        for entry, counts in zip(entries, outputs, strict=True):
            stream = np.add.outer(entry["delta"] * np.arange(50), entry["pattern"]).ravel()
            np.testing.assert_array_equal(counts, np.bincount(stream))


def test_real_arrays(tally, data):
    paths = sorted((data / "npy").glob("*.npy"))
    for path, keys in zip(
        paths, tally.outputs(*(f"kind: sort, values: {{file: {path}}}" for path in paths)), strict=True
    ):
        np.testing.assert_array_equal(keys, np.sort(np.load(path), axis=None))


def test_a_trace_cut_by_its_bins(tally):
    Path("trace.json").write_text('[{"pattern": [9, 0, 40], "delta": 3, "count": 12}]')
    deck = "{kind: scatter, bins: 25, indices: {file: trace.json}}"
    assert "trace.json:1: the index 40 at position 2 is out of range" in tally.refusal(deck)
    [row] = tally.run(deck, "--set", "out_of_range=drop")
    assert row["dropped"] == np.count_nonzero(np.add.outer(3 * np.arange(12), [9, 0, 40]) >= 25)


def test_every_kind_of_npy(tally):
    codes = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "g"]
    versions = itertools.cycle([(1, 0), (2, 0), (3, 0)])
    arrays = {}
    for number, (code, ending, order) in enumerate(itertools.product(codes, "<>", "CF")):
        array = (np.arange(24).reshape(2, 3, 4) * 1.25 - (0 if "u" in code else 9)).astype(ending + code, order)
        arrays[f"{number}.npy"] = array
        with Path(f"{number}.npy").open("wb") as file:
            np.lib.format.write_array(file, array, next(versions))
    outputs = tally.outputs(*(copy_of(path, array.shape) for path, array in arrays.items()))
    for array, output in zip(arrays.values(), outputs, strict=True):
        np.testing.assert_array_equal(output, array)
        own = array.dtype.newbyteorder("=")
        assert output.dtype == (own if own in (np.float32, np.int32, np.int64) else np.float64)


def test_unsupported_npy_files_are_named(tally):
    deck = "{kind: scatter, indices: {file: a.npy}}"
    for array, cause in [
        (np.array([1j]), "complex"),
        (np.array(["a"]), "not a number type"),
        (np.zeros(1, "i4,f8"), "structured"),
        (np.array([1, 2.5]), "2.5, at position 1, is not a whole number"),
    ]:
        np.save("a.npy", array)
        message = tally.refusal(deck)
        assert "a.npy: " in message
        assert cause in message


def test_matrices_as_scipy_writes_them(tally):
    square = np.random.default_rng(1).integers(-9, 9, (7, 7))
    matrices = {"general": square[:5], "symmetric": square + square.T, "skew-symmetric": square - square.T}
    expected = {}
    for (symmetry, matrix), field, form in itertools.product(
        matrices.items(), ("real", "integer"), (np.array, scipy.sparse.coo_array)
    ):
        path = f"{len(expected)}.mtx"
        scipy.io.mmwrite(path, form(matrix), field=field, symmetry=symmetry)
        expected[path] = matrix.sum(1)
    for sums, wanted in zip(tally.outputs(*(sum_by(path, "row") for path in expected)), expected.values(), strict=True):
        np.testing.assert_array_equal(sums, wanted)


def test_paths_are_relative_to_the_deck_and_csv_keeps_every_bit(tally):
    values = np.random.default_rng(2).normal(size=(5, 3))
    Path("job").mkdir()
    np.savetxt("job/in.txt", values)
    Path("job/deck.yaml").write_text(
        "{kind: grid, values: {file: in.txt, column: [0, 1, 2]}, keep: [0, 1], output: o.csv}"
    )
    tally("run", "job/deck.yaml")
    np.testing.assert_array_equal(np.loadtxt("job/o.csv", delimiter=","), values)
