#!/usr/bin/env bash
# A server is frozen past its lease. When it runs again, it finds its room taken.
# shellcheck source=docker/tests/store.sh
. docker/tests/store.sh

start_raid_on_store

# `docker pause` needs a freezer, which not every engine has.
docker kill --signal STOP "$server" >/dev/null
use second
expect_same_fight
docker kill --signal CONT "$own-first" >/dev/null
use first
await "the first server discards its copy" "$server" metric_is rooms_discarded_total '== 1'
await "its room closes" "$server" metric_is rooms '== 0'
expect_one_history
expect "the first server gave no result of the fight" "$(get "/admin/results?room=raid")" \
    "[.results[] | select(.fight == $(jq .fight.id <<<"$before"))] == []"
