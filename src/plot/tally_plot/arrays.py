"""Drawing the arrays that a deck's `output` writes."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from tally_plot import text
from tally_plot.layout import grid
from tally_plot.text import BadInputError

Array = NDArray[np.float64]

MOST_COMPONENTS = 8  # a longer last axis is drawn as an image
MOST_POINTS = 4096  # along one axis: more than the picture has pixels


def read_array(path: Path) -> Array:
    try:
        if path.suffix.lower() == ".npy":
            array = np.load(path, mmap_mode="r")
        else:
            lines = path.read_text("utf-8-sig").split()
            array = np.loadtxt(lines, delimiter=",") if lines else np.empty(0)
    except (ValueError, EOFError) as error:
        raise BadInputError(f"{path}: not an array of numbers (results are plotted from JSON): {error}") from error
    if array.dtype.kind not in "biuf" or array.size == 0:
        raise BadInputError(f"{path}: there are no real numbers to draw")
    return np.atleast_1d(array).astype(np.float64, copy=False)


def draw_curve(axes: Axes, values: Array, label: str) -> None:
    if len(values) <= MOST_POINTS:
        axes.plot(values, marker="o" if len(values) <= 64 else "", markersize=3, linewidth=1, label=label)
        return
    # The range of each stretch, so that a single hot bin stays in sight.
    starts = np.linspace(0, len(values), MOST_POINTS, endpoint=False).astype(np.int64)
    extremes = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    axes.plot(starts.repeat(2), extremes.ravel(), linewidth=1, label=label)


def draw_array(figure: Figure, axes: Axes, path: Path) -> None:
    array = read_array(path)
    not_finite = array.size - np.count_nonzero(np.isfinite(array))
    shape = "shape " + " x ".join(map(str, array.shape))
    axes.set_title(text.title(path.name, shape + (f"; {not_finite} not finite" if not_finite else "")))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    table = array.reshape(-1, array.shape[-1] if array.ndim > 1 else 1)
    first_axes = "index" if array.ndim <= 2 else f"axes 0 to {array.ndim - 2}, flattened"
    rows, columns = table.shape
    if columns > MOST_COMPONENTS:
        pixels = table[:: rows // MOST_POINTS + 1, :: columns // MOST_POINTS + 1]
        figure.colorbar(axes.imshow(pixels, aspect="auto", extent=(-0.5, columns - 0.5, rows - 0.5, -0.5)))
        axes.set(xlabel="last axis", ylabel=first_axes)
        return
    for component in range(columns):
        draw_curve(axes, table[:, component], f"component {component}")
    axes.set(xlabel=first_axes, ylabel="value")
    if columns > 1:
        axes.legend(loc="upper right")


def draw_arrays(paths: list[Path]) -> Figure:
    figure, cells, _ = grid(len(paths))
    for axes, path in zip(cells, paths, strict=True):
        draw_array(figure, axes, path)
    return figure
