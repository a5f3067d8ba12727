"""Each test runs the built program, named by $TALLY, in an empty folder of its own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


class Tally:
    program = Path(os.environ.get("TALLY") or shutil.which("tally")).resolve()

    def __call__(self, *arguments, status=0, **options):
        done = subprocess.run([self.program, *arguments], capture_output=True, text=True, timeout=120, **options)
        assert done.returncode == status, done.stderr
        return done

    def run(self, deck, *arguments, status=0):
        """The rows of the results."""
        Path("deck.yaml").write_text(deck)
        self("run", "deck.yaml", "--json", "results.json", *arguments, status=status)
        return json.loads(Path("results.json").read_text())["results"]

    def outputs(self, *problems):
        """The output of each problem, given as the inside of a YAML map."""
        lines = [f"- {{{keys}, output: out{i}.npy}}\n" for i, keys in enumerate(problems)]
        rows = self.run("defaults: {samples: 1}\nproblems:\n" + "".join(lines))
        assert [row["status"] for row in rows] == ["pass"] * len(problems)
        return [np.load(f"out{i}.npy") for i in range(len(problems))]

    def refusal(self, deck, *arguments, status=2):
        """The message, having checked that nothing was run."""
        Path("deck.yaml").write_text(deck)
        done = self("run", "deck.yaml", *arguments, status=status)
        assert done.stdout == ""
        return done.stderr


@pytest.fixture
def tally(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")  # threads that spin are very slow beside other work
    monkeypatch.setenv("UCX_MEM_EVENTS", "n")  # Open MPI's UCX can take 0.4 s to hook memory calls at each start
    return Tally()


@pytest.fixture
def checkout():
    return CHECKOUT


@pytest.fixture
def data():
    folder = CHECKOUT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data files are not in ../shared/data")
    return folder
