"""Deciding which cases share a panel, and which key goes along its axis."""

from collections import defaultdict
from dataclasses import dataclass

from tally_plot import text
from tally_plot.results import Case, Fact

# Named in a title even where they do not vary.
TELLING_KEYS = ("type", "size", "bins", "indices", "dims", "keep", "function", "segments")


@dataclass
class Panel:
    name: str
    details: str
    key: str | None  # None where nothing sweeps
    points: list[Fact]  # the key's values, in order
    case_ids: set[str]
    second_key: str | None = None  # up the side of a map


def fact_of(case: Case, key: str) -> Fact:
    return case.facts.get(key, "none")


def fact_text(value: Fact) -> str:
    return text.count(value) if isinstance(value, int) else value


def values_of(cases: list[Case], key: str) -> list[Fact]:
    values = list(dict.fromkeys(fact_of(case, key) for case in cases))
    return sorted(values) if are_counts(values) else values


def are_counts(values: list[Fact]) -> bool:
    return all(isinstance(value, int) and value > 0 for value in values)


def choose_key(cases: list[Case], varying: list[str], wanted: str | None) -> str | None:
    if wanted in varying:
        return wanted

    def merit(key: str) -> tuple[bool, int]:
        values = values_of(cases, key)
        return are_counts(values) and key != "seed", len(values)

    return max(varying, key=merit) if varying else None


def follows(cases: list[Case], key: str, leader: str) -> bool:
    """Whether the leader's value settles the key's, as `size` settles `bins: size`."""
    return len({(fact_of(case, leader), fact_of(case, key)) for case in cases}) == len(values_of(cases, leader))


def problem_panels(cases: list[Case], wanted: list[str | None]) -> list[Panel]:
    keys = list(dict.fromkeys(key for case in cases for key in case.facts))
    varying = [key for key in keys if len(values_of(cases, key)) > 1]
    chosen: list[str | None] = []
    splitting = varying
    for place, key_wanted in enumerate(wanted):
        free = [key for key in splitting if key not in wanted[place + 1 :]]
        chosen.append(leader := choose_key(cases, free, key_wanted))
        splitting = [key for key in splitting if not (leader and follows(cases, key, leader))]
    axis, second_key = [*chosen, None][:2]
    shown = [key for key in keys if key in splitting or (key in TELLING_KEYS and key not in varying)]

    groups: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        groups[", ".join(f"{key} {fact_text(fact_of(case, key))}" for key in shown)].append(case)
    return [
        Panel(
            f"{group[0].problem} ({group[0].kind})",
            details,
            axis,
            values_of(group, axis) if axis else [],
            {case.case_id for case in group},
            second_key,
        )
        for details, group in groups.items()
    ]


def make_panels(cases: list[Case], wanted: list[str | None]) -> list[Panel]:
    """`wanted` has a key for each axis of a panel, or None to choose one."""
    problems: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for case in cases:
        problems[case.problem, case.kind].append(case)
    return [panel for group in problems.values() for panel in problem_panels(group, wanted)]
