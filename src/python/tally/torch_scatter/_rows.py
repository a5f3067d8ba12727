"""Any axis and any broadcast index, as rows along axis 0. All of this is in the subset that TorchScript compiles.

The axes after the last one along which the index varies form a row. Those up to it are flattened, and the index
becomes the number of a row of the result. So a contiguous tensor is never copied or transposed.
"""

import torch
from torch import Tensor

from tally._torch import front, operators
from tally.torch_scatter.utils import aligned


def product(extents: list[int]) -> int:
    result = 1
    for extent in extents:
        result *= extent
    return result


def resized(shape: list[int], dim: int, extent: int) -> list[int]:
    return shape[:dim] + [extent] + shape[dim + 1 :]  # noqa: RUF005 (TorchScript has no starred items)


def compact(index: Tensor, shape: list[int], dim: int) -> Tensor:
    """The index for a tensor of this shape, with an extent of 1 along each other axis on which it is broadcast."""
    if index.is_floating_point() or index.is_complex():
        raise TypeError(f"index has dtype {index.dtype}; it must hold integers")
    index = aligned(index, len(shape), dim)
    for axis in range(len(shape)):
        if index.size(axis) != 1 and index.size(axis) != shape[axis]:
            raise ValueError(f"an index of shape {list(index.shape)} does not broadcast to {shape}")
        if axis != dim and index.size(axis) > 1 and index.stride(axis) == 0:
            index = index.narrow(axis, 0, 1)
    return index.expand(resized(list(index.shape), dim, shape[dim]))


def bins_for(index: Tensor, dim: int, out: Tensor | None, dim_size: int | None) -> int:
    if out is not None:
        bins: int = out.size(dim)
        return bins
    if dim_size is None and index.numel() == 0:
        return 0
    if torch.jit.is_scripting():
        bins = max(int(index.max().item()) + 1, 0) if dim_size is None else dim_size
    else:
        bins = front.as_size((index.max().long() + 1).clamp(min=0) if dim_size is None else dim_size, "dim_size")
    return bins


def row_numbers(index: Tensor, shape: list[int], dim: int, bins: int) -> tuple[Tensor, int]:
    """For a compact index: the result's row for each row of `shape`, and the first axis within a row."""
    split = dim + 1
    for axis in range(dim + 1, len(shape)):
        if index.size(axis) != 1:
            split = axis + 1
    index = index.reshape(list(index.shape)[:split])
    outer, inner = product(shape[:dim]), product(shape[dim + 1 : split])
    if outer == 1 and inner == 1:
        return index.reshape(shape[dim]), split
    if not torch.jit.is_scripting():
        front.check_index(index, bins)
    first = torch.arange(outer, device=index.device).view(shape[:dim] + [1] * (split - dim)) * (bins * inner)
    within = torch.arange(inner, device=index.device).view(shape[dim + 1 : split])
    # An index out of range must not reach the rows of a neighbour.
    index = index.long()
    valid = (index >= 0) & (index < bins)
    steps = (index * inner).masked_fill(~valid, -1 - outer * bins * inner)
    return ((first + within) + steps).reshape(product(shape[:split])), split


def as_rows(tensor: Tensor, split: int) -> Tensor:
    shape = list(tensor.shape)
    return tensor.reshape(product(shape[:split]), product(shape[split:]))


def scatter_rows(rows: Tensor, numbers: Tensor, bins: int, op: str, start: Tensor | None) -> Tensor:
    if torch.jit.is_scripting():
        return torch.ops.tally.scatter(rows, numbers, bins, op, start, False, None, None, None)
    else:  # noqa: RET505 (TorchScript skips only what is inside the branch)
        return operators.scatter(rows, numbers, bins, op, start, False, None, None, None)


def scatter_along(src: Tensor, index: Tensor, dim: int, bins: int, op: str, start: Tensor | None = None) -> Tensor:
    """A position counts along `dim`, and is -1 for an empty bin."""
    shape = list(src.shape)
    result = resized(shape, dim, bins)
    numbers, split = row_numbers(compact(index, shape, dim), shape, dim, bins)
    if start is not None:
        if list(start.shape) != result:
            raise ValueError(f"out has shape {list(start.shape)}; it must be {result}")
        start = as_rows(start if start.is_floating_point() or start.is_complex() else start.long(), split)
    rows = scatter_rows(as_rows(src, split), numbers, product(result[:split]), op, start).view(result)
    if op in ("argmin", "argmax") and numbers.size(0) != shape[dim]:
        steps = rows.div(max(product(shape[dim + 1 : split]), 1), rounding_mode="floor")
        return (steps % max(shape[dim], 1)).masked_fill(rows < 0, -1)
    return rows


def gather_along(src: Tensor, index: Tensor, dim: int, length: int, check: bool | None = None) -> Tensor:
    shape = resized(list(src.shape), dim, length)
    index = compact(index, shape, dim)
    numbers, split = row_numbers(index, shape, dim, src.size(dim))
    return gather_rows(as_rows(src, split), numbers, check).view(shape)


def gather_rows(rows: Tensor, numbers: Tensor, check: bool | None) -> Tensor:
    if torch.jit.is_scripting():
        return torch.ops.tally.gather(rows, numbers, False, check)
    else:  # noqa: RET505
        return front.gather(rows, numbers, check)


def counts_along(src: Tensor, index: Tensor, dim: int, bins: int) -> Tensor:
    """The terms of each bin, in a shape that broadcasts to the result's."""
    index = compact(index, list(src.shape), dim)
    return scatter_along(torch.ones(index.shape, dtype=torch.int64, device=index.device), index, dim, bins, "sum")


def pick(src: Tensor, positions: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """The values at these positions, and the positions. An empty bin gets 0, and the length of the axis."""
    empty = positions < 0
    if src.size(dim) == 0:
        values = src.sum(dim, keepdim=True).to(src.dtype).expand(positions.shape)
    else:  # not Tensor.gather, whose gradient would keep all of `src` alive
        shape, inner = list(src.shape), product(list(src.shape)[dim + 1 :])
        firsts = torch.arange(product(shape[:dim]), device=src.device).view(shape[:dim] + [1] * (len(shape) - dim))
        within = torch.arange(inner, device=src.device).view(shape[dim + 1 :])
        places = (firsts * shape[dim] + positions.clamp(min=0)) * inner + within
        values = src.flatten().index_select(0, places.flatten()).view_as(places)
    return values.masked_fill(empty, 0), positions.masked_fill(empty, src.size(dim))


def widened(tensor: Tensor) -> Tensor:
    """In float32, if it has 16 bits, which counts, squares and sums of exponentials soon outgrow."""
    return tensor.float() if tensor.dtype in (torch.float16, torch.bfloat16) else tensor


def require_fit(result: Tensor, out: Tensor) -> None:
    if list(out.shape) != list(result.shape):
        raise ValueError(f"out has shape {list(out.shape)}; it must be {list(result.shape)}")
    if not torch.can_cast(result.dtype, out.dtype):
        raise TypeError(f"out has dtype {out.dtype}, which cannot hold a result of {result.dtype}")


def deliver(result: Tensor, out: Tensor | None) -> Tensor:
    if out is None:
        return result
    require_fit(result, out)
    return out.copy_(result)
