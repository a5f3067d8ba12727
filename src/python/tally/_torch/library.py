"""Tensors, on PyTorch's current stream and with its allocator."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from tally import _host
from tally._library import INDICES, INEXACT, DType, Library, Queue, gpu_core

_gpu = functools.cache(lambda number: torch.device("cuda", number))


def _allocate(size: int, device: int) -> Any:
    """A storage, because deterministic mode would fill a tensor."""
    return torch.UntypedStorage(size, device=_gpu(device))


class Torch(Library):
    def __init__(self) -> None:
        super().__init__({name: getattr(torch, name) for name in (*INDICES, *INEXACT)})

    def place(self, array: Tensor) -> tuple[Any, Queue]:
        if array.is_cpu:
            return _host, None
        if not array.is_cuda:
            raise ValueError(f"a tensor is on {array.device}; tally runs on the CPU, CUDA and ROCm")
        # torch.cuda.current_stream would take as long as all the rest of a small call.
        return gpu_core(), (torch._C._cuda_getCurrentRawStream(array.get_device()), _allocate)

    def export(self, array: Tensor | None) -> Any:
        if array is None:
            return None
        if array.is_conj() or array.is_neg():  # these views change the values, but not the memory
            return NotImplemented
        return to_dlpack(array)

    def name(self, dtype: DType) -> str:
        return str(dtype).removeprefix("torch.")

    def empty(self, like: Tensor, shape: Sequence[int], dtype: DType) -> Tensor:
        return like.new_empty(shape, dtype=dtype)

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


TORCH = Torch()


def is_exact(asked: bool) -> bool:
    """Read when a kernel runs, so that deterministic mode reaches backward passes and compiled graphs too."""
    return bool(asked or torch.are_deterministic_algorithms_enabled())
