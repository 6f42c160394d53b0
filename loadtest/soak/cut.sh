#!/bin/sh
# After a cut of up to 14 s, a client is current within a second, in a raid and in a room where nothing happens.
# shellcheck source=loadtest/soak/common.sh
. "$(dirname "$0")/common.sh"

# cut_off WHAT DELAY FLAGS...: the flags are for the bots who fill the room.
cut_off() {
    what=$1 delay=$2
    shift 2
    start_server
    "$bin/ledger-loadtest" --server "$address" --ca "$scratch/data/cert.pem" --room cut --duration 2m --quiet "$@" \
        >/dev/null &
    bots=$!
    sleep 2
    "$bin/examples/cut_soak" "$address" "$scratch/data/cert.pem" cut "$delay" >"$scratch/report" || misses=$((misses + 1))
    cat "$scratch/report"
    expect "$what, $delay each way, ms until current" "$(reported worst 'current after \([0-9]*\)')" '<=' 1000
    expect "$what, $delay each way, ms until answered" "$(reported worst 'answered after \([0-9]*\)')" '<=' 1500
}

cut_off "a raid" 25ms
cut_off "a raid" 75ms
cut_off "a quiet room" 25ms --players 1
finish
