"""The calls, on the arrays of any one library and without gradients.

Each tries the arrays as they are. The extension raises BufferError for a layout that the kernels cannot address, and
NotImplementedError for types that they were not compiled for; only then is anything copied.
"""

import math
from collections.abc import Sequence
from typing import Any

from tally import _arguments as arguments
from tally import _host
from tally._arguments import POSITIONS, converted, indices, packed, require_axis, require_rows, terms
from tally._library import NARROW, Array, Library

MOST_GRID_AXES = 5
KEY_TYPES = ("float16", "bfloat16", "float32", "float64", "int32", "int64", "uint32", "uint64")


def count_bins(library: Library, index: Array, check: bool, limit: int = -1) -> int:
    core, queue = library.place(index)
    try:
        return int(core.count_bins(library.export(index), limit, check, queue))
    except BufferError:
        return int(core.count_bins(library.export(packed(library, index)), limit, check, queue))


def _combine(
    library: Library, call: Any, out: Array, inputs: tuple[Array, Array, Array, Array], settings: tuple[Any, ...]
) -> None:
    """Calls the extension with the values, the index, the sources and the weights, and then the settings."""
    export = library.export
    values, index, sources, weights = inputs
    extremes = library.empty(values, out.shape, values.dtype) if settings[0] in POSITIONS else None
    try:
        if sources is None and extremes is None:
            call(export(out), export(values), export(index), None, None, None, *settings)
        else:
            call(export(out), *map(export, inputs), export(extremes), *settings)
    except BufferError as unfit:
        if str(unfit) == "out":
            staged = library.copy(out, library.dtypes[library.name(out.dtype)])
            _combine(library, call, staged, inputs, settings)
            out[...] = staged
            return
        place = {"values": 0, "index": 1, "offsets": 1, "sources": 2, "weights": 3}[str(unfit)]
        copies = (*inputs[:place], packed(library, inputs[place]), *inputs[place + 1 :])
        _combine(library, call, out, copies, settings)
    except NotImplementedError as unsupported:
        if values.dtype == out.dtype or extremes is not None:
            raise TypeError(f"tally: {unsupported}") from None
        wider = library.dtypes[library.name(out.dtype)]
        weights = None if weights is None else arguments.factors(library, weights, wider)
        _combine(library, call, out, (library.copy(values, wider), index, sources, weights), settings)


def _edges(library: Library, values: Array, index: Array, sources: Array, weights: Array) -> tuple[Array, ...]:
    """The values, index, sources and weights of a fused gather, with the types that the kernels pair."""
    require_axis(values, "values")
    sources = indices(library, sources, "sources")
    require_rows(sources, "sources", index.shape[0], "index")
    if sources.dtype != index.dtype:
        index, sources = (converted(library, array, library.dtypes["int64"]) for array in (index, sources))
    if weights is not None:
        require_rows(weights, "weights", index.shape[0], "index")
        weights = arguments.factors(library, weights, values.dtype)
    return values, index, sources, weights


def scatter(
    library: Library,
    values: Array,
    index: Array,
    bins: int | None,
    op: str,
    out: Array,
    exact: bool,
    check: bool | None,
    sources: Array = None,
    weights: Array = None,
) -> Array:
    values = terms(library, values, op)
    index = indices(library, index, "index")
    if sources is None:
        require_rows(values, "values", index.shape[0], "index")
    else:
        values, index, sources, weights = _edges(library, values, index, sources, weights)
    core, queue = library.place(values)
    checks = core is _host if check is None else bool(check)
    if bins is None and out is None:
        bins = count_bins(library, index, check is None or bool(check))
        checks = checks and sources is not None
    elif bins is None:
        bins = out.shape[0] if out.ndim else 0

    shape = (bins, *values.shape[1:])
    dtype = library.dtypes["int64"] if op in POSITIONS else values.dtype
    if out is not None:
        arguments.require_output(library, out, shape, dtype)
        dtype = library.dtypes[library.name(out.dtype)] if op == "mean" else dtype
    fresh = out is None or op == "mean" or op in POSITIONS
    target = library.empty(values, shape, dtype) if fresh else out
    _combine(library, core.scatter, target, (values, index, sources, weights), (op, fresh, bool(exact), checks, queue))
    if out is None or target is out:
        return target
    out[...] = target
    return out


def segment_reduce(library: Library, values: Array, offsets: Array, op: str, exact: bool, check: bool) -> Array:
    values = terms(library, values, op)
    offsets = indices(library, offsets, "offsets")
    require_axis(values, "values")
    core, queue = library.place(values)
    shape = (max(offsets.shape[0] - 1, 0), *values.shape[1:])
    out = library.empty(values, shape, library.dtypes["int64"] if op in POSITIONS else values.dtype)
    check = check or (core is _host and 0 in values.shape)  # a host's kernel checks for itself, if it runs
    _combine(
        library, core.segment_reduce, out, (values, offsets, None, None), (op, True, bool(exact), bool(check), queue)
    )
    return out


def gather(library: Library, values: Array, index: Array, check: bool | None) -> Array:
    if values.dtype not in library.summable:
        wide = terms(library, values, "sum")
        return library.copy(gather(library, wide, index, check), values.dtype)
    index = indices(library, index, "index")
    require_axis(values, "values")
    core, queue = library.place(values)
    checks = core is _host if check is None else bool(check)
    out = library.empty(values, (index.shape[0], *values.shape[1:]), values.dtype)
    export = library.export
    try:
        core.gather(export(out), export(values), export(index), checks, queue)
    except BufferError:
        core.gather(export(out), export(packed(library, values)), export(packed(library, index)), checks, queue)
    return out


def _reduce_as_stored(library: Library, values: Array, axes: Sequence[int], op: str, exact: bool) -> Array:
    """Reads the axes in their order in memory, so that a transposed array needs no copy."""
    strides = library.strides(values)
    order = sorted(range(values.ndim), key=lambda axis: -strides[axis])
    kept = [axis for axis in order if axis not in axes]
    keep = sum(1 << order.index(axis) for axis in kept)
    stored = library.permute(values, order)
    out = library.empty(values, [values.shape[axis] for axis in kept], values.dtype)
    core, queue = library.place(values)
    try:
        core.reduce(library.export(out), library.export(stored), keep, op, exact, queue)
    except BufferError:
        core.reduce(library.export(out), library.export(packed(library, stored)), keep, op, exact, queue)
    if kept == sorted(kept):
        return out
    return packed(library, library.permute(out, [kept.index(axis) for axis in sorted(kept)]))


def reduce(library: Library, values: Array, axes: Sequence[int], op: str, exact: bool) -> Array:
    values = terms(library, values, op)
    if values.ndim <= MOST_GRID_AXES and op not in POSITIONS:
        try:
            return _reduce_as_stored(library, values, axes, op, exact)
        except NotImplementedError:
            pass
    kept = [axis for axis in range(values.ndim) if axis not in axes]
    shape = [values.shape[axis] for axis in kept]
    length = math.prod(values.shape[axis] for axis in axes)
    rows = library.permute(values, [*axes, *kept]).reshape(length, math.prod(shape))
    result = segment_reduce(library, rows, library.arange(values, 2) * length, op, exact, False)
    return packed(library, result.reshape(shape))  # autograd lets nobody change a view that a function returned


def apply_plan(
    library: Library, plans: dict[Any, object], index: Array, bins: int, values: Array, out: Array, exact: bool
) -> Array:
    """`plans` holds a plan for each type and strategy that has been used with this index."""
    values = terms(library, values, "sum")
    require_rows(values, "values", index.shape[0], "the plan's index")
    shape = (bins, *values.shape[1:])
    if out is not None:
        arguments.require_output(library, out, shape, values.dtype)
    target = library.empty(values, shape, values.dtype) if out is None else out
    core, queue = library.place(values)
    key = (values.dtype, target.dtype, exact)
    plan = plans.get(key) or plans.setdefault(key, core.new_plan())
    export = library.export
    try:
        core.apply_plan(plan, export(target), export(values), export(index), out is None, exact, queue)
    except BufferError as unfit:
        if str(unfit) != "out":
            return apply_plan(library, plans, index, bins, packed(library, values), out, exact)
        staged = library.copy(out, library.dtypes[library.name(out.dtype)])
        out[...] = apply_plan(library, plans, index, bins, values, staged, exact)
    except NotImplementedError:
        return scatter(library, values, index, bins, "sum", out, True, False)  # exact, so that its bits repeat too
    return target


def _sortable(library: Library, keys: Array) -> Array:
    """A packed copy, in a type that the sorts take and that keeps the order."""
    name = library.name(keys.dtype)
    if name not in KEY_TYPES and name not in NARROW:
        raise TypeError(f"keys has dtype {name}; it must hold integers or real floats")
    copy = library.copy(keys, library.dtypes.get(name, library.dtypes["float32" if "float" in name else "int64"]))
    return copy ^ -(2**63) if name == "uint64" else copy


def _require_keys(keys: Array) -> None:
    if keys.ndim != 1:
        raise ValueError(f"keys has shape {tuple(keys.shape)}; it must have one axis")


def _is_key_type(library: Library, keys: Array) -> bool:
    return library.name(keys.dtype) in KEY_TYPES


def argsort(library: Library, keys: Array, descending: bool) -> Array:
    _require_keys(keys)
    keys = keys if _is_key_type(library, keys) else _sortable(library, keys)
    core, queue = library.place(keys)
    order = library.empty(keys, keys.shape, library.dtypes["int64"])
    try:
        core.argsort(library.export(order), library.export(keys), descending, queue)
    except BufferError:
        core.argsort(library.export(order), library.export(_sortable(library, keys)), descending, queue)
    return order


def sort(library: Library, keys: Array, arrays: Sequence[Array], stable: bool, descending: bool) -> None:
    _require_keys(keys)
    arguments.require_writable(library, keys, "keys")
    for number, array in enumerate(arrays):
        require_rows(array, f"arrays[{number}]", keys.shape[0], "keys")
        arguments.require_writable(library, array, f"arrays[{number}]")
    if _is_key_type(library, keys):
        core, queue = library.place(keys)
        try:
            core.sort(library.export(keys), [library.export(array) for array in arrays], stable, descending, queue)
            return
        except BufferError:
            pass
    order = argsort(library, keys, descending)
    for array, ordered in [(array, array[order]) for array in (keys, *arrays)]:
        array[...] = ordered
