"""Reading result files."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tally_plot.text import BadInputError

SCHEMA = 1

Fact = int | str


@dataclass(frozen=True)
class Time:
    median: float
    low: float
    high: float
    floor: float | None  # what moving the case's bytes would take at the speed of a copy
    waited: float = 0  # by threads for a processor, in a mean sample

    @property
    def share(self) -> float | None:
        """The speed, in percent of the memory limit."""
        return 100 * self.floor / self.median if self.floor else None


@dataclass(frozen=True)
class Case:
    case_id: str
    problem: str
    kind: str
    strategy: str
    chosen: str  # the strategy that ran
    status: str
    facts: dict[str, Fact]  # the type and the parameters
    time: Time | None


@dataclass
class Machine:
    name: str
    file: str
    cases: list[Case]


def fact(value: object) -> Fact:
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, int) else str(value)


def read_time(row: dict[str, Any], copy_gbps: float) -> Time | None:
    if row["status"] == "skipped" or row["time_ms"]["median"] is None:
        return None
    median, low, high = (float(row["time_ms"][key]) for key in ("median", "min", "max"))
    if not all(0 <= time < math.inf for time in (median, low, high)):
        raise ValueError("a time is negative or not finite")
    floor = median * row["gbps"] / copy_gbps if row["gbps"] and copy_gbps else None
    waited = float(row.get("waited_ms") or 0)
    return Time(median, min(low, median), max(high, median), floor, waited) if median > 0 else None


def read_case(row: dict[str, Any], copy_gbps: float) -> Case:
    facts = {key: fact(value) for key, value in {"type": row["type"], **row["params"]}.items()}
    case_id, problem, kind, strategy, status = (
        str(row[key]) for key in ("case_id", "problem", "kind", "strategy", "status")
    )
    chosen = str(row.get("chosen") or strategy) if strategy == "auto" else strategy
    return Case(case_id, problem, kind, strategy, chosen, status, facts, read_time(row, copy_gbps))


def machine_name(environment: dict[str, Any]) -> str:
    parts = [environment["device"], environment["backend"]]
    if environment["backend"] in ("OpenMP", "Threads"):
        parts.append(f"{environment['threads']} thread{'' if environment['threads'] == 1 else 's'}")
    if environment["ranks"] > 1:
        parts.append(f"{environment['ranks']} ranks")
    return ", ".join(parts)


def read_file(path: Path) -> Machine:
    try:
        root = json.loads(path.read_bytes())
        if root["schema"] != SCHEMA:
            raise BadInputError(f"{path}: the file has schema {root['schema']}, and this version reads {SCHEMA}")
        environment = root["environment"]
        cases = [read_case(row, environment["copy_gbps"]) for row in root["results"]]
        return Machine(machine_name(environment), path.name, cases)
    except json.JSONDecodeError as error:
        raise BadInputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
    except KeyError as error:
        raise BadInputError(f"{path}: this is not a result file of tally: {error} is missing") from error
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise BadInputError(f"{path}: this is not a result file of tally: {error}") from error


def read_machines(paths: list[Path]) -> list[Machine]:
    """Files from one machine are joined, unless they have a case in common."""
    machines: list[Machine] = []
    for new in map(read_file, paths):
        ids = {case.case_id for case in new.cases}
        for known in machines:
            if known.name == new.name and ids.isdisjoint(case.case_id for case in known.cases):
                known.cases += new.cases
                break
        else:
            machines.append(new)
    names = [machine.name for machine in machines]
    for machine in machines:
        if names.count(machine.name) > 1:
            machine.name += f" ({machine.file})"
    return machines
