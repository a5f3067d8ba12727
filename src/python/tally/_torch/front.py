"""The public calls on tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.autograd.graph import increment_version

from tally import _arguments as arguments
from tally import _calls, _host
from tally._numpy import as_numpy
from tally._torch import gradients, operators  # noqa: F401 (importing gradients registers them)
from tally._torch.library import TORCH, describe, is_exact
from tally._torch.modes import is_eager, is_recorded, is_traced


def _beside(like: Tensor, array: Any, name: str) -> Tensor:
    """A tensor on the device of `like`. Other arrays and lists are converted, but a tensor is never moved."""
    if not isinstance(array, Tensor):
        if isinstance(array, np.ndarray) and not torch.compiler.is_compiling():
            array = np.asarray(as_numpy(array, name), array.dtype.newbyteorder("="), order="C")  # as PyTorch needs it
        try:
            return torch.as_tensor(array, device=like.device)
        except RuntimeError as error:
            raise TypeError(f"{name} is a {type(array).__name__}; it must be an array") from error
    if array.device != like.device:
        raise ValueError(f"{name} is on {array.device}, but the other arrays are on {like.device}")
    return array


def _in_place(like: Tensor, array: Any, name: str) -> Tensor:
    if not isinstance(array, Tensor):
        raise TypeError(f"{name} is a {type(array).__name__}; beside a tensor it must be a tensor")
    return _beside(like, array, name)


def as_size(count: Any, name: str) -> Any:
    """An integer of any kind, such as `index.max() + 1`, in the form that the operators take."""
    if torch.compiler.is_compiling():
        if not isinstance(count, (int, torch.SymInt)):
            count = count.item()
            torch._check_is_size(count)
        return count
    return count if isinstance(count, torch.SymInt) else arguments.count(count, name)


def _try_add(values: Tensor, index: Any, bins: Any, out: Any, exact: bool, check: bool | None) -> Tensor | None:
    """The commonest call by the shortest way. It returns None for any other, and leaves all errors to that."""
    if type(values) is not Tensor or type(index) is not Tensor or is_traced() or is_recorded(values, out):
        return None
    fresh = out is None and type(bins) is int and bins > 0
    if not (fresh or (type(out) is Tensor and bins is None)) or forward_ad._current_level >= 0:
        return None
    try:
        core, queue = TORCH.place(values)
        terms, bin_of_each = describe(values), describe(index)
        target = TORCH.empty(values, (bins, *values.shape[1:]), values.dtype) if fresh else out
        sums = describe(target)
    except (RuntimeError, ValueError):
        return None
    checks = core is _host if check is None else bool(check)
    if not (terms and bin_of_each and sums):
        return None
    if not core.try_scatter_add(sums, terms, bin_of_each, fresh, False, is_exact(exact), checks, queue):
        return None
    if out is not None:
        increment_version(out)
    return target


def scatter(
    values: Tensor,
    index: Any,
    bins: int | None,
    op: str,
    out: Tensor | None,
    exact: bool,
    check: bool | None,
    sources: Any = None,
    weights: Any = None,
) -> Tensor:
    if op == "sum" and sources is None:
        added = _try_add(values, index, bins, out, exact, check)
        if added is not None:
            return added
    index = _beside(values, index, "index")
    if bins is not None:
        bins = as_size(bins, "bins")
    if out is not None:
        _in_place(values, out, "out")
    if sources is not None:
        sources = _beside(values, sources, "sources")
    if weights is not None:
        if isinstance(weights, (list, tuple)) and values.dtype in (torch.float64, torch.complex128):
            weights = np.asarray(weights)  # PyTorch would round them to float32
        weights = _beside(values, weights, "weights")
        values = values.to(torch.promote_types(values.dtype, weights.dtype))

    if out is None:
        return operators.scatter(values, index, bins, op, None, exact, check, sources, weights)
    if is_eager(values, index, out, weights) and not is_recorded(values, out, weights):
        _calls.scatter(TORCH, values, index, bins, op, out, is_exact(exact), check, sources, weights)
        increment_version(out)
        return out
    start = out if op in ("sum", "mean") else out.clone()  # the gradient needs it after `out` has changed
    return out.copy_(operators.scatter(values, index, bins, op, start, exact, check, sources, weights))


def segment_reduce(values: Tensor, offsets: Any, op: str, exact: bool, check: bool) -> Tensor:
    return operators.segment_reduce(values, _beside(values, offsets, "offsets"), op, exact, check)


def gather(values: Tensor, index: Any, check: bool | None, exact: bool = False) -> Tensor:
    return operators.gather(values, _beside(values, index, "index"), exact, check)


def reduce(values: Tensor, axes: list[int], op: str, exact: bool) -> Tensor:
    return operators.reduce(values, axes, op, exact)


def argsort(keys: Tensor, descending: bool) -> Tensor:
    return operators.argsort(keys.detach(), descending)


def sort(keys: Tensor, arrays: Sequence[Any], stable: bool, descending: bool) -> None:
    tensors = [keys, *(_in_place(keys, array, "an array") for array in arrays)]
    if is_eager(*tensors) and not is_recorded(*tensors):
        _calls.sort(TORCH, keys, arrays, is_exact(stable), descending)
        for tensor in tensors:
            increment_version(tensor)
        return
    order = argsort(keys, descending)
    for number, array in enumerate(arrays):
        arguments.require_rows(array, f"arrays[{number}]", keys.shape[0], "keys")
    if any(is_recorded(tensor) and tensor.is_leaf for tensor in tensors):
        raise ValueError("a leaf tensor that requires a gradient cannot be sorted in place")
    # All are read before any is written, since the keys may be a view of an array.
    for tensor, ordered in [(tensor, tensor.index_select(0, order)) for tensor in tensors]:
        tensor.copy_(ordered)


def check_index(index: Tensor, bins: int) -> None:
    """Raises IndexError for an index out of range, where that needs no wait."""
    if index.is_cpu and is_eager(index):
        _calls.count_bins(TORCH, arguments.indices(TORCH, index.reshape(-1), "index"), True, bins)


def check_offsets(offsets: Tensor, rows: int | None) -> None:
    """Raises ValueError unless each row of a matrix of offsets ascends within `rows`, where that needs no wait."""
    if offsets.is_floating_point() or offsets.is_complex():
        raise TypeError(f"indptr has dtype {TORCH.name(offsets.dtype)}; it must hold integers")
    if not (offsets.is_cpu and is_eager(offsets)):
        return
    wrong = offsets < 0 if rows is None else (offsets < 0) | (offsets.long() > rows)
    wrong[:, 1:] |= offsets[:, 1:] < offsets[:, :-1]
    if wrong.any():
        limit = "" if rows is None else f" to at most {rows}"
        raise ValueError(f"indptr holds {int(offsets[wrong][0])}; its offsets must ascend from 0 or more{limit}")


class _PlannedSum(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, values: Tensor, plans: dict[Any, object], index: Tensor, bins: int, exact: bool) -> Tensor:
        ctx.index, ctx.exact = index, exact
        return _calls.apply_plan(TORCH, plans, index, bins, values, None, is_exact(exact))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        return gather(grad, ctx.index, False, ctx.exact), None, None, None, None


def apply_plan(plans: dict[Any, object], index: Any, bins: int, values: Tensor, out: Any, exact: bool) -> Tensor:
    index = _beside(values, index, "the plan's index")
    if out is not None:
        _in_place(values, out, "out")
    recorded = is_recorded(values, out)
    if not is_eager(values, out):
        return scatter(values, index, bins, "sum", out, exact, False)
    if recorded and index.is_inference():  # autograd cannot save such a tensor
        index = index.clone()
    if recorded and out is not None:
        return scatter(values, index, bins, "sum", out, True, False)  # exact, so that its bits repeat too
    if recorded:
        return _PlannedSum.apply(values, plans, index, bins, exact)
    result = _calls.apply_plan(TORCH, plans, index, bins, values, out, is_exact(exact))
    if out is not None:
        increment_version(out)
    return result
