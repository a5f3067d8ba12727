"""Strong and weak scaling of a scatter over MPI ranks of one thread each, beside a plain MPI_Allreduce."""

import argparse
import os
import subprocess

from measure import INPUTS, print_table, run_tally

BINS = (256, 2**20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", nargs="+", type=int)
    os.environ["OMP_NUM_THREADS"] = "1"
    rows = []
    for ranks in parser.parse_args().ranks:
        launcher = ["mpirun", "-n", str(ranks)]
        settings = [f"bins={list(BINS)}", "strategy=[auto, exact]", "samples=5"]
        options = ["--only", "one-bin", *(word for setting in settings for word in ("--set", setting))]
        strong, weak = (
            run_tally(INPUTS / "scatter_suite.yaml", *options, "--set", f"size={size}", launcher=launcher)
            for size in (2**25, 2**21 * ranks)
        )
        for bins, *problems in zip(BINS, strong, weak, strict=True):
            plain = subprocess.run([*launcher, "bench_allreduce", str(bins)], stdout=subprocess.PIPE, check=True)
            times = [problem.ms(name) for problem in problems for name in ("auto", "exact")]
            rows.append([bins, ranks, *times, float(plain.stdout), problems[0].rows["exact"]["checksum"]])
    header = ["bins", "ranks", "strong auto", "strong exact", "weak auto", "weak exact", "MPI_Allreduce", "checksum"]
    print_table(header, sorted(rows))


if __name__ == "__main__":
    main()
