#!/usr/bin/env bash
# A server is killed and its volume deleted, and its fight goes on at another.
# shellcheck source=docker/tests/store.sh
. docker/tests/store.sh

start_raid_on_store

docker rm --force --volumes "$server" >/dev/null
use second
expect_same_fight
expect_one_history
echo "  the bots were paused for $(jq .pause_ms.max <<<"$report") ms"
