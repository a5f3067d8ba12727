"""A figure's grid of panels."""

import math

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tally_plot import text
from tally_plot.panels import Panel
from tally_plot.results import Case, Machine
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


def machine_grid(
    machines: list[Machine], panels: list[Panel]
) -> tuple[Figure, list[list[tuple[Axes, list[Case]]]], int]:
    """For each panel, titled axes and the cases of each machine that ran it. Several machines get a column each."""
    several = len(machines) > 1
    figure, cells, columns = grid(len(panels) * len(machines), len(machines) if several else None)
    if not several:
        figure.suptitle(text.printable(machines[0].name), fontsize="large")
    rows: list[list[tuple[Axes, list[Case]]]] = []
    for number, panel in enumerate(panels):
        rows.append([])
        for axes, machine in zip(cells[number * len(machines) :], machines, strict=False):
            axes.set_title(text.title(machine.name if several else "", panel.name, panel.details))
            if cases := [case for case in machine.cases if case.case_id in panel.case_ids]:
                rows[-1].append((axes, cases))
            else:
                axes.text(0.5, 0.5, "not run", ha="center", transform=axes.transAxes)
                axes.set_axis_off()
    return figure, rows, columns


def add_legend(figure: Figure, handles: dict[str, Artist], columns: int) -> None:
    if not handles:
        return
    legend = figure.legend(list(handles.values()), list(handles), loc="lower center", ncols=3 * columns, frameon=False)
    height = legend.get_window_extent().height / figure.dpi + 0.15
    figure.set_figheight(figure.get_figheight() + height)
    share = height / figure.get_figheight()
    figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
