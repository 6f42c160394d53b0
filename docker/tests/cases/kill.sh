#!/usr/bin/env bash
# The server's container is killed and started again on its volume, and the fight goes on.
# shellcheck source=docker/tests/support.sh
. docker/tests/support.sh

start_server
start_bots --allow-reconnects
await_mid_fight

docker kill "$server" >/dev/null
await "the server ends" "$server" has_ended "$server"
expect "the server died of SIGKILL" "$(state "$server")" '.ExitCode == 137'
docker start "$server" >/dev/null
await_server

expect_same_fight
stop_bots
expect "every bot came back" "$report" ".reconnects >= $seats"
