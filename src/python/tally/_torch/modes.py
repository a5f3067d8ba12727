"""Whether anything in PyTorch is watching a call. If nothing is, the call can skip PyTorch's dispatcher, which would
take several times as long as all the rest of a small call."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

PLAIN_TYPES = (Tensor, torch.nn.Parameter)


def is_traced() -> bool:
    return bool(
        torch.compiler.is_compiling()
        or torch._C._len_torch_dispatch_stack() > 0
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
    )


def _is_under_jvp(tensor: Tensor) -> bool:
    """Whether it comes from a torch.func.jvp further out than the innermost transform, which hides its tangent."""
    functorch = torch._C._functorch
    outer = (functorch.get_interpreter_stack() or [])[:-1]
    levels = {transform.level() for transform in outer if transform.key() == functorch.TransformType.Jvp}
    while functorch.is_functorch_wrapped_tensor(tensor) and functorch.maybe_get_level(tensor) not in levels:
        tensor = functorch.get_unwrapped(tensor)
    return functorch.maybe_get_level(tensor) in levels


def _refuse_tangents(arguments: tuple[Any, ...]) -> None:
    """PyTorch would take the derivative of an operator that has no rule for them as zero."""
    for tensor in arguments:
        if not isinstance(tensor, Tensor) or not (tensor.is_floating_point() or tensor.is_complex()):
            continue
        if _is_under_jvp(tensor) or forward_ad.unpack_dual(tensor).tangent is not None:
            raise NotImplementedError("tally has no forward-mode derivatives in PyTorch")


def is_eager(*arguments: Any) -> bool:
    """Whether the tensors among these are ordinary ones with memory, and no compiler or tracer is at work."""
    if forward_ad._current_level >= 0:
        _refuse_tangents(arguments)
    if is_traced():
        return False
    for tensor in arguments:
        if type(tensor) not in PLAIN_TYPES:
            if isinstance(tensor, Tensor):
                return False
        elif tensor.is_meta:
            return False
        elif tensor.layout is not torch.strided or tensor.is_nested:
            raise TypeError(f"a tensor has layout {tensor.layout}, or is nested; tally takes dense ones")
    return True


def is_recorded(*arguments: Any) -> bool:
    for argument in arguments:
        if getattr(argument, "requires_grad", False):
            return bool(torch.is_grad_enabled())
    return False
