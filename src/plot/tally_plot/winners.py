"""Drawing the map of which strategy wins over two swept keys."""

from collections import defaultdict
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from tally_plot import text
from tally_plot.layout import add_legend, machine_grid
from tally_plot.panels import Panel, fact_of, fact_text, values_of
from tally_plot.results import Case, Fact, Machine
from tally_plot.timings import COLOURS, MOST_TICKS, strategy_styles

MARGIN = 0.1  # the least lead that is clear, as for `tally advise`
MOST_LABELLED = (6, 8)  # the columns and rows that leave room for text in a cell
UNCLEAR = "lead within the noise"


@dataclass(frozen=True)
class Winner:
    name: str
    share: float | None
    clear: bool


def find_winner(cases: list[Case]) -> Winner | None:
    """Of the cases that passed. `auto` counts for the strategy that it chose."""
    passed = [(case.time, case.chosen) for case in cases if case.status == "pass" and case.time]
    if not passed:
        return None
    best, name = min(passed, key=lambda item: item[0].median)
    clear = all(time.low - time.waited > best.median * (1 + MARGIN) for time, rival in passed if rival != name)
    return Winner(name, best.share, clear)


def label_axis(axis: Axis, key: str, points: list[Fact]) -> None:
    step = (len(points) - 1) // MOST_TICKS + 1
    shared, labels = text.factor([fact_text(point) for point in points[::step]])
    axis.set_ticks(range(0, len(points), step), labels)
    axis.set_label_text(text.title(f"{key}: {shared}" if shared else key))


def draw_map(axes: Axes, keys: tuple[str, str], cases: list[Case], colours: dict[str, str]) -> list[Winner]:
    columns, rows = (values_of(cases, key) for key in keys)
    cells: dict[tuple[int, int], list[Case]] = defaultdict(list)
    for case in cases:
        cells[columns.index(fact_of(case, keys[0])), rows.index(fact_of(case, keys[1]))].append(case)
    winners = {place: winner for place, own in cells.items() if (winner := find_winner(own))}
    for (x, y), winner in winners.items():
        colour = to_rgba(colours.setdefault(winner.name, COLOURS[-1 - len(colours) % len(COLOURS)]), 0.55)
        hatch = None if winner.clear else "//"
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=colour, edgecolor="white", hatch=hatch))
        if len(columns) <= MOST_LABELLED[0] and len(rows) <= MOST_LABELLED[1]:
            share = f"\n{text.figure(winner.share, 2)}%" if winner.share else ""
            axes.text(x, y, text.printable(winner.name)[:14] + share, ha="center", va="center", fontsize=7)
    label_axis(axes.xaxis, keys[0], columns)
    label_axis(axes.yaxis, keys[1], rows)
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(-0.5, len(rows) - 0.5))
    return list(winners.values())


def draw_winners(machines: list[Machine], panels: list[Panel]) -> Figure:
    """Each panel must have both its keys."""
    figure, rows, columns = machine_grid(machines, panels)
    colours = {name: style["color"] for name, style in strategy_styles(machines).items() if name != "auto"}
    winners: list[Winner] = []
    for panel, row in zip(panels, rows, strict=True):
        for axes, cases in row:
            winners += draw_map(axes, (str(panel.key), str(panel.second_key)), cases, colours)
    handles: dict[str, Artist] = {
        text.printable(winner.name): Patch(facecolor=to_rgba(colours[winner.name], 0.55)) for winner in winners
    }
    if not all(winner.clear for winner in winners):
        handles[UNCLEAR] = Patch(facecolor="0.7", edgecolor="white", hatch="////")
    add_legend(figure, handles, columns)
    return figure
