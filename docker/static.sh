#!/bin/sh
# Puts static builds of the two binaries in a folder, for the images and the archive. It needs Linux.
#
# usage: static.sh FOLDER [release|dev]
set -eu
out=$(realpath -m "${1:?usage: static.sh FOLDER [release|dev]}")
profile=${2:-release}
cd "$(dirname "$0")/.."
built=${CARGO_TARGET_DIR:-target}/$profile
[ "$profile" != dev ] || built=${built%dev}debug
binaries="ledger ledger-loadtest"

is_dynamic() { readelf --program-headers "$1" | grep -q INTERP; }

# Cargo does not know that the wrapper changes its output, and links again only what is missing.
for name in $binaries; do
    if [ -f "$built/$name" ] && is_dynamic "$built/$name"; then
        rm -f "$built/deps/$(echo "$name" | tr - _)"-????????????????
    fi
done
# These are the same targets as in `make build`, so they share its features and artefacts.
RUSTC_WRAPPER=$PWD/docker/static-rustc.sh cargo build --profile "$profile" --locked --workspace --bins --examples

mkdir -p "$out/empty"
for name in $binaries; do
    if is_dynamic "$built/$name"; then
        echo "error: $built/$name was not linked statically" >&2
        exit 1
    fi
    install -m 755 "$built/$name" "$out/$name"
done
