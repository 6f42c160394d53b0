#!/usr/bin/env bash
# The store is cut off for 30 s, and the fight goes on where it is.
# shellcheck source=docker/tests/store.sh
. docker/tests/store.sh

start_raid_on_store

docker network disconnect "$own" "$store"
await "the server lags by 30 s" "$server" metric_is store_lag_seconds '>= 30'
! get /readyz >/dev/null 2>&1 || fail "a server with no store calls itself ready"
expect_same_fight
docker network connect --alias store "$own" "$store"
await "the server has caught up" "$server" metric_is store_lag_seconds '< 1'
expect_one_history
expect "no bot reconnected" "$report" '.reconnects == 0'
