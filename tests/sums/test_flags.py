"""What depends on the compiler: unsafe floating-point flags, and mistakes that must not compile."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CXX = os.environ["CXX"]
CLANG = shutil.which("clang++") or max(map(str, Path("/usr/bin").glob("clang++-*")), default=None)
EXTREMES = {
    "nan_min": "7fc00000",
    "nan_max": "7fc00000",
    "zero_min": "80000000",
    "zero_max": "0",
    "negative_min": "bf800001",
}
SUMS = {"sum": "447f8000", "zero_sum": "0", "double_sum": "408ff00000000000"}  # 1022, +0 and 1022


def compile_with(compiler, *arguments):
    command = [compiler, "-std=c++20", "-w", *os.environ["TALLY_COMPILE"].split("|"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def results(tmp_path, compiler, *flags):
    """The flags reach only the compiler: given to the linker, they would make the processor flush subnormals."""
    program, unit = tmp_path / "program", tmp_path / "unit.o"
    for step in (
        [*flags, "-c", HERE / "compiler_flags.cpp", "-o", unit],
        [unit, *os.environ["TALLY_LINK"].split("|"), "-o", program],
    ):
        done = compile_with(compiler, *step)
        assert done.returncode == 0, done.stderr
    lines = subprocess.run([program], capture_output=True, text=True, check=True).stdout.splitlines()
    return {name: set(bits) for name, *bits in map(str.split, lines)}


def test_min_and_max_keep_their_rules_under_fast_math(tmp_path):
    assert results(tmp_path, CXX, "-O2", "-ffast-math") == {name: {bits} for name, bits in EXTREMES.items()}


@pytest.mark.skipif(not CLANG, reason="there is no clang++")
def test_clangs_flags_that_define_no_macro_change_nothing(tmp_path):
    flags = ["-O2", "-funsafe-math-optimizations", "-DWITH_EXACT"]
    assert results(tmp_path, CLANG, *flags) == {name: {bits} for name, bits in (EXTREMES | SUMS).items()}


def test_what_would_be_silently_wrong_does_not_compile(tmp_path):
    source = tmp_path / "mistakes.cpp"
    source.write_text("""
        #include <tally/grid/grid.hpp>
        #include <tally/scatter/scatter.hpp>
        void mistakes(Kokkos::DefaultExecutionSpace exec, Kokkos::View<int*> counts, Kokkos::View<float*> sums) {
          tally::scatter_add(exec, 1, [](auto, auto& sink) { sink(0, 0.75); }, counts, tally::Serial{});
          tally::accumulate(exec, {1}, tally::keep<0>, [](auto) { return 0.75F; }, counts, tally::Atomic{});
          tally::scatter_add(exec, counts, sums, sums, tally::Exact{});
        }""")
    errors = [
        line
        for line in compile_with(CXX, "-ffast-math", "-fsyntax-only", source).stderr.splitlines()
        if "error:" in line
    ]
    assert sum("floating-point term to an integer output" in line for line in errors) == 2
    assert any("Exact needs IEEE arithmetic" in line for line in errors)


def test_each_unsupported_pair_of_types_gets_one_line(tmp_path):
    mistakes = {
        ("Sum", "double", "float", "Auto"): "a wider one that holds every value",
        ("Sum", "tally::half", "tally::bfloat16", "Exact"): "a wider one that holds every value",
        ("Sum", "int", "unsigned long", "Auto"): "a wider one that holds every value",
        ("Sum", "short", "short", "Auto"): "an integer of 32 or 64 bits",
        ("Sum", "int", "double", "Auto"): "both be integers, or neither",
        ("Sum", "float", "Complex", "Auto"): "both be complex, or neither",
        ("Sum", "Pair", "Pair", "Exact"): "values must be half",
        ("Max", "Complex", "Complex", "Auto"): "Sum and Mean only",
        ("Mean", "int", "int", "Auto"): "needs a floating-point output",
        ("Product", "float", "float", "Exact"): "Exact does not take a product",
    }
    source = tmp_path / "mistakes.cpp"
    source.write_text(
        "#include <tally/scatter/scatter.hpp>\nusing Kokkos::View;\nusing Complex = Kokkos::complex<float>;\n"
        "struct Pair { char bytes[16]; };\n"
        + "".join(
            f"void mistake{number}(View<{values}*> values, View<{out}*> out) {{ tally::scatter<tally::{op}>("
            f"Kokkos::DefaultExecutionSpace{{}}, View<int*>{{}}, values, out, tally::{tag}{{}}); }}\n"
            for number, (op, values, out, tag) in enumerate(mistakes)
        )
    )
    errors = [line for line in compile_with(CXX, "-fsyntax-only", source).stderr.splitlines() if "error:" in line]
    assert len(errors) == len(mistakes), errors
    for error, reason in zip(errors, mistakes.values(), strict=True):
        assert reason in error
