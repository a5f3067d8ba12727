"""ctest names the build in the environment; see CMakeLists.txt."""

import json
import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def checkout():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in an empty folder, with the built programs on the PATH."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(os.environ["TALLY"]).parent), prepend=os.pathsep)

    def run(*command, status=0):
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def results(run):
    def results(deck, *options, launcher=()):
        return json.loads(run(*launcher, "tally", "run", deck, "--json", "-", *options).stdout)["results"]

    return results
