# shellcheck shell=bash
# What the cases share. Each has a network, volumes and containers of its own, which go when it ends.
set -euo pipefail
shopt -s inherit_errexit

own=$IMAGE-$TAG-$(basename "$0" .sh)
server=$own-server bots=$own-bots
scratch=$(mktemp -d)
confined=(--pull never --label "$own" --read-only --cap-drop ALL --security-opt no-new-privileges)
seats=40
# The longest wait, in seconds: several times what a whole fight takes.
patience=900

clean_up() {
    local status=$? container
    trap '' HUP INT TERM
    set +e
    for container in $(docker ps --all --filter "label=$own" --format '{{.Names}}'); do
        [ $status = 0 ] || { echo "--- $container" && docker logs --tail 30 "$container"; }
        docker rm --force --volumes "$container" >/dev/null
    done
    docker volume ls --quiet --filter "label=$own" | xargs --no-run-if-empty docker volume rm >/dev/null
    docker network ls --quiet --filter "label=$own" | xargs --no-run-if-empty docker network rm >/dev/null
    rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' HUP INT TERM

fail() { echo "✗ $*" >&2 && exit 1; }

# expect WHAT JSON CONDITION, where the condition is in jq's language.
expect() {
    [ "$(jq "$3" <<<"$2")" = true ] || fail "$1: wanted $3 of $2"
    echo "✓ $1"
}

state() { docker inspect --format '{{json .State}}' "$1"; }
is_running() { [ "$(state "$1" | jq .Running)" = true ]; }
has_ended() { ! is_running "$1"; }

# await WHAT CONTAINER COMMAND...: waits for the command to succeed, which it no longer can once the container has ended.
await() {
    local what=$1 needed=$2 deadline=$((SECONDS + patience)) was_running
    shift 2
    while :; do
        was_running=$(state "$needed" | jq .Running)
        "$@" >/dev/null 2>&1 && return
        [ "$was_running" = true ] || fail "$needed ended before $what"
        [ $SECONDS -lt $deadline ] || fail "gave up waiting until $what"
        sleep 1
    done
}

# launch NAME ARGUMENTS...: starts a container that looks up no names outside its network. Docker warns of that.
launch() {
    docker run --detach "${confined[@]}" --network "$own" --dns 127.0.0.1 --name "$@" >"$scratch/launch" 2>&1 ||
        fail "cannot start $1: $(cat "$scratch/launch")"
}

# The first call of start_server makes these.
prepare() {
    docker network create --internal --label "$own" "$own" >/dev/null
    docker volume create --label "$own" "$own-data" >/dev/null
    docker volume create --label "$own" "$own-keys" >/dev/null
    docker run --rm "${confined[@]}" --network none --volume "$own-keys:/data" "$IMAGE:$TAG" token keys >/dev/null
    echo "secret-of-$own" >"$scratch/secret"
    chmod 644 "$scratch/secret"
}

# Starts a new container on this case's volume.
start_server() {
    [ -e "$scratch/secret" ] || prepare
    launch "$server" --network-alias server \
        --volume "$own-data:/data" --volume "$own-keys:/keys:ro" --volume "$scratch/secret:/secret:ro" "$IMAGE:$TAG" \
        serve --san server --token-key /keys/token-key.pub --audience test --admin-secret-file /secret --grace 10m
    await_server
}

address_of() { docker inspect --format '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}' "$1"; }
await_server() {
    address=$(address_of "$server")
    await "the server is ready" "$server" get /readyz
}

# start_bots [FLAGS...]: a bot in every seat of the raid, which finds the server by its name.
start_bots() {
    launch "$bots" --volume "$own-data:/server:ro" --volume "$own-keys:/keys:ro" "$IMAGE-loadtest:$TAG" \
        --server server:4433 --ca /server/cert.pem --token-key /keys/token-key.pem --audience test \
        --encounter Kiln --room raid --duration 1h --json "$@"
}

get() {
    curl --fail --silent --show-error --noproxy '*' --max-time 30 --header "Authorization: Bearer secret-of-$own" \
        "http://$address:9090$1"
}
room() { get /admin/rooms/raid; }
room_is() { [ "$(room | jq "$1")" = true ]; }
commands() { get /metrics | awk '/^ledger_commands_total/ { sum += $2 } END { print sum + 0 }'; }
has_had_commands() { [ "$(commands)" -ge "$1" ]; }

# Waits until every bot is there, and the server has had as many more commands as five from each.
await_play() {
    await "every bot is in the room" "$bots" room_is "(.clients | length) == $seats"
    await "the bots act" "$bots" has_had_commands $(($(commands) + 5 * seats))
}

# Sets `before` to the room, well into its fight.
await_mid_fight() {
    await_play
    await "the fight is under way" "$bots" room_is '.fight.standing == "running" and .step >= 900'
    before=$(room)
}

# The fight that `before` shows is still running, with the same players, and has lost nothing.
expect_same_fight() {
    await_play
    local both
    both=$(room | jq --compact-output --argjson before "$before" \
        '[$before, .] | map({fight, step, players: [.roster[].player], damage: [.roster[].damage] | add})')
    expect "the same fight goes on, $(jq -r '"from step \(.[0].step) to \(.[1].step)"' <<<"$both")" "$both" \
        '.[1].fight == .[0].fight and .[1].fight.standing == "running" and .[1].players == .[0].players
        and .[1].step > .[0].step and .[1].damage > .[0].damage'
}

# Waits for the bots to end, checks what every run must show, and sets `report`.
expect_clean_report() {
    await "the bots end" "$bots" has_ended "$bots"
    report=$(docker logs "$bots" 2>/dev/null | jq --compact-output 'del(.fight.meter)')
    expect "$(jq -r '"\(.connected) bots, \(.verdicts) commands answered, \(.hash_checks) hashes, \(.desyncs) desyncs"' <<<"$report")" \
        "$report" ".connected == $seats and .disconnects == 0 and .desyncs == 0 and .hash_checks >= $seats
        and .accepted > 0 and .verdicts == .commands and .failures == []"
    expect "the bots exit 0" "$(state "$bots")" '.ExitCode == 0'
}

stop_bots() {
    docker stop --time 60 "$bots" >/dev/null
    expect_clean_report
}

# The bots saw their fight end, and its replay gives the same results when it is run again.
expect_finished_fight() {
    expect_clean_report
    expect "the fight was $(jq -r '.fight | "\(if .won then "won" else "lost" end) in \(.seconds | round) s"' <<<"$report")" \
        "$report" '.fights_won + .fights_lost == 1 and .fight.seconds > 0'
    await "the replay is written" "$server" replay_name
    docker exec "$server" /ledger replay "$(replay_name)" --verify >"$scratch/verified" 2>&1 ||
        fail "the replay does not verify: $(cat "$scratch/verified")"
    echo "✓ its replay verifies"
}
replay_name() {
    docker cp "$server:/data/replays" - | tar --list --file - | grep "raid\.$(jq .fight.attempt <<<"$before")\.replay$"
}
