"""The manual's commands that build, install and use a container, as they are written, in a fresh clone.

Each route is a whole build, so ctest leaves these out. Run them on the host, outside ./dev. The CMake route needs
Kokkos_ROOT, and TALLY_PRESET where that Kokkos is not for CUDA. The GPU image needs a base image named my-kokkos.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from manual import CHECKOUT, setup_commands

DEV = [command for command in setup_commands() if command.startswith("./dev")]
GPU_IMAGE = [command for command in setup_commands() if "my-kokkos" in command]
IMAGE = [command for command in setup_commands() if command.startswith("docker") and command not in GPU_IMAGE]
CMAKE = [command for command in setup_commands() if command not in DEV + GPU_IMAGE + IMAGE]


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Runs commands in one shell, as far as the first that fails, and returns what they printed."""
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, tmp_path / "clone"], check=True)
    monkeypatch.chdir(tmp_path / "clone")

    def follow(commands):
        script = "\n".join(["set -x", *(f"{command} || exit" for command in commands)])
        done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return follow


def docker_can(*arguments):
    return shutil.which("docker") and subprocess.run(["docker", *arguments], capture_output=True).returncode == 0


def test_dev(follow, monkeypatch):
    monkeypatch.delenv("Kokkos_ROOT", raising=False)
    for name in ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"):
        monkeypatch.setenv(name, "1")
    assert "100% tests passed" in follow(DEV)
    assert "pass" in follow(["tar -xf tally.tar.gz", "tally/bin/tally run tally/inputs/quickstart.yaml"])


def test_your_own_kokkos(follow):
    kokkos = os.getenv("Kokkos_ROOT") or pytest.skip("Kokkos_ROOT is not set")  # noqa: SIM112
    filled_in = {
        "cuda": os.getenv("TALLY_PRESET", "cuda"),
        "=/path/to/kokkos": f"={shlex.quote(kokkos)}",
        "=PATH": f"={shlex.quote(kokkos)}",
        "cmake --install": "DESTDIR=$PWD/installed cmake --install",  # keeps the host clean
    }
    commands = [re.sub("|".join(filled_in), lambda found: filled_in[found[0]], command) for command in CMAKE]
    assert "100% tests passed" in follow(commands)
    assert list(Path("installed").rglob("tallyConfig.cmake"))


def test_the_image(follow):
    if not docker_can("info"):
        pytest.skip("there is no container engine")
    Path("deck.yaml").write_text("{name: from-my-folder, kind: reduce, size: 1000}")
    assert "from-my-folder" in follow(IMAGE)


def test_the_gpu_image(follow):
    if not docker_can("image", "inspect", "my-kokkos"):
        pytest.skip("there is no image named my-kokkos")
    follow(GPU_IMAGE)
    assert "libcuda" in follow(["docker run --entrypoint grep tally -aoh 'libcuda.so' /opt/tally/libexec/tally"])
