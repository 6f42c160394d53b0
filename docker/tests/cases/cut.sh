#!/usr/bin/env bash
# The bots' container is cut off for 5 s, which their connections outlast.
# shellcheck source=docker/tests/support.sh
. docker/tests/support.sh

start_server
start_bots --allow-reconnects
await_mid_fight

docker network disconnect "$own" "$bots"
sleep 5
docker network connect "$own" "$bots"

expect_same_fight
stop_bots
expect "the bots heard nothing for $(jq .staleness_ms.max <<<"$report") ms" "$report" '.staleness_ms.max >= 5000'
