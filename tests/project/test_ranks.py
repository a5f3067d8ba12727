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
    assert len(seen[0]) == 11
    assert seen[1:] == [seen[0]] * 3


def test_a_sort_is_skipped_with_the_reason(results):
    Path("deck.yaml").write_text("{kind: sort, size: 100}")
    (row,) = results("deck.yaml", launcher=[MPIEXEC, "-n", "2"])
    assert row["status"] == "skipped"
    assert "one rank" in row["reason"]


def test_a_failure_on_one_rank_ends_all_with_one_message(run):
    for rank in (0, 2):
        Path(f"deck{rank}.yaml").write_text("{name: same, kind: reduce, size: 100}")
    done = run(MPIEXEC, "-n", "3", "sh", "-c", "exec tally run deck${PMIX_RANK:-$PMI_RANK}.yaml", status=2)
    assert done.stderr.count("tally: ") == 1
    assert "deck1.yaml" in done.stderr
