"""The scatter of inputs/scatter_layout.yaml as a Triton kernel: an atomic add for each element of a 64 x 64 tile."""

import torch
import triton
import triton.language as tl
from measure import median_ms

ROWS, COLUMNS, TILE = 64, 32768, 64


@triton.jit  # type: ignore[misc]
def add_tile(
    indices: tl.tensor, out: tl.tensor, columns: tl.constexpr, tile: tl.constexpr, tile_step: tl.constexpr
) -> None:
    row = tl.arange(0, tile)[:, None]
    column = tl.program_id(0) * tile_step + tl.arange(0, tile)[None, :]
    bins = tl.load(indices + row * columns + column)
    tl.atomic_add(out + bins, bins.to(tl.float32), sem="relaxed")


def layout_ms(layout: str, every_tile: bool) -> float:
    """Without `every_tile`, all programs take the first tile, as they do in the well-known snippet."""
    flat = torch.arange(ROWS * COLUMNS, device="cuda", dtype=torch.int32)
    indices = flat % COLUMNS if layout == "vertical" else 512 * (flat % 4096 // 64) + flat // 4096
    out = torch.zeros(COLUMNS, device="cuda")

    def launch() -> None:
        add_tile[(COLUMNS // TILE,)](indices, out, COLUMNS, TILE, TILE if every_tile else 0)

    launch()
    if torch.equal(out, ROWS * torch.arange(COLUMNS, device="cuda").float()) != every_tile:
        raise RuntimeError(f"unexpected sums for {layout}")
    graph = torch.cuda.CUDAGraph()  # keeps Python's launch cost out of so short a time
    with torch.cuda.graph(graph):
        launch()
    return median_ms(graph.replay, torch.cuda.synchronize, samples=50)
