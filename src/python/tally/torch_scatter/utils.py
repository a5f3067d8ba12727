"""How an index lines up with a tensor."""

from torch import Tensor


def aligned(index: Tensor, rank: int, dim: int) -> Tensor:
    """The index with `rank` axes. One of a single axis lies along `dim`, and any other along the leading axes."""
    if index.dim() > rank:
        raise ValueError(f"the index has {index.dim()} axes, but src has {rank}")
    before = dim if index.dim() == 1 else 0
    return index.reshape([1] * before + list(index.shape) + [1] * (rank - before - index.dim()))


def axis_of(src: Tensor, dim: int) -> int:
    if dim < -src.dim() or dim >= src.dim():
        raise IndexError(f"dim {dim} is out of range for a tensor of {src.dim()} axes")
    return dim + src.dim() if dim < 0 else dim


def broadcast(src: Tensor, other: Tensor, dim: int) -> Tensor:
    """Expands the index `src` to the shape of `other`, without a copy."""
    return aligned(src, other.dim(), axis_of(other, dim)).expand(other.shape)
