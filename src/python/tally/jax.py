"""jax.ops.segment_sum on tally's kernels, through XLA's foreign function interface."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_batching import custom_vmap

from tally import _arguments as arguments
from tally import _host
from tally._library import INDICES, INEXACT, backends, gpu_core

__all__ = ["segment_sum"]

if not hasattr(_host, "xla_segment_sum"):
    raise ImportError("this tally was built without jaxlib's headers; install JAX, then build tally again")
jax.ffi.register_ffi_target("tally_segment_sum", _host.xla_segment_sum, platform="cpu")
for _space in backends()[1:]:
    _platform = "CUDA" if _space == "Cuda" else "ROCM"
    jax.ffi.register_ffi_target("tally_segment_sum", gpu_core().xla_segment_sum, platform=_platform)


@functools.lru_cache(maxsize=256)
def _row_sum(bins: int, exact: bool) -> Callable[[jax.Array, jax.Array], jax.Array]:
    """The sum of a matrix's rows by their ids, with its rules for batches and derivatives."""

    def call(rows: jax.Array, ids: jax.Array) -> jax.Array:
        result = jax.ShapeDtypeStruct((bins, rows.shape[1]), rows.dtype)
        if rows.size == 0 or bins == 0:
            return jnp.zeros(result.shape, result.dtype)
        return jax.ffi.ffi_call("tally_segment_sum", result)(rows, ids[:, None], exact=exact)

    def batch(size: int, batched: list[bool], rows: jax.Array, ids: jax.Array) -> tuple[jax.Array, bool]:
        """One call serves the whole batch: as more columns if the ids are shared, and otherwise as more bins."""
        count, width = rows.shape[-2:]
        if not batched[1]:
            sums = _row_sum(bins, exact)(jnp.moveaxis(rows, 0, 1).reshape(count, size * width), ids)
            return jnp.moveaxis(sums.reshape(bins, size, width), 1, 0), True
        if size * bins > jnp.iinfo(ids.dtype).max:
            return jax.lax.map(lambda i: total(rows[i] if batched[0] else rows, ids[i]), jnp.arange(size)), True
        ids = jnp.where((ids >= 0) & (ids < bins), ids + bins * jnp.arange(size, dtype=ids.dtype)[:, None], -1)
        rows = jnp.broadcast_to(rows, (size, count, width)).reshape(size * count, width)
        return _row_sum(size * bins, exact)(rows, ids.reshape(-1)).reshape(size, bins, width), True

    def tangent(primals: tuple[Any, Any], tangents: tuple[Any, Any]) -> tuple[jax.Array, jax.Array]:
        """JAX can transpose its own sum, which gives the gradient as a gather."""
        return total(*primals), jax.ops.segment_sum(tangents[0], primals[1], bins)

    batchable = custom_vmap(call)
    batchable.def_vmap(batch)
    total: Any = jax.custom_jvp(lambda rows, ids: batchable(rows, ids))
    total.defjvp(tangent)
    return jax.jit(total)  # type: ignore[no-any-return]


def segment_sum(
    data: Any,
    segment_ids: Any,
    num_segments: int | None = None,
    indices_are_sorted: bool = False,
    unique_indices: bool = False,
    bucket_size: int | None = None,
    mode: Any = None,
    *,
    exact: bool = False,
) -> jax.Array:
    """As jax.ops.segment_sum. With `exact`, each sum is the true one, rounded once.

    An id out of range is dropped, or with mode="clip" moved to the nearest segment. Under jit, `num_segments` must be
    given and static. `indices_are_sorted`, `unique_indices` and `bucket_size` are accepted and have no effect.
    """
    data, ids = jnp.asarray(data), jnp.asarray(segment_ids)
    if not jnp.issubdtype(ids.dtype, jnp.integer):
        raise TypeError(f"segment_ids has dtype {ids.dtype}; it must hold integers")
    if data.dtype.name not in INEXACT and not jnp.issubdtype(data.dtype, jnp.integer):
        raise TypeError(f"data has dtype {data.dtype}; it must hold integers, floats or complex numbers")
    data = jnp.broadcast_to(data, ids.shape) if data.ndim == 0 else data
    if ids.ndim != 1 or data.shape[:1] != ids.shape:
        raise ValueError(f"data has shape {data.shape} and segment_ids {ids.shape}; each row needs one id")
    if num_segments is None:
        num_segments = max(int(ids.max()) + 1, 0) if ids.size else 0
    bins = arguments.count(num_segments, "num_segments")

    ids = ids if ids.dtype.name in INDICES else ids.astype(int)
    if mode is not None and jax.lax.GatherScatterMode.from_any(mode) == jax.lax.GatherScatterMode.CLIP:
        ids = jnp.clip(ids, 0, bins - 1)
    rows = data.reshape(len(ids), math.prod(data.shape[1:]))
    if rows.dtype.name not in (*INDICES, *INEXACT):  # sums wrap, so a narrow or unsigned type keeps its low bits
        rows = rows.astype("int64" if rows.dtype.itemsize == 8 else "int32")
    return _row_sum(bins, bool(exact))(rows, ids).astype(data.dtype).reshape(bins, *data.shape[1:])
