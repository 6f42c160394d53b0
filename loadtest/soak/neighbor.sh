#!/bin/sh
# On one thread, a room that is as costly as content can make it neither delays a calm room nor takes much memory.
# shellcheck source=loadtest/soak/common.sh
. "$(dirname "$0")/common.sh"

LEDGER_CONTENT=$(dirname "$0")/neighbor.ledger
export LEDGER_CONTENT LEDGER_THREADS=1

beside() {
    start_server
    "$bin/examples/neighbor_soak" "$address" "$scratch/data/cert.pem" "$@" >"$scratch/report" || misses=$((misses + 1))
    cat "$scratch/report"
    expect "beside $*, ms to a verdict at p99" "$(p99 verdicts)" '<=' 50
    expect "beside $*, the server's most MB" "$(awk '$1 == "VmHWM:" { print int($2 / 1000) }' "/proc/$server/status")" '<' 300
}

beside Spin
beside Infest
for ability in Pelt Brood Mingle Scatter; do
    beside Muster "$ability"
done
finish
