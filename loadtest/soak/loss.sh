#!/bin/sh
# Bots that play by prediction over lossy links, in the arena and in the raid. docs/clients/prediction.md has the table.
# shellcheck source=loadtest/soak/common.sh
. "$(dirname "$0")/common.sh"

# run FLAGS...: plays on a fresh server, and checks what must hold on any link.
run() {
    echo "== $game: $*"
    start_server
    play "${SOAK_SECONDS:-60}" --predict "$@"
    expect "commands" "$(reported commands ' \([0-9]*\) sent')" '>' 0
    expect "resyncs" "$(reported hashes ' \([0-9]*\) resyncs')" == 0
}

ratio() { awk "BEGIN { print $1 }"; }
# A fight goes differently each time, so bytes on the wire are counted for each byte of the stream.
wire_bytes() { ratio "$(reported relay ' \([0-9]*\) bytes') / $(reported received ' \([0-9]*\) bytes')"; }

for game in ${SOAK_GAMES:-arena raid}; do
    export LEDGER_CONTENT="content/$game/$game.ledger"
    # Four arenas have as many players as one raid.
    raids=${SOAK_RAIDS:-$([ "$game" = arena ] && echo 4 || echo 1)}

    run --loss 1% --delay 50ms
    expect "command to verdict p99, ms" "$(p99 latency)" '<=' 150
    expect "predicted acts that were taken back, %" \
        "$(ratio "100 * $(reported predicted ' \([0-9]*\) taken') / $(reported predicted ' \([0-9]*\) acts')")" '<=' 3

    run --delay 75ms --jitter 10ms --loss 5%
    expect "packets dropped" "$(reported relay ' \([0-9]*\) dropped')" '>' 0
    expect "staleness p99, ms" "$(p99 staleness)" '<=' 125
    lossy=$(wire_bytes)

    run --delay 75ms
    expect "bytes at 5% loss, beside a clean link's" "$(ratio "$lossy / $(wire_bytes)")" '<=' 3
done
finish
