#!/bin/bash
# Adds what builds and tests the Python package to a system that install-packages.sh has prepared, as root. ./dev runs
# it when a command first needs it, so that a user of the driver alone does not wait for it.
#
# PyTorch is Debian's, which is built for the CPU and is a twentieth of the size of the one on PyPI.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive

readonly tested_jax='0.11.*'
packages=(ca-certificates python3-dev python3-pip python3-venv python3-mpi4py python3-torch
  python3-nanobind python3-scikit-build-core python3-auditwheel patchelf # these build the wheel
  libtorch-dev pybind11-dev python3-setuptools)                          # torch.compile needs these

apt=(apt-get -qq -o APT::Sandbox::User=root)
log=$({ dpkg --configure -a && "${apt[@]}" update && "${apt[@]}" install -y --no-install-recommends "${packages[@]}" &&
  "${apt[@]}" clean && pip install --break-system-packages --no-cache-dir "jax==$tested_jax"; } 2>&1) ||
  { echo "$log" >&2 && exit 1; }
