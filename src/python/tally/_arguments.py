"""Checks of the arguments, and the conversions that those need which the kernels cannot read as they are."""

import operator
from collections.abc import Sequence
from typing import SupportsIndex

from tally._library import NARROW, Array, DType, Library

OPERATIONS = {name: name for name in ("sum", "min", "max", "mean", "product", "argmin", "argmax")} | {"prod": "product"}
POSITIONS = ("argmin", "argmax")
ORDERED = ("min", "max", *POSITIONS)


def operation(op: str) -> str:
    if not isinstance(op, str) or op not in OPERATIONS:
        raise ValueError(f"op is {op!r}; it must be one of {', '.join(OPERATIONS)}")
    return OPERATIONS[op]


def count(value: SupportsIndex, name: str) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; it must be an integer") from None
    if not 0 <= number < 2**63:
        raise ValueError(f"{name} is {number}; it must be from 0 to 2^63 - 1")
    return number


def axes(axis: int | Sequence[int] | None, rank: int) -> list[int]:
    """The axes in ascending order, counted from the front."""
    if axis is None:
        return list(range(rank))
    found = []
    for given in axis if isinstance(axis, (tuple, list)) else (axis,):
        if not isinstance(given, SupportsIndex):
            raise TypeError(f"axis is {axis!r}; it must be None, an integer or a tuple of integers")
        if not -rank <= operator.index(given) < rank:
            raise IndexError(f"axis {given} is out of range for an array of {rank} axes")
        found.append(operator.index(given) % rank)
    if len(set(found)) < len(found):
        raise ValueError(f"axis is {axis!r}, which names an axis twice")
    return sorted(found)


def term_type(library: Library, dtype: DType, op: str) -> DType:
    """The type in which values of this type are combined."""
    name = library.name(dtype)
    if name not in library.dtypes and name not in NARROW:
        raise TypeError(f"values has dtype {name}; tally takes floats, complex numbers and integers that int64 holds")
    if name.startswith("complex") and (op in ORDERED or op == "product"):
        raise TypeError(f"values has dtype {name}; op={op!r} takes real numbers")
    if op == "mean" and library.dtypes.get(name) not in library.inexact:
        return library.dtypes["float64"]
    return library.dtypes.get(name, library.dtypes["int64"])


def terms(library: Library, values: Array, op: str) -> Array:
    if op == "sum" and values.dtype in library.summable:
        return values
    return converted(library, values, term_type(library, values.dtype, op))


def converted(library: Library, array: Array, dtype: DType) -> Array:
    return array if array.dtype == dtype else library.copy(array, dtype)


def factors(library: Library, weights: Array, dtype: DType) -> Array:
    """Weights for values of this type."""
    if library.name(weights.dtype).startswith("complex"):
        raise TypeError(f"weights has dtype {library.name(weights.dtype)}; it must hold real numbers")
    part = {"complex64": "float32", "complex128": "float64"}.get(library.name(dtype))
    return converted(library, weights, library.dtypes[part] if part else dtype)


def packed(library: Library, array: Array) -> Array:
    return None if array is None else library.copy(array, array.dtype)


def indices(library: Library, index: Array, name: str) -> Array:
    if index.dtype not in library.indices:
        dtype = library.name(index.dtype)
        if not dtype.startswith(("int", "uint")) and 0 not in index.shape:  # an empty list has no type of its own
            raise TypeError(f"{name} has dtype {dtype}; it must hold integers")
        index = library.copy(index, library.dtypes["int64"])
    if index.ndim != 1:
        raise ValueError(f"{name} has shape {tuple(index.shape)}; it must have one axis")
    return index


def require_rows(array: Array, name: str, rows: int, other: str) -> None:
    if array.ndim == 0 or array.shape[0] != rows:
        raise ValueError(f"{name} has shape {tuple(array.shape)}, but {other} has length {rows}")


def require_axis(array: Array, name: str) -> None:
    if array.ndim == 0:
        raise ValueError(f"{name} has shape (); it needs at least one axis")


def require_writable(library: Library, array: Array, name: str) -> None:
    if not library.is_writable(array):
        raise ValueError(f"{name} is read-only")


def require_output(library: Library, out: Array, shape: tuple[int, ...], dtype: DType) -> None:
    """`out` has this shape, and a type that holds `dtype`."""
    if out.shape != shape:
        raise ValueError(f"out has shape {tuple(out.shape)}; it must be {tuple(shape)}")
    require_writable(library, out, "out")
    if out.dtype == dtype:
        return
    own = library.dtypes.get(library.name(out.dtype))
    # PyTorch would promote an integer to any float.
    rounds = dtype not in library.inexact and own in library.inexact
    if own is None or library.promote(own, library.dtypes["float64"] if rounds else dtype) != own:
        raise TypeError(f"out has dtype {library.name(out.dtype)}, which does not hold {library.name(dtype)}")
