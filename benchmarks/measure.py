"""What the benchmark scripts share: running tally, timing a peer the same way, and printing tables."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
INPUTS = HERE.parent / "inputs"


@dataclass
class Problem:
    """One point of a deck's sweep, with the result rows of the strategies that ran."""

    name: str
    params: dict[str, Any]
    rows: dict[str, dict[str, Any]] = field(default_factory=dict)

    def ms(self, *strategies: str) -> float:
        """The least median time among these strategies."""
        return min(float(self.rows[name]["time_ms"]["median"]) for name in strategies if name in self.rows)

    def fastest(self, strategies: Iterable[str]) -> str:
        return min(strategies, key=self.ms)


def run_tally(deck: Path, *options: str, launcher: Sequence[str] = (), save: Path | None = None) -> list[Problem]:
    """Runs the `tally` on the PATH. A wrong result ends the benchmark."""
    command = [*launcher, "tally", "run", str(deck), "--json", "-", *options]
    text = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True).stdout
    if save:
        save.write_text(text)
    document = json.loads(text)
    print(deck.name, *options, json.dumps(document["environment"]), file=sys.stderr)
    problems: dict[str, Problem] = {}
    for row in document["results"]:
        key = json.dumps([row["problem"], row["type"], row["params"]])
        problem = problems.setdefault(key, Problem(row["problem"], row["params"]))
        if row["status"] != "skipped":
            problem.rows[row["strategy"]] = row
    return list(problems.values())


def median_ms(call: Callable[[], object], wait: Callable[[], object] = lambda: None, samples: int = 15) -> float:
    """Wall time around a finished call, after a warm-up. A call of over half a second is timed only once."""
    times = []
    for _ in range(samples + 1):
        wait()
        start = time.perf_counter()
        call()
        wait()
        times.append((time.perf_counter() - start) * 1e3)
        if len(times) > 1 and times[-1] > 500:
            break
    return statistics.median(times[1:])


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        return (f"{value:.3g}" if value < 1000 else f"{value:.0f}") if isinstance(value, float) else str(value)

    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(cell, row)) + " |")
    print(flush=True)


def print_ratios(title: str, ratios: Sequence[float]) -> None:
    mean = statistics.geometric_mean(ratios)
    print(f"{title}: geometric mean {mean:.3g}, least {min(ratios):.3g}, most {max(ratios):.3g}", flush=True)
