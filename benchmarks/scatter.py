"""The 13-case scatter suite beside its peers. Further options, such as --set values=wide, go to tally."""

import argparse
from pathlib import Path

from measure import INPUTS, print_ratios, print_table, run_tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="2^26 updates, and PyTorch among the peers")
    parser.add_argument("--deterministic", action="store_true", help="also PyTorch's deterministic mode")
    parser.add_argument("--type", choices=["f32", "f64"], default="f32")
    parser.add_argument("--save", type=Path, help="keep tally's result file")
    arguments, options = parser.parse_known_args()
    # The last setting wins. The type comes last, because the peers take theirs from --type.
    options = ["--set", f"size=2^{26 if arguments.gpu else 24}", *options, "--set", f"type={arguments.type}"]

    table: list[dict[str, float]] = []
    problems = run_tally(INPUTS / "scatter_suite.yaml", *options, save=arguments.save)
    for problem in problems:
        times = {name: problem.ms(name) for name in ("serial", "atomic", "scatter_view") if name in problem.rows}
        case = (problem.params["indices"], problem.params["size"], problem.params["bins"], arguments.type)
        if arguments.gpu:
            import torch_peers

            times["index_add_"] = torch_peers.index_add(*case, deterministic=False)
        best = min(times.values())
        if arguments.deterministic:
            times["deterministic"] = torch_peers.index_add(*case, deterministic=True)
        for name in ("auto", "exact"):
            times |= {name: problem.ms(name), f"{name} gain": best / problem.ms(name)}
        table.append(times)

    print_table(
        ["bins", "indices", *table[0]],
        ([p.params["bins"], p.params["indices"], *times.values()] for p, times in zip(problems, table, strict=True)),
    )
    for name in ("auto", "exact"):
        print_ratios(f"{name} over the fastest peer", [times[f"{name} gain"] for times in table])
    if arguments.deterministic:
        print_ratios("exact over deterministic PyTorch", [times["deterministic"] / times["exact"] for times in table])


if __name__ == "__main__":
    main()
