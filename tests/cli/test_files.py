"""Input and output files, against NumPy and SciPy."""

import csv
import gzip
import itertools
import json
import re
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


def test_compressed_files_read_like_plain_ones(tally):
    matrix = b"%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1.5\n2 1 2\n"
    Path("a.mtx.gz").write_bytes(gzip.compress(matrix))
    Path("a.CSV.GZ").write_bytes(gzip.compress(b"w\n1.5\n") + gzip.compress(b"2\n"))
    np.savez("one.npz", [1.5, 2])
    np.savez_compressed("two.npz", i=[0, 0], w=[1.5, 2])
    sources = "a.mtx.gz", "a.CSV.GZ", "one.npz", "two.npz, array: w"
    assert tally.outputs(*(f"kind: reduce, values: {{file: {source}}}" for source in sources)) == [3.5] * 4
    assert "the choices are i, w" in tally.refusal("{kind: reduce, values: {file: two.npz}}")


def test_damaged_compressed_files_are_refused(tally):
    packed = gzip.compress(b"1\n2\n3\n", compresslevel=0)
    np.savez("a.npz", np.frombuffer(b"12345678"))
    archive = Path("a.npz").read_bytes()
    for name, content, cause in [
        ("a.csv.gz", packed.replace(b"2\n3", b"5\n3"), "incorrect data check"),
        ("a.csv.gz", packed[:-9], "ends too soon"),
        ("a.csv.gz", b"1\n", "not gzip data"),
        ("a.npz", archive.replace(b"12345678", b"12345679"), "is damaged"),
        ("a.npz", archive[:-30], "cut short"),
    ]:
        Path(name).write_bytes(content)
        assert re.search(f"{name}: .*{cause}", tally.refusal(f"{{kind: reduce, values: {{file: {name}}}}}"))


def test_a_type_never_changes_a_number_in_silence(tally):
    Path("a.mtx").write_text("%%MatrixMarket matrix array integer general\n2 1\n9007199254740993\n1\n")
    np.save("a.npy", np.array([2**53 + 1, 1], np.uint64))
    for name in "a.mtx", "a.npy":
        assert "'type: i64'" in tally.refusal(f"{{kind: reduce, values: {{file: {name}}}}}")
        assert tally.outputs(f"kind: reduce, type: i64, values: {{file: {name}}}")[0].item() == 2**53 + 2
    assert "warning: a.npy: 9007199254740993" in tally("run", "deck.yaml", "-q", "--set", "type=f64").stderr
    np.save("a.npy", np.array([np.longdouble("1e400")]))
    assert "1e+400 is outside the range of f64" in tally.refusal("{kind: reduce, values: {file: a.npy}}")


def test_a_sum_that_wraps_gets_a_warning(tally):
    def warnings(keys):
        return " ".join(tally.run(f"{{samples: 1, {keys}}}")[0]["warnings"])

    np.save("a.npy", np.array([2_000_000_000] * 2, np.int32))
    assert "'output_type: i64'" in warnings("kind: reduce, values: {file: a.npy}")
    assert "wrapped around" in tally("run", "deck.yaml", "--quiet").stderr
    assert warnings("kind: reduce, values: {file: a.npy}, type: i64") == ""
    for name, top in ("i32", 2**31 - 1), ("i64", 2**63 - 1):
        rows = [[top, top, -top], [top, 1, -2], [-top, 0, 0], [top, top, top]]
        keys = f"kind: scatter, type: {name}, indices: {{list: [0, 0, 0, 1]}}, values: {{list: {rows}}}"
        assert warnings(keys).startswith(f"2 of the sums left the range of {name}")


def test_each_run_states_what_it_read(tally):
    Path("a.csv").write_text("tag,w\na,1\n#2,2\n# a remark\n")
    [row] = tally.run("{kind: reduce, values: {file: a.csv, column: w}}")
    assert row["read"] == ["a.csv: 2 rows of column 1 'w'; header on line 1; comma-separated; skipped 1 comment line"]
    for command in "run", "check":
        assert row["read"][0] in tally(command, "deck.yaml").stdout


def grouped(tally, keys, values):
    tally.run(f"{{kind: scatter, samples: 1, keys: {keys}, values: {values}, output: out.csv}}")
    with Path("out.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_labels_stay_text_in_a_sum_by_key(tally):
    labels = ["Z\u00fcrich", "007", 'a,"b"\nc', "=1+1", "'=1+1", "Z\u00fcrich"]
    with Path("a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["@city", "w"], *([label, 2**i] for i, label in enumerate(labels))])
    rows = [["''=1+1", "16"], ["007", "2"], ["'=1+1", "8"], ["Z\u00fcrich", "33"], ['a,"b"\nc', "4"]]
    assert grouped(tally, "{file: a.csv, column: 0}", "{file: a.csv, column: w}") == [["'@city", "w"], *rows]
    np.save("a.npy", labels)
    assert grouped(tally, "{file: a.npy}", "{file: a.csv, column: w}") == [["key", "w"], *rows]


def test_sparse_ids_take_a_bin_each(tally):
    np.save("a.npy", [900000001, -5, 900000001])
    assert grouped(tally, "{file: a.npy}", "{list: [[1, 2], [3, 4], [5, 6]]}") == [
        ["key", "sum_0", "sum_1"],
        ["-5", "3", "4"],
        ["900000001", "6", "8"],
    ]
