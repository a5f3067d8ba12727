"""The rows suite, its data, and tally's calls on that data."""

import ctypes
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import torch
from measure import median_ms


@dataclass(frozen=True)
class Shape:
    name: str
    pattern: str
    rows: int
    bins: int
    width: int

    def divided(self, divisor: int) -> "Shape":
        """With fewer rows, and fewer bins where they pass 10,000."""
        bins = max(self.bins // divisor, 1) if self.bins > 10_000 else self.bins
        return replace(self, rows=max(self.rows // divisor, 1), bins=bins)


SUITE = (
    Shape("k-means", "uniform", 4_000_000, 1024, 64),
    Shape("small graph", "graph", 1_166_243, 169_343, 128),
    Shape("graph, narrow", "graph", 16_000_000, 600_000, 16),
    Shape("graph, wide", "graph", 16_000_000, 600_000, 100),
    Shape("graph, sorted", "sorted", 16_000_000, 600_000, 64),
    Shape("pooling", "sorted", 2_000_000, 512, 256),
    Shape("embedding, large", "zipf", 65_536, 128_256, 4096),
    Shape("embedding, small", "zipf", 16_384, 50_257, 768),
    Shape("recommender", "zipf", 4_000_000, 10_000_000, 64),
    Shape("experts", "experts", 131_072, 16_384, 4096),
    Shape("potential", "sorted", 400_000, 8000, 1152),
)
GRAPHS = tuple(shape for shape in SUITE if "graph" in shape.name)
NARROW = tuple(
    Shape(f"{width} {pattern}", pattern, 20_000_000, 500_000, width)
    for width in (2, 3, 4, 6, 8)
    for pattern in ("uniform", "sorted")
)


def make_indices(shape: Shape, device: str) -> torch.Tensor:
    if shape.pattern == "experts":
        return torch.randperm(shape.rows, device=device) % shape.bins
    if shape.pattern in ("uniform", "sorted"):
        indices = torch.randint(shape.bins, (shape.rows,), device=device)
        return indices.sort().values if shape.pattern == "sorted" else indices
    power = {"graph": -0.5, "zipf": -1.0}[shape.pattern]
    weights = torch.arange(1, shape.bins + 1, device=device, dtype=torch.float64).pow(power).cumsum(0)
    ranks = torch.searchsorted(weights, torch.rand(shape.rows, device=device, dtype=torch.float64) * weights[-1])
    return torch.randperm(shape.bins, device=device)[ranks.clamp(max=shape.bins - 1)]


class Data:
    """Normal values. With `fused`, a row for each bin, which edges of uniform sources gather and scale."""

    def __init__(self, shape: Shape, device: str, fused: bool = False, dtype: torch.dtype = torch.float32) -> None:
        torch.manual_seed(1)
        self.shape = shape
        self.long_indices = make_indices(shape, device)
        self.indices = self.long_indices.int()
        self.lengths = torch.bincount(self.long_indices, minlength=shape.bins)
        self.offsets = torch.cat([self.lengths.new_zeros(1), self.lengths.cumsum(0)]).int()
        self.values = torch.randn(shape.bins if fused else shape.rows, shape.width, device=device, dtype=dtype)
        self.sources = torch.randint(shape.bins, (shape.rows,), device=device, dtype=torch.int32) if fused else None
        self.weights = torch.rand(shape.rows, device=device) if fused else None
        self.out = torch.zeros(shape.bins, shape.width, device=device, dtype=dtype)
        self.where = torch.empty(0, 0, dtype=torch.int64, device=device)
        self.wait = torch.cuda.synchronize if device == "cuda" else lambda: None
        self.columns = sorted({0, shape.width // 2, shape.width - 1})
        terms = self.values[:, self.columns]
        if self.sources is not None and self.weights is not None:
            terms = terms[self.sources.long()] * self.weights[:, None]
        self.sums = self.out[:, self.columns].double().index_add_(0, self.long_indices, terms.double())

    def least_bytes(self) -> int:
        """The input read once, and each row of the output that it touches read and written once."""
        rows = self.shape.rows + 2 * int(self.lengths.count_nonzero())
        return int(4 * self.shape.rows + rows * self.shape.width * self.out.element_size())

    def error(self) -> float:
        """The largest in three columns of the output, as a share of their largest sum."""
        return float((self.out[:, self.columns].double() - self.sums).abs().max() / self.sums.abs().max())

    def check_positions(self) -> None:
        """After a maximum into zeros."""
        values, where, most = self.values[:, 0], self.where[:, 0], self.out[:, 0]
        wanted = torch.zeros_like(most).scatter_reduce_(0, self.long_indices, values, "amax")
        holders = (values == wanted[self.long_indices]).nonzero()[:, 0]
        first = torch.full_like(where, -1)
        first.scatter_reduce_(0, self.long_indices[holders], holders, "amin", include_self=False)
        if not (torch.equal(most, wanted) and torch.equal(where, first)):
            raise SystemExit(f"{self.shape}: a maximum or its position is wrong")

    def check(self, exact: bool, mean: bool) -> None:
        """Compares three columns of the output with their sums in double precision."""
        wanted = self.sums / self.lengths[:, None].clamp(min=1) if mean else self.sums
        error = (self.out[:, self.columns].double() - wanted).abs()
        rounding = wanted.abs() * torch.finfo(self.out.dtype).eps / 2 + 1e-9
        if not bool((error <= (rounding if exact else rounding + 1e-5 * self.lengths[:, None])).all()):
            raise SystemExit(f"{self.shape}: a sum is wrong by {float(error.max())}")


class Tensor(ctypes.Structure):
    _fields_: ClassVar[Any] = [("data", ctypes.c_void_p)] + [(name, ctypes.c_int64) for name in "abcd"]


class Operands(ctypes.Structure):
    _fields_: ClassVar[Any] = [
        *((name, Tensor) for name in ("values", "out", "where")),
        *((name, ctypes.c_int64) for name in ("count", "element_bytes")),
        *((name, ctypes.c_void_p) for name in ("indices", "offsets", "sources", "weights")),
    ]


class Tally:
    """rows_library.cpp, loaded."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        self.library.rows_start.restype = ctypes.c_bool
        self.library.rows_run.restype = ctypes.c_char_p
        self.device = "cuda" if self.library.rows_start() else "cpu"
        self.chosen = ""
        self.error = 0.0

    def ms(self, data: Data, call: str, strategy: str = "auto", samples: int = 15) -> float:
        """Checks a call's result, and then times it."""
        lists = (data.indices, data.offsets, data.sources, data.weights)
        operands = Operands(
            *(
                Tensor(matrix.data_ptr(), *matrix.shape, *matrix.stride())
                for matrix in (data.values, data.out, data.where)
            ),
            data.shape.rows,
            data.out.element_size(),
            *(None if tensor is None else tensor.data_ptr() for tensor in lists),
        )
        data.out.zero_()
        data.wait()
        self.library.rows_prepare(call.encode(), strategy.encode(), ctypes.byref(operands))
        self.chosen = self.library.rows_run().decode()
        data.wait()
        if call == "argmax":
            data.check_positions()
        else:
            data.check(strategy == "exact", call == "mean")
        self.error = data.error()
        return median_ms(self.library.rows_run, data.wait, samples)

    def stop(self) -> None:
        self.library.rows_stop()
