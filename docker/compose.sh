#!/bin/sh
# Runs Compose on compose.yml, under either of its names.
#
# usage: compose.sh COMPOSE'S ARGUMENTS...
set -eu
set -- --project-name "${COMPOSE_PROJECT_NAME:-ledger}" --file "$(dirname "$0")/compose.yml" "$@"
if docker compose version >/dev/null 2>&1; then
    exec docker compose "$@"
elif command -v docker-compose >/dev/null; then
    exec docker-compose "$@"
fi
echo "error: this needs Docker Compose, 1.29 or later" >&2
exit 2
