import os
import shutil
from pathlib import Path

import pytest

CMAKE = os.environ["TALLY_CMAKE"]
BUILD = os.environ["TALLY_BUILD"]
CACHE = Path(BUILD) / "CMakeCache.txt"
NO_HIGHWAY = "-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON"
GENERATOR = ["-G", "Ninja"] if shutil.which("ninja") else []
# Nothing but Kokkos may be needed.
HIDDEN = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("yaml-cpp", "fmt", "KokkosKernels", "MPI")]


@pytest.fixture
def consume(run, checkout):
    """Builds and runs the consumer. Returns what CMake said, and the program's TALLY_VERSION."""

    def consume(*options):
        log = run(CMAKE, "-S", checkout / "tests/project/consumer", "-B", "build", *options, *GENERATOR, *HIDDEN).stdout
        run(CMAKE, "--build", "build")
        sort, first_key, version, total = run("build/consumer").stdout.split()[-4:]
        assert (first_key, total) == ("1", "1")
        if NO_HIGHWAY in options:
            assert sort == "std::sort"
        elif os.environ["TALLY_REQUIRE_ALL"] == "1" and "TALLY_PORTABLE:BOOL=ON" not in CACHE.read_text():
            assert sort == "vqsort"
        return log, int(version)

    return consume


def install(run, build, prefix):
    run(CMAKE, "--install", build, "--prefix", prefix)
    return {str(path.relative_to(prefix)) for path in Path(prefix).rglob("*") if path.is_file()}


def test_the_library_installs_with_nothing_built_and_can_be_moved(run, consume, checkout):
    # With CMake's default generator, as the README has it.
    run(CMAKE, "-S", checkout, "--preset", "library", "-B", "library", *HIDDEN)
    files = install(run, "library", "first")
    assert "include/tally/tally.hpp" in files
    assert not [file for file in files if file.startswith(("bin", "lib"))]
    log, version = consume(f"-DCMAKE_PREFIX_PATH={Path('first').rename('moved').resolve()}")
    text = f"{version // 10000}.{version // 100 % 100}.{version % 100}"
    assert f"found tally {text}\n" in log
    assert run("tally", "--version").stdout == f"tally {text}\n"


def test_the_driver_runs_in_a_moved_installation(run):
    assert "share/cmake/tally/tallyConfig.cmake" in install(run, BUILD, "first")
    prefix = Path("first").rename("moved").resolve()
    assert "pass" in run(prefix / "bin/tally", "run", prefix / "share/tally/inputs/grid_row_sums.yaml").stdout


def test_a_subdirectory_installs_nothing_unless_asked(run, consume, checkout):
    consume(f"-DTALLY_SOURCE={checkout}")
    assert install(run, "build", "own") == {"bin/consumer"}
    run(CMAKE, "build", "-DTALLY_INSTALL=ON")
    assert {"bin/consumer", "include/tally/tally.hpp"} < install(run, "build", "both")


def test_fetch_content(run, consume, checkout):
    # A repository of its own, since the sources may have none, or one that borrows its objects.
    run("git", "init", "--quiet", "--bare", "tally.git")
    git = ["git", "--git-dir=tally.git", f"--work-tree={checkout}", "-c", "user.name=test", "-c", "user.email="]
    run(*git, "add", "--all")
    run(*git, "commit", "--quiet", "--message=The sources")
    commit = run(*git, "rev-parse", "HEAD").stdout.strip()
    consume(f"-DTALLY_URL={Path('tally.git').resolve().as_uri()}", f"-DTALLY_COMMIT={commit}", NO_HIGHWAY)
    assert install(run, "build", "own") == {"bin/consumer"}


def test_the_archive_runs_where_it_is_unpacked(run, checkout):
    run(checkout / "docker/make-archive.sh", BUILD, "tally.tar.gz")
    run("tar", "-xf", "tally.tar.gz")
    Path("tally").rename("with space")
    assert "pass" in run("with space/bin/tally", "run", "with space/inputs/reduce_atomics.yaml").stdout
    if shutil.which("dpkg-query"):
        assert Path("with space/share/doc/tally/licenses/libc6/LGPL-2.1").exists()


def test_a_preset_refuses_a_kokkos_without_its_backend(run, checkout):
    if "Cuda" in run("tally", "info").stdout:
        pytest.skip("this Kokkos has CUDA")
    assert "not CUDA" in " ".join(
        run(CMAKE, "-S", checkout, "--preset", "cuda", "-B", "build", *GENERATOR, status=1).stderr.split()
    )
