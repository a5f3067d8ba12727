"""The command line and the result files."""

import csv
import json
import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import xxhash

DECK = "{name: hot, kind: scatter, type: f32, size: 2^12, bins: [4, 64], indices: zipf, strategy: [atomic, exact]}"


def test_results_hold_the_documented_fields(tally, checkout):
    rows = tally.run(DECK, "--csv", "results.csv", "--set", "output={case}.npy", "--set", "samples=3")
    manual = (checkout / "docs" / "results.md").read_text()
    root = json.loads(Path("results.json").read_text())
    assert [key for key in [*root, *root["environment"], *rows[0]] if f"`{key}`" not in manual] == []
    assert [(row["params"]["bins"], row["strategy"]) for row in rows] == [
        (4, "atomic"),
        (4, "exact"),
        (64, "atomic"),
        (64, "exact"),
    ]
    for row, line in zip(rows, csv.DictReader(Path("results.csv").read_text().splitlines()), strict=True):
        time = row["time_ms"]
        assert [time["min"], time["median"], time["max"]] == sorted(time["samples"])
        assert (line["case_id"], float(line["median_ms"]), int(line["bins"]), line["dropped"]) == (
            row["case_id"],
            time["median"],
            row["params"]["bins"],
            "0",
        )
        assert row["checksum"] == xxhash.xxh3_64_hexdigest(np.load(row["case_id"] + ".npy").tobytes())


def test_check_lists_the_cases_and_runs_none(tally):
    ids = [row["case_id"] for row in tally.run(DECK)]
    text = tally("check", "deck.yaml", "--set", "output={case}.npy").stdout
    assert re.findall(r"hot-f32-\S+", text) == ids
    assert len(re.findall(r"memory: \d", text)) == 2
    assert sorted(path.name for path in Path().iterdir()) == ["deck.yaml", "results.json"]


def test_results_can_go_down_a_pipe_and_kokkos_gets_its_options(tally):
    text = tally("run", "/dev/stdin", "--json", "-", "--kokkos-num-threads=1", input=DECK).stdout
    environment = json.loads(text)["environment"]
    assert environment["threads"] == 1 or environment["backend"] != "OpenMP"
    assert environment["compiler"] in tally("info").stdout


def test_a_point_reached_twice_runs_once(tally):
    assert len(tally.run("{kind: scatter, size: [8, 16], bins: [8, size]}")) == 3
    assert "give each a 'name'" in tally.refusal("problems:\n- {name: a, kind: reduce}\n- {name: a, kind: reduce}")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "expected a command"),
        (["chek"], "did you mean 'check'?"),
        (["run"], "DECK is required"),
        (["run", "absent.yaml"], "absent.yaml: cannot read the deck"),
        (["run", "deck.yaml", "--set", "sise=1"], "did you mean 'size'?"),
        (["run", "deck.yaml", "--only", "hit"], "did you mean 'hot'?"),
        (["compare", "deck.yaml", "deck.yaml"], "deck.yaml:1: not valid JSON"),
    ],
)
def test_mistakes_exit_2(tally, arguments, cause):
    Path("deck.yaml").write_text(DECK)
    assert cause in tally(*arguments, status=2).stderr


def test_a_wrong_result_exits_1_even_when_quiet(tally):
    Path("deck.yaml").write_text("{kind: scatter, type: f32, size: 2^14, bins: 3, tolerance: 0}")
    done = tally("run", "deck.yaml", "--quiet", status=1)
    assert done.stdout == ""
    assert "gave a wrong result" in done.stderr


def test_progress_shows_only_on_a_terminal(tally):
    Path("deck.yaml").write_text(DECK)
    assert "case 1 of 4" not in tally("run", "deck.yaml").stderr
    screen, terminal = pty.openpty()
    with subprocess.Popen([tally.program, "run", "deck.yaml"], stdout=subprocess.DEVNULL, stderr=terminal) as process:
        assert b"case 1 of 4" in os.read(screen, 4096)
    assert process.returncode == 0
    os.close(screen)
    os.close(terminal)


def test_advise_recommends_what_it_measured(tally):
    Path("deck.yaml").write_text("{kind: scatter, size: 2^14, bins: 4, indices: sorted, output: out.npy}")
    text = tally("advise", "deck.yaml", "--json", "results.json").stdout
    rows = [row for row in json.loads(Path("results.json").read_text())["results"] if row["status"] == "pass"]
    assert len(rows) > 4
    assert "the hottest bin takes 25%" in text
    assert "4096.00 long on average" in text
    assert f"fastest: {min(rows, key=lambda row: row['time_ms']['median'])['strategy']}," in text
    assert "fastest reproducible: " in text
    assert "tally::scatter_add(exec, indices, values, out, tally::" in text
    assert not Path("out.npy").exists()


def test_schema_1_results_still_match(tally, checkout):
    fixture = checkout / "tests" / "fixtures" / "schema1.json"
    old = json.loads(fixture.read_text())["results"]
    new = tally.run(fixture.with_suffix(".yaml").read_text())

    def lasting(rows):
        return [(row["case_id"], row["strategy"] == "exact" and row["checksum"]) for row in rows]

    assert lasting(new) == lasting(old)
    assert "only in" not in tally("compare", fixture, "results.json", "--threshold", "1e9").stdout


def test_compare_gates_on_time_and_bits(tally, checkout):
    fixture = checkout / "tests" / "fixtures" / "schema1.json"
    root = json.loads(fixture.read_text())
    root["results"][0]["time_ms"]["samples"] = [1000, 1001, 1002]
    root["results"][1]["checksum"] = "0" * 16
    Path("new.json").write_text(json.dumps(root, indent=2))
    marked = [
        line for line in tally("compare", fixture, "new.json", status=1).stdout.splitlines() if line.startswith("!")
    ]
    assert len(marked) == 2
    assert "slower" in marked[0]
    assert "the exact checksum changed" in marked[1]
    Path("new.json").write_text('{"schema": 2}')
    assert "schema 2" in tally("compare", fixture, "new.json", status=2).stderr


@pytest.mark.skipif(not os.environ.get("TALLY_MPIEXEC"), reason="this build has no MPI")
def test_ranks_speak_once(tally, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    def run(*arguments):
        command = [os.environ["TALLY_MPIEXEC"], "-n", "2", tally.program, "run", "deck.yaml", *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    Path("deck.yaml").write_text("{kind: reduce, size: 1000, strategy: exact}")
    done = run("--json", "-")
    assert json.loads(done.stdout)["environment"]["ranks"] == 2
    for arguments in ["--set", "size=-1"], ["--json", "absent/results.json"]:  # on both ranks, then on one
        done = run(*arguments)
        assert (done.returncode, done.stderr.count("tally: ")) == (2, 1)


@pytest.mark.skipif(not os.environ.get("TALLY_MPIEXEC"), reason="this build has no MPI")
@pytest.mark.parametrize(
    ("text", "more_keys", "complaint"),
    [
        ("0\r\n1\r\n2\r\n3", "", None),
        ("0\n1\n3\n3\n", "", "rank 1: in.csv: the data differs"),
        ("0\n1\n", "", "rank 1: in.csv: the data differs"),
        ("0\n1\n2\n3\n", ", seed: 1", "rank 1: deck.yaml:1: the problem differs"),
    ],
)
def test_ranks_must_read_the_same(tally, monkeypatch, text, more_keys, complaint):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for folder, content, keys in (Path("0"), "0\n1\n2\n3\n", ""), (Path("1"), text, more_keys):
        folder.mkdir()
        (folder / "in.csv").write_text(content)
        (folder / "deck.yaml").write_text(f"{{kind: scatter, samples: 1, indices: {{file: in.csv}}{keys}}}")
    script = 'cd ${PMIX_RANK:-$PMI_RANK} && exec "$0" run deck.yaml'
    command = [os.environ["TALLY_MPIEXEC"], "-n", "2", "sh", "-c", script, tally.program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == (2 if complaint else 0), done.stderr
    assert not complaint or (complaint in done.stderr and done.stdout == "")
