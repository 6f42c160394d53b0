#!/usr/bin/env bash
# Bots in one container play a whole raid on a server in another.
# shellcheck source=docker/tests/support.sh
. docker/tests/support.sh

start_server
start_bots --one-fight
await_mid_fight
expect_finished_fight
expect "no bot reconnected or resynced" "$report" '.reconnects == 0 and .resyncs == 0'
