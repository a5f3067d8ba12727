"""Times the rows suite beside PyTorch, on the same tensors, on the backend that the library was built for."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from measure import median_ms, print_ratios, print_table
from rows_cases import GRAPHS, NARROW, SUITE, Data, Shape, Tally


def fastest_torch(data: Data) -> tuple[float, str]:
    out, values, indices = data.out, data.values, data.long_indices
    spread = indices[:, None].expand_as(values)
    calls: dict[str, Callable[[], object]] = {
        "index_add_": lambda: out.index_add_(0, data.indices, values),
        "scatter_add_": lambda: out.scatter_add_(0, spread, values),
        "embedding": lambda: torch.ops.aten.embedding_dense_backward(values, indices, len(out), -1, False),
    }
    if data.shape.pattern == "sorted":
        calls["segment_reduce"] = lambda: torch.segment_reduce(values, "sum", offsets=data.offsets, unsafe=True)
    times = {name: median_ms(call, data.wait, samples=7) for name, call in calls.items()}
    torch.use_deterministic_algorithms(True)
    times["deterministic"] = median_ms(lambda: out.index_add_(0, indices, values), data.wait, samples=3)
    torch.use_deterministic_algorithms(False)
    return min((ms, name) for name, ms in times.items())


def bytes_per_ms(device: str, divisor: int) -> float:
    """The faster of a long copy, which counts twice, and a long sum."""
    source = torch.ones(2**30 // divisor, device=device)
    target = torch.empty_like(source)
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    return 4 * len(source) / min(median_ms(lambda: target.copy_(source), wait) / 2, median_ms(source.sum, wait))


def compare(title: str, tally: Tally, shapes: Sequence[Shape], speed: float) -> None:
    on_host = tally.device == "cpu"
    table = []
    for shape in shapes:
        data = Data(shape, tally.device)
        peer, peer_name = fastest_torch(data)
        row = {"limit": data.least_bytes() / speed, "PyTorch": peer}
        if on_host:
            row["loop"] = tally.ms(data, "loop", "")
        row["Exact"] = tally.ms(data, "scatter", "exact")
        row["plan"] = tally.ms(data, "segments" if shape.pattern == "sorted" else "plan")
        row["Auto"] = tally.ms(data, "scatter")
        table.append((shape.name, row, peer_name, tally.chosen))
    header = ["case", *table[0][1], "PyTorch's", "Auto's"]
    print_table(header, ([name, *row.values(), *names] for name, row, *names in table))
    for peer_name in ("PyTorch", "loop" if on_host else "limit"):
        for name in ("Auto", "Exact", "plan"):
            print_ratios(f"{title}, {name} against {peer_name}", [row[peer_name] / row[name] for _, row, *_ in table])


def compare_fused(tally: Tally, shapes: Sequence[Shape]) -> None:
    """The peer is PyTorch's product with a CSR matrix, which on a GPU is cuSPARSE's SpMM."""
    table = []
    for shape in shapes:
        data = Data(shape, tally.device, fused=True)
        assert data.sources is not None and data.weights is not None
        order = (data.long_indices * shape.bins + data.sources).argsort()
        size = (shape.bins, shape.bins)
        matrix = torch.sparse_csr_tensor(data.offsets, data.sources[order], data.weights[order], size)
        peer = median_ms(lambda m=matrix, d=data: torch.addmm(d.out, m, d.values, out=d.out), data.wait)  # type: ignore[misc]
        times = (tally.ms(data, "plan"), tally.ms(data, "plan", "exact"), tally.ms(data, "scatter"))
        table.append((shape.name, peer, *times))
    print_table(["case", "SpMM", "plan of edges", "exact plan", "Auto, no plan"], table)
    print_ratios("fused, plan against SpMM", [row[1] / row[2] for row in table])


def compare_bfloat16(tally: Tally, shapes: Sequence[Shape]) -> None:
    """An error is the largest, as a share of the largest sum. PyTorch's is that of `index_add_`."""
    table = []
    for shape in shapes:
        data = Data(shape, tally.device, dtype=torch.bfloat16)
        data.out.index_add_(0, data.indices, data.values)
        peer_error, peer = data.error(), fastest_torch(data)[0]
        auto, auto_error = tally.ms(data, "scatter"), tally.error
        table.append((shape.name, peer, auto, tally.ms(data, "scatter", "exact"), peer_error, auto_error, tally.error))
    print_table(["case", "PyTorch", "Auto", "Exact", "PyTorch's error", "Auto's", "Exact's"], table)
    print_ratios("bfloat16, Auto against PyTorch", [row[1] / row[2] for row in table])
    print_ratios("bfloat16, Exact against PyTorch", [row[1] / row[3] for row in table])


def compare_operations(tally: Tally, shapes: Sequence[Shape]) -> None:
    """A mean overwrites its output, so it is set against a sum together with the clearing of the output."""
    table = []
    for shape in shapes:
        data = Data(shape, tally.device)
        data.where = torch.empty_like(data.out, dtype=torch.int64)
        spread = data.long_indices[:, None].expand_as(data.values)
        peer = median_ms(partial(data.out.scatter_reduce_, 0, spread, data.values, "amax"), data.wait, samples=3)
        added = tally.ms(data, "scatter")
        fresh = median_ms(lambda out=data.out: (out.zero_(), tally.library.rows_run()), data.wait)  # type: ignore[misc]
        table.append((shape.name, added, fresh, tally.ms(data, "mean"), peer, tally.ms(data, "argmax")))
    print_table(["case", "sum", "clear and sum", "mean", "PyTorch's amax", "max and argmax"], table)
    print_ratios("mean's time over the sum's", [row[3] / row[1] for row in table])
    print_ratios("mean's time over that of clearing and summing", [row[3] / row[2] for row in table])
    print_ratios("max and argmax against PyTorch's amax", [row[4] / row[5] for row in table])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libbench_rows.so")
    parser.add_argument("--divide", type=int, help="of rows and bins; 1 on a GPU and 16 on a host by default")
    parser.add_argument("--parts", nargs="+", default=["suite", "narrow", "fused", "bfloat16", "operations"])
    arguments = parser.parse_args()
    tally = Tally(arguments.library)
    divisor = arguments.divide or (1 if tally.device == "cuda" else 16)
    where = torch.cuda.get_device_name() if tally.device == "cuda" else f"{torch.get_num_threads()} threads"
    speed = bytes_per_ms(tally.device, divisor)
    print(f"PyTorch {torch.__version__}, {where}, {speed / 1e6:.0f} GB/s; times in ms")
    for title, shapes in (("suite", SUITE), ("narrow", NARROW)):
        if title in arguments.parts:
            compare(title, tally, [shape.divided(divisor) for shape in shapes], speed)
    if "fused" in arguments.parts:
        compare_fused(tally, [shape.divided(divisor) for shape in GRAPHS])
    for title, part in (("bfloat16", compare_bfloat16), ("operations", compare_operations)):
        if title in arguments.parts:
            part(tally, [shape.divided(divisor) for shape in SUITE])
    tally.stop()


if __name__ == "__main__":
    main()
