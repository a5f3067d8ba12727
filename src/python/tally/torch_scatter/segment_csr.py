"""Reductions over the ranges that `indptr` gives along its last axis. Each overwrites `out`, if that is given."""

import torch
from torch import Tensor

from tally._torch import front
from tally.torch_scatter._rows import as_rows, deliver, gather_rows, pick, product, resized


def _batched(src: Tensor, indptr: Tensor) -> Tensor:
    """The offsets as a matrix, with a row for each position of the leading axes."""
    if indptr.dim() < 1 or indptr.dim() > src.dim():
        raise ValueError(f"indptr has {indptr.dim()} axes, but src has {src.dim()}")
    shape = list(src.shape)[: indptr.dim()]
    return as_rows(indptr.expand(resized(shape, indptr.dim() - 1, indptr.size(-1))), indptr.dim() - 1)


def _reduce_rows(rows: Tensor, offsets: Tensor, op: str) -> Tensor:
    exact = rows.is_cuda  # these calls promise the same bits on every run, which a GPU's plain sum does not give
    if torch.jit.is_scripting():
        return torch.ops.tally.segment_reduce(rows, offsets, op, exact, False)
    else:  # noqa: RET505 (TorchScript skips only what is inside the branch)
        return front.segment_reduce(rows, offsets, op, exact, False)


def _reduce(src: Tensor, indptr: Tensor, op: str) -> Tensor:
    """A position counts along the reduced axis, and is -1 for an empty range."""
    offsets = _batched(src, indptr)
    dim, batches, ends = indptr.dim() - 1, offsets.size(0), offsets.size(1)
    shape = resized(list(src.shape), dim, max(ends - 1, 0))
    rows = as_rows(src, dim + 1)
    if batches == 1 or offsets.numel() == 0:
        return _reduce_rows(rows, offsets.reshape(batches * ends), op).view(shape)
    # All batches run as one call, in which the rows between two batches form a segment that is thrown away.
    if not torch.jit.is_scripting():
        front.check_offsets(offsets, src.size(dim))
    first = torch.arange(batches, device=src.device).view(batches, 1) * src.size(dim)
    flat = (offsets.clamp(0, src.size(dim)) + first).reshape(batches * ends)
    result = _reduce_rows(rows, torch.cat([flat, flat[-1:]]), op).view(batches, ends, rows.size(1))[:, :-1]
    if op in ("argmin", "argmax"):
        result = (result - first.unsqueeze(2)).clamp(min=-1)
    return result.contiguous().view(shape)


def _extreme(src: Tensor, indptr: Tensor, out: Tensor | None, op: str) -> tuple[Tensor, Tensor]:
    values, positions = pick(src, _reduce(src.detach(), indptr, op), indptr.dim() - 1)
    return deliver(values, out), positions


def segment_sum_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """The sum of each range."""
    return deliver(_reduce(src, indptr, "sum").to(src.dtype), out)


def segment_add_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """Another name for segment_sum_csr."""
    return segment_sum_csr(src, indptr, out)


def segment_mean_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """The mean of each range, which is 0 for an empty one. Integers round towards zero."""
    if src.is_floating_point() or src.is_complex():
        return deliver(_reduce(src, indptr, "mean"), out)
    lengths = (indptr[..., 1:] - indptr[..., :-1]).clamp(min=1)
    lengths = lengths.view(list(lengths.shape) + [1] * (src.dim() - indptr.dim()))
    return deliver(_reduce(src, indptr, "sum").div(lengths, rounding_mode="trunc").to(src.dtype), out)


def segment_min_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The least value of each range, and its first position. An empty range gives 0 and the length of the axis."""
    return _extreme(src, indptr, out, "argmin")


def segment_max_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The largest value of each range, and its first position. An empty range gives 0 and the length of the axis."""
    return _extreme(src, indptr, out, "argmax")


def segment_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None, reduce: str = "sum") -> Tensor:
    """The reduction that `reduce` names: "sum", "add", "mean", "min" or "max"."""
    if reduce in ("sum", "add"):
        return segment_sum_csr(src, indptr, out)
    if reduce == "mean":
        return segment_mean_csr(src, indptr, out)
    if reduce in ("min", "max"):
        return _extreme(src, indptr, out, "arg" + reduce)[0]
    raise ValueError(f"reduce is '{reduce}'; it must be sum, add, mean, min or max")


def gather_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """Repeats each entry of `src` over its range. A position outside every range keeps what `out` held, or is 0."""
    offsets = _batched(src, indptr)
    if not torch.jit.is_scripting():
        front.check_offsets(offsets, None)
    offsets = offsets.long().contiguous()
    dim, batches, segments = indptr.dim() - 1, offsets.size(0), max(offsets.size(1) - 1, 0)
    if src.size(dim) != segments:
        raise ValueError(f"indptr gives {segments} ranges, but src has {src.size(dim)} entries along axis {dim}")
    length = 0
    if out is not None:
        length = out.size(dim)
    elif offsets.numel() > 0:
        length = int(offsets[:, -1].max().item())
    shape = resized(list(src.shape), dim, length)
    positions = torch.arange(length, device=src.device).expand(batches, length).contiguous()
    segment = torch.searchsorted(offsets, positions, right=True) - 1
    outside = (segment < 0) | (segment >= segments)
    numbers = (segment + torch.arange(batches, device=src.device).view(batches, 1) * segments).masked_fill(outside, -1)
    result = gather_rows(as_rows(src, dim + 1), numbers.view(product(shape[: dim + 1])), False).view(shape)
    if out is None:
        return result
    return deliver(torch.where(outside.view(shape[: dim + 1] + [1] * (src.dim() - dim - 1)), out, result), out)
