"""tally.jax beside jax.ops.segment_sum."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import need, true_sum, wild

import tally

jax = need("jax")
jnp = jax.numpy
segment_sum = need("tally.jax").segment_sum
random = np.random.default_rng(1)
DATA, IDS = random.integers(9, size=(3, 20, 2, 2)).astype("f4"), random.integers(-1, 6, size=(3, 20), dtype="i4")


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int32", "uint8", "complex64"])
def test_types(dtype):
    data = jnp.asarray(DATA[0], dtype)
    found, expected = segment_sum(data, IDS[0]), jax.ops.segment_sum(data, IDS[0])
    assert found.dtype == expected.dtype
    assert_array_equal(found, expected)


@pytest.mark.parametrize("mode", [None, "clip"])
def test_under_jit_with_ids_out_of_range(mode):
    compiled = jax.jit(partial(segment_sum, num_segments=4, mode=mode))
    assert "tally_segment_sum" in compiled.lower(DATA[0], IDS[0]).as_text()
    assert_array_equal(compiled(DATA[0], IDS[0]), jax.ops.segment_sum(DATA[0], IDS[0], 4, mode=mode))


@pytest.mark.parametrize("axes", [(0, None), (None, 0), (0, 0)])
def test_vmap_and_its_gradient(axes):
    data, ids = (array if axis == 0 else array[0] for array, axis in zip((DATA, IDS), axes, strict=True))

    def results(function):
        batched = jax.vmap(partial(function, num_segments=4), axes)
        return jax.jit(lambda x: (batched(x, ids), jax.grad(lambda y: (batched(y, ids) ** 2).sum())(x)))(data)

    for found, expected in zip(results(segment_sum), results(jax.ops.segment_sum), strict=True):
        assert_array_equal(found, expected)


def test_second_derivatives():
    def hessian(function):
        return jax.jit(jax.hessian(lambda x: (function(x, IDS[0], 4) ** 3).sum()))(DATA[0, :, 0, 0])

    assert_allclose(hessian(segment_sum), hessian(jax.ops.segment_sum))


def test_exact_keeps_subnormals():
    data, ids = wild(random, 2000, "f4"), np.arange(2000, dtype="i4") % 2
    data[1::2] = 1e-44
    assert_array_equal(segment_sum(data, ids, 2, exact=True), [true_sum(data[::2]), true_sum(data[1::2])])


def test_empty_and_bad_input():
    assert segment_sum(jnp.zeros((0, 3)), jnp.zeros(0, int), 2).tolist() == [[0, 0, 0]] * 2
    with pytest.raises(TypeError, match="float32"):
        segment_sum(DATA[0], DATA[0, :, 0, 0])
    with pytest.raises(ValueError, match=r"\(3,\)"):
        segment_sum(DATA[0], IDS[:, 0])


def test_the_plain_calls_return_jax_arrays():
    result = tally.scatter(jnp.array([1.0, 2.0, 4.0]), jnp.array([1, 0, 1]))
    assert isinstance(result, jax.Array)
    assert result.tolist() == [2, 5]


def test_one_number_serves_every_id():
    assert segment_sum(2.0, jnp.array([1, 0, 1]), 2).tolist() == [2, 4]


def test_a_result_that_jax_would_narrow_is_refused():
    assert tally.reduce(jnp.array([7, 5], "u4"), op="max") == 7
    with pytest.raises(ValueError, match="holds 4294967295"):
        tally.reduce(jnp.array([2**32 - 1, 5], "u4"), op="max")
