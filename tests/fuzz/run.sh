#!/bin/bash
# Fuzzes every parser with libFuzzer, ASan and UBSan. It needs Ninja, and clang with its runtime libraries (Debian's
# libclang-rt-dev, and libomp-dev to find an OpenMP Kokkos). Set CXX where that is not clang++.
#
#   tests/fuzz/run.sh BUILD_FOLDER [SECONDS_FOR_EACH_PARSER]
set -euo pipefail

here=$(dirname "$(realpath "$0")")
build=${1:?usage: run.sh BUILD_FOLDER [SECONDS_FOR_EACH_PARSER]}
cmake -S "$here/../.." -B "$build" -G Ninja -DCMAKE_CXX_COMPILER="${CXX:-clang++}" -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
cmake --build "$build" --target fuzz_parser

for seeds in "$here"/seeds/*; do
  parser=$(basename "$seeds")
  mkdir -p "$build/corpus/$parser"
  echo "fuzzing $parser"
  TALLY_PARSER=$parser "$build/bin/fuzz_parser" -max_total_time="${2:-60}" -timeout=5 -malloc_limit_mb=200 -verbosity=0 \
    -print_funcs=0 -print_final_stats=1 -artifact_prefix="$build/$parser-" "$build/corpus/$parser" "$seeds"
done
