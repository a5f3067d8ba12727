#!/bin/bash
# Builds the Python package for any processor of this architecture, and packs it with the libraries that it loads and
# their licences.
#
#   make-wheel.sh BUILD_FOLDER WHEEL_FOLDER
#
# The Python on the PATH needs scikit-build-core, nanobind, auditwheel and wheel, and for tally.jax also jaxlib.
set -euo pipefail
shopt -s nullglob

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
licenses=$(echo "$work"/open/*/*.dist-info)/licenses
"$checkout/docker/add-licenses.sh" "$licenses" "$work"/open/*/*.libs/* nanobind-dev robin-map-dev
for package in nanobind jaxlib; do
  folder=$(python3 -m pip show "$package" 2>/dev/null | sed -n 's/^Location: //p') || continue
  for texts in "$folder/$package"-*.dist-info/licenses; do cp -r "$texts" "$licenses/$package"; done
done
mkdir -p "$2"
python3 -m wheel pack -d "$2" "$work"/open/* >/dev/null
echo "wrote $2/$(basename "$work"/packed/*.whl)"
