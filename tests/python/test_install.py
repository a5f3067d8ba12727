"""Installing into a clean environment outside the checkout. Each route is a whole build, and downloads from PyPI, so
ctest leaves these out. Run them with ./dev python -m pytest tests/python/test_install.py, after ./dev wheel.
"""

import os
import re
import subprocess
import sys
import zipfile

import pytest
from support import CHECKOUT

USE = """
import numpy as np, tally
assert tally.scatter(np.float32([1e8, 1, -1e8]), [1, 1, 1], exact=True).tolist() == [0, 1]
print(tally.__file__, *{line.split()[-1] for line in open("/proc/self/maps") if "kokkos" in line or "gomp" in line})
"""


@pytest.fixture
def clean(tmp_path):
    """Runs the interpreter of a new virtual environment."""
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*arguments, succeeds=True):
        command = [tmp_path / "venv/bin/python", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_the_wheel_needs_no_other_library(clean, tmp_path):
    (wheel,) = (CHECKOUT / "dist").glob("*.whl")
    clean("-m", "pip", "install", wheel)
    loaded = clean("-c", USE).split()
    assert len(loaded) > 1
    assert [path for path in loaded if not path.startswith(str(tmp_path))] == []


def test_the_wheel_has_the_licences_of_what_it_bundles():
    (wheel,) = (CHECKOUT / "dist").glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    bundled = {match[1] for name in names if (match := re.search(r"\.libs/(lib(kokkos|[a-z]+))", name))}
    assert {"libkokkos", "libgomp"} <= bundled
    for library in (*bundled, "nanobind"):
        assert any(f".dist-info/licenses/{library}" in name for name in names), library
    assert any(re.search(r"licenses/libkokkos.*/Apache-2.0", name) for name in names)


def test_pip_builds_from_git(clean, tmp_path):
    clean("-m", "pip", "install", f"git+file://{CHECKOUT}")
    assert clean("-c", USE).startswith(str(tmp_path))


def test_without_kokkos_the_error_says_what_to_do(clean):
    hide = "-Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_Kokkos=ON"
    assert "Kokkos_ROOT" in clean("-m", "pip", "install", hide, CHECKOUT, succeeds=False)
