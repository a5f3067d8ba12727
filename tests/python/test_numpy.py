"""The calls on NumPy's arrays and on other arrays with DLPack."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import OPS, by_loop, true_sum, wild

import tally

random = np.random.default_rng(1)


def small(shape, dtype="f4"):
    """Sums and products of these are exact in any order and any type."""
    return random.choice([-1, 1, 1, 2, 0], shape, p=[0.3, 0.3, 0.3, 0.08, 0.02]).astype(dtype)


def same(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert_allclose(found, expected, rtol=1e-3 if found.dtype == "f2" else 1e-6)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i4", "i8"])
@pytest.mark.parametrize("row", [(), (3,), (2, 4)])
def test_every_operation(op, dtype, row):
    values, index = small((60, *row), dtype), random.choice([0, 1, 3, 4], 60)
    same(tally.scatter(values, index, 6, op=op), by_loop(values, index, 6, op))
    index.sort()
    offsets = np.searchsorted(index, np.arange(7)).astype("i4")
    same(tally.segment_reduce(values, offsets, op=op), by_loop(values, index, 6, op))
    same(tally.reduce(values[:20], 0, op=op), by_loop(values[:20], np.zeros(20), 1, op)[0])
    same(tally.gather(values, index), values[index])


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_complex(dtype):
    values, index = (small((50, 3)) + 1j * small((50, 3))).astype(dtype), random.integers(5, size=50)
    for op in ("sum", "mean"):
        same(tally.scatter(values, index, 6, op=op), by_loop(values, index, 6, op))
    same(tally.gather(values, index), values[index])
    same(tally.reduce(values, 1), values.sum(1))


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u4"])
def test_narrow_integers_add_as_int64(dtype):
    values, index = np.full(1000, 100).astype(dtype), np.zeros(1000, "u1")
    same(tally.scatter(values, index), np.array([1000 * int(values[0])]))
    assert tally.gather(values, [1, 2]).dtype == dtype


def test_defaults_out_and_lists():
    assert tally.scatter([1.0, 2.0, 4.0], [2, 0, 2]).tolist() == [2, 0, 5]
    assert tally.scatter([], []).shape == (0,)
    assert tally.scatter(np.zeros((0, 2)), [], 3, op="prod").tolist() == [[1, 1]] * 3
    assert tally.scatter(np.zeros((2, 0)), [0, 4]).shape == (5, 0)
    out = np.array([10.0, 3.0, 10.0])
    assert tally.scatter(np.float32([1, 2, 4]), [2, 0, 2], out=out) is out
    assert out.tolist() == [12, 3, 15]
    assert tally.scatter([13.0, 1.0], [0, 2], out=out, op="max").tolist() == [13, 3, 15]
    assert tally.scatter([1.0, 2.0], [0, 0], out=out, op="mean").tolist() == [1.5, 0, 0]


def test_without_the_check_bad_indices_are_dropped():
    assert tally.scatter([1.0, 2.0, 4.0], [-1, 1, 7], 2, check=False).tolist() == [0, 2]
    assert tally.scatter([1.0, 2.0], [-1, 1], check=False).tolist() == [0, 2]
    assert tally.gather(np.ones((2, 2)), [5, 1, -1], check=False).tolist() == [[0, 0], [1, 1], [0, 0]]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_exact_is_the_true_sum(dtype):
    values, index = wild(random, (3000, 2), dtype), np.sort(random.integers(3, size=3000))
    expected = np.array([[true_sum(column) for column in values[index == k].T] for k in range(3)])
    assert not np.array_equal(by_loop(values, index, 3), expected)
    order = random.permutation(3000)
    assert_array_equal(tally.scatter(values[order], index[order], exact=True), expected)
    assert_array_equal(tally.Plan(index[order]).scatter(values[order], exact=True), expected)
    assert_array_equal(tally.segment_reduce(values, np.searchsorted(index, range(4)), exact=True), expected)
    assert_array_equal(tally.reduce(values[index == 0], 0, exact=True), expected[0])
    assert tally.reduce(values, exact=True) == true_sum(values.ravel())


def test_sources_and_weights():
    x, weights = small((9, 4)), small(200)
    index, sources = random.integers(5, size=200), random.integers(9, size=200, dtype="i4")
    same(tally.scatter(x, index, 5, sources=sources), by_loop(x[sources], index, 5))
    expected = by_loop(x[sources] * weights[:, None], index, 5)
    same(tally.scatter(x, index, sources=sources, weights=weights, exact=True), expected)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    raw = np.zeros(array.nbytes + 1, "u1")[1:].view(array.dtype).reshape(array.shape)
    raw[...] = array
    return raw


def field(array):
    records = np.zeros(array.shape, [("value", array.dtype), ("flag", "u1")])
    records["value"] = array
    return records["value"]


WRITABLE_LAYOUTS = {
    "fortran": np.asfortranarray,
    "gaps": lambda array: np.repeat(array, 2, axis=0)[::2],
    "inner gaps": lambda array: np.concatenate([array, array], axis=-1)[..., : array.shape[-1]],
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": unaligned,
    "field": field,
}
LAYOUTS = {**WRITABLE_LAYOUTS, "read-only": read_only, "broadcast": lambda a: np.broadcast_to(a[:1], a.shape)}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("row", [(), (4,), (2, 3)])
def test_inputs_of_any_layout(layout, row):
    values, index = LAYOUTS[layout](small((40, *row))), LAYOUTS[layout](random.integers(5, size=40))
    plain = np.array(values, "f4")
    same(tally.scatter(values, index, 5), by_loop(plain, index, 5))
    same(tally.scatter(values, index, op="argmax"), by_loop(plain, index, index.max() + 1, "argmax"))
    same(tally.Plan(index, 5).scatter(values), by_loop(plain, index, 5))
    same(tally.segment_reduce(values, [0, 40]), plain.sum(0, keepdims=True))
    same(tally.reduce(values, 0), plain.sum(0))
    assert tally.reduce(values) == plain.sum()
    assert_array_equal(tally.gather(values, index), plain[index])
    assert_array_equal(tally.argsort(index), np.argsort(index, kind="stable"))


@pytest.mark.parametrize("layout", WRITABLE_LAYOUTS)
def test_outputs_of_any_layout(layout):
    values, index, start = small((40, 2, 3)), random.integers(5, size=40), small((5, 2, 3))
    out = LAYOUTS[layout](start.copy())
    tally.scatter(values, index, out=out)
    tally.Plan(index, 5).scatter(values, out=out)
    assert_array_equal(out, start + 2 * by_loop(values, index, 5))
    keys, rows = LAYOUTS[layout](index.copy()), LAYOUTS[layout](values.copy())
    tally.sort(keys, rows, stable=True)
    assert_array_equal(keys, np.sort(index))
    assert_array_equal(rows, values[np.argsort(index, kind="stable")])


@pytest.mark.parametrize("layout", ["fortran", "gaps", "inner gaps", "read-only", "broadcast"])
def test_nothing_is_copied(layout):
    values, index = LAYOUTS[layout](small((100_000, 4))), LAYOUTS[layout](random.integers(5, size=100_000))
    tracemalloc.start()
    tally.scatter(values, index, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), (1, 2), ()])
def test_reduce_along_axes(axis):
    for values in (small((3, 4, 5)), small((5, 3, 4)).transpose(1, 2, 0), small((2, 3, 2, 2, 3, 2)), small((2, 0, 3))):
        same(tally.reduce(values, axis), values.sum(axis))
    same(tally.reduce(values, axis, op="max"), values.max(axis, initial=-np.inf))
    assert type(tally.reduce(np.float32(3))) is np.float32


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i4", "i8", "u4", "u8", ">u8"])
@pytest.mark.parametrize("descending", [False, True])
def test_sorts(dtype, descending):
    numbers = random.integers(-50, 50, size=3000)
    keys = numbers.astype(dtype)
    ranks = np.unique(keys, return_inverse=True)[1]
    order = np.argsort(-ranks if descending else ranks, kind="stable")
    assert_array_equal(tally.argsort(keys, descending=descending), order)
    for extra in (small((3000, 3)), numbers.astype("i2"), numbers.astype(str)):
        sorted_keys, positions, moved = keys.copy(), np.arange(3000), extra.copy()
        tally.sort(sorted_keys, positions, moved, stable=True, descending=descending)
        assert_array_equal(sorted_keys, keys[order])
        assert_array_equal(positions, order)
        assert_array_equal(moved, extra[order])
    tally.sort(keys, descending=descending)
    assert_array_equal(keys, sorted_keys)


def test_a_plan_keeps_its_own_index_and_can_be_pickled():
    index = random.integers(7, size=500)
    plan, before = tally.Plan(index), index.copy()
    index[:] = 0
    for values in (small(500), small((500, 5)), small((500, 2), "i8"), small(500, "f2"), small((500, 5))):
        same(plan.scatter(values), by_loop(values, before, 7))
    same(pickle.loads(pickle.dumps(plan)).scatter(values), by_loop(values, before, 7))


class Foreign:
    """An array that has DLPack and nothing else. The class is its own namespace."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __array_namespace__(self):
        return Foreign

    @staticmethod
    def from_dlpack(array):
        return Foreign(np.from_dlpack(array))


def test_any_array_with_dlpack():
    result = tally.scatter(Foreign(np.array([1.0, 2.0, 4.0])), Foreign(np.array([1, 0, 1])))
    assert isinstance(result, Foreign)
    assert result.array.tolist() == [2, 5]


ONES, INDEX = np.ones(3), np.array([0, 1, 0])


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (IndexError, r"index\[1\] is 7, .* 2 rows", lambda: tally.scatter(ONES, [0, 7, 9], 2)),
        (IndexError, r"index\[2\] is -1", lambda: tally.scatter(ONES, np.int32([0, 1, -1]))),
        (IndexError, r"index\[0\] is 0, .* 0 rows", lambda: tally.scatter(ONES, INDEX, 0)),
        (IndexError, r"index\[0\] is 3", lambda: tally.gather(ONES, [3])),
        (IndexError, r"index\[1\] is 1", lambda: tally.Plan(INDEX, 1)),
        (IndexError, r"sources\[2\] is 3", lambda: tally.scatter(ONES, INDEX, sources=[0, 1, 3])),
        (IndexError, "axis 1", lambda: tally.reduce(ONES, 1)),
        (TypeError, "float64", lambda: tally.scatter(ONES, ONES)),
        (TypeError, "bool", lambda: tally.gather(ONES, ONES > 0)),
        (TypeError, "str", lambda: tally.scatter(["a", "b", "c"], INDEX)),
        (TypeError, "object", lambda: tally.reduce(None)),
        (TypeError, "complex128", lambda: tally.scatter(ONES * 1j, INDEX, op="min")),
        (TypeError, "complex128", lambda: tally.argsort(ONES * 1j)),
        (TypeError, "weights has dtype complex", lambda: tally.scatter(ONES, INDEX, sources=INDEX, weights=ONES * 1j)),
        (TypeError, "2.5", lambda: tally.scatter(ONES, INDEX, 2.5)),
        (TypeError, "float32, which does not hold float64", lambda: tally.scatter(ONES, INDEX, out=np.ones(2, "f4"))),
        (TypeError, "list", lambda: tally.scatter(ONES, INDEX, out=[0, 0])),
        (TypeError, "list", lambda: tally.sort([2, 1])),
        (TypeError, "masked", lambda: tally.reduce(np.ma.masked_equal(INDEX, 1))),
        (ValueError, "'total'", lambda: tally.scatter(ONES, INDEX, op="total")),
        (ValueError, "-4", lambda: tally.scatter(ONES, INDEX, -4)),
        (ValueError, r"\(3,\), but index has length 2", lambda: tally.scatter(ONES, [0, 1])),
        (ValueError, r"\(1, 3\)", lambda: tally.scatter(ONES, [INDEX])),
        (ValueError, r"shape \(\)", lambda: tally.scatter(np.float64(1), INDEX)),
        (ValueError, r"\(2, 2\)", lambda: tally.scatter(ONES, INDEX, out=np.ones((2, 2)))),
        (ValueError, "read-only", lambda: tally.scatter(ONES, INDEX, out=read_only(ONES))),
        (ValueError, "read-only", lambda: tally.sort(read_only(ONES))),
        (ValueError, "overlaps", lambda: tally.scatter(ONES, INDEX, out=ONES)),
        (ValueError, "is 1; offsets must ascend", lambda: tally.segment_reduce(ONES, [0, 2, 1])),
        (ValueError, "is 4; offsets must ascend", lambda: tally.segment_reduce(ONES, [0, 4], check=True)),
        (ValueError, "is 4; offsets must ascend", lambda: tally.segment_reduce([], [0, 4])),
        (ValueError, r"\(2,\), but keys has length 3", lambda: tally.sort(ONES.copy(), np.ones(2))),
        (ValueError, r"\(2,\), but the plan's index", lambda: tally.Plan(INDEX).scatter(np.ones(2))),
        (ValueError, "twice", lambda: tally.reduce(ONES, (0, -1))),
        (ValueError, "need sources", lambda: tally.scatter(ONES, INDEX, weights=ONES)),
    ],
)
def test_bad_input_names_its_fault(error, message, call):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("dtype", ["i4", "i8"])
@pytest.mark.parametrize("bins", [1, 300, 3_000_000, 9_000_000])
@pytest.mark.parametrize("ascending", [False, True])
def test_one_bad_index_is_found_wherever_it_lies(dtype, bins, ascending):
    count = 1_000_003
    good = np.random.default_rng(1).integers(bins, size=count).astype(dtype)
    if ascending:
        good.sort()
    values, out = np.ones(count, "f4"), np.full(bins, 7, "f4")
    assert np.array_equal(tally.scatter(values, good, bins), np.bincount(good, minlength=bins))
    for place, bad in [(0, -1), (700_001, bins), (count - 1, np.iinfo(dtype).min), (4096, np.iinfo(dtype).max)]:
        index = good.copy()
        index[place] = bad
        for arguments in ({"bins": bins}, {"bins": bins, "op": "max"}, {"out": out}):
            with pytest.raises(IndexError, match=rf"index\[{place}\] is {bad},"):
                tally.scatter(values, index, **arguments)
    assert (out == 7).all()


@pytest.mark.parametrize("count", [1, 85, 86, 255, 256])
@pytest.mark.parametrize("row", [(), (3,)])
def test_few_terms_are_added_or_refused_like_many(count, row):
    random = np.random.default_rng(count)
    values, index = random.integers(9, size=(count, *row)).astype("f4"), random.integers(5, size=count)
    expected, out = by_loop(values, index, 5), np.ones((5, *row), "f4", order="F")
    assert np.array_equal(tally.scatter(values, index, 5), expected)
    assert np.array_equal(tally.scatter(values, index, out=out), expected + 1)
    index[-1] = 5
    with pytest.raises(IndexError):
        tally.scatter(values, index, out=out)
    assert np.array_equal(out, expected + 1)
    assert np.array_equal(tally.scatter(values, index, 5, check=False), by_loop(values, index, 5))


def test_a_bad_index_leaves_the_output_untouched():
    index, out = np.zeros(100_000, "i8"), np.ones(2)
    index[[70_000, 90_000]] = 2**40, 5
    with pytest.raises(IndexError, match=rf"index\[70000\] is {2**40}"):
        tally.scatter(np.ones(100_000), index, out=out)
    assert out.tolist() == [1, 1]


def test_a_plan_gives_the_same_bits_in_any_layout():
    values, plan = wild(random, 100_000, "f4"), tally.Plan(random.integers(50, size=100_000))
    sums = plan.scatter(values)
    assert_array_equal(plan.scatter(values[::-1].copy()[::-1]), sums)
    assert_array_equal(plan.scatter(values, out=np.zeros(50, "f4")[::-1]), sums)


def test_a_mean_is_rounded_to_the_type_of_out():
    assert tally.scatter(np.float16([1, 2, 2]), [0, 0, 0], out=np.ones(1), op="mean").tolist() == [5 / 3]


def test_flags_may_be_any_truth_values():
    keys = np.array([1.0, 2.0])
    tally.sort(keys, stable=1, descending=np.True_)
    assert (keys.tolist(), tally.argsort(keys, descending=0).tolist()) == ([2, 1], [1, 0])
    assert tally.reduce(keys, exact=np.True_) == 3
    assert tally.Plan([-1, 0], check=0).scatter(keys, exact=1).tolist() == [1]
    assert tally.scatter([1.0, 2.0], [-1, 1], check=np.False_).tolist() == [0, 2]
