"""The operators torch.ops.tally, which autograd, torch.compile and TorchScript see. None changes an argument."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from tally import _arguments as arguments
from tally import _calls
from tally._torch.library import TORCH, is_exact
from tally._torch.modes import is_eager, is_recorded


def _result_type(values: Tensor, op: str) -> Any:
    return torch.int64 if op in arguments.POSITIONS else arguments.term_type(TORCH, values.dtype, op)


def _scatter(
    values: Tensor,
    index: Tensor,
    bins: int | None,
    op: str,
    start: Tensor | None,
    exact: bool,
    check: bool | None,
    sources: Tensor | None,
    weights: Tensor | None,
) -> Tensor:
    bins = bins if bins is None else arguments.count(bins, "bins")
    out = arguments.packed(TORCH, start)
    return _calls.scatter(TORCH, values, index, bins, op, out, is_exact(exact), check, sources, weights)


def _fake_scatter(values: Tensor, index: Tensor, bins: int | None, op: str, start: Tensor | None, *_: Any) -> Tensor:
    if start is not None:
        return start.new_empty(start.shape)
    bins = torch.library.get_ctx().new_dynamic_size() if bins is None else bins
    return values.new_empty((bins, *values.shape[1:]), dtype=_result_type(values, op))


def _segment_reduce(values: Tensor, offsets: Tensor, op: str, exact: bool, check: bool) -> Tensor:
    return _calls.segment_reduce(TORCH, values, offsets, op, is_exact(exact), check)


def _fake_segment_reduce(values: Tensor, offsets: Tensor, op: str, *_: Any) -> Tensor:
    segments = torch.sym_max(offsets.shape[0] - 1, 0)
    return values.new_empty((segments, *values.shape[1:]), dtype=_result_type(values, op))


def _gather(values: Tensor, index: Tensor, exact: bool, check: bool | None) -> Tensor:
    return _calls.gather(TORCH, values, index, check)


def _fake_gather(values: Tensor, index: Tensor, *_: Any) -> Tensor:
    return values.new_empty((index.shape[0], *values.shape[1:]))


def _reduce(values: Tensor, axes: list[int], op: str, exact: bool) -> Tensor:
    return _calls.reduce(TORCH, values, axes, op, is_exact(exact))


def _fake_reduce(values: Tensor, axes: list[int], op: str, exact: bool) -> Tensor:
    shape = [extent for axis, extent in enumerate(values.shape) if axis not in axes]
    return values.new_empty(shape, dtype=_result_type(values, op))


def _argsort(keys: Tensor, descending: bool) -> Tensor:
    return _calls.argsort(TORCH, keys, descending)


def _fake_argsort(keys: Tensor, descending: bool) -> Tensor:
    return keys.new_empty(keys.shape, dtype=torch.int64)


class Operator:
    """torch.ops.tally.NAME. Eager calls take a shorter way to the same kernel and gradient."""

    def __init__(self, name: str, schema: str, run: Callable[..., Tensor], fake: Callable[..., Tensor]) -> None:
        self.name, self.run = f"tally::{name}", run
        torch.library.define(self.name, f"({schema}) -> Tensor", tags=torch.Tag.pt2_compliant_tag)
        torch.library.impl(self.name, "default", run)
        torch.library.register_fake(self.name, fake)
        self.dispatched = self.recorded = getattr(torch.ops.tally, name).default

    def set_gradient(self, save: Callable[..., None], backward: Callable[..., Any]) -> None:
        def forward(ctx: Any, *inputs: Any) -> Tensor:
            output = self.run(*inputs)
            save(ctx, inputs, output)
            return output

        torch.library.register_autograd(self.name, backward, setup_context=save)
        methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        function: Any = type(self.name.replace("::", "_"), (torch.autograd.Function,), methods)
        self.recorded = function.apply

    def __call__(self, *inputs: Any) -> Tensor:
        if not is_eager(*inputs):
            return self.dispatched(*inputs)
        return self.recorded(*inputs) if is_recorded(*inputs) else self.run(*inputs)


scatter = Operator(
    "scatter",
    "Tensor values, Tensor index, SymInt? bins, str op, Tensor? start, bool exact, bool? check, Tensor? sources,"
    " Tensor? weights",
    _scatter,
    _fake_scatter,
)
segment_reduce = Operator(
    "segment_reduce",
    "Tensor values, Tensor offsets, str op, bool exact, bool check",
    _segment_reduce,
    _fake_segment_reduce,
)
gather = Operator("gather", "Tensor values, Tensor index, bool exact, bool? check", _gather, _fake_gather)
reduce = Operator("reduce", "Tensor values, int[] axes, str op, bool exact", _reduce, _fake_reduce)
argsort = Operator("argsort", "Tensor keys, bool descending", _argsort, _fake_argsort)
