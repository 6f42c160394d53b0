#!/usr/bin/env bash
# The bots' container is cut off until the server has given up their connections, and they take their seats back.
# shellcheck source=docker/tests/support.sh
. docker/tests/support.sh

start_server
start_bots --allow-reconnects
await_mid_fight

docker network disconnect "$own" "$bots"
await "the server has lost every bot" "$server" room_is '.clients == []'
docker network connect "$own" "$bots"

# Left alone for so long, the raid may have fallen.
await_play
expect "every bot has its old seat" "[$before, $(room)]" 'map([.roster[].player]) | .[0] == .[1]'
stop_bots
expect "every bot came back" "$report" ".reconnects >= $seats"
