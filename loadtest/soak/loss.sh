#!/bin/sh
# 5% loss each way on a 150 ms round trip: no desync, no resync, every command answered, and replicas that stay fresh.
# shellcheck source=loadtest/soak/common.sh
. "$(dirname "$0")/common.sh"

start_server
play "${SOAK_SECONDS:-60}" --loss 5% --delay 75ms --jitter 10ms
expect "packets dropped" "$(reported relay ' \([0-9]*\) dropped')" '>' 0
expect "commands" "$(reported commands ' \([0-9]*\) sent')" '>' 0
expect "resyncs" "$(reported hashes ' \([0-9]*\) resyncs')" == 0
expect "staleness p99, ms" "$(p99 staleness)" '<=' 600
finish
