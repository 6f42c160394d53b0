#!/usr/bin/env bash
# A plain `docker stop` in mid-fight exits 0, and a new container finishes that fight.
# shellcheck source=docker/tests/support.sh
. docker/tests/support.sh

start_server
start_bots --allow-reconnects --one-fight
await_mid_fight

# Past its 10 s, Docker would kill it, and the code would be 137.
docker stop "$server" >/dev/null
expect "the server exits 0 within the grace period" "$(state "$server")" '.Running == false and .ExitCode == 0'
docker rm "$server" >/dev/null
start_server

expect_same_fight
expect_finished_fight
expect "every bot came back" "$report" ".reconnects >= $seats"
