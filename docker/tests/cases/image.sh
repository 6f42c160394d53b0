#!/usr/bin/env bash
# The server's image is small, holds one program, is not root, and knows its own health.
# shellcheck source=docker/tests/support.sh
. docker/tests/support.sh

image=$(docker image inspect --format '{{json .}}' "$IMAGE:$TAG")
expect "it is under 20 MB, at $(jq .Size <<<"$image") bytes" "$image" '.Size < 20000000'

start_server
expect "it does not run as root" "$(docker top "$server" -o pid,uid | awk 'NR > 1 { print $2 }')" '. == 65532'
expect "it holds one program" \
    "$(docker export "$server" | tar --list --verbose --file - | awk '/^-..x/ && $3 > 0 { print $NF }' | jq -R . | jq -s .)" \
    '. == ["ledger"]'

is_healthy() { [ "$(state "$server" | jq -r .Health.Status)" = healthy ]; }
await "its health check passes" "$server" is_healthy
echo "✓ its health check passes"

mapfile -t check < <(jq -r '.Config.Healthcheck.Test[2:][]' <<<"$image")
status=0
docker run --rm "${confined[@]}" --network none "$IMAGE:$TAG" "${check[@]}" >/dev/null || status=$?
expect "that check fails where there is no server" "$status" '. == 1'
