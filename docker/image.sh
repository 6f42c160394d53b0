#!/bin/sh
# Builds the images $IMAGE (ledger) and $IMAGE-loadtest, with the tag $TAG (latest).
#
# COMPILE=host compiles here, and COMPILE=container in the Dockerfile's first stage, on the base $BUILDER.
set -eu
cd "$(dirname "$0")/.."
image=${IMAGE:-ledger} tag=${TAG:-latest} profile=${PROFILE:-release}
static=${CARGO_TARGET_DIR:-target}/static

if [ -n "${COMPILE:-}" ]; then
    compile=$COMPILE
elif [ -z "${BUILDER:-}" ] && [ "$(uname -s)" = Linux ] && command -v cargo >/dev/null; then
    compile=host
else
    compile=container
fi

case $compile in
host)
    sh docker/static.sh "$static" "$profile"
    # The classic builder runs every earlier stage, used or not, so the first has to be replaced.
    label=ledger.binaries-for=$image:$tag
    trap 'docker image prune --force --filter "label=$label" >/dev/null' EXIT
    build() {
        {
            printf 'FROM scratch AS builder\nLABEL %s\nCOPY . /out\n' "$label"
            sed -n '/^FROM scratch AS base$/,$p' docker/Dockerfile
        } | docker build --file - "$@" "$static"
    }
    ;;
container)
    build() {
        docker build --file docker/Dockerfile --build-arg "PROFILE=$profile" ${BUILDER:+--build-arg "BUILDER=$BUILDER"} "$@" .
    }
    ;;
*)
    echo "error: COMPILE is host or container, not $compile" >&2
    exit 2
    ;;
esac

build --force-rm --target loadtest --tag "$image-loadtest:$tag"
build --force-rm --target server --tag "$image:$tag"
