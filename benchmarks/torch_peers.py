"""PyTorch's way to do what tally does, on data of the same distribution. Each function returns milliseconds."""

import math
from collections.abc import Sequence

import torch
from measure import median_ms

TYPES = {"f32": torch.float32, "f64": torch.float64}


def suite_indices(pattern: str, size: int, bins: int) -> torch.Tensor:
    if pattern == "sorted":
        return (torch.arange(size, device="cuda") * bins // size).int()
    if pattern == "uniform":
        return torch.randint(bins, (size,), device="cuda", dtype=torch.int32)
    weights = (1 / torch.arange(1, bins + 1, device="cuda", dtype=torch.float64)).cumsum(0)
    ranks = torch.searchsorted(weights, torch.rand(size, device="cuda", dtype=torch.float64) * weights[-1])
    return torch.randperm(bins, device="cuda", dtype=torch.int32)[ranks.clamp(max=bins - 1)]


def index_add(pattern: str, size: int, bins: int, type_name: str, deterministic: bool) -> float:
    indices = suite_indices(pattern, size, bins)
    values = torch.randn(size, device="cuda", dtype=TYPES[type_name])
    out = torch.zeros(bins, device="cuda", dtype=values.dtype)
    torch.use_deterministic_algorithms(deterministic)
    try:
        return median_ms(lambda: out.index_add_(0, indices, values), torch.cuda.synchronize, samples=3)
    finally:
        torch.use_deterministic_algorithms(False)


def axis_sum(dims: Sequence[int], summed: Sequence[int]) -> tuple[float, float]:
    """torch.sum, which overwrites its output, and the same added to an output as tally::accumulate does."""
    values = torch.randn(*dims, device="cuda")
    out = torch.sum(values, summed)
    return (
        median_ms(lambda: torch.sum(values, summed, out=out), torch.cuda.synchronize),
        median_ms(lambda: out.add_(torch.sum(values, summed)), torch.cuda.synchronize),
    )


def cos_plus_sin(rows: int, columns: int) -> float:
    theta = torch.linspace(0, math.pi, rows, device="cuda")
    phi = torch.linspace(math.pi, 2 * math.pi, columns, device="cuda")
    compiled = torch.compile(lambda theta, phi: (torch.cos(theta)[:, None] + torch.sin(phi)[None, :]).sum(1))
    return median_ms(lambda: compiled(theta, phi), torch.cuda.synchronize)
