"""Plots tally's results (.json), or the arrays that it wrote (.npy, .csv)."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from tally_plot.arrays import draw_arrays
from tally_plot.panels import make_panels
from tally_plot.results import read_machines
from tally_plot.text import BadInputError, printable
from tally_plot.timings import draw_timings
from tally_plot.winners import draw_winners


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tally-plot", description=__doc__)
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+", help="several machines go side by side")
    parser.add_argument("-o", "--output", metavar="PICTURE", type=Path, required=True, help="a .png, .svg or .pdf")
    parser.add_argument("--only", metavar="NAME", action="append", help="only this problem; may be repeated")
    parser.add_argument("--x", metavar="KEY", help="the swept key to put along the axis")
    parser.add_argument("--y", metavar="KEY", help="the swept key to put up the side of a map of winners")
    parser.add_argument(
        "--show",
        choices=("time", "share", "winners"),
        help="times (the default); speeds as a share of the memory limit; or which strategy wins over two swept keys",
    )
    return parser.parse_args()


def check_paths(inputs: list[Path], output: Path) -> None:
    if output.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BadInputError(f"{output}: the picture's name must end in .png, .svg or .pdf")
    for path in inputs:
        if not path.is_file() or not os.access(path, os.R_OK):
            raise BadInputError(f"{path}: there is no such file to read")
        if path.resolve() == output.resolve():
            raise BadInputError(f"{output} is an input, and would be overwritten")
    folder = output.resolve().parent
    if output.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise BadInputError(f"cannot write {output}: it is not a file in a folder that can be written")


def draw_results(
    paths: list[Path], only: list[str] | None, key: str | None, second_key: str | None = None, show: str = "time"
) -> Figure:
    machines = read_machines(paths)
    names = dict.fromkeys(case.problem for machine in machines for case in machine.cases)
    for name in only or []:
        if name not in names:
            raise BadInputError(f"--only: no problem is named '{name}'; the choices are {', '.join(names)}")
    cases = [case for machine in machines for case in machine.cases if not only or case.problem in only]
    if not cases:
        raise BadInputError(f"{paths[0]}: there are no results")
    panels = make_panels(cases, [key, second_key] if show == "winners" else [key])
    for option, wanted, found in (
        ("--x", key, [p.key for p in panels]),
        ("--y", second_key, [p.second_key for p in panels]),
    ):
        if wanted and wanted not in found:
            raise BadInputError(f"{option}: no problem sweeps '{wanted}'")
    if show != "winners":
        return draw_timings(machines, panels, shares=show == "share")
    if not (maps := [panel for panel in panels if panel.key and panel.second_key]):
        raise BadInputError("--show winners: no problem sweeps two keys")
    return draw_winners(machines, maps)


def save(figure: Figure, output: Path) -> None:
    """Replaces the picture only once the new one is whole."""
    target = output.resolve()
    with tempfile.TemporaryDirectory(prefix=".tally-", dir=target.parent) as folder:
        draft = Path(folder, output.name)
        figure.savefig(draft, dpi=130)
        draft.replace(target)


def main() -> int:
    arguments = parse_arguments()
    # A name with dollar signs is text, not a formula.
    matplotlib.rcParams.update({"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"})
    matplotlib.rcParams.update({"font.size": 9, "axes.titlesize": 9.5})
    try:
        check_paths(arguments.files, arguments.output)
        arrays = [path.suffix.lower() in (".npy", ".csv") for path in arguments.files]
        if any(arrays) and not all(arrays):
            raise BadInputError("give either result files or arrays, not both")
        if arguments.y and arguments.show not in (None, "winners"):
            raise BadInputError("--y applies only to --show winners")
        show = arguments.show or ("winners" if arguments.y else "time")
        figure = (
            draw_arrays(arguments.files)
            if arrays[0]
            else draw_results(arguments.files, arguments.only, arguments.x, arguments.y, show)
        )
        save(figure, arguments.output)
    except (BadInputError, OSError, MemoryError) as error:
        print(f"tally-plot: {printable(str(error) or 'out of memory')}", file=sys.stderr)
        return 2 if isinstance(error, BadInputError) else 3
    return 0
