"""The public calls. Each hands a tensor to tally._torch, and any other array to tally._calls."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from numpy import empty, ndarray, zeros

from tally import _arguments as arguments
from tally import _calls, _host
from tally._library import Array
from tally._numpy import NUMPY, library_of, unchanged

Values = TypeVar("Values")


def _torch_front(array: Array) -> Any:
    """tally._torch if this is a tensor, and otherwise None. It never imports PyTorch."""
    if "torch" not in sys.modules or not isinstance(array, sys.modules["torch"].Tensor):
        return None
    import tally._torch.front

    return tally._torch.front


def _in_place(take: Callable[[Array, str], Array], array: Array, name: str) -> Array:
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"{name} is a {type(array).__name__}; it is written in place, so it must be an array")
    return take(array, name)


def _try_add(values: Array, index: Array, bins: Any, out: Array, exact: bool, check: bool) -> Array:
    """The commonest call on NumPy's arrays by the shortest way. It returns None for any other."""
    if out is not None:
        suits = type(out) is ndarray and bins is None
        return out if suits and _host.try_scatter_add(out, values, index, False, False, exact, check, None) else None
    if bins is None and index.ndim == 1 and index.dtype in NUMPY.indices and values.dtype in NUMPY.summable:
        bins, check = _calls.count_bins(NUMPY, index, check), False
    if type(bins) is not int or bins <= 0:
        return None
    # The system's zero pages cost nothing until they are touched, but a dense output is cleared sooner by all threads.
    sparse = bins >= index.size
    out = (zeros if sparse else empty)((bins, *values.shape[1:]), values.dtype)
    return out if _host.try_scatter_add(out, values, index, True, sparse, exact, check, None) else None


def scatter(
    values: Values,
    index: Array,
    bins: int | None = None,
    *,
    op: str = "sum",
    out: Values | None = None,
    exact: bool = False,
    check: bool | None = None,
    sources: Array = None,
    weights: Array = None,
) -> Values:
    """Combines each row values[i] into row index[i] of the result.

    Args:
        values: An array of at least one axis. The result is the same kind of array, on the same device.
        index: One integer for each row.
        bins: The rows of the result. The default is those of `out`, or else index.max() + 1, for which a GPU waits.
        op: "sum", "mean", "prod", "min", "max", "argmin" or "argmax". An empty bin holds the operation's identity;
            its mean is 0 and its position -1.
        out: An array to combine into, which is returned. A mean or a position overwrites it.
        exact: Gives the true sum, rounded once: the same bits in any order, with any threads, on any device.
        check: True raises IndexError for an index out of range, and False drops its row. The default is True on the
            CPU, and False on a GPU, which would have to wait.
        sources: For a sum, takes values[sources[i]] in the place of values[i], with no temporary array.
        weights: With `sources`, multiplies term i by the real number weights[i].
    """
    if op != "sum":
        op = arguments.operation(op)
    if sources is not None or weights is not None:
        if sources is None or op != "sum":
            raise ValueError("weights need sources" if sources is None else f"op is {op!r}; sources need a sum")
    elif op == "sum" and type(values) is type(index) is ndarray:
        added = _try_add(values, index, bins, out, bool(exact), check is None or bool(check))
        if added is not None:
            return added  # type: ignore[no-any-return]
    if front := _torch_front(values):
        return cast(Values, front.scatter(values, index, bins, op, out, exact, check, sources, weights))
    library, take, give = library_of(values)
    bins = bins if bins is None else arguments.count(bins, "bins")
    rows, target = take(values, "values"), None if out is None else _in_place(take, out, "out")
    sources = None if sources is None else take(sources, "sources")
    if weights is not None:
        weights = take(weights, "weights")
        dtype = library.promote(*(arguments.term_type(library, array.dtype, op) for array in (rows, weights)))
        rows = arguments.converted(library, rows, dtype)
    result = _calls.scatter(library, rows, take(index, "index"), bins, op, target, exact, check, sources, weights)
    return cast(Values, give(result)) if out is None else out


def segment_reduce(
    values: Values, offsets: Array, *, op: str = "sum", exact: bool = False, check: bool = False
) -> Values:
    """Combines values[offsets[s]:offsets[s + 1]] into row s of the result. `op` and `exact` are those of scatter.

    Offsets that descend or pass the rows raise ValueError on the CPU. On a GPU they do so only with `check`, which
    waits; without it the result is unspecified, but nothing outside the arrays is touched.
    """
    op = arguments.operation(op)
    if front := _torch_front(values):
        return cast(Values, front.segment_reduce(values, offsets, op, exact, check))
    library, take, give = library_of(values)
    result = _calls.segment_reduce(library, take(values, "values"), take(offsets, "offsets"), op, exact, check)
    return cast(Values, give(result))


def gather(values: Values, index: Array, *, check: bool | None = None) -> Values:
    """Returns the rows values[index[i]]. `check` is that of scatter; a row that it lets pass is zero."""
    if front := _torch_front(values):
        return cast(Values, front.gather(values, index, check))
    library, take, give = library_of(values)
    return cast(Values, give(_calls.gather(library, take(values, "values"), take(index, "index"), check)))


def reduce(values: Array, axis: int | Sequence[int] | None = None, *, op: str = "sum", exact: bool = False) -> Any:
    """Combines the values along one axis, several or all. `op` and `exact` are those of scatter.

    A position counts the elements of the reduced axes in C order. With no axis left, NumPy gets a scalar.
    """
    op, exact = arguments.operation(op), bool(exact)
    if front := _torch_front(values):
        return front.reduce(values, arguments.axes(axis, values.ndim), op, exact)
    library, take, give = library_of(values)
    values = take(values, "values")
    result = _calls.reduce(library, values, arguments.axes(axis, values.ndim), op, exact)
    return result[()] if library is NUMPY and give is unchanged and result.ndim == 0 else give(result)


def sort(keys: Array, *arrays: Array, stable: bool = False, descending: bool = False) -> None:
    """Sorts `keys` in place, and moves the rows of each array with them. NaN goes last in either direction."""
    stable, descending = bool(stable), bool(descending)
    if front := _torch_front(keys):
        front.sort(keys, arrays, stable, descending)
        return
    library, take, _ = library_of(keys)
    keys = _in_place(take, keys, "keys")
    payloads = [_in_place(take, array, "an array") for array in arrays]
    _calls.sort(library, keys, payloads, stable, descending)


def argsort(keys: Values, *, descending: bool = False) -> Values:
    """Returns the int64 positions that sort `keys`. Equal keys keep their order."""
    descending = bool(descending)
    if front := _torch_front(keys):
        return cast(Values, front.argsort(keys, descending))
    library, take, give = library_of(keys)
    return cast(Values, give(_calls.argsort(library, take(keys, "keys"), descending)))


class Plan:
    """Sums by an index that stays the same from call to call, in an order that makes the bits repeat.

    It copies and checks the index. The first call with each dtype, exact or not, sorts it. `bins` and `check` are
    those of scatter, except that a GPU checks by default too.
    """

    def __init__(self, index: Array, bins: int | None = None, *, check: bool = True) -> None:
        front = _torch_front(index)
        library, take, _ = (front.TORCH, unchanged, unchanged) if front else library_of(index)
        index = arguments.packed(library, arguments.indices(library, take(index, "index"), "index"))
        if bins is None:
            bins = _calls.count_bins(library, index, bool(check))
        elif check:
            _calls.count_bins(library, index, True, arguments.count(bins, "bins"))
        self.bins = arguments.count(bins, "bins")
        self._index = index
        self._plans: dict[Any, object] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_plans": {}}

    def scatter(self, values: Values, *, out: Values | None = None, exact: bool = False) -> Values:
        """As tally.scatter(values, index, bins, out=out, exact=exact)."""
        exact = bool(exact)
        if front := _torch_front(values):
            return cast(Values, front.apply_plan(self._plans, self._index, self.bins, values, out, exact))
        library, take, give = library_of(values)
        index, target = take(self._index, "the plan's index"), None if out is None else _in_place(take, out, "out")
        result = _calls.apply_plan(library, self._plans, index, self.bins, take(values, "values"), target, exact)
        return cast(Values, give(result)) if out is None else out
