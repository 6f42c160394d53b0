#!/bin/sh
# A tenth of the clients misbehave: the rest keep their p99 within twice a clean run's, and memory stays bounded.
# shellcheck source=loadtest/soak/common.sh
. "$(dirname "$0")/common.sh"

echo "A clean run"
start_server
play "${SOAK_SECONDS:-60}"
latency=$(p99 latency) staleness=$(p99 staleness) memory=$(peak 1 4)

echo "A tenth misbehaving"
start_server
play "${SOAK_SECONDS:-60}" --misbehaving 10%
expect "kinds of misbehaviour" "$(grep -c '^misbehave' "$scratch/report")" == 4
expect "latency p99, ms" "$(p99 latency)" '<=' "2 * $latency"
expect "staleness p99, ms" "$(p99 staleness)" '<=' "2 * $staleness"
expect "memory against the clean run, kB" "$(peak 1 4)" '<=' "$memory + 16384 * $raids"
expect "memory against the second quarter, kB" "$(peak 1 4)" '<=' "1.1 * $(peak 1 2) + 2048"
finish
