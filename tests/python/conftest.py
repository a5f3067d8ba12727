"""ctest puts the built package on PYTHONPATH; see CMakeLists.txt."""

import subprocess
import sys
import textwrap

import pytest
from support import need

import tally


@pytest.fixture(params=["cpu", "cuda"] if len(tally.backends()) > 1 else ["cpu"])
def device(request):
    if request.param == "cuda" and not need("torch").cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return request.param


@pytest.fixture
def deterministic():
    torch = need("torch")
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.fixture
def python(tmp_path):
    """Runs a program in a new interpreter, which must end cleanly and silently, and returns what it printed."""

    def run(program):
        command = [sys.executable, "-B", "-W", "ignore::DeprecationWarning", "-c", textwrap.dedent(program)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=240, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run
