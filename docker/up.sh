#!/bin/sh
# Makes the secrets that compose.yml lacks, and starts it. The images must have been built.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
compose() { sh "$here/compose.sh" "$@"; }

# Docker would look for a missing image in a registry, where the name is not ours.
docker image inspect "${IMAGE:-ledger}:${TAG:-latest}" "${IMAGE:-ledger}-loadtest:${TAG:-latest}" >/dev/null

# The containers' users must be able to read the files, so it is the folder that keeps others out.
mkdir -p "${SECRETS:=$here/secrets}"
SECRETS=$(cd "$SECRETS" && pwd)
export SECRETS
chmod 700 "$SECRETS"

for name in admin-secret grafana-password; do
    [ -s "$SECRETS/$name" ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >"$SECRETS/$name"
    chmod 644 "$SECRETS/$name"
done

# The keys are copied out of a container, since no user id could write to a mounted folder under every kind of engine.
if [ ! -e "$SECRETS/token-key.pem" ] && [ ! -e "$SECRETS/token-key.pub" ]; then
    maker=$(docker create --network none "${IMAGE:-ledger}:${TAG:-latest}" token keys)
    trap 'docker rm --force --volumes "$maker" >/dev/null' EXIT
    docker start --attach "$maker" >/dev/null
    for name in token-key.pem token-key.pub; do
        docker cp "$maker:/data/$name" "$SECRETS/$name"
    done
fi
chmod 644 "$SECRETS/token-key.pem" "$SECRETS/token-key.pub"

web_port=${WEB_ADDRESS:-:8080} game_port=${GAME_ADDRESS:-:4433}
web_port=${web_port##*:} game_port=${game_port##*:}
export LEDGER_WEB_ORIGIN="http://127.0.0.1:${web_port:-8080},http://localhost:${web_port:-8080}${WEB_ORIGIN:+,$WEB_ORIGIN}"
[ "${game_port:-4433}" = 4433 ] || WEB_DIAL=${WEB_DIAL:-127.0.0.1:$game_port}
[ -z "${WEB_DIAL:-}" ] || export LEDGER_WEB_DIAL="$WEB_DIAL"

# The bots get the certificate alone, as the volume also holds its key. Compose warns if the file is not there yet.
touch "$SECRETS/cert.pem"
compose up --detach server standby
for name in standby server; do
    server=$(compose ps --quiet $name)
    tries=0
    until docker exec "$server" /ledger health >/dev/null 2>&1; do
        if [ $((tries += 1)) -gt 120 ] || [ "$(docker inspect --format '{{.State.Restarting}}' "$server")" = true ]; then
            docker logs --tail 20 "$server" >&2
            echo "error: the $name did not start" >&2
            exit 1
        fi
        sleep 1
    done
    docker cp "$server:/data/cert.pem" - | tar --extract --to-stdout --file -
done >"$SECRETS/cert.pem"
chmod 644 "$SECRETS/cert.pem"

compose ${MONITORING:+--profile monitoring} up --detach

token=$(docker run --rm --interactive --network none "${IMAGE:-ledger}:${TAG:-latest}" \
    token mint --key /dev/stdin --audience "${AUDIENCE:-compose}" --player Visitor --room raid --valid-for 1h \
    <"$SECRETS/token-key.pem")
page=$(docker port "$server" 8080/tcp | head -n 1)
echo "page     http://127.0.0.1:${page##*:}/#token=$token"
echo "players  $(docker port "$server" 4433/udp | head -n 1), trusting $SECRETS/cert.pem"
echo "metrics  http://$(docker port "$server" 9090/tcp | head -n 1)/metrics"
[ -z "${MONITORING:-}" ] || echo "grafana  http://127.0.0.1:3000"
echo "logs     sh docker/compose.sh logs --follow"
