"""A figure's grid of panels."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tally_plot.text import BadInputError

PANEL_INCHES = (5.0, 3.7)
MOST_PANELS = 120


def grid(panels: int, columns: int | None = None) -> tuple[Figure, list[Axes], int]:
    """The figure, its panels row by row, and the number of columns."""
    if panels > MOST_PANELS:
        raise BadInputError(f"that makes {panels} panels, more than {MOST_PANELS}; choose problems with --only")
    columns = columns or (2 if panels == 4 else min(panels, 3))
    rows = math.ceil(panels / columns)
    figure = Figure((PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows), layout="constrained")
    spec = figure.add_gridspec(rows, columns)
    return figure, [figure.add_subplot(spec[number]) for number in range(panels)], columns
