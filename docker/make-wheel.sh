#!/bin/bash
# Builds the Python package for any processor of this architecture, and packs it with the libraries that it loads and
# their licences.
#
#   make-wheel.sh BUILD_FOLDER WHEEL_FOLDER
#
# The Python on the PATH needs scikit-build-core, nanobind, auditwheel and wheel, and for tally.jax also jaxlib.
set -euo pipefail

checkout=$(dirname "$(dirname "$(realpath "$0")")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if command -v ccache >/dev/null; then export CMAKE_CXX_COMPILER_LAUNCHER=ccache; fi

echo "building in $1 (a few minutes)" >&2
# A GPU's driver library must be the host's own.
log=$({ python3 -m pip wheel --no-build-isolation --no-deps -C build-dir="$1" -w "$work/bare" "$checkout" &&
  python3 -m auditwheel repair --exclude libcuda.so.1 -w "$work/packed" "$work"/bare/*.whl; } 2>&1) ||
  { echo "$log" >&2 && exit 3; }
python3 -m wheel unpack -d "$work/open" "$work"/packed/*.whl >/dev/null
"$checkout/docker/add-licenses.sh" "$work"/open/*
mkdir -p "$2"
python3 -m wheel pack -d "$2" "$work"/open/* >/dev/null
echo "wrote $2/$(basename "$work"/packed/*.whl)"
