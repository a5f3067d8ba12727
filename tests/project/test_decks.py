"""The shipped decks pass, and show what their comments say."""

import os
from pathlib import Path

import numpy as np
import pytest
import yaml

DECKS = sorted((Path(__file__).resolve().parents[2] / "inputs").glob("*.yaml"))
SMALLER = {
    "scatter_sweep": "size=3000 bins=50000",
    "mesh_assembly": "indices.cells=16",
    "spatter_replay": "indices.count=3000",
    **dict.fromkeys(["quickstart", "scatter_suite", "sort_suite", "histogram", "graph_push"], "size=2^15"),
    **dict.fromkeys(["rows_suite", "rows_suite_gpu", "rows_calls"], "size=300 bins=40"),
    **dict.fromkeys(["particle_deposition", "reproducibility"], "size=2^15"),
}


@pytest.mark.parametrize("deck", DECKS, ids=lambda deck: deck.stem)
def test_passes(results, deck):
    rows = results(deck, "--set", "samples=1", *(f"--set={key}" for key in SMALLER.get(deck.stem, "").split()))
    assert "pass" in {row["status"] for row in rows}
    assert {row["status"] for row in rows if row["strategy"] in ("auto", "exact")} <= {"pass"}


def test_the_two_rows_suites_have_the_same_cases(checkout):
    cpu, gpu = (yaml.safe_load((checkout / f"inputs/rows_suite{end}.yaml").read_text()) for end in ("", "_gpu"))
    assert len(cpu["problems"]) == 11
    assert cpu["problems"] == [
        case | {"size": case["size"] // 16, "bins": case["bins"] // (16 if case["bins"] > 10_000 else 1)}
        for case in gpu["problems"]
    ]


def test_kokkos_kernels_runs(results, checkout):
    if os.environ["TALLY_REQUIRE_ALL"] != "1":
        pytest.skip("this build may do without Kokkos Kernels")
    rows = results(checkout / "inputs/mesh_assembly.yaml", "--set", "indices.cells=8")
    rows += results(checkout / "inputs/reduce_atomics.yaml")
    assert {row["status"] for row in rows if row["strategy"] in ("kokkos_kernels", "spmv", "colored")} == {"pass"}


def output(results, deck, *options):
    results(deck, "--set", f"output={Path('out.npy').resolve()}", "--set", "samples=1", *options)
    return np.load("out.npy")


def test_the_stated_answers(results, checkout):
    inputs = checkout / "inputs"
    assert output(results, inputs / "reduce_atomics.yaml", "--set", "strategy=exact") == 536_854_528
    assert output(results, inputs / "grid_four_outputs.yaml", "--only", "one-team") == 1920
    for layout in ("vertical", "horizontal"):
        bins = output(results, inputs / "scatter_layout.yaml", "--set", "strategy=auto", "--set", f"indices={layout}")
        assert np.array_equal(bins, 64 * np.arange(32768))
    theta, phi = np.linspace(0, np.pi, 100)[:, None], np.linspace(np.pi, 2 * np.pi, 100)
    rows = output(results, inputs / "grid_row_sums.yaml", "--only", "row-sums", "--set", "strategy=auto")
    np.testing.assert_allclose(rows, (np.cos(theta) + np.sin(phi)).sum(1), atol=1e-11)


def test_exact_checksums_are_the_same_on_every_backend(results, checkout):
    """The driver checks the sums themselves. These are what users' stored results hold."""
    rows = results(checkout / "inputs/reproducibility.yaml", "--set", "strategy=exact", "--set", "samples=2")
    assert all(row["repeatable"] for row in rows)
    assert [row["checksum"] for row in rows] == [
        "14eee40fda09186f",
        "9eaa54b6e3636816",
        "a4987568c7596d2c",
        "223b6eb468b14cfa",
    ]


def test_private_copies_do_not_exhaust_memory(results):
    Path("deck.yaml").write_text(
        "{kind: scatter, type: f32, bins: 30_000_000, indices: {list: [5, 29999999]}, workspace: 64MiB, samples: 1,"
        " strategy: [auto, exact, scatter_view]}"
    )
    auto, exact, scatter_view = results("deck.yaml")
    for row in (auto, exact):
        assert row["status"] == "pass"
        assert row["workspace_bytes"] <= 64 << 20
    if auto["chosen"] == "private_bins" and scatter_view["status"] == "skipped":
        assert "0000000 bytes of extra memory; the cap is 67108864" in scatter_view["reason"]
    else:  # a GPU and the Serial backend make no copies
        assert scatter_view["workspace_bytes"] == 0


def test_auto_copies_the_bins_only_where_that_is_cheap(results):
    Path("deck.yaml").write_text(
        "{kind: scatter, type: f32, size: [2^18, 2^23], bins: 150000, indices: sorted, samples: 1,"
        " strategy: [private_bins, auto]}"
    )
    copies, few_updates, _, many_updates = results("deck.yaml", "--kokkos-num-threads=2")
    if not copies["workspace_bytes"]:
        pytest.skip("this backend has no host threads to make copies for")
    assert (few_updates["chosen"], many_updates["chosen"]) == ("owner", "private_bins")


def test_float_atomics_stall_at_2_to_the_24(results):
    Path("deck.yaml").write_text(
        "{kind: reduce, type: f32, size: 2e7, values: ones, samples: 1, strategy: [atomic, auto]}"
    )
    assert [row["status"] for row in results("deck.yaml")] == ["inaccurate", "pass"]
