"""The application decks, the two layouts and any Spatter traces, under every strategy. Other options go to tally."""

import argparse
import json
import math
from pathlib import Path

from measure import INPUTS, Problem, print_ratios, print_table, run_tally

DECKS = ["mesh_assembly", "particle_deposition", "histogram", "graph_push", "spatter_replay"]
PLANS = {"sorted", "sorted_exact", "spmv", "colored"}
BASELINES = ("atomic", "scatter_view")
UPDATES = 2**24


def replay(trace: Path, options: list[str]) -> list[Problem]:
    """Each distinct entry, with as many steps as make 2^24 updates."""
    problems, seen = [], set()
    for number, entry in enumerate(json.loads(trace.read_text())):
        if (key := json.dumps([entry["pattern"], entry.get("delta")])) in seen:
            continue
        seen.add(key)
        source = {"file": str(trace.resolve()), "entry": number, "count": math.ceil(UPDATES / len(entry["pattern"]))}
        problems += run_tally(INPUTS / "spatter_replay.yaml", "--set", f"indices={json.dumps(source)}", *options)
        problems[-1].name, problems[-1].params = f"{trace.stem} {number}", {}
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="also run the Triton peer")
    parser.add_argument("--traces", nargs="+", default=[], type=Path, help="Spatter files whose patterns are lists")
    arguments, options = parser.parse_known_args()
    problems = [problem for deck in DECKS for problem in run_tally(INPUTS / f"{deck}.yaml", *options)]
    problems += [problem for trace in arguments.traces for problem in replay(trace, options)]
    layouts = run_tally(INPUTS / "scatter_layout.yaml", *options)

    rows, gains, lags = [], [], []
    for problem in problems + layouts:
        ours = set(problem.rows) - {*BASELINES, "serial"}
        best, direct = problem.fastest(ours), problem.fastest(set(problem.rows) - PLANS)
        gains.append(problem.ms(*BASELINES) / problem.ms(best))
        lags.append(problem.ms("auto") / problem.ms(direct))
        label = f"{problem.name} {problem.params.get('indices', '')}{' fused' if problem.params.get('fused') else ''}"
        times = [problem.ms(*BASELINES), problem.ms("auto"), problem.ms("exact")]
        plan = problem.ms("sorted") if "sorted" in problem.rows else ""
        rows.append([label, *times, plan, best, gains[-1], direct, lags[-1]])
    print_table(["case", "baseline", "auto", "exact", "sorted", "best", "gain", "best without a plan", "lag"], rows)
    print_ratios("tally's best over the faster baseline, without the layouts", gains[: len(problems)])
    print_ratios("auto's time over the best without a plan", lags)

    if arguments.gpu:
        from triton_peer import layout_ms

        names = [problem.params["indices"] for problem in layouts]
        print_table(
            ["layout", "Triton, one tile repeated", "Triton, every tile", "atomic", "auto"],
            (
                [name, layout_ms(name, False), layout_ms(name, True), problem.ms("atomic"), problem.ms("auto")]
                for name, problem in zip(names, layouts, strict=True)
            ),
        )


if __name__ == "__main__":
    main()
