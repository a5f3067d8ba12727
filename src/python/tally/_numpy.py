"""NumPy's arrays, and those of any other library but PyTorch, which are reached through DLPack."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tally import _host
from tally._library import INDICES, INEXACT, Array, DType, Library, Queue, gpu_core

HOST_DEVICES = (1, 3, 11)  # in DLPack: the CPU, and memory pinned by CUDA or ROCm


class NumPy(Library):
    def __init__(self, module: Any = np) -> None:
        super().__init__({name: np.dtype(name) for name in (*INDICES, *INEXACT) if name != "bfloat16"})
        self.module = module

    def place(self, array: Array) -> tuple[Any, Queue]:
        return _host, None

    def export(self, array: Array) -> Any:
        return array

    def name(self, dtype: DType) -> str:
        return str(dtype.name)

    def empty(self, like: Array, shape: Sequence[int], dtype: DType) -> Array:
        return np.empty(shape, dtype)

    def copy(self, array: Array, dtype: DType) -> Array:
        return array.astype(dtype, order="C")

    def arange(self, like: Array, count: int) -> Array:
        return self.module.arange(count)

    def permute(self, array: Array, axes: Sequence[int]) -> Array:
        return array.transpose(axes)

    def strides(self, array: Array) -> Sequence[int]:
        return getattr(array, "strides", range(array.ndim, 0, -1))

    def promote(self, first: DType, second: DType) -> DType:
        return np.promote_types(first, second)

    def is_writable(self, array: Array) -> bool:
        return bool(array.flags.writeable)


class NumPyOnGpu(NumPy):
    """A library with NumPy's interface, such as CuPy. DLPack orders its work before the default stream's."""

    def place(self, array: Array) -> tuple[Any, Queue]:
        return gpu_core(), None

    def empty(self, like: Array, shape: Sequence[int], dtype: DType) -> Array:
        return self.module.empty_like(like, dtype=dtype, shape=tuple(shape), **self._packed(like))

    def copy(self, array: Array, dtype: DType) -> Array:
        copied = array.astype(dtype, copy=True, **self._packed(array))
        if array.dtype.kind == "u" and copied.dtype != dtype:
            _refuse_changes("an array", array[copied < 0], self.module, copied.dtype)
        return copied

    def is_writable(self, array: Array) -> bool:
        return hasattr(array, "flags")

    @staticmethod
    def _packed(array: Array) -> dict[str, str]:
        return {"order": "C"} if hasattr(array, "strides") else {}


NUMPY = NumPy()
on_gpu = functools.cache(NumPyOnGpu)


def namespace(array: Array) -> Any:
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    return sys.modules.get(type(array).__module__.partition(".")[0])


def is_on_gpu(array: Array) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] not in HOST_DEVICES


def as_numpy(array: Array, name: str) -> Array:
    """A view of the array's memory, or a new array for a list."""
    if type(array) is np.ndarray:
        return array
    if is_on_gpu(array):
        raise ValueError(f"{name} is on a GPU, unlike the other arrays")
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array; pass {name}.filled(...)")
    if hasattr(array, "resolve_neg"):  # DLPack would drop the sign that such a view of a tensor stands for
        array = array.resolve_neg()
    try:
        shared = hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray)
        return np.from_dlpack(array) if shared else np.asarray(array)
    except (BufferError, RuntimeError) as error:
        raise TypeError(f"{name}, a {type(array).__name__}, cannot be read through DLPack: {error}") from error


def unchanged(array: Array, name: str = "") -> Array:
    return array


def _refuse_changes(name: str, changed: Array, module: Any, dtype: DType) -> None:
    """JAX narrows 64-bit integers without a word, unless it is set to have them."""
    if changed.size > 0:
        raise ValueError(f"{name} holds {changed[0]}, which {module.__name__} would change to fit {dtype}")


def _give(module: Any, result: Array) -> Array:
    given = module.from_dlpack(result)
    if result.dtype.kind == "i" and given.dtype != result.dtype:
        _refuse_changes("the result", result[np.from_dlpack(given) != result], module, given.dtype)
    return given


def library_of(array: Array) -> tuple[Library, Callable[[Array, str], Array], Callable[[Array], Array]]:
    """The library that serves an array, and the functions that turn arguments into its arrays and results back."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
        return NUMPY, as_numpy, unchanged
    module = namespace(array)
    if not is_on_gpu(array):
        return NUMPY, as_numpy, functools.partial(_give, module) if hasattr(module, "from_dlpack") else unchanged
    if not hasattr(module, "empty_like"):
        raise TypeError(f"tally cannot make a {type(array).__name__}; pass it through torch.from_dlpack")
    return on_gpu(module), lambda other, name: module.asarray(other), unchanged
