"""The operators' gradients. They are written with the same operators, so they can be differentiated again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from tally._torch import operators


@dataclass
class Groups:
    """Which terms meet: `combine(terms, op)` gives each group's result, and `spread` hands it to each of its terms."""

    combine: Callable[[Tensor, str], Tensor]
    spread: Callable[[Tensor], Tensor]


def _by_index(index: Tensor, bins: int, exact: bool) -> Groups:
    """The forward pass has checked the index. A row that it dropped gets no gradient."""
    return Groups(
        lambda terms, op: operators.scatter(terms, index, bins, op, None, exact, False, None, None),
        lambda results: operators.gather(results, index, exact, False),
    )


def _shared(grad: Tensor, counts: Tensor) -> Tensor:
    """In float32 or wider, since a count may be beyond the range of float16."""
    return (grad.to(torch.promote_types(grad.dtype, torch.float32)) / counts.clamp(min=1)).to(grad.dtype)


def _of_extreme(groups: Groups, grad: Tensor, values: Tensor, result: Tensor, start: Tensor | None) -> tuple[Any, Any]:
    """Ties share the gradient equally, so that it does not depend on the order of the rows."""

    def equal(first: Tensor, second: Tensor) -> Tensor:
        return (first == second) | (first.isnan() & second.isnan())

    wins = equal(values, groups.spread(result.detach()))
    start_wins = None if start is None else equal(start, result)
    ties = groups.combine(wins.to(torch.int32), "sum")
    share = _shared(grad, ties if start_wins is None else ties + start_wins)
    return torch.where(wins, groups.spread(share), 0), None if start is None else torch.where(start_wins, share, 0)


def _of_product(groups: Groups, grad: Tensor, values: Tensor, start: Tensor | None) -> tuple[Any, Any]:
    """The product of the other terms, with no division by zero. A lone zero stays a factor, for the next derivative."""
    is_zero = values == 0
    nonzero, zeros = torch.where(is_zero, 1, values), torch.where(is_zero, values, 0)
    other_zeros = groups.spread(groups.combine(is_zero.to(torch.int32), "sum")) - is_zero.to(torch.int32)
    lone_zero = groups.spread(groups.combine(zeros, "sum")) - zeros
    factor = torch.where(other_zeros == 0, 1, torch.where(other_zeros == 1, lone_zero, 0))
    scaled = groups.combine(nonzero, "product") * (grad if start is None else grad * start)
    others = groups.spread(scaled) / nonzero
    others = torch.where(others.isinf() & (other_zeros > 0), 0, others)  # an overflow, which the zero undoes
    return others * factor, None if start is None else grad * groups.combine(values, "product")


def _of_terms(ctx: Any, groups: Groups, grad: Tensor, saved: tuple[Any, ...], ones: Callable[[], Tensor]) -> Any:
    """The gradients of the values, and of what the output started with. `ones` has a one for each row of terms."""
    values, result, start = saved
    if ctx.op == "sum":
        return groups.spread(grad.to(ctx.dtype)), grad
    if ctx.op == "mean":
        return groups.spread(_shared(grad, groups.combine(ones(), "sum")).to(ctx.dtype)), None
    if ctx.op == "product":
        return _of_product(groups, grad, values, start)
    return _of_extreme(groups, grad, values, result, start)


def _save(ctx: Any, op: str, exact: bool, values: Tensor, result: Tensor, start: Tensor | None, *more: Any) -> None:
    """A sum or a mean keeps neither its values nor its result alive, and a product only its values."""
    ctx.op, ctx.exact, ctx.shape, ctx.dtype = op, exact, values.shape, values.dtype
    linear = op in ("sum", "mean")
    ctx.save_for_backward(
        *((None, None, None) if linear else (values, None if op == "product" else result, start)), *more
    )


def _row_ones(index: Tensor, rank: int) -> Callable[[], Tensor]:
    return lambda: index.new_ones((index.shape[0],) + (1,) * (rank - 1), dtype=torch.int64)


def _save_scatter(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    values, index, _, op, start, exact, _, sources, weights = inputs
    weighed = values if weights is not None and weights.requires_grad else None
    _save(ctx, op, exact, values, output, start, index, sources, weights, weighed)
    ctx.has_start = start is not None


def _scatter_backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    *saved, index, sources, weights, values = ctx.saved_tensors
    groups = _by_index(index, grad.shape[0], ctx.exact)
    of_values = of_weights = None
    if sources is None:
        of_values, of_start = _of_terms(ctx, groups, grad, tuple(saved), _row_ones(index, grad.ndim))
    else:
        of_start, grad = grad, grad.to(ctx.dtype)
        if ctx.needs_input_grad[0]:  # the same sum along the reversed edges
            of_values = operators.scatter(grad, sources, ctx.shape[0], "sum", None, ctx.exact, False, index, weights)
        if values is not None:
            products = groups.spread(grad) * operators.gather(values, sources, ctx.exact, False).conj()
            of_weights = operators.reduce(products.real, list(range(1, grad.ndim)), "sum", ctx.exact)
    return of_values, None, None, None, of_start if ctx.has_start else None, None, None, None, of_weights


def segment_of_each_row(offsets: Tensor, rows: int) -> Tensor:
    """A row before the first segment gets -1, and one after the last gets the number of segments."""
    positions = torch.arange(rows, device=offsets.device)
    return torch.searchsorted(offsets.long().contiguous(), positions, right=True) - 1


def _save_segments(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    values, offsets, op, exact, _ = inputs
    _save(ctx, op, exact, values, output, None, offsets)


def _segments_backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    *saved, offsets = ctx.saved_tensors
    index = segment_of_each_row(offsets, ctx.shape[0])
    groups = _by_index(index, grad.shape[0], ctx.exact)
    return _of_terms(ctx, groups, grad, tuple(saved), _row_ones(index, grad.ndim))[0], None, None, None, None


def _save_gather(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    values, index, ctx.exact, _ = inputs
    ctx.rows = values.shape[0]
    ctx.save_for_backward(index)


def _gather_backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    return _by_index(ctx.saved_tensors[0], ctx.rows, ctx.exact).combine(grad, "sum"), None, None, None


def _save_reduce(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    values, ctx.axes, op, exact = inputs
    _save(ctx, op, exact, values, output, None)


def _reduce_backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    kept = [1 if axis in ctx.axes else extent for axis, extent in enumerate(ctx.shape)]
    groups = Groups(
        lambda terms, op: operators.reduce(terms, ctx.axes, op, ctx.exact),
        lambda results: results.reshape(kept).expand(ctx.shape),
    )
    summed = [extent if axis in ctx.axes else 1 for axis, extent in enumerate(ctx.shape)]
    of_values, _ = _of_terms(ctx, groups, grad, ctx.saved_tensors, lambda: grad.new_ones(summed, dtype=torch.int64))
    return of_values, None, None, None


operators.scatter.set_gradient(_save_scatter, _scatter_backward)
operators.segment_reduce.set_gradient(_save_segments, _segments_backward)
operators.gather.set_gradient(_save_gather, _gather_backward)
operators.reduce.set_gradient(_save_reduce, _reduce_backward)
