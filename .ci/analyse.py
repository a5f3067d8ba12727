"""Runs clang-tidy over every source of a configured build, and compiles each header of the library alone.

usage: python3 .ci/analyse.py BUILD_FOLDER [PATTERN]

A pattern picks the units and headers whose path it matches. Kokkos's headers take longer to parse than most units do,
so all of them share one precompiled header.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
# From release 22, clang-tidy passes over system headers, which makes it four times as fast here.
CLANG, TIDY = "clang++-22", "clang-tidy-22"
LANGUAGE = ["-std=c++20", "-fopenmp", "-march=native"]
SYNTAX_CHECK = ["-fsyntax-only", "-Wall", "-Wextra", "-Werror"]
# The runtime compiles a table once for each group of types, and the first group has every line of it.
REPEATED = re.compile(r"_(double|std__u?int32_t|std__int64_t)\.cpp$|cmake_pch")


def search_flags(command: str) -> list[str]:
    """The include paths and macros, which are all that a unit's meaning depends on."""
    flags = shlex.split(command.replace(" -isystem ", " -isystem"))
    return [flag for flag in flags if flag.startswith(("-I", "-isystem", "-D"))]


def units_of(build: Path) -> dict[str, list[str]]:
    entries = json.loads((build / "compile_commands.json").read_text())
    return {entry["file"]: search_flags(entry["command"]) for entry in entries if not REPEATED.search(entry["file"])}


def passes(command: list[str]) -> bool:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or f"{shlex.join(command)} failed", flush=True)
    return done.returncode == 0


def main() -> int:
    build, pattern = Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else ""
    units = units_of(build)
    library = next(flags for file, flags in units.items() if "/src/runtime/" in file)
    with tempfile.TemporaryDirectory() as work:
        source, precompiled = Path(work, "kokkos.hpp"), Path(work, "kokkos.pch")
        source.write_text("#include <Kokkos_Core.hpp>\n")
        paths = [flag for flag in library if not flag.startswith("-D")]
        subprocess.run([CLANG, *LANGUAGE, *paths, "-fpch-instantiate-templates", source, "-o", precompiled], check=True)
        shared = [*LANGUAGE, "-include-pch", str(precompiled)]

        jobs = [
            [TIDY, "--quiet", f"--config-file={CHECKOUT}/.clang-tidy", file, "--", *flags]
            + (shared if "-DKOKKOS_DEPENDENCE" in flags else LANGUAGE)
            for file, flags in units.items()
            if re.search(pattern, file)
        ]
        jobs += [
            [CLANG, *shared, *library, *SYNTAX_CHECK, "-include", str(header), "-xc++", os.devnull]
            for header in sorted((CHECKOUT / "src/tally").rglob("*.hpp"))
            if re.search(pattern, str(header))
        ]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            failures = list(pool.map(passes, jobs)).count(False)
    print(f"{len(jobs)} units and headers, {failures} with findings")
    return 1 if failures or not jobs else 0


if __name__ == "__main__":
    sys.exit(main())
