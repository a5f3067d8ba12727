"""Decks, result files and command lines of release 1.0 keep working. The files beside this one never change."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
PROGRAM = Path(os.environ["TALLY"])
RESULTS = HERE / "every_key.json"


def run(*arguments, program=PROGRAM):
    done = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_shipped_decks_are_valid():
    decks = sorted(HERE.glob("decks/*.yaml"))
    assert len(decks) == 14
    assert "mesh-assembly" in run("check", *decks)


def test_every_key_gives_the_same_cases_and_exact_sums():
    run("run", HERE / "every_key.yaml", "--json", "new.json", "--csv", "new.csv", "--quiet", "--kokkos-num-threads=2")
    old, new = json.loads(RESULTS.read_text()), json.loads(Path("new.json").read_text())
    assert old["environment"].keys() <= new["environment"].keys()
    for before, now in zip(old["results"], new["results"], strict=True):
        assert before.keys() <= now.keys()
        assert before["params"].items() <= now["params"].items()
        lasting = ["problem", "case_id", "kind", "type", "strategy", "input_checksum", "dropped"]
        if "exact" in before["strategy"] or before["kind"] == "sort":
            lasting += ["status", "checksum"]
        assert {key: now[key] for key in lasting} == {key: before[key] for key in lasting}
    with Path("new.csv").open() as file:
        assert set((HERE / "columns.csv").read_text().strip().split(",")) <= set(next(csv.reader(file)))


def test_result_files_open():
    assert "only in" not in run("compare", RESULTS, RESULTS, "--threshold", "10")
    run(RESULTS, "--only", "types", "--x", "type", "-o", "old.svg", program=PROGRAM.with_name("tally-plot"))
    assert "<svg" in Path("old.svg").read_text()


def test_commands_and_flags():
    Path("sort.yaml").write_text(
        "{kind: sort, values: {list: [2, 1]}, payload: true, output: '{strategy}.csv', payload_output: '{case}.npy'}"
    )
    assert json.loads(run("run", "sort.yaml", "--set", "samples=1", "--json", "-", "-q"))["schema"] == 1
    assert [float(key) for key in Path("auto.csv").read_text().split()] == [1, 2]
    assert len(list(Path().glob("*.npy"))) == 1
    assert "fastest" in run("advise", HERE / "every_key.yaml", "--only", "zipf", "--set", "indices.exponent=1")
    assert "racy" in run("list")
    assert "kokkos" in run("info").lower()
    assert run("--version").startswith("tally ")
