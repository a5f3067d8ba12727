"""Statistics of each bin that take several passes. The arguments are those of the scatters."""

import math

import torch
from torch import Tensor

from tally.torch_scatter._rows import bins_for, counts_along, deliver, gather_along, scatter_along, widened
from tally.torch_scatter.utils import axis_of


def _floats(src: Tensor, name: str) -> Tensor:
    if not src.is_floating_point():
        raise ValueError(f"{name} takes floating-point values")
    return widened(src)


def _peaks(src: Tensor, index: Tensor, dim: int, bins: int, start: Tensor | None = None) -> Tensor:
    """What to subtract before exp, so that it cannot overflow: each bin's largest value, or 0 if that is infinite."""
    peaks = scatter_along(src.detach(), index, dim, bins, "max", start)
    return peaks.masked_fill(peaks.isinf(), 0)


def _spread(results: Tensor, src: Tensor, index: Tensor, dim: int) -> Tensor:
    return gather_along(results, index, dim, src.size(dim))


def scatter_std(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    unbiased: bool = True,
) -> Tensor:
    """The standard deviation of each bin; 0 for fewer than two terms. `out` is added to the squared deviations."""
    dim = axis_of(src, dim)
    bins = bins_for(index, dim, out, dim_size)
    terms = _floats(src if src.is_floating_point() or src.is_complex() else src.double(), "scatter_std")
    deviations = terms - _spread(scatter_along(terms, index, dim, bins, "mean"), src, index, dim)
    start = None if out is None else out.to(torch.promote_types(out.dtype, terms.dtype))
    squares = scatter_along(deviations * deviations, index, dim, bins, "sum", start)
    variance = squares / (counts_along(src, index, dim, bins) - int(unbiased)).clamp(min=1)
    constant = variance == 0  # where the root has no derivative
    result = variance.masked_fill(constant, 1).sqrt().masked_fill(constant, 0)
    return result.to(src.dtype if src.is_floating_point() else torch.float32) if out is None else deliver(result, out)


def scatter_logsumexp(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    eps: float = 1e-12,
) -> Tensor:
    """The logarithm of `eps` plus each bin's sum of exponentials; 0 for an empty bin. `out` is one more term."""
    terms = _floats(src, "scatter_logsumexp")
    dim = axis_of(src, dim)
    bins = bins_for(index, dim, out, dim_size)
    peaks = _peaks(terms, index, dim, bins, None if out is None else widened(out.detach()))
    start = None if out is None else (out - peaks).exp()
    sums = scatter_along((terms - _spread(peaks, src, index, dim)).exp(), index, dim, bins, "sum", start)
    empty = sums == 0
    result = (sums.masked_fill(empty, 1) + eps).log() + peaks
    if out is None:
        return result.masked_fill(empty, 0).to(src.dtype)
    return deliver(result.masked_fill(empty, -math.inf), out)


def _shifted(src: Tensor, index: Tensor, dim: int, bins: int) -> Tensor:
    return src - _spread(_peaks(src, index, dim, bins), src, index, dim)


def scatter_softmax(src: Tensor, index: Tensor, dim: int = -1, dim_size: int | None = None) -> Tensor:
    """The softmax of the values within each bin, in the shape of `src`."""
    terms = _floats(src, "scatter_softmax")
    dim = axis_of(src, dim)
    bins = bins_for(index, dim, None, dim_size)
    powers = torch.exp(_shifted(terms, index, dim, bins))
    return (powers / _spread(scatter_along(powers, index, dim, bins, "sum"), src, index, dim)).to(src.dtype)


def scatter_log_softmax(
    src: Tensor, index: Tensor, dim: int = -1, eps: float = 1e-12, dim_size: int | None = None
) -> Tensor:
    """The logarithm of scatter_softmax, with `eps` added to each bin's sum."""
    terms = _floats(src, "scatter_log_softmax")
    dim = axis_of(src, dim)
    bins = bins_for(index, dim, None, dim_size)
    shifted = _shifted(terms, index, dim, bins)
    sums = scatter_along(shifted.exp(), index, dim, bins, "sum")
    return (shifted - (_spread(sums, src, index, dim) + eps).log()).to(src.dtype)
