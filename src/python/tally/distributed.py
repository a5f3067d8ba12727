"""Scatters and sorts over the ranks of an mpi4py communicator, each of which holds one stretch of the result.

Every rank must make each call. One that raises on any rank raises on all. Tensors get no gradients.
"""

import contextlib
from collections.abc import Iterator
from typing import Any, TypeVar, cast

import numpy as np
from mpi4py import MPI

from tally import _arguments as arguments
from tally import _calls
from tally._api import _in_place, _torch_front
from tally._library import Array, Library
from tally._network import Network
from tally._numpy import library_of, unchanged

__all__ = ["Exchange", "scatter", "sort"]

Values = TypeVar("Values")

_TYPES = ("float32", "float64", "int32", "int64")


@contextlib.contextmanager
def _together(comm: MPI.Intracomm) -> Iterator[None]:
    """For local work, so that no rank is left waiting for one that raised."""
    if not isinstance(comm, MPI.Intracomm):
        raise TypeError(f"comm is a {type(comm).__name__}; it must be an mpi4py intracommunicator")
    first = np.array([comm.size])
    try:
        yield
    except Exception:
        first[0] = comm.rank
        raise
    finally:
        comm.Allreduce(MPI.IN_PLACE, first, MPI.MIN)
    if first[0] < comm.size:
        raise RuntimeError(f"tally: the call failed on rank {first[0]}")


def _library_of(array: Array) -> tuple[Library, Any, Any]:
    front = _torch_front(array)
    return (front.TORCH, unchanged, unchanged) if front else library_of(array)


def _addressable(library: Library, array: Array, name: str, as_rows: bool = True) -> Array:
    """The array, or a packed copy where the kernels cannot address it."""
    arguments.require_axis(array, name)
    core = library.place(array)[0]
    if not core.is_addressable(library.export(array), as_rows):
        array = library.copy(array, library.dtypes.get(library.name(array.dtype), array.dtype))
        if not core.is_addressable(library.export(array), as_rows):
            raise TypeError(f"{name}, of dtype {array.dtype} and {array.ndim} axes, cannot be sent between ranks")
    return array


def _rows(library: Library, array: Array, name: str) -> Array:
    array = arguments.terms(library, array, "sum")
    if library.name(array.dtype) not in _TYPES:
        raise TypeError(f"{name} has dtype {library.name(array.dtype)}; an exchange takes {', '.join(_TYPES)}")
    return _addressable(library, array, name)


def _identity(op: str, dtype: str) -> float:
    if op == "sum":
        return 0
    if dtype.startswith("float"):
        return np.inf if op == "min" else -np.inf
    return np.iinfo(dtype).max if op == "min" else np.iinfo(dtype).min


class Exchange:
    """Finds once which ranks own the bins that `index` names, and then talks to those alone.

    Args:
        comm: Its ranks own the bins in rank order.
        index: This rank's global bin numbers. The other arrays must be on its device.
        my_bins: How many bins this rank owns, from `first_bin` on, of `bins` in all.
        check: True raises IndexError for a bin that no rank owns, and False drops its row.
        gpu_aware: Whether MPI takes a GPU's memory. Otherwise it is staged through the host.
    """

    def __init__(
        self, comm: MPI.Intracomm, index: Array, my_bins: int, *, check: bool = True, gpu_aware: bool = False
    ) -> None:
        with _together(comm):
            library, take, _ = _library_of(index)
            index = _addressable(library, arguments.indices(library, take(index, "index"), "index"), "index")
            self.my_bins = arguments.count(my_bins, "my_bins")
            self._core, queue = library.place(index)
        self._comm, self._updates = comm, index.shape[0]
        made = self._core.new_exchange(Network(comm, gpu_aware), library.export(index), self.my_bins, queue)
        self._plan: object = made[0]
        self.first_bin: int = made[1]
        self.bins: int = made[2]
        self._ghosts: int = made[3]
        with _together(comm):
            if check:
                _calls.count_bins(library, index, True, self.bins)

    @property
    def ghost_bins(self) -> Array:
        """The distinct bins of other ranks that `index` names, ascending, as a NumPy array."""
        return np.frombuffer(self._core.ghost_bins(self._plan), np.int64)

    def _place(self, library: Library, array: Array) -> Any:
        core, queue = library.place(array)
        if core is not self._core:
            raise ValueError("the array and the exchange's index are on different devices")
        return queue

    def scatter(self, values: Values, *, op: str = "sum", out: Values | None = None, exact: bool = False) -> Values:
        """Combines every rank's values[i] into bin index[i], and returns the rows of this rank's bins.

        `op` is "sum", "min" or "max". `out` and `exact` are those of tally.scatter; an exact sum has the same bits
        for any number of ranks.
        """
        with _together(self._comm):
            if op not in ("sum", "min", "max"):
                raise ValueError(f"op is {op!r}; an exchange takes sum, min or max")
            library, take, give = _library_of(values)
            rows = _rows(library, take(values, "values"), "values")
            given: Array = out if out is None else _in_place(take, out, "out")
            arguments.require_rows(rows, "values", self._updates, "index")
            shape = (self.my_bins, *rows.shape[1:])
            if given is None:
                target = library.empty(rows, shape, rows.dtype)
                target[...] = _identity(op, library.name(rows.dtype))
            else:
                arguments.require_output(library, given, shape, rows.dtype)
                target = _rows(library, given, "out")
                rows = arguments.converted(library, rows, target.dtype)
            queue = self._place(library, rows)
        self._core.apply_exchange(self._plan, library.export(target), library.export(rows), op, bool(exact), queue)
        if out is None:
            return cast(Values, give(target))
        if target is not given:
            given[...] = target
        library.mark_written(given)
        return out

    def gather(self, my_rows: Values) -> Values:
        """Returns the owner's row of each bin index[i]. A bin that no rank owns gives zeros."""
        return cast(Values, self._fetch(my_rows, each_update=True))

    def update_ghosts(self, my_rows: Values) -> Values:
        """Returns the owner's row of each of `ghost_bins`."""
        return cast(Values, self._fetch(my_rows, each_update=False))

    def _fetch(self, my_rows: Array, each_update: bool) -> Array:
        with _together(self._comm):
            library, take, give = _library_of(my_rows)
            given = take(my_rows, "my_rows")
            rows = _rows(library, given, "my_rows")
            out = library.empty(rows, (self._updates if each_update else self._ghosts, *rows.shape[1:]), rows.dtype)
            out[...] = 0
            queue = self._place(library, rows)
        self._core.reverse_exchange(self._plan, library.export(out), library.export(rows), each_update, queue)
        return give(arguments.converted(library, out, given.dtype))


def scatter(
    comm: MPI.Intracomm,
    values: Values,
    index: Array,
    my_bins: int,
    *,
    op: str = "sum",
    out: Values | None = None,
    exact: bool = False,
    check: bool = True,
    gpu_aware: bool = False,
) -> Values:
    """Exchange.scatter for an index that is used once."""
    return Exchange(comm, index, my_bins, check=check, gpu_aware=gpu_aware).scatter(values, op=op, out=out, exact=exact)


def sort(
    comm: MPI.Intracomm,
    keys: Array,
    *arrays: Array,
    stable: bool = False,
    descending: bool = False,
    gpu_aware: bool = False,
) -> None:
    """As tally.sort, over the keys of all ranks in rank order. Each rank ends with as many as it began with."""
    with _together(comm):
        library, take, _ = _library_of(keys)
        names = ["keys", *(f"arrays[{number}]" for number in range(len(arrays)))]
        given = [_in_place(take, array, name) for array, name in zip((keys, *arrays), names, strict=True)]
        if given[0].ndim != 1:
            raise ValueError(f"keys has shape {tuple(given[0].shape)}; it must have one axis")
        if (dtype := library.name(given[0].dtype)) not in (*_TYPES, "uint32", "uint64"):
            raise TypeError(f"keys has dtype {dtype}; a global sort takes real numbers of 32 or 64 bits")
        for array, name in zip(given, names, strict=True):
            arguments.require_rows(array, name, given[0].shape[0], "keys")
            arguments.require_writable(library, array, name)
        moved = [_addressable(library, array, name, False) for array, name in zip(given, names, strict=True)]
        core, queue = library.place(moved[0])
    exported = [library.export(array) for array in moved]
    core.global_sort(Network(comm, gpu_aware), exported, bool(stable), bool(descending), queue)
    for array, result in zip(given, moved, strict=True):
        if result is not array:
            array[...] = result
        library.mark_written(array)
