import os
import shutil
from pathlib import Path

import pytest

CMAKE = os.environ["TALLY_CMAKE"]
BUILD = os.environ["TALLY_BUILD"]
CACHE = Path(BUILD) / "CMakeCache.txt"
NO_HIGHWAY = "-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON"
GENERATOR = ["-G", "Ninja"] if shutil.which("ninja") else []


@pytest.fixture
def consume(run, checkout):
    def consume(*options):
        # Nothing but Kokkos may be needed.
        hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("yaml-cpp", "fmt", "KokkosKernels", "MPI")]
        run(CMAKE, "-S", checkout / "tests/project/consumer", "-B", "build", *options, *GENERATOR, *hidden)
        run(CMAKE, "--build", "build")
        sort, first_key, total = run("build/consumer").stdout.split()[-3:]
        assert (first_key, total) == ("1", "1")
        if NO_HIGHWAY in options:
            assert sort == "std::sort"
        elif os.environ["TALLY_REQUIRE_ALL"] == "1" and "TALLY_PORTABLE:BOOL=ON" not in CACHE.read_text():
            assert sort == "vqsort"

    return consume


def test_find_package_in_a_moved_installation(run, consume):
    run(CMAKE, "--install", BUILD, "--prefix", "first")
    prefix = Path("first").rename("moved").resolve()
    consume(f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "pass" in run(prefix / "bin/tally", "run", prefix / "share/tally/inputs/grid_row_sums.yaml").stdout


def test_add_subdirectory(consume, checkout):
    consume(f"-DTALLY_SOURCE={checkout}")


def test_a_clone_from_a_git_url(run, consume, checkout):
    if not (checkout / ".git").exists():
        pytest.skip("these sources are not a git checkout")
    run("git", "clone", "--quiet", checkout.as_uri(), "clone")
    consume(f"-DTALLY_SOURCE={Path('clone').resolve()}", NO_HIGHWAY)


def test_the_archive_runs_where_it_is_unpacked(run, checkout):
    run(checkout / "docker/make-archive.sh", BUILD, "tally.tar.gz")
    run("tar", "-xf", "tally.tar.gz")
    Path("tally").rename("with space")
    assert "pass" in run("with space/bin/tally", "run", "with space/inputs/reduce_atomics.yaml").stdout


def test_a_preset_refuses_a_kokkos_without_its_backend(run, checkout):
    if "Cuda" in run("tally", "info").stdout:
        pytest.skip("this Kokkos has CUDA")
    assert "not CUDA" in " ".join(
        run(CMAKE, "-S", checkout, "--preset", "cuda", "-B", "build", *GENERATOR, status=1).stderr.split()
    )
