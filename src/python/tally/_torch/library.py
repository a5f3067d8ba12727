"""Tensors, on PyTorch's current stream and with its allocator."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import increment_version
from torch.utils.dlpack import to_dlpack

from tally import _host
from tally._library import INDICES, INEXACT, DType, Library, Queue, gpu_core
from tally._torch.modes import PLAIN_TYPES

# DLPack's type code and bits, for the types that have no conjugate views.
_REAL_TYPES = {
    torch.int32: (0, 32),
    torch.int64: (0, 64),
    torch.float16: (2, 16),
    torch.float32: (2, 32),
    torch.float64: (2, 64),
    torch.bfloat16: (4, 16),
}


def describe(tensor: Tensor) -> tuple[Any, ...] | None:
    """An export that takes a third of DLPack's time, but does not keep the tensor alive. It gives None for a type or a
    view that it cannot describe, and raises RuntimeError for a tensor that is not dense."""
    code, bits = _REAL_TYPES.get(tensor.dtype, (0, 0))
    if bits == 0 or tensor.is_neg():
        return None
    return tensor.data_ptr(), tensor.shape, tensor.stride(), code, bits, tensor.get_device()


class Torch(Library):
    def __init__(self) -> None:
        super().__init__({name: getattr(torch, name) for name in (*INDICES, *INEXACT)})

    def place(self, array: Tensor) -> tuple[Any, Queue]:
        if array.is_cpu:
            return _host, None
        if not array.is_cuda:
            raise ValueError(f"a tensor is on {array.device}; tally runs on the CPU, CUDA and ROCm")
        # Their wrappers in torch.cuda would take longer than all the rest of a small call.
        raw = torch._C
        stream = raw._cuda_getCurrentRawStream(array.get_device())
        return gpu_core(), (stream, raw._cuda_cudaCachingAllocator_raw_alloc, raw._cuda_cudaCachingAllocator_raw_delete)

    def export(self, array: Tensor | None) -> Any:
        if array is None:
            return None
        if array.is_conj() or array.is_neg():  # these views change the values, but not the memory
            return NotImplemented
        return to_dlpack(array)

    def name(self, dtype: DType) -> str:
        return str(dtype).removeprefix("torch.")

    def empty(self, like: Tensor, shape: Sequence[int], dtype: DType) -> Tensor:
        if not torch.are_deterministic_algorithms_enabled() or type(like) not in PLAIN_TYPES:
            return like.new_empty(shape, dtype=dtype)
        # In deterministic mode, new_empty would fill what every call goes on to write.
        storage = torch.UntypedStorage(math.prod(shape) * dtype.itemsize, device=like.device)
        return like.new_empty(0, dtype=dtype).set_(storage, 0, tuple(shape))

    def copy(self, array: Tensor, dtype: DType) -> Tensor:
        return array.new_empty(array.shape, dtype=dtype).copy_(array)

    def arange(self, like: Tensor, count: int) -> Tensor:
        return torch.arange(count, device=like.device)

    def permute(self, array: Tensor, axes: Sequence[int]) -> Tensor:
        return array.permute(axes)

    def strides(self, array: Tensor) -> Sequence[int]:
        return tuple(array.stride())

    def promote(self, first: DType, second: DType) -> DType:
        return torch.promote_types(first, second)

    def is_writable(self, array: Tensor) -> bool:
        return True

    def mark_written(self, array: Tensor) -> None:
        increment_version(array)


TORCH = Torch()


def is_exact(asked: bool) -> bool:
    """Read when a kernel runs, so that deterministic mode reaches backward passes and compiled graphs too."""
    return bool(asked or torch.are_deterministic_algorithms_enabled())
