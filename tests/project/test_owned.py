"""`distribution: owned`. Each rank holds, verifies and writes one stretch."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

MPIEXEC = os.environ["TALLY_MPIEXEC"]
pytestmark = pytest.mark.skipif(not MPIEXEC, reason="this build has no MPI")

DECK = """
defaults: {samples: 1, output: "{case}.npy"}
problems:
  - {name: mesh, kind: scatter, indices: {pattern: mesh, cells: 12}, strategy: exact}
  - {name: graph, kind: scatter, size: 20001, bins: [2, 5000], indices: graph, values: cancelling, components: 3,
     type: f32, strategy: exact}
  - {name: few, kind: scatter, size: 2, bins: 5, op: [min, sum], type: i32}
  - {name: files, kind: scatter, indices: {file: indices.npy}, values: {file: rows.npy}, bins: 70, out_of_range: drop,
     strategy: exact}
  - {name: labels, kind: scatter, keys: {list: [b, a, c, a, d]}, values: ones, output: labels.csv}
  - {name: back, kind: gather, size: 3001, bins: 400, components: 2, indices: zipf, type: [f32, i64]}
  - {name: sort, kind: sort, size: [2, 9001], values: [ones, few, wide], payload: true, stable: true,
     descending: true, payload_output: "{case}-payload.npy"}
  - {name: keys, kind: sort, values: {file: indices.npy}, type: i32}
"""


@pytest.fixture
def on_ranks(results, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    return lambda ranks, *options: results("deck.yaml", *options, launcher=[MPIEXEC, "-n", str(ranks)] * (ranks > 1))


def save_inputs():
    random = np.random.default_rng(1)
    np.save("indices.npy", random.integers(-2, 72, 5003).astype(np.int16))
    np.save("rows.npy", np.asfortranarray(random.normal(size=(5003, 2, 3)).astype(">f8")))


def outcome(rows):
    """The checksums and the bytes of each case's files, which are then removed."""
    assert {row["status"] for row in rows} == {"pass"}
    files = [file for row in rows for file in sorted(Path().glob(row["case_id"] + "*"))] + [Path("labels.csv")]
    assert len(files) == len(rows) + 6  # the payloads
    found = [(row["input_checksum"], row["checksum"]) for row in rows] + [file.read_bytes() for file in files]
    for file in files:
        file.unlink()
    return found


def test_checksums_and_files_are_those_of_one_rank(on_ranks):
    save_inputs()
    Path("deck.yaml").write_text(DECK)
    alone = outcome(on_ranks(1))
    for ranks in (1, 2, 3):
        assert outcome(on_ranks(ranks, "--set", "distribution=owned")) == alone
    assert not list(Path().glob(".tally-*"))


def test_what_cannot_be_owned_is_skipped_with_the_reason(on_ranks):
    Path("deck.yaml").write_text("""
defaults: {samples: 1, size: 4000, bins: 50, distribution: owned}
problems:
  - {kind: scatter, strategy: [auto, atomic]}
  - {kind: scatter, op: mean}
  - {kind: sort, segments: 4}
""")
    assert [row["reason"] or row["status"] for row in on_ranks(2)] == [
        "pass",
        "an owned scatter runs under auto and exact",
        "'distribution: owned' cannot go with 'op: mean'",
        "'distribution: owned' cannot go with 'segments'",
    ]


def in_own_folders(run, deck, status):
    """Two ranks, each with the files of its own folder."""
    for rank in "01":
        Path(rank, "deck.yaml").write_text(deck)
    return run(MPIEXEC, "-n", "2", "sh", "-c", "cd ${PMIX_RANK:-$PMI_RANK} && exec tally run deck.yaml", status=status)


def test_a_rank_finds_a_wrong_term_from_another(run):
    for rank in (0, 1):
        Path(str(rank)).mkdir()
        np.save(f"{rank}/values.npy", np.array([1.0, 2 + rank, 3, 4]))
    deck = "{kind: scatter, distribution: owned, indices: {list: [0, 1, 0, 1]}, values: {file: values.npy}}"
    assert "on rank 1" in in_own_folders(run, deck, status=1).stderr


def test_an_output_that_the_ranks_do_not_share_is_left_as_it_was(run):
    for rank in "01":
        Path(rank).mkdir()
    Path("0/out.npy").write_text("old")
    done = in_own_folders(run, "{kind: scatter, distribution: owned, size: 9, bins: 4, output: out.npy}", status=3)
    assert "rank 1: cannot write" in done.stderr
    assert sorted(file.name for file in Path("0").iterdir()) == ["deck.yaml", "out.npy"]
    assert Path("0/out.npy").read_text() == "old"


def test_a_bad_number_in_a_file_that_is_never_held_is_named(run):
    np.save("indices.npy", np.append(np.zeros(3000), 0.5))
    Path("deck.yaml").write_text("{kind: scatter, distribution: owned, indices: {file: indices.npy}}")
    assert "0.5, at position 3000, is not a whole number" in run("tally", "run", "deck.yaml", status=2).stderr


@pytest.mark.parametrize(
    ("keys", "odd_one", "status", "message"),
    [
        ("indices: {file: a.npy}", np.int32(70), 0, "bins 71"),
        ("indices: {file: a.npy}, bins: 9", np.int64(-1), 2, "index -1 at position 2500 is out of range"),
        ("indices: {file: a.npy}", 1.5, 2, "1.5, at position 2500, is not a whole number"),
        ("values: {file: a.npy}, bins: 9, type: i32", np.nan, 2, "at position 2500, is not a whole number"),
        ("values: {file: a.npy}, bins: 9, type: i64", np.uint64(2**64 - 1), 2, "position 2500, is outside the range"),
        ("values: {file: a.npy}, bins: 9, type: f32", -1e300, 2, "position 2500, is outside the range"),
        ("values: {file: a.npy}, bins: 9, type: f32", 1e-300, 0, "1e-300"),
        ("values: {file: a.npy}, bins: 9, type: f32", np.int32(2**24 + 1), 0, "16777217"),
    ],
)
def test_ranks_that_scan_a_share_of_a_file_find_what_one_rank_finds(run, keys, odd_one, status, message):
    numbers = np.arange(3000).astype(type(odd_one)) % 3
    numbers[1], numbers[2500] = (2**30 if "values" in keys else 2), odd_one
    np.save("a.npy", numbers)
    Path("deck.yaml").write_text(f"{{kind: scatter, distribution: owned, {keys}}}")
    done = run(MPIEXEC, "-n", "2", "tally", "check", "deck.yaml", status=status)
    assert message in done.stdout + done.stderr
    assert (
        "on rank" not in done.stderr and "rank 1:" not in done.stderr
    )  # so rank 0 knew, though it is in rank 1's share


@pytest.mark.skipif(not Path(os.environ["TALLY"]).with_name("bench_exchange").exists(), reason="it is not built")
def test_the_benchmark_sends_what_the_manual_says_and_has_one_checksum(run, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    command = ["bench_exchange", "--samples=1", "mesh:12:3", "graph:4e4:2e4:0.5:1"]
    alone, shared = (run(MPIEXEC, "-n", ranks, *command).stdout for ranks in "14")
    assert len(set(re.findall(r"checksum (\w+)", alone + shared))) == 2
    counts = np.array(re.findall(r"(\d+) \w+ \(formula (\d+)\)", shared), float)
    assert counts.shape == (4, 2)
    np.testing.assert_allclose(counts[:, 0], counts[:, 1], rtol=0.03)
