#!/usr/bin/env bash
# A server is stopped, and hands its fight to another without waiting for its end.
# shellcheck source=docker/tests/store.sh
. docker/tests/store.sh

start_raid_on_store

docker stop --time "$patience" "$server" >/dev/null
expect "the first server exits 0" "$(state "$server")" '.ExitCode == 0'
step_of() { docker logs "$1" 2>&1 | sed --quiet "s/.* $2 .*step=\([0-9]*\).*/\1/p"; }
use second
expect_same_fight
expect "the second goes on from the step at which the first left off" \
    "[$(step_of "$own-first" 'handed over'), $(step_of "$server" recovered)]" '.[0] > 0 and .[0] == .[1]'
expect_one_history

launch_on_store stranger wrong-secret
await "a server with a wrong secret ends" "$own-stranger" has_ended "$own-stranger"
docker logs "$own-stranger" 2>&1 | grep --quiet SignatureDoesNotMatch || fail "it did not say why it ended"
expect "a wrong secret is an error at the start" "$(state "$own-stranger")" '.ExitCode == 2'
