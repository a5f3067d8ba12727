#!/bin/bash
# Installs tally's dependencies into a Debian 13 system, as root. The Dockerfile and ./dev both use it.
#
#   install-packages.sh [build] [test] [lint] [gpu]
#
#   build  compiler, CMake, Kokkos with OpenMP, Kokkos Kernels, MPI and the driver's libraries
#   test   GoogleTest, MPFR, the benchmarks' peers, and Python for the plots and the end-to-end tests
#   lint   formatters, linters and the type checker
#   gpu    hipcc and nvcc, for compile-only checks of the GPU code paths
#
# Debian 13 has only a Serial Kokkos 3.4, so Kokkos comes from unstable and Kokkos Kernels from
# experimental. Both packages need repairs, which are made here; tally's CMake knows nothing of them.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive

readonly tested_kokkos=5.2.2 tested_kernels=17.0.0

install_packages() {
  local log
  log=$(apt-get install -qq -y --no-install-recommends "$@" 2>&1) || { echo "$log" >&2 && return 1; }
}

# Adds unstable and experimental from the mirror in use, at a priority that upgrades nothing.
add_suites() {
  apt-get update -qq
  local mirror
  # shellcheck disable=SC2016 # $(SITE) is apt's own placeholder
  mirror=$(apt-get indextargets --format '$(SITE)' 'Label: Debian' | sed -n 1p)
  cat >/etc/apt/sources.list.d/tally.sources <<END
Types: deb
URIs: $mirror
Suites: unstable experimental
Components: main
Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg
END
  printf 'Package: *\nPin: release a=unstable\nPin-Priority: 50\n' >/etc/apt/preferences.d/tally
  apt-get update -qq
}

note_version() { # name, version found, version tested
  [[ $2 == "$3"* ]] || echo "note: Debian now ships $1 $2; tally was tested with $3" >&2
}

# The CMake package names two archives that Debian leaves out. Both are empty upstream.
install_kokkos() {
  install_packages libkokkos-dev
  note_version Kokkos "$(dpkg-query -W -f '${Version}' libkokkos-dev)" "$tested_kokkos"
  local archive
  for archive in algorithms simd; do
    ar rc "/usr/lib/$(gcc -print-multiarch)/libkokkos$archive.a"
  done
}

# The package is built for Trilinos's Serial Kokkos. With its precompiled instantiations and
# third-party libraries switched off, its headers work on any Kokkos.
install_kokkos_kernels() {
  local work headers=/usr/local/include/kokkos-kernels package=/usr/local/lib/cmake/KokkosKernels
  work=$(mktemp -d)
  (cd "$work" && apt-get -qq -o APT::Sandbox::User=root download libtrilinos-kokkos-kernels-dev/experimental)
  note_version "Trilinos (for Kokkos Kernels)" "$(dpkg-deb -f "$work"/*.deb Version)" "$tested_kernels"
  dpkg -x "$work"/*.deb "$work/files"
  mkdir -p "$package" "$(dirname "$headers")"
  mv "$work/files/usr/include/trilinos" "$headers"
  rm -r "$work"
  sed -i -E '/^#define KOKKOSKERNELS_(INST_|ENABLE_TPL_|TEST_ETI|ENABLE_SUPERNODAL)/d' "$headers/KokkosKernels_config.h"
  sed -i -E '/_ETI_SPEC_(AVAIL|DECL)\(/d' "$headers"/generated_specializations_hpp/*
  cat >"$package/KokkosKernelsConfig.cmake" <<END
if(NOT TARGET Kokkos::kokkoskernels)
  add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
  set_target_properties(Kokkos::kokkoskernels PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES $headers INTERFACE_LINK_LIBRARIES Kokkos::kokkos)
endif()
END
}

install_build() {
  install_packages g++ cmake make ninja-build ccache pkgconf libopenmpi-dev openmpi-bin libyaml-cpp-dev libfmt-dev \
    libcli11-dev nlohmann-json3-dev libxxhash-dev libhwy-dev libfast-float-dev libzip-dev zlib1g-dev
  install_kokkos
  install_kokkos_kernels
}

install_test() {
  install_packages git libgtest-dev libgmock-dev libmpfr-dev libips4o-dev libtbb-dev python3-pytest python3-numpy python3-scipy \
    python3-matplotlib python3-jsonschema python3-yaml python3-xxhash
}

install_lint() { install_packages clang-format clang-tidy-22 libomp-22-dev shellcheck mypy ruff; }

# Debian's nvcc is not in main; NVIDIA publishes its own on PyPI.
install_gpu() {
  install_packages ca-certificates python3-pip
  pip install -q --root-user-action ignore --no-cache-dir --target /opt/nvcc 'nvidia-cuda-nvcc==13.0.*' 'nvidia-nvvm==13.0.*' \
    'nvidia-cuda-crt==13.0.*' 'nvidia-cuda-runtime==13.0.*' 'nvidia-cuda-cccl==13.0.*'
  install_packages -t unstable hipcc librocthrust-dev
}

add_suites
for group in "$@"; do
  echo "installing the $group packages" >&2
  "install_$group"
done
apt-get clean
