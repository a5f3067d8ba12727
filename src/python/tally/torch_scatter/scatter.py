"""Reductions by an index in any order.

Each combines `src` along `dim` into the bins that `index` names. `index` is broadcast to `src`. The result has
`dim_size` bins, by default index.max() + 1. With `out`, the terms are combined into it, and it is returned.
"""

import torch
from torch import Tensor

from tally.torch_scatter._rows import bins_for, counts_along, deliver, pick, require_fit, scatter_along, widened
from tally.torch_scatter.utils import axis_of


def _combine(src: Tensor, index: Tensor, dim: int, out: Tensor | None, dim_size: int | None, op: str) -> Tensor:
    dim = axis_of(src, dim)
    bins = bins_for(index, dim, out, dim_size)
    if out is None:
        return scatter_along(src, index, dim, bins, op).to(src.dtype)
    # The gradient of a product needs what `out` held.
    return out.copy_(scatter_along(src, index, dim, bins, op, out if op == "sum" else out.clone()))


def _extreme(
    src: Tensor, index: Tensor, dim: int, out: Tensor | None, dim_size: int | None, op: str
) -> tuple[Tensor, Tensor]:
    dim = axis_of(src, dim)
    positions = scatter_along(src.detach(), index, dim, bins_for(index, dim, out, dim_size), op)
    values, where = pick(src, positions, dim)
    if out is None:
        return values, where
    require_fit(values, out)
    kept = (positions < 0) | out.isnan() | (out <= values if op == "argmin" else out >= values)
    return out.copy_(torch.where(kept, out, values)), where.masked_fill(kept, src.size(dim))


def scatter_sum(
    src: Tensor, index: Tensor, dim: int = -1, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """The sum of each bin."""
    return _combine(src, index, dim, out, dim_size, "sum")


def scatter_add(
    src: Tensor, index: Tensor, dim: int = -1, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """Another name for scatter_sum."""
    return _combine(src, index, dim, out, dim_size, "sum")


def scatter_mul(
    src: Tensor, index: Tensor, dim: int = -1, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """The product of each bin, which is 1 for an empty one."""
    return _combine(src, index, dim, out, dim_size, "product")


def scatter_mean(
    src: Tensor, index: Tensor, dim: int = -1, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """The mean of each bin, which is 0 for an empty one. Integers round down. `out` is added before the division."""
    dim = axis_of(src, dim)
    bins = bins_for(index, dim, out, dim_size)
    if out is None and (src.is_floating_point() or src.is_complex()):
        return scatter_along(src, index, dim, bins, "mean")
    sums = scatter_along(src, index, dim, bins, "sum", None if out is None else widened(out))
    counts = counts_along(src, index, dim, bins).clamp(min=1)
    if sums.is_floating_point() or sums.is_complex():
        return deliver(sums / counts, out)
    return deliver(sums.div(counts, rounding_mode="floor").to(src.dtype), out)


def scatter_min(
    src: Tensor, index: Tensor, dim: int = -1, out: Tensor | None = None, dim_size: int | None = None
) -> tuple[Tensor, Tensor]:
    """The least value of each bin, and its first position along `dim`. An empty bin gives 0 and src.size(dim)."""
    return _extreme(src, index, dim, out, dim_size, "argmin")


def scatter_max(
    src: Tensor, index: Tensor, dim: int = -1, out: Tensor | None = None, dim_size: int | None = None
) -> tuple[Tensor, Tensor]:
    """The largest value of each bin, and its first position along `dim`. An empty bin gives 0 and src.size(dim)."""
    return _extreme(src, index, dim, out, dim_size, "argmax")


def scatter(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Tensor:
    """The reduction that `reduce` names: "sum", "add", "mul", "mean", "min" or "max"."""
    if reduce in ("sum", "add"):
        return scatter_sum(src, index, dim, out, dim_size)
    if reduce == "mul":
        return scatter_mul(src, index, dim, out, dim_size)
    if reduce == "mean":
        return scatter_mean(src, index, dim, out, dim_size)
    if reduce in ("min", "max"):
        return _extreme(src, index, dim, out, dim_size, "arg" + reduce)[0]
    raise ValueError(f"reduce is '{reduce}'; it must be sum, add, mul, mean, min or max")
