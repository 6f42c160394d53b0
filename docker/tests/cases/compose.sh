#!/usr/bin/env bash
# What `make up` and `make down` run, on free ports and with secrets of its own.
# shellcheck source=docker/tests/support.sh
. docker/tests/support.sh

export COMPOSE_PROJECT_NAME=$own SECRETS=$scratch/secrets GAME_ADDRESS=127.0.0.1: HTTP_ADDRESS=127.0.0.1:
export WEB_ADDRESS=127.0.0.1:
unset MONITORING RAIDS WEB_ORIGIN WEB_DIAL
compose() { sh docker/compose.sh "$@"; }
up() { sh docker/up.sh >"$scratch/log" 2>&1 || fail "it did not come up: $(cat "$scratch/log")"; }
trap 'compose down --volumes >/dev/null 2>&1 || true; clean_up' EXIT

are_bots_in() {
    curl --fail --silent --noproxy '*' --max-time 30 --header "Authorization: Bearer $(cat "$SECRETS/admin-secret")" \
        "http://$(compose port server 9090)/admin/status" | jq --exit-status --null-input "input.clients == $seats"
}

up
bots=$(compose ps --quiet bots)
await "the bots have joined" "$bots" are_bots_in
echo "✓ it makes its keys, and bots join with their tokens"

link=$(sed -n 's/^page  *//p' "$scratch/log")
[[ $link == *'/#token=ey'* ]] || fail "it printed no link with a token"
about=$(curl --fail --silent --noproxy '*' --max-time 30 "${link%%#*}api/server")
expect "its link leads to the page's listener" "$about" '.needs_token and (.certificate_hashes | length) == 1'

compose stop server >/dev/null 2>&1
has_moved() { docker logs "$(compose ps --quiet standby)" 2>&1 | grep -c resumed=true | jq --exit-status ". >= $seats"; }
await "the bots have their seats on the standby" "$bots" has_moved
echo "✓ the raid moves to the standby when the server stops"

secrets=$(cat "$SECRETS"/*)
compose down >/dev/null 2>&1
expect "down leaves no container" "$(compose ps --quiet | wc -l)" '. == 0'
up
[ "$(cat "$SECRETS"/*)" = "$secrets" ] || fail "a second start changed the secrets or the certificate"
echo "✓ a second start keeps the secrets and the certificate"

compose --profile monitoring config --quiet
echo "✓ the monitoring profile is valid"
