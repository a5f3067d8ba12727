#!/bin/bash
# Packs a built tally, its decks, and every library it loads with its licence, into an archive that runs wherever it is
# unpacked.
#
#   make-archive.sh BUILD_FOLDER FILE.tar.gz
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
top=$work/tally
cmake --install "$1" --prefix "$top" --strip >/dev/null
mkdir "$top/libexec"
mv "$top/bin/tally" "$top/libexec/tally"

# A GPU's driver library must be the host's own.
ldd "$top/libexec/tally" | awk '$2 == "=>" && $1 !~ /^libcuda\./ { print $3 }' | xargs cp -L -t "$top/libexec"
"$(dirname "$0")/add-licenses.sh" "$top/share/doc/tally/licenses" "$top"/libexec/lib* libcli11-dev libfast-float-dev \
  nlohmann-json3-dev
cp -L "$(ldd "$top/libexec/tally" | awk '$1 ~ /^\// { print $1 }')" "$top/libexec/loader"
ln -s share/tally/inputs "$top/inputs"
cat >"$top/bin/tally" <<'END'
#!/bin/sh
libexec=$(dirname "$(readlink -f "$0")")/../libexec
exec "$libexec/loader" --library-path "$libexec${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$libexec/tally" "$@"
END
chmod +x "$top/bin/tally"

tar -czf "$2" -C "$work" --owner=0 --group=0 tally
echo "wrote $2; unpack it and run: tally/bin/tally run tally/inputs/quickstart.yaml"
