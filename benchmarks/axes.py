"""Sums over grid axes beside PyTorch on a GPU, or beside NumPy and OpenMP SIMD loops on a CPU."""

import argparse
import math
import subprocess

import numpy as np
from measure import HERE, median_ms, print_ratios, print_table, run_tally


def on_gpu() -> None:
    import torch_peers

    rows, ratios = [], []
    for problem in run_tally(HERE / "axes_gpu.yaml"):
        dims, keep, ours = problem.params["dims"], problem.params["keep"], problem.ms("auto")
        if problem.name == "cos_plus_sin":
            print(f"cos_plus_sin: auto {ours:.3g} ms, torch.compile {torch_peers.cos_plus_sin(*dims):.3g} ms")
            continue
        overwriting, adding = torch_peers.axis_sum(dims, [a for a in range(len(dims)) if a not in keep])
        ratios.append(ours / overwriting)
        rows.append([dims, keep, overwriting, adding, ours, ratios[-1]])
    print_table(["dims", "keep", "torch.sum", "out += torch.sum", "auto", "auto / torch.sum"], rows)
    print_ratios("auto's time over torch.sum's", ratios)


def cpu_peers(dims: list[int], axis: int) -> tuple[float, float]:
    values = np.random.default_rng(0).random(dims, dtype=np.float32)
    extents = [math.prod(dims[:axis]), dims[axis], math.prod(dims[axis + 1 :])]
    loops = subprocess.run(["bench_openmp_sum", *map(str, extents)], stdout=subprocess.PIPE, check=True, text=True)
    return median_ms(lambda: values.sum(axis)), float(loops.stdout)


def on_cpu() -> None:
    rows, ratios = [], []
    for problem in run_tally(HERE / "axes_cpu.yaml"):
        dims, keep = problem.params.get("dims", [problem.params["size"]]), problem.params.get("keep", [])
        peers = cpu_peers(dims, next(a for a in range(len(dims)) if a not in keep))
        ratios.append(problem.ms("auto") / min(peers))
        rows.append([dims, keep, *peers, problem.ms("auto"), ratios[-1]])
    print_table(["dims", "keep", "NumPy", "OpenMP SIMD", "auto", "auto / the faster"], rows)
    print_ratios("auto's time over the faster peer's", ratios)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    on_gpu() if parser.parse_args().gpu else on_cpu()
