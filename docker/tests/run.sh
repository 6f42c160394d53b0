#!/usr/bin/env bash
# Runs the tests in cases/ side by side, on images built from this checkout. They need Linux, curl and jq.
#
# usage: run.sh [CASE...]
set -euo pipefail
cd "$(dirname "$0")/../.."

export IMAGE=ledger-test TAG=$$-$RANDOM STATIC=${CARGO_TARGET_DIR:-target}/static
logs=$(mktemp -d)
declare -A running=()
clean_up() {
    [ ${#running[@]} = 0 ] || kill "${running[@]}" 2>/dev/null || true
    wait
    docker rmi "$IMAGE:$TAG" "$IMAGE-loadtest:$TAG" >/dev/null 2>&1 || true
    rm -rf "$logs"
}
trap clean_up EXIT
trap 'exit 130' HUP INT TERM

echo "building the images"
COMPILE=host sh docker/image.sh >"$logs/build" 2>&1 || { cat "$logs/build" && exit 1; }

cases=("$@")
[ $# -gt 0 ] || mapfile -t cases < <(basename --suffix .sh docker/tests/cases/*.sh)
for name in "${cases[@]}"; do
    bash "docker/tests/cases/$name.sh" >"$logs/$name.log" 2>&1 &
    running[$name]=$!
done
echo "running: ${cases[*]}"

failed=()
for name in "${cases[@]}"; do
    wait "${running[$name]}" || failed+=("$name")
    unset "running[$name]"
    echo "$name"
    sed 's/^/  /' "$logs/$name.log"
done
[ ${#failed[@]} = 0 ] || { echo "✗ failed: ${failed[*]}" && exit 1; }
echo "✓ ${#cases[@]} passed in $SECONDS s"
