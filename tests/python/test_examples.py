"""The Python examples, the manual's Python samples, and the benchmark at a small size."""

import re
import runpy
import sys

import numpy as np
import pytest
from support import CHECKOUT, need

torch = need("torch")


def test_kmeans(capsys):
    runpy.run_path(str(CHECKOUT / "examples/kmeans.py"), run_name="__main__")
    assert "10." in capsys.readouterr().out


@pytest.mark.parametrize("graph", ["random", "as20graph.txt"])
def test_a_graph_network_has_the_same_bits_with_any_threads_and_order(graph, tmp_path, deterministic):
    edges = CHECKOUT.parent / "shared/data/edges" / graph
    if graph == "random":
        edges = tmp_path / "edges.txt"
        np.savetxt(edges, np.random.default_rng(1).integers(3000, size=(6000, 2)), fmt="%d")
    elif not edges.exists():
        pytest.skip(f"{edges} is absent")
    main = runpy.run_path(str(CHECKOUT / "examples/graph_network.py"))["main"]
    before, digests = torch.get_num_threads(), set()
    for threads, options in [(1, []), (2, []), (2, ["--shuffle"])]:
        torch.set_num_threads(threads)
        digest, losses = main([str(edges), "--steps", "5", *options])
        digests.add(digest)
        assert losses[-1] < 0.9 * losses[0]
    torch.set_num_threads(before)
    assert len(digests) == 1


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_samples_run(page):
    samples = re.findall(r"^```python\n(.*?)^```", (CHECKOUT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert samples
    for sample in samples:
        if "jax" in sample:
            need("jax")
        exec(sample, {})


def test_the_benchmark_runs(monkeypatch, capsys):
    monkeypatch.syspath_prepend(CHECKOUT / "benchmarks")
    monkeypatch.setattr(sys, "argv", ["", "--divide", "8192", "--device", "cpu", "--parts", "numpy", "convolution"])
    runpy.run_path(str(CHECKOUT / "benchmarks/python_package.py"), run_name="__main__")
    assert "against np.bincount" in capsys.readouterr().out
