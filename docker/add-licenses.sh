#!/bin/bash
# Copies the licence texts of what a repaired wheel bundles, or has compiled in, from the packages that are installed.
#
#   add-licenses.sh UNPACKED_WHEEL
set -euo pipefail
shopt -s nullglob

licenses=$(echo "$1"/*.dist-info)/licenses

# A Debian copyright file gives the common licences by their paths, of which Kokkos's misspells the folder.
add_debian_package() {
  local copyright=/usr/share/doc/$1/copyright common
  install -D -m 644 "$copyright" "$licenses/$1/copyright"
  for common in /usr/share/common-licenses/*; do
    if grep -qF "/${common##*/}" "$copyright"; then install -m 644 "$common" "$licenses/$1"; fi
  done
}

for library in "$1"/*.libs/*; do
  name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}\././') # auditwheel adds a hash
  if owner=$(dpkg-query -S "*/$name" 2>/dev/null); then
    add_debian_package "${owner%%:*}"
  else
    echo "no Debian package owns $name: add its licence to the wheel before you pass it on" >&2
  fi
done
[[ -z ${Kokkos_ROOT:-} ]] || echo "add the licence of the Kokkos in $Kokkos_ROOT before you pass the wheel on" >&2

for package in nanobind-dev robin-map-dev; do
  [[ ! -d /usr/share/doc/$package ]] || add_debian_package "$package"
done
for package in nanobind jaxlib; do
  folder=$(python3 -m pip show "$package" 2>/dev/null | sed -n 's/^Location: //p') || continue
  for texts in "$folder/$package"-*.dist-info/licenses; do cp -r "$texts" "$licenses/$package"; done
done
