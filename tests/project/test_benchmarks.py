"""The manual's benchmark commands run, at sizes that take a moment. Each checks its results; none is timed here."""

import importlib.util
import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from manual import CHECKOUT, benchmark_commands
from test_decks import SMALLER

DECK_OPTIONS = {
    **{stem: f"--set {setting}" for stem, setting in SMALLER.items()},
    "exact": "--only scatter --set size=2^15",
}


@pytest.fixture
def small(run, monkeypatch):
    """Runs a command beside copies of the benchmarks and decks, with programs that shrink whatever they are asked."""
    for folder in ("benchmarks", "inputs"):
        shutil.copytree(CHECKOUT / folder, folder)
    for trace in ("lulesh.json", "amg.json"):
        Path(trace).write_text('[{"kernel": "Scatter", "pattern": [0, 24, 48, 72], "delta": 1, "count": 9}]')
    cases = "".join(f'*/{stem}.yaml) set -- "$@" {options} ;;\n' for stem, options in DECK_OPTIONS.items())
    scripts = {
        "tally": f'case $2 in\n{cases}esac\nexec {shlex.quote(os.environ["TALLY"])} "$@" --set samples=1',
        "python3": f'exec {shlex.quote(sys.executable)} -B "$@"',
    }
    if program := shutil.which("sort_benchmark"):
        scripts["sort_benchmark"] = f'exec {shlex.quote(program)} "$@" --bits=15 --gib=1 --samples=1'
    if program := shutil.which("bench_scatter_view"):
        scripts["bench_scatter_view"] = f'exec {shlex.quote(program)} "$@" --bits=14 --samples=1'
    Path("small").mkdir()
    for name, text in scripts.items():
        Path("small", name).write_text(f"#!/bin/sh\n{text}\n")
        Path("small", name).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("small").resolve()), prepend=os.pathsep)
    return lambda command: run("bash", "-c", command + (" --lines 1000" if "read_text.py" in command else "")).stdout


def lacking(command, on_cuda):
    if re.search("--gpu|bench_cub", command) and not on_cuda:
        return "CUDA"
    if "--gpu" in command and not importlib.util.find_spec("torch"):
        return "PyTorch"
    programs = re.findall(r"\b(?:bench_\w+|sort_benchmark)", command)
    programs += ["bench_allreduce"] if "scaling.py" in command else []
    programs += ["bench_openmp_sum"] if command.endswith("axes.py") else []
    missing = [program for program in programs if not shutil.which(program)]
    return missing[0] if missing and os.environ["TALLY_REQUIRE_ALL"] != "1" else None


@pytest.mark.parametrize("command", benchmark_commands())
def test_runs_and_reports_times(run, small, command):
    if need := lacking(command, "Cuda" in run(os.environ["TALLY"], "info").stdout):
        pytest.skip(f"it needs {need}")
    assert re.search(r"\d\.\d", small(command))


def test_the_scatter_benchmark_runs_at_the_size_asked_for(run):
    options = ["--set", "size=4096", "--set", "samples=1", "--save", "rows.json"]
    report = run(sys.executable, "-B", CHECKOUT / "benchmarks/scatter.py", *options).stdout
    assert {row["params"]["size"] for row in json.loads(Path("rows.json").read_text())["results"]} == {4096}
    assert len(re.findall(r"^\| \d", report, re.MULTILINE)) == 13
    assert "auto over the fastest peer: geometric mean" in report
