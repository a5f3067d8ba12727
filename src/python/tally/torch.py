"""An embedding lookup whose backward pass is tally's scatter. Importing this also registers torch.ops.tally."""

import torch
from torch import Tensor

from tally._torch import front

__all__ = ["Embedding", "embedding"]


def embedding(index: Tensor, weight: Tensor, padding_idx: int | None = None, *, exact: bool = False) -> Tensor:
    """As torch.nn.functional.embedding. With `exact`, the gradient of `weight` is the true sum, rounded once."""
    if weight.ndim != 2:
        raise ValueError(f"weight has shape {tuple(weight.shape)}; it must have two axes")
    flat = index.reshape(-1)
    rows = front.gather(weight, flat, None, exact)
    if padding_idx is not None:
        count = weight.shape[0]
        if not -count <= padding_idx < count:
            raise IndexError(f"padding_idx is {padding_idx}, which is out of range for {count} rows")
        rows = torch.where((flat == padding_idx % count)[:, None], rows.detach(), rows)
    return rows.view(*index.shape, weight.shape[1])


class Embedding(torch.nn.Embedding):  # type: ignore[misc]
    """A torch.nn.Embedding with dense gradients and no renormalization. It loads the same checkpoints."""

    exact = False

    def __init__(self, *args: object, exact: bool = False, **kwargs: object) -> None:
        super().__init__(*args, **kwargs)
        if self.max_norm is not None or self.scale_grad_by_freq or self.sparse:
            raise ValueError("tally.torch.Embedding takes neither max_norm, scale_grad_by_freq nor sparse")
        self.exact = exact

    def forward(self, input: Tensor) -> Tensor:
        return embedding(input, self.weight, self.padding_idx, exact=self.exact)
