#!/usr/bin/env python3
"""Times tally's text readers beside numpy.loadtxt and scipy.io.mmread.

tally's time is that of `tally check`, which also checks every index, less that of checking a deck with no file.
The peers' times are the call alone. Each is the best of several, with the file in the page cache.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import scipy.io

EXTENT = 1_000_000


@dataclass
class Format:
    file: str
    header: str
    line: str
    indices: str
    values: str | None
    peer_name: str
    peer: Callable[[Path], object]


FORMATS = [
    Format("edges.txt", "", "{0}\t{1}\n", "0", None, "loadtxt", lambda path: np.loadtxt(path, np.int64, usecols=0)),
    Format(
        "updates.csv",
        "bin,value\n",
        "{0},{2}\n",
        "bin",
        "value",
        "loadtxt",
        lambda path: np.loadtxt(path, "i8,f8", delimiter=",", skiprows=1),
    ),
    Format(
        "matrix.mtx",
        "%%MatrixMarket matrix coordinate real general\n{extent} {extent} {lines}\n",
        "{0} {1} {2}\n",
        "row",
        "value",
        "mmread",
        scipy.io.mmread,
    ),
]


def text_of(form: Format, lines: int) -> Iterator[str]:
    random = Random(0)
    count = min(lines, 1_000_000)
    block = [
        form.line.format(random.randint(1, EXTENT), random.randint(1, EXTENT), random.gauss(0, 1)) for _ in range(count)
    ]
    yield form.header.format(extent=EXTENT, lines=lines)
    for done in range(0, lines, count):
        yield "".join(block[: lines - done])


def best_time(action: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def check_time(tally: str, deck: Path, repeats: int) -> float:
    return best_time(lambda: subprocess.run([tally, "check", deck], check=True, stdout=subprocess.DEVNULL), repeats)


def measure(form: Format, lines: int, tally: str, repeats: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        data, deck = Path(folder, form.file), Path(folder, "deck.yaml")
        with data.open("w") as file:
            file.writelines(text_of(form, lines))
        deck.write_text("kind: reduce")
        start_up = check_time(tally, deck, repeats)
        values = f"{{file: {form.file}, column: {form.values}}}" if form.values else "ones"
        deck.write_text(f"kind: scatter\nindices: {{file: {form.file}, column: {form.indices}}}\nvalues: {values}\n")
        ours = check_time(tally, deck, repeats) - start_up
        theirs = best_time(lambda: form.peer(data), repeats)
        megabytes = data.stat().st_size / 1e6
    return (
        f"| {form.file} | {lines:,} | {megabytes:.0f} | {start_up:.3f} | {ours:.3f} | {form.peer_name} | {theirs:.3f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tally", default="tally", help="the program to time")
    parser.add_argument("--lines", type=int, nargs="+", default=[10**6, 10**7])
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    print("| file | lines | MB | start-up, s | tally, s | peer | peer, s |\n|---|---|---|---|---|---|---|")
    for form in FORMATS:
        for lines in arguments.lines:
            print(measure(form, lines, arguments.tally, arguments.repeats), flush=True)


if __name__ == "__main__":
    main()
