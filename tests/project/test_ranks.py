import json
import os
from pathlib import Path

import pytest

MPIEXEC = os.environ["TALLY_MPIEXEC"]
pytestmark = pytest.mark.skipif(not MPIEXEC, reason="this build has no MPI")

DECK = """
defaults: {samples: 1, strategy: all}
problems:
  - {kind: reduce, size: 100003, values: wide, type: [f32, f64]}
  - {kind: scatter, size: 50001, bins: [3, 70000], indices: zipf, values: cancelling, components: 2}
  - {kind: scatter, size: 3001, bins: 4000, components: 20, sources: zipf, weights: wide, type: f32}
  - {kind: scatter, size: 2, bins: 5, op: min, type: i32}
  - {kind: scatter, size: 40008, indices: {pattern: particles, cells: 8}, fused: true}
  - {kind: grid, dims: [7, 301, 5], keep: [[0, 2], [1]], values: normal, type: f32}
  - {kind: grid, dims: [50, 203], keep: [[0], [1]], function: four_products}
  - {kind: grid, dims: [3, 2], keep: [0], function: index_sum, op: max}
"""


def test_exact_has_one_checksum_at_any_rank_count(results, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    Path("deck.yaml").write_text(DECK)
    seen = []
    for ranks in "1234":
        rows = results("deck.yaml", launcher=[MPIEXEC, "-n", ranks])
        assert {row["status"] for row in rows if row["strategy"] in ("auto", "exact")} == {"pass"}
        seen.append([(row["input_checksum"], row["checksum"]) for row in rows if row["strategy"] == "exact"])
    assert len(seen[0]) == 12
    assert seen[1:] == [seen[0]] * 3


@pytest.mark.parametrize("kind", ["sort", "segment, segments: 4", "gather, bins: 4"])
def test_a_local_kind_is_skipped_with_the_reason(results, kind):
    Path("deck.yaml").write_text(f"{{kind: {kind}, size: 100}}")
    (row,) = results("deck.yaml", launcher=[MPIEXEC, "-n", "2"])
    assert row["status"] == "skipped"
    assert "one rank" in row["reason"]


def test_a_failure_on_one_rank_ends_all_with_one_message(run):
    for rank in (0, 2):
        Path(f"deck{rank}.yaml").write_text("{name: same, kind: reduce, size: 100}")
    done = run(MPIEXEC, "-n", "3", "sh", "-c", "exec tally run deck${PMIX_RANK:-$PMI_RANK}.yaml", status=2)
    assert done.stderr.count("tally: ") == 1
    assert "deck1.yaml" in done.stderr


def test_processes_that_are_meant_to_run_apart(run):
    Path("deck.yaml").write_text("{kind: reduce, size: 100}")
    run(MPIEXEC, "-n", "2", "sh", "-c", "TALLY_ALONE=1 exec tally run deck.yaml --json $$.json")
    assert [json.loads(file.read_text())["environment"]["ranks"] for file in Path().glob("*.json")] == [1, 1]


@pytest.mark.parametrize(
    "variable",
    ["PMI_ID=1", "PMI_SIZE=2", "MPI_LOCALRANKID=1", "MPI_LOCALNRANKS=2", "MV2_COMM_WORLD_LOCAL_RANK=3"],
)
def test_a_rank_that_cannot_find_the_others_writes_nothing(run, variable):
    """As under the launcher of another MPI, which sets its variables but does not answer this one."""
    Path("deck.yaml").write_text("{kind: reduce, size: 100}")
    done = run("env", variable, "tally", "run", "deck.yaml", "--json", "out.json", status=3)
    assert f"{variable} says that this is one of several ranks" in done.stderr
    assert not Path("out.json").exists()


@pytest.mark.parametrize("variable", ["PMI_ID=0", "SLURM_STEP_NUM_TASKS=1"])
def test_a_launch_of_one_process_runs(results, variable):
    Path("deck.yaml").write_text("{kind: reduce, size: 100}")
    assert [row["status"] for row in results("deck.yaml", launcher=["env", variable])] == ["pass"]
