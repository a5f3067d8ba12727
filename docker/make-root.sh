#!/bin/bash
# Writes a Debian 13 root file system to standard output as a tar archive, with the named groups of
# install-packages.sh in it. With no group it is a bare base image. Needs mmdebstrap on a Debian host.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"

# Use the host's mirror, its download settings and its certificates: mmdebstrap inherits none of them.
# shellcheck disable=SC2016 # $(SITE) is apt's own placeholder
mirror=$(apt-get indextargets --format '$(SITE)' 'Label: Debian' | sed -n 1p)
apt-config dump | grep -E '^Acquire::(Check-|Retries|Languages|https?::)' >"$work/apt.conf" || true
cp -r "$here/install-packages.sh" /usr/local/share/ca-certificates "$work"

hooks=()
if (($#)); then
  hooks=(--customize-hook="copy-in $work/install-packages.sh $work/ca-certificates /usr/local/share"
    --customize-hook="chroot \"\$1\" bash /usr/local/share/install-packages.sh $* >&2")
fi
mmdebstrap --quiet --variant=apt --format=tar --skip=output/dev --aptopt="$work/apt.conf" \
  --dpkgopt=force-unsafe-io "${hooks[@]}" \
  trixie - "deb ${mirror:?apt lists no Debian mirror; run apt-get update} trixie main"
