#!/bin/sh
# Packs the static binaries, the content and the docs, writes a checksum beside them, and prints the archive's path.
# Given ledger.exe, it does the same for Windows.
#
# usage: dist.sh FOLDER_OF_THE_BINARIES FOLDER_FOR_THE_ARCHIVES [LEDGER_EXE]
set -eu
bin=$(realpath "${1:?usage: dist.sh FOLDER_OF_THE_BINARIES FOLDER_FOR_THE_ARCHIVES [LEDGER_EXE]}")
out=$(realpath -m "${2:?usage: dist.sh FOLDER_OF_THE_BINARIES FOLDER_FOR_THE_ARCHIVES [LEDGER_EXE]}")
exe=${3:+$(realpath "$3")}
cd "$(dirname "$0")/.."
version=$("$bin/ledger" --version)
name=ledger-${version##* }-$(uname -m)-linux

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$out" "$scratch/$name/bin" "$scratch/$name/content"
cp "$bin/ledger" "$bin/ledger-loadtest" "$scratch/$name/bin"
cp -R content/raid content/dungeon content/arena content/cookbook "$scratch/$name/content"
cp -R README.md CHANGELOG.md CONTRIBUTING.md docs "$scratch/$name"
cp -R server/lsp/vscode "$scratch/$name"
cp loadtest/with-server.sh "$scratch/$name"

tar --create --gzip --file "$out/$name.tar.gz" --directory "$scratch" --sort=name --owner=0 --group=0 --numeric-owner \
    --mode=go-w,a+rX "$name"
cd "$out"
sha256sum "$name.tar.gz" >"$name.tar.gz.sha256"
echo "$out/$name.tar.gz"

[ -n "$exe" ] || exit 0
windows=ledger-${version##* }-x86_64-windows
mv "$scratch/$name" "$scratch/$windows"
rm "$scratch/$windows/bin/"* "$scratch/$windows/with-server.sh"
cp "$exe" "$scratch/$windows/bin"
(cd "$scratch" && python3 -m zipfile --create "$out/$windows.zip" "$windows")
sha256sum "$windows.zip" >"$windows.zip.sha256"
echo "$out/$windows.zip"
