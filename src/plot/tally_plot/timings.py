"""Drawing times: lines against a swept key, or bars."""

from dataclasses import replace
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from tally_plot import text
from tally_plot.layout import add_legend, machine_grid
from tally_plot.panels import Panel, are_counts, fact_of, fact_text
from tally_plot.results import Case, Machine, Time

Style = dict[str, Any]

COLOURS = ["#07b", "#e90", "#0a7", "#c7a", "#5be", "#854", "#84c", "#993", "#d50", "#4cb", "#825", "#888"]
MARKERS = "s^Dv<>P"
AUTO: Style = {"color": "black", "marker": "o", "linewidth": 2.4, "zorder": 3}
FLOOR: Style = {"color": "0.45", "linestyle": "--", "linewidth": 1.2, "label": "memory limit"}
MARK: Style = {"linestyle": "none", "markersize": 12, "markerfacecolor": "none", "markeredgewidth": 1.6, "zorder": 4}
MARKS: dict[str, Style] = {
    "fail": {"marker": "x", "color": "red", "markeredgewidth": 2.6},
    "inaccurate": {"marker": "o", "color": "red"},
    "racy": {"marker": "s", "color": "red"},
}
BAR_LABEL: Style = {"textcoords": "offset points", "va": "center", "bbox": {"color": "white", "pad": 1}}
SHARE = "speed (% of the memory limit)"
MOST_TICKS = 9
WIDEST_LINEAR_RANGE = 30  # beyond this ratio the shortest bars would vanish


def strategy_styles(machines: list[Machine]) -> dict[str, Style]:
    names = dict.fromkeys(case.strategy for machine in machines for case in machine.cases)
    styles: dict[str, Style] = {
        name: {
            "color": COLOURS[i % len(COLOURS)],
            "marker": MARKERS[i % len(MARKERS)],
            "linestyle": "-" if i < len(COLOURS) else ":",
            "linewidth": 1.4,
        }
        for i, name in enumerate(name for name in names if name != "auto")
    }
    if "scatter_view" in styles:  # on a GPU it lies on top of `atomic`, which must show through
        styles["scatter_view"] |= {"linestyle": (0, (2, 3)), "markerfacecolor": "none"}
    return styles | {"auto": AUTO}


def label_log_axis(axis: Axis, times: list[float]) -> None:
    narrow = max(times) < 100 * min(times)
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if narrow else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def draw_lines(axes: Axes, panel: Panel, key: str, cases: list[Case], styles: dict[str, Style]) -> None:
    counts = are_counts(panel.points)
    place = {point: float(point) if counts else i for i, point in enumerate(panel.points)}
    timed = [(place[fact_of(case, key)], case, case.time) for case in cases if case.time]
    timed.sort(key=lambda item: item[0])
    for strategy, style in styles.items():
        if own := [(x, time.median, time.low, time.high) for x, case, time in timed if case.strategy == strategy]:
            xs, medians, lows, highs = zip(*own, strict=True)
            axes.plot(xs, medians, markersize=4.5, label=text.printable(strategy), **style)
            axes.vlines(xs, lows, highs, color=style["color"], alpha=0.35, linewidth=1)
    for x, case, time in timed:
        if case.status in MARKS:
            axes.plot(x, time.median, label=case.status, **MARK | MARKS[case.status])
    if floors := {x: time.floor for x, _, time in timed if time.floor}:
        axes.plot(list(floors), list(floors.values()), marker="_", **FLOOR)
    if untimed := dict.fromkeys(case.strategy for case in cases if case.status == "fail" and not case.time):
        axes.text(
            0.02, 0.98, text.title("failed: " + ", ".join(untimed)), color="red", va="top", transform=axes.transAxes
        )

    if counts:
        axes.set_xscale("log", base=2)
    ticks = panel.points[:: (len(panel.points) - 1) // MOST_TICKS + 1] if counts else panel.points
    shared, labels = text.factor([fact_text(point) for point in ticks])
    longest = max(len(line) for label in labels for line in label.split("\n"))
    slant: Style = {"rotation": 30, "ha": "right"} if len(labels) * longest > 55 else {}
    axes.set_xticks([place[point] for point in ticks], labels, **slant)
    axes.set_xticks([], minor=True)
    axes.set(xlabel=text.title(f"{key}: {shared}" if shared else key), ylabel="time (ms)")
    axes.grid(alpha=0.25)


def draw_bars(axes: Axes, cases: list[Case], styles: dict[str, Style], *, shares: bool) -> None:
    for row, case in enumerate(cases):
        remark = "" if case.status == "pass" else text.printable(case.status)
        colour = "red" if case.status in MARKS else "0.2"
        if not case.time:
            axes.text(0.01, row, remark, color=colour, va="center", transform=axes.get_yaxis_transform())
            continue
        hatch = "///" if remark else None
        axes.barh(row, case.time.median, 0.7, color=styles[case.strategy]["color"], hatch=hatch, edgecolor="white")
        label = text.figure(case.time.median) + ("%" if shares else "")
        if not shares and case.time.share:
            label += f" ({text.figure(case.time.share, 2)}%)"
        axes.annotate(f"{label} {remark}".strip(), (case.time.median, row), (4, 0), color=colour, **BAR_LABEL)
    if floors := [case.time.floor for case in cases if case.time and case.time.floor]:
        axes.axvline(min(floors), **FLOOR)
    axes.set_yticks(range(len(cases)), [text.printable(case.strategy)[:40] for case in cases])
    axes.set(xlabel="time (ms), and speed in % of the memory limit", ylim=(len(cases) - 0.4, -0.6))


def scale_alike(row: list[Axes], cases: list[Case], *, bars: bool) -> None:
    """One scale of time for all machines, so that their panels can be compared."""
    times = [t for case in cases if case.time for t in (case.time.median, case.time.floor) if t]
    if not times:
        return
    low, high = min(times), max(times)
    for axes in row:
        if not bars:
            axes.set(yscale="log", ylim=(low / 1.6, high * 1.6))
            label_log_axis(axes.yaxis, times)
        elif high > WIDEST_LINEAR_RANGE * low:
            axes.set(xscale="log", xlim=(low / 2, high * (2 * high / low) ** 0.5))
            label_log_axis(axes.xaxis, [low, high * 10])
        else:
            axes.set_xlim(0, high * 1.5)


def as_share(case: Case) -> Case:
    """The case with percent of the memory limit in place of its times."""
    time = case.time
    if not time or not time.floor:
        return replace(case, time=None)
    median, low, high = (100 * time.floor / ms for ms in (time.median, time.high, time.low or time.median))
    return replace(case, time=Time(median, low, high, 100))


def scale_shares(row: list[Axes], cases: list[Case], *, bars: bool) -> None:
    top = 1.15 * max([100, *(case.time.median for case in cases if case.time)])
    for axes in row:
        axes.set(**{"xlim": (0, top), "xlabel": SHARE} if bars else {"ylim": (0, top), "ylabel": SHARE})


def draw_timings(machines: list[Machine], panels: list[Panel], *, shares: bool) -> Figure:
    figure, rows, columns = machine_grid(machines, panels)
    styles = strategy_styles(machines)
    for panel, row in zip(panels, rows, strict=True):
        drawn: list[Case] = []
        for axes, timed in row:
            cases = list(map(as_share, timed)) if shares else timed
            if panel.key:
                draw_lines(axes, panel, panel.key, cases, styles)
            else:
                draw_bars(axes, cases, styles, shares=shares)
            drawn += cases
        (scale_shares if shares else scale_alike)([axes for axes, _ in row], drawn, bars=panel.key is None)
    handles: dict[str, Artist] = {}
    for axes in figure.axes:
        found, labels = axes.get_legend_handles_labels()
        handles.update(zip(labels, found, strict=True))
    add_legend(figure, dict(sorted(handles.items(), key=lambda item: item[0] not in styles)), columns)
    return figure
