"""Times scatters of scalars beside their peers, on the same tensors, on the backend that the library was built for."""

import argparse
import ctypes
import itertools
from pathlib import Path
from typing import Any, ClassVar

import torch
from measure import median_ms, print_ratios, print_table
from rows_cases import Shape, make_indices

TYPES = {"f32": torch.float32, "f64": torch.float64}
PATTERNS = ("uniform", "zipf", "sorted", "strided", "drifting")


class Operands(ctypes.Structure):
    _fields_: ClassVar[Any] = [
        *((name, ctypes.c_void_p) for name in ("indices", "values", "out")),
        *((name, ctypes.c_int64) for name in ("count", "bins", "element_bytes")),
    ]


def indices_of(pattern: str, size: int, bins: int, device: str) -> torch.Tensor:
    """As the driver's patterns of these names."""
    if pattern in ("uniform", "zipf"):
        return make_indices(Shape("", pattern, size, bins, 1), device).int()
    position = torch.arange(size, device=device)
    if pattern == "strided":
        return (position * 4099 % bins).int()
    window = min(40_000, bins) if pattern == "drifting" else 1
    return (position * (bins - window + 1) // size + torch.randint(window, (size,), device=device)).int()


class Case:
    def __init__(self, library: ctypes.CDLL, indices: torch.Tensor, bins: int, type_name: str) -> None:
        self.library, self.indices = library, indices
        self.values = torch.randn(len(indices), device=indices.device, dtype=TYPES[type_name])
        self.out = self.values.new_zeros(bins)
        self.wait = torch.cuda.synchronize if indices.is_cuda else lambda: None

    def ms(self, strategy: str, samples: int = 15) -> float:
        self.wait()
        pointers = (tensor.data_ptr() for tensor in (self.indices, self.values, self.out))
        operands = Operands(*pointers, len(self.indices), len(self.out), self.out.element_size())
        return float(self.library.scalars_ms(strategy.encode(), ctypes.byref(operands), samples))

    def check(self, *strategies: str) -> None:
        """Against sums in double precision, which take as long as atomics do."""
        wanted = torch.zeros_like(self.out, dtype=torch.float64).index_add_(0, self.indices, self.values.double())
        for strategy in strategies:
            self.out.zero_()
            self.ms(strategy, samples=0)
            slack = 1e-11 if strategy == "exact" or self.out.element_size() == 8 else 1e-4
            bound = wanted.abs() * torch.finfo(self.out.dtype).eps / 2 + slack * wanted.abs().max()
            if not bool(((self.out - wanted).abs() <= bound).all()):
                raise SystemExit(f"{strategy} is wrong for {len(self.indices)} updates into {len(self.out)} bins")

    def peer_ms(self) -> float:
        """The fastest. A peer that takes over 2 ms is timed less often."""
        times = []
        for name in ("atomic",) if self.indices.is_cuda else ("serial", "atomic", "scatter_view"):
            once = self.ms(name, samples=1)
            slow = once > (2 if self.indices.is_cuda else 200)
            times.append(once if slow else self.ms(name, 15 if once < 2 else 5))
        if self.indices.is_cuda:  # where ScatterView is `atomic`
            samples = 15 if times[0] < 2 else 1
            times.append(median_ms(lambda: self.out.index_add_(0, self.indices, self.values), self.wait, samples))
        return min(times)

    def deterministic_ms(self) -> float:
        torch.use_deterministic_algorithms(True)
        try:
            return median_ms(lambda: self.out.index_add_(0, self.indices, self.values), self.wait, samples=3)
        finally:
            torch.use_deterministic_algorithms(False)


class Benchmark:
    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        self.library.scalars_start.restype = ctypes.c_bool
        self.library.scalars_ms.restype = ctypes.c_double
        self.device = "cuda" if self.library.scalars_start() else "cpu"
        self.size = 2**26 if self.device == "cuda" else 2**24

    def case(self, pattern: str, size: int, bins: int, type_name: str) -> Case:
        torch.manual_seed(1)
        return Case(self.library, indices_of(pattern, size, bins, self.device), bins, type_name)

    def compare(self, title: str, shapes: list[tuple[str, int, int, str]], shown: int) -> None:
        """Prints the cases where `auto` gains least."""
        table = []
        for shape in shapes:
            case = self.case(*shape)
            case.check("auto", "exact")
            table.append((*shape, case.peer_ms(), case.ms("auto"), case.ms("exact")))
        worst = table if shown >= len(table) else sorted(table, key=lambda row: row[4] / row[5])[:shown]
        print_table(["indices", "updates", "bins", "type", "peer", "auto", "exact"], worst)
        print_ratios(f"{title}, auto against the fastest peer", [row[4] / row[5] for row in table])
        print_ratios(f"{title}, exact against the fastest peer", [row[4] / row[6] for row in table])
        print_ratios(f"{title}, exact's time over auto's", [row[6] / row[5] for row in table])

    def suite_shapes(self, type_name: str) -> list[tuple[str, int, int, str]]:
        cases = [("uniform", 1), *((p, b) for b in (256, 8192, 2**20, self.size) for p in PATTERNS[:3])]
        return [(pattern, self.size, bins, type_name) for pattern, bins in cases]

    def suite(self) -> None:
        for name in TYPES:
            self.compare(f"suite in {name}", self.suite_shapes(name), shown=13)

    def deterministic(self) -> None:
        cases = (self.case(*shape) for shape in self.suite_shapes("f32"))
        print_ratios("exact against deterministic PyTorch", [c.deterministic_ms() / c.ms("exact") for c in cases])

    def small(self) -> None:
        shapes = itertools.product(PATTERNS[:3], (10**3, 10**4, 10**5, 10**6), (256, 8192, 2**20), ("f32",))
        self.compare("small calls", list(shapes), shown=36)

    def sweep(self) -> None:
        """That of inputs/scatter_sweep.yaml; a host leaves out the largest."""
        sizes = [10**power for power in range(3, 9) if 10**power <= 2 * self.size]
        bins = [b for b in (1, 100, 30_011, 70_001, 10**6, 5 * 10**6, 40_000_003, 2**29) if b <= 8 * self.size]
        self.compare("sweep", list(itertools.product(PATTERNS, sizes, bins, TYPES)), shown=12)

    def outliers(self) -> None:
        table = []
        for type_name, bins in itertools.product(TYPES, (256, 8192, 2**20, self.size)):
            case = self.case("uniform", self.size, bins, type_name)
            clean, normal, extreme = case.ms("exact"), case.values, 1e300 if type_name == "f64" else 1e30
            case.values = normal.clone()
            case.values[self.size // 3], case.values[self.size // 2] = extreme, 1 / extreme
            spiked = case.ms("exact")
            case.values = normal * torch.exp2(torch.randint_like(case.out, -30, 31))[case.indices]
            table.append((type_name, bins, clean, spiked / clean, case.ms("exact") / clean))
        print_table(["type", "bins", "exact", "two outliers: times as long", "bins scaled by 2^-30 to 2^30"], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libbench_scalars.so")
    parts = ["suite", "small", "outliers", "sweep", "deterministic"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.library)
    where = torch.cuda.get_device_name() if benchmark.device == "cuda" else f"{torch.get_num_threads()} threads"
    print(f"PyTorch {torch.__version__}, {where}; times in ms")
    for part in arguments.parts:
        getattr(benchmark, part)()
    benchmark.library.scalars_stop()


if __name__ == "__main__":
    main()
