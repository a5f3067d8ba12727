"""tally-plot: what the figures hold, and the program around them."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "src" / "plot"))
from tally_plot.arrays import draw_arrays
from tally_plot.main import draw_results
from tally_plot.text import BadInputError, factor


@pytest.fixture
def results(checkout):
    return json.loads((checkout / "tests" / "fixtures" / "schema1.json").read_text())


def saved(root, name="r.json"):
    Path(name).write_text(json.dumps(root))
    return Path(name)


def plot(tally, *arguments):
    return subprocess.run([tally.program.with_name("tally-plot"), *arguments], capture_output=True, text=True)


def lines_of(axes):
    return {line.get_label(): line.get_xydata().tolist() for line in axes.lines}


def test_a_sweep_gives_lines_a_floor_and_marks(tally, results):
    rows = results["results"]
    rows[2]["status"] = "fail"
    [axes] = draw_results([saved(results)], ["hot-bins"], None).axes
    lines = lines_of(axes)
    assert axes.get_xlabel() == "bins"
    assert lines["atomic"] == [[16, rows[0]["time_ms"]["median"]], [4096, rows[2]["time_ms"]["median"]]]
    assert lines["fail"] == lines["atomic"][1:]
    moved = 2**14 * 8 + 16 * 4
    assert lines["memory limit"][0] == pytest.approx([16, moved / results["environment"]["copy_gbps"] / 1e6])


def test_no_sweep_gives_bars(tally, results):
    bars, skipped = draw_results([saved(results)], ["cancelling", "no-room"], None).axes
    medians = [row["time_ms"]["median"] for row in results["results"] if row["problem"] == "cancelling"]
    assert [bar.get_width() for bar in bars.patches] == medians
    assert "inaccurate" in bars.texts[0].get_text()
    assert [text.get_text() for text in skipped.texts] == ["skipped"]


def test_machines_stand_side_by_side_on_one_scale(tally, results):
    first = saved(results, "first.json")
    results["environment"]["device"] = "another"
    results["results"][0]["time_ms"]["median"] *= 100
    left, right = draw_results([first, saved(results)], ["hot-bins"], None).axes
    assert right.get_title().startswith("another")
    assert left.get_ylim() == right.get_ylim()


def test_a_second_swept_key_splits_the_panel(tally):
    tally.run("{kind: scatter, size: 99, bins: [2, 4, 8], indices: [zipf, sorted], samples: 1}")
    assert [axes.get_xlabel() for axes in draw_results([Path("results.json")], None, None).axes] == ["bins"] * 2
    assert [axes.get_xlabel() for axes in draw_results([Path("results.json")], None, "indices").axes] == ["indices"] * 3
    with pytest.raises(BadInputError, match="no problem sweeps 'size'"):
        draw_results([Path("results.json")], None, "size")


def test_results_as_a_share_of_the_memory_limit(tally, results):
    def shares(problem, strategies):
        rows = [row for row in results["results"] if row["problem"] == problem and row["strategy"] in strategies]
        return pytest.approx([100 * row["gbps"] / results["environment"]["copy_gbps"] for row in rows])

    lines, bars = draw_results([saved(results)], ["hot-bins", "cancelling"], None, show="share").axes
    assert [y for _, y in lines_of(lines)["exact"]] == shares("hot-bins", ["exact"])
    assert [bar.get_width() for bar in bars.patches] == shares("cancelling", ["atomic", "exact"])


def test_the_map_names_each_cells_winner(tally, results):
    def row(size, bins, strategy, ms, **more):
        first = results["results"][0]
        own = {"case_id": f"{size} {bins} {strategy}", "strategy": strategy, "chosen": strategy}
        times = {"time_ms": {"median": ms, "min": ms, "max": ms}, "gbps": results["environment"]["copy_gbps"] / ms}
        return first | own | times | {"params": first["params"] | {"size": size, "bins": bins}} | more

    results["results"] = [
        *(row(size, bins, "atomic", 4) for size in (8, 16) for bins in (2, 4)),
        row(8, 2, "owner", 2),
        row(8, 2, "auto", 2, chosen="owner"),
        row(16, 2, "owner", 4.1),
        row(16, 4, "owner", 1, status="fail"),
    ]
    [axes] = draw_results([saved(results)], None, None, "size", "winners").axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("bins", "size")
    assert {text.get_position(): text.get_text() for text in axes.texts} == {
        (0, 0): "owner\n50%",
        **dict.fromkeys([(0, 1), (1, 0), (1, 1)], "atomic\n25%"),
    }
    assert [cell.get_xy() for cell in axes.patches if cell.get_hatch()] == [(-0.5, 0.5)]
    results["results"] = results["results"][:2]
    with pytest.raises(BadInputError, match="no problem sweeps two keys"):
        draw_results([saved(results)], None, None, show="winners")


def test_an_output_by_keys_gives_labelled_bars(tally):
    tally.run("{kind: scatter, keys: {list: [Rome, '+44', Rome]}, values: {list: [1, 2, 4]}, output: o.csv}")
    [axes] = draw_arrays([Path("o.csv")]).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["+44", "Rome"]
    assert [bar.get_width() for bar in axes.patches] == [2, 5]


def test_ticks_show_only_what_differs():
    labels = ["mesh(cells=8,order=ordered,count=1)", "mesh(cells=8,order=shuffled,count=2)"]
    assert factor(labels) == ("mesh, cells=8", ["ordered\ncount=1", "shuffled\ncount=2"])


def test_arrays(tally):
    long = np.zeros(1_000_000)
    long[654_321] = 7
    np.save("long.npy", long)
    np.save("image.npy", np.eye(20))
    np.savetxt("forces.csv", np.ones((5, 3)), delimiter=",")
    curve, image, forces, *_ = draw_arrays([Path("long.npy"), Path("image.npy"), Path("forces.csv")]).axes
    assert curve.lines[0].get_ydata().max() == 7
    np.testing.assert_array_equal(image.images[0].get_array(), np.eye(20))
    assert len(forces.lines) == 3


def test_each_format_is_written_and_a_name_stays_text(tally, results):
    results["results"] = [results["results"][0] | {"problem": "$\\frac{$ <b> \x1b"}]
    for name, start in {"p.png": b"\x89PNG", "p.pdf": b"%PDF", "p.svg": b"<?xml"}.items():
        assert plot(tally, saved(results), "-o", name).returncode == 0
        assert Path(name).read_bytes().startswith(start)
    assert "$\\frac{$ <b> \\x1b" in "".join(ElementTree.parse("p.svg").getroot().itertext())


def test_bad_input_leaves_the_old_picture(tally):
    Path("p.png").write_text("precious")
    Path("r.json").write_text('{"schema": 1,\n]')
    done = plot(tally, "r.json", "-o", "p.png")
    assert (done.returncode, Path("p.png").read_text()) == (2, "precious")
    assert "r.json:2: not valid JSON" in done.stderr
