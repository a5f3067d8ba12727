#!/bin/bash
# Copies into a folder the licence texts of what a wheel or an archive holds, from the Debian packages that are installed.
#
#   add-licenses.sh FOLDER [BUNDLED_LIBRARY | PACKAGE_THAT_WAS_COMPILED_IN]...
set -euo pipefail

licenses=$1
shift

# A Debian copyright file gives the common licences by their paths, of which Kokkos's misspells the folder.
add_package() {
  local copyright=/usr/share/doc/$1/copyright common
  [[ -e $copyright ]] || return
  install -D -m 644 "$copyright" "$licenses/$1/copyright"
  for common in /usr/share/common-licenses/*; do
    if grep -qF "/${common##*/}" "$copyright"; then install -m 644 "$common" "$licenses/$1"; fi
  done
}

for item; do
  if [[ $item != */* ]]; then
    add_package "$item" || true
    continue
  fi
  name=$(basename "$item" | sed -E 's/-[0-9a-f]{8}\././') # auditwheel adds a hash
  if ! owner=$(dpkg-query -S "*/$name" 2>/dev/null) || ! add_package "${owner%%:*}"; then
    echo "found no licence for $name: add it to ${licenses##*/}/ before you pass this on" >&2
  fi
done
[[ -z ${Kokkos_ROOT:-} ]] || echo "add the licence of the Kokkos in $Kokkos_ROOT before you pass this on" >&2
