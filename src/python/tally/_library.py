"""What tally needs from an array library: new arrays, copies, and the place where a call runs."""

import functools
import importlib
import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from tally import _host

Array: TypeAlias = Any
DType: TypeAlias = Any
Queue: TypeAlias = tuple[int, Callable[[int, int], int], Callable[[int], None]] | None

INDICES = ("int32", "int64")
INEXACT = ("float16", "bfloat16", "float32", "float64", "complex64", "complex128")
NARROW = ("bool", "int8", "int16", "uint8", "uint16", "uint32")  # these are added as int64


@functools.cache
def gpu_core() -> Any:
    if importlib.util.find_spec("tally._gpu") is None:
        raise ValueError("an array is on a GPU, but this tally was built for the CPU; build it with a GPU's Kokkos")
    return importlib.import_module("tally._gpu")


def backends() -> tuple[str, ...]:
    """The Kokkos execution spaces of this build, such as ("OpenMP",) or ("OpenMP", "Cuda")."""
    return (_host.space, gpu_core().space) if importlib.util.find_spec("tally._gpu") else (_host.space,)


class Library(ABC):
    def __init__(self, dtypes: dict[str, DType]) -> None:
        self.dtypes = dtypes
        self.indices = {dtypes[name] for name in INDICES}
        self.inexact = {dtypes[name] for name in INEXACT if name in dtypes}
        self.summable = self.indices | self.inexact

    @abstractmethod
    def place(self, array: Array) -> tuple[Any, Queue]:
        """The extension that serves the array's device, and the stream and allocator to use there."""

    @abstractmethod
    def export(self, array: Array) -> Any:
        """The array in the form that the extension imports soonest. None stays None."""

    @abstractmethod
    def name(self, dtype: DType) -> str:
        """NumPy's name for the type, whatever its byte order."""

    @abstractmethod
    def empty(self, like: Array, shape: Sequence[int], dtype: DType) -> Array:
        """A packed array on the device of `like`."""

    @abstractmethod
    def copy(self, array: Array, dtype: DType) -> Array:
        """A packed copy, of this type."""

    @abstractmethod
    def arange(self, like: Array, count: int) -> Array: ...

    @abstractmethod
    def permute(self, array: Array, axes: Sequence[int]) -> Array: ...

    @abstractmethod
    def strides(self, array: Array) -> Sequence[int]: ...

    @abstractmethod
    def promote(self, first: DType, second: DType) -> DType: ...

    @abstractmethod
    def is_writable(self, array: Array) -> bool: ...

    def mark_written(self, array: Array) -> None:  # noqa: B027 (most libraries need not know)
        """Tells autograd that a kernel has changed the array."""
