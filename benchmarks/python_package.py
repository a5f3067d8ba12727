"""Times the Python package beside the C++ library, NumPy and PyTorch, on the same arrays."""

import argparse
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from measure import median_ms, print_ratios, print_table
from rows_cases import SUITE, Data, Shape, Tally, make_indices

import tally


def scalar_suite(size: int) -> list[Shape]:
    cases = [(pattern, bins) for bins in (256, 8192, 2**20, size) for pattern in ("uniform", "zipf", "sorted")]
    return [Shape(f"{bins} {pattern}", pattern, size, bins, 1) for pattern, bins in [("uniform", 1), *cases]]


def waiter(device: str) -> Callable[[], object]:
    return torch.cuda.synchronize if device == "cuda" else lambda: None


def against_library(title: str, library: Tally, shapes: Sequence[Shape]) -> None:
    """The calls take turns, so that a drift in the machine's speed touches them alike."""
    table = []
    for shape in shapes:
        data = Data(shape, library.device)
        call = partial(tally.scatter, data.values, data.indices, out=data.out)
        call()
        data.check(exact=False, mean=False)
        library.ms(data, "scatter", samples=1)
        calls = (library.library.rows_run, partial(call, check=False), call)
        turns = [[median_ms(each, data.wait, samples=3) for each in calls] for _ in range(5)]
        compiled, unchecked, checked = map(statistics.median, zip(*turns, strict=True))
        table.append((shape.name, compiled, unchecked, checked))
    print_table(["case", "C++", "Python, check=False", "Python"], table)
    print_ratios(f"{title}, Python's time over C++'s with check=False", [row[2] / row[1] for row in table])
    print_ratios(f"{title}, Python's time over C++'s", [row[3] / row[1] for row in table])


def microseconds(call: Callable[[], object], device: str, repeats: int = 2000) -> float:
    """The mean of a run of calls, in the quickest of several runs."""
    runs = []
    for _ in range(7):
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        waiter(device)()
        runs.append((time.perf_counter() - start) / repeats * 1e6)
    return min(runs)


def tiny_calls(device: str) -> None:
    values, index, out = torch.randn(16), torch.arange(16) % 4, torch.zeros(4)
    x, i, y = values.numpy(), index.numpy(), out.numpy()
    table = [
        ("np.add.at", microseconds(lambda: np.add.at(y, i, x), "cpu")),
        ("tally.scatter, NumPy, out=", microseconds(lambda: tally.scatter(x, i, out=y), "cpu")),
        ("tally.scatter, NumPy", microseconds(lambda: tally.scatter(x, i, 4), "cpu")),
    ]
    values, index, out = values.to(device), index.to(device), out.to(device)
    leaf = values.clone().requires_grad_()
    table += [
        ("index_add_", microseconds(lambda: out.index_add_(0, index, values), device)),
        ("tally.scatter, PyTorch, out=", microseconds(lambda: tally.scatter(values, index, out=out), device)),
        ("tally.scatter, PyTorch", microseconds(lambda: tally.scatter(values, index, 4), device)),
        ("index_add, recorded", microseconds(lambda: out.index_add(0, index, leaf), device)),
        ("tally.scatter, recorded", microseconds(lambda: tally.scatter(leaf, index, 4), device)),
    ]
    print_table(["16 updates", "microseconds"], table)


def against_numpy(divisor: int) -> None:
    rows = []
    for shape in SUITE:
        data = Data(shape.divided(divisor), "cpu")
        values, index, out = data.values.numpy(), data.long_indices.numpy(), data.out.numpy()
        peer = median_ms(partial(np.add.at, out, index, values), samples=1)
        rows.append((shape.name, peer, median_ms(partial(tally.scatter, values, index, out=out))))
    print_table(["case", "np.add.at", "tally"], rows)
    print_ratios("rows, against np.add.at", [peer / ours for _, peer, ours in rows])

    rows = []
    for shape in scalar_suite(2**28 // divisor):
        index, values = make_indices(shape, "cpu").numpy(), torch.randn(shape.rows, dtype=torch.float64).numpy()
        peer = median_ms(partial(np.bincount, index, values, shape.bins), samples=3)
        rows.append((shape.name, peer, median_ms(partial(tally.scatter, values, index, shape.bins), samples=5)))
    print_table(["case", "np.bincount", "tally"], rows)
    print_ratios("scalars, against np.bincount", [peer / ours for _, peer, ours in rows])


def graph_convolution(device: str, divisor: int) -> None:
    """A step of SGD on relu(A x W), where A adds up each node's neighbours. Both x and W get a gradient."""
    shape = Shape("graph", "graph", 16_000_000, 600_000, 128).divided(divisor)
    targets, sources = make_indices(shape, device), torch.randint(shape.bins, (shape.rows,), device=device)
    x = torch.randn(shape.bins, shape.width, device=device, requires_grad=True)
    layer = torch.nn.Linear(shape.width, shape.width, bias=False, device=device)
    optimizer = torch.optim.SGD(layer.parameters(), lr=1e-6)
    sums: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
        "index_select, index_add_": lambda h: torch.zeros_like(h).index_add_(0, targets, h.index_select(0, sources)),
        "h[sources], index_add_": lambda h: torch.zeros_like(h).index_add_(0, targets, h[sources]),
        "tally.gather, tally.scatter": lambda h: tally.scatter(tally.gather(h, sources), targets, len(h)),
        "tally.scatter with sources": lambda h: tally.scatter(h, targets, len(h), sources=sources),
    }

    def step(add_up: Callable[[torch.Tensor], torch.Tensor]) -> None:
        x.grad = layer.weight.grad = None
        add_up(layer(x)).relu().mean().backward()
        optimizer.step()

    def ms(add_up: Callable[[torch.Tensor], torch.Tensor], deterministic: bool) -> float:
        torch.use_deterministic_algorithms(deterministic, warn_only=True)
        try:
            return median_ms(partial(step, add_up), waiter(device), samples=5)
        finally:
            torch.use_deterministic_algorithms(False)

    results = [add_up(x.detach()) for add_up in sums.values()]
    if not all(torch.allclose(result, results[0], atol=1e-2) for result in results):
        raise SystemExit("the sums over neighbours differ")
    print_table(["step", "ms", "deterministic"], [(name, ms(f, False), ms(f, True)) for name, f in sums.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, help="libbench_rows.so, for the part named suites")
    parser.add_argument("--divide", type=int, help="of rows and bins; 1 on a GPU and 16 on a host by default")
    parser.add_argument("--device", default="cuda" if len(tally.backends()) > 1 else "cpu")
    parser.add_argument("--parts", nargs="+", default=["suites", "tiny", "numpy", "convolution"])
    arguments = parser.parse_args()
    device = arguments.device
    divisor = arguments.divide or (1 if device == "cuda" else 16)
    where = torch.cuda.get_device_name() if device == "cuda" else f"{torch.get_num_threads()} threads"
    print(f"PyTorch {torch.__version__}, NumPy {np.__version__}, {where}; times in ms")
    library = Tally(arguments.library) if arguments.library else None  # first, as it starts Kokkos unasked
    if library and "suites" in arguments.parts:
        against_library("rows", library, [shape.divided(divisor) for shape in SUITE])
        against_library("scalars", library, scalar_suite(min(2**26, 2**28 // divisor)))
    if "tiny" in arguments.parts:
        tiny_calls(device)
    if "numpy" in arguments.parts and device == "cpu":
        against_numpy(divisor)
    if "convolution" in arguments.parts:
        graph_convolution(device, divisor)
    if library:
        library.stop()


if __name__ == "__main__":
    main()
