"""Every type and operation, from files to files, against NumPy and SciPy."""

import itertools
from fractions import Fraction
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

RANDOM = np.random.default_rng(5)
INDICES = RANDOM.integers(0, 6, 300)
SCATTER = "kind: scatter, bins: 7, indices: {file: indices.npy}"


def saved(name, values):
    np.save("indices.npy", INDICES)
    np.save(name, values)
    return f"values: {{file: {name}.npy}}"


def by_bin(values, function, empty):
    return np.stack(
        [function(values[bin == INDICES]) if bin in INDICES else np.full(values.shape[1:], empty) for bin in range(7)]
    )


def test_complex_numbers_in_every_format(tally):
    values = RANDOM.integers(-9, 9, 300) + 1j * RANDOM.integers(-9, 9, 300) / 4
    np.savetxt("numpy.txt", values)
    Path("r.csv").write_text('"","x"\n' + "".join(f'"{i + 1}",{x.real}{x.imag:+}i\n' for i, x in enumerate(values)))
    sources = [saved("big", values.astype(">c16")), saved("narrow", values.astype("c8"))]
    sources += [f"type: c128, values: {{file: {name}}}" for name in ("numpy.txt", "r.csv")]
    wanted = by_bin(values, np.sum, 0)
    for output, dtype in zip(tally.outputs(*(f"{SCATTER}, {keys}" for keys in sources)), "DFDD", strict=True):
        np.testing.assert_array_equal(output, wanted.astype(dtype), strict=True)
    tally.run(f"{{{SCATTER}, {sources[0]}, output: out.csv}}")
    np.testing.assert_array_equal(np.loadtxt("out.csv", complex), wanted)
    assert "numpy.txt:1: " in tally.refusal("{kind: reduce, values: {file: numpy.txt}}")
    assert "complex" in tally.refusal(f"{{kind: reduce, type: f64, {sources[0]}}}")


def test_complex_matrices_as_scipy_writes_them(tally):
    square = RANDOM.integers(-9, 9, (5, 5)) + 1j * RANDOM.integers(-9, 9, (5, 5))
    matrices = {
        "general": square[:4],
        "symmetric": square + square.T,
        "skew-symmetric": square - square.T,
        "hermitian": square + square.T.conj(),
    }
    expected = {}
    for (symmetry, matrix), form in itertools.product(matrices.items(), (np.array, scipy.sparse.coo_array)):
        path = f"{len(expected)}.mtx"
        scipy.io.mmwrite(path, form(matrix), symmetry=symmetry)
        expected[f"kind: scatter, indices: {{file: {path}, column: row}}, values: {{file: {path}}}"] = matrix.sum(1)
    for sums, wanted in zip(tally.outputs(*expected), expected.values(), strict=True):
        np.testing.assert_array_equal(sums, wanted, strict=True)


def test_every_half_is_read_and_written_as_it_is(tally):
    halves = np.arange(2**16).astype(np.uint16).view(np.float16).reshape(-1, 2)
    keys = f"kind: gather, {saved('all', halves)}, size: 2^15, indices: sorted"
    narrow, wide = tally.outputs(f"{keys}, type: f16", f"{keys}, type: f32")
    np.testing.assert_array_equal(narrow, halves, strict=True)
    np.testing.assert_array_equal(wide, halves.astype(np.float32), strict=True)


def test_numbers_round_to_sixteen_bits_as_numpy_rounds_them(tally):
    halves = np.arange(1, 0x7BFF).astype(np.uint16).view(np.float16).astype(np.float64)
    ties = (halves[1:] + halves[:-1]) / 2
    values = np.stack([ties, np.nextafter(ties, 0), np.nextafter(ties, 1e9), -ties], 1)
    [output] = tally.outputs(f"kind: gather, type: f16, {saved('ties', values)}, size: {len(ties)}, indices: sorted")
    np.testing.assert_array_equal(output, values.astype(np.float16), strict=True)
    assert "outside the range of f16" in tally.refusal("{kind: reduce, type: f16, values: {list: [65520]}}")


def test_combinations_that_cannot_be_are_named(tally):
    for keys, cause in [
        ("type: f64, output_type: f32", "need an 'output_type' of f64"),
        ("type: u8", "need an 'output_type' of i32 or i64"),
        ("type: c64, op: max", "complex values take"),
        ("type: i32, op: mean", "say 'type: f64'"),
        ("op: argmax, output_type: f64", "a position"),
        ("op: count, values: ones", "takes no values"),
    ]:
        assert cause in tally.refusal(f"{{kind: reduce, {keys}}}")


def test_narrow_values_add_into_wider_outputs(tally):
    cases = [("f16", "f2", "f32", "f4"), ("f32", "f4", "f64", "f8"), ("c64", "c8", "c128", "c16")]
    cases += [(name, code, "i64", "i8") for name, code in [("u8", "u1"), ("i16", "i2"), ("u32", "u4"), ("i32", "i4")]]
    problems, wanted = [], []
    for name, code, output_name, output_code in cases:
        top = np.iinfo(code).max if code[0] in "iu" else 2000
        values = RANDOM.integers(top // 2, top, (300, 3)).astype(code)
        problems.append(f"{SCATTER}, type: {name}, output_type: {output_name}, {saved(name, values)}")
        wanted.append(by_bin(values.astype(output_code), lambda rows: rows.sum(0), 0).astype(output_code))
    for output, sums in zip(tally.outputs(*problems), wanted, strict=True):
        np.testing.assert_array_equal(output, sums, strict=True)


def test_an_exact_sum_of_halves_is_rounded_once(tally):
    values = (RANDOM.normal(size=300) * 2.0 ** RANDOM.integers(-12, 8, 300)).astype(np.float16)
    [output] = tally.outputs(f"{SCATTER}, type: f16, strategy: exact, {saved('halves', values)}")
    sums = by_bin(values, lambda terms: float(sum(Fraction(float(term)) for term in terms)), 0)  # a double holds these
    np.testing.assert_array_equal(output, sums.astype(np.float16), strict=True)


def test_a_million_bfloat16_ones(tally):
    keys = "type: bf16, values: ones, size: 1e6"
    assert tally.outputs(f"kind: reduce, {keys}", f"kind: scatter, bins: 1, {keys}") == [999424] * 2


def test_every_operation(tally):
    values = RANDOM.choice([-2.0, -1, 0.5, 1, 2], (300, 2))
    positions = np.arange(300)

    def where(pick):
        return np.stack([positions[bin == INDICES][pick(values[bin == INDICES], 0)] for bin in range(6)] + [[-1, -1]])

    wanted = {
        "mean": by_bin(values, lambda rows: rows.sum(0) / len(rows), 0),
        "product": by_bin(values, lambda rows: rows.prod(0), 1),
        "argmin": where(np.argmin),
        "argmax": where(np.argmax),
    }
    outputs = tally.outputs(*(f"{SCATTER}, op: {op}, {saved('v', values)}" for op in wanted), f"{SCATTER}, op: count")
    for output, expected in zip(outputs, [*wanted.values(), np.bincount(INDICES, minlength=7)], strict=True):
        np.testing.assert_array_equal(output, expected, strict=True)


def test_an_index_for_each_element(tally):
    values, indices = RANDOM.integers(-9, 9, (2, 50, 2, 3)) % 5
    np.save("each.npy", indices)
    [output] = tally.outputs(f"kind: scatter, per_element: true, indices: {{file: each.npy}}, {saved('v', values)}")
    wanted = np.zeros((5, 2, 3), np.int64)
    np.add.at(wanted, (indices, *np.indices(values.shape)[1:]), values)
    np.testing.assert_array_equal(output, wanted, strict=True)


def test_the_library_reports_bad_indices(tally):
    rows = tally.run("""
        defaults: {samples: 1, bins: 3, out_of_range: [count, throw], strategy: all}
        problems:
          - {kind: scatter, indices: [{list: [0, 2, 3, 1, -4]}, {list: [1, 2]}], components: [1, 8]}
          - {kind: scatter, per_element: true, indices: {list: [[0, 1], [2, 7], [9, 0]]}}
          - {kind: gather, indices: {list: [0, 5]}}""")
    assert {row["status"] for row in rows} <= {"pass", "skipped"}
    autos = [row for row in rows if row["strategy"] == "auto"]
    assert {row["status"] for row in autos} == {"pass"}
    thrown = {row["reason"].split(";")[0] for row in autos if row["reason"]}
    assert thrown == {f"it threw at index {place}" for place in ("(2)", "(1, element 1)", "(1)")}


def test_stable_sorts_of_wide_and_16_bit_keys(tally):
    for name, dtype in {"f64": np.float64, "f16": np.float16, "i16": np.int16}.items():
        keys = RANDOM.integers(-9, 9, 300).astype(dtype)
        if name != "i16":
            keys[::7] = np.nan
        problem = f"kind: sort, type: {name}, {saved(name, keys)}, payload: true, stable: true"
        outputs = tally.outputs(
            f"{problem}, payload_output: up.npy", f"{problem}, descending: true, payload_output: down.npy"
        )
        for output, file, sign in zip(outputs, ("up.npy", "down.npy"), (1, -1), strict=True):
            order = np.argsort(sign * keys, kind="stable")
            np.testing.assert_array_equal(np.load(file), order)
            np.testing.assert_array_equal(output, keys[order])
