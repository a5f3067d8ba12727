"""Drawing the arrays that a deck's `output` writes."""

import csv
import re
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
MOST_KEYS = 25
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


def has_keys(path: Path) -> bool:
    """An output under `keys` starts with a quoted heading."""
    with path.open("rb") as file:
        return path.suffix.lower() == ".csv" and file.read(1) == b'"'


def label_of(cell: str) -> str:
    """Without the apostrophe that guards a spreadsheet."""
    return text.printable(re.sub(r"^'(?='*[-=+@])", "", cell))[:30]


def draw_keyed(axes: Axes, path: Path) -> None:
    """Bars for the keys with the largest values."""
    try:
        with path.open(newline="", encoding="utf-8", errors="replace") as file:
            headings, *rows = filter(None, csv.reader(file))
        table = np.array([row[1:] for row in rows], np.float64).reshape(len(rows), len(headings) - 1)
        largest = np.sort(np.argsort(-np.abs(table).max(axis=1), kind="stable")[:MOST_KEYS])
    except (ValueError, csv.Error) as error:
        raise BadInputError(f"{path}: not a table of keys and numbers: {error}") from error
    names = [label_of(name) for name in headings[1 : 1 + MOST_COMPONENTS]]
    shown = np.where(np.isfinite(table[largest]), table[largest], np.nan)
    for column in range(len(names)):
        places = np.arange(len(largest)) + 0.8 * ((column + 0.5) / len(names) - 0.5)
        axes.barh(places, shown[:, column], 0.8 / len(names))
    axes.set_yticks(range(len(largest)), [label_of(rows[row][0]) for row in largest])
    axes.invert_yaxis()
    axes.set(ylabel=label_of(headings[0]), xlabel=names[0] if len(names) == 1 else "value")
    remarks = [f"the {MOST_KEYS} largest of {len(rows)} keys" * (len(rows) > MOST_KEYS)]
    remarks.append(f"the first {len(names)} components" * (len(names) < table.shape[1]))
    remarks.append(f"{np.isnan(shown).sum()} not finite" * bool(np.isnan(shown).any()))
    axes.set_title(text.title(path.name, "; ".join(filter(None, remarks))))
    if len(names) > 1:
        axes.legend(axes.containers, names)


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
        if has_keys(path):
            draw_keyed(axes, path)
        else:
            draw_array(figure, axes, path)
    return figure
