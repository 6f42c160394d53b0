#!/usr/bin/env bash
# Checks the two compatibility promises against release 1: its stored files open, and its client can play and watch.
#
# usage: released.sh LEDGER FOLDER_OF_RELEASED_CHECKS
set -euo pipefail
ledger=$(realpath "${1:?usage: released.sh LEDGER FOLDER_OF_RELEASED_CHECKS}")
released=${2:?usage: released.sh LEDGER FOLDER_OF_RELEASED_CHECKS}

scratch=$(mktemp -d)
server=
# shellcheck disable=SC2317 # The trap calls it.
clean_up() {
    if [ -n "$server" ]; then
        kill -INT "$server" 2>/dev/null || true
        wait "$server" || true
    fi
    rm -rf "$scratch"
}
trap clean_up EXIT

python3 "$released/stored.py" "$ledger" "$released/1" --other-rules

python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --disable-pip-version-check aioquic==1.9.3
mkfifo "$scratch/out"
LEDGER_LOG=warn "$ledger" serve --listen 127.0.0.1:0 --data "$scratch/data" >"$scratch/out" &
server=$!
# The server prints one line when it is ready. If it stops instead, it has said why.
exec 3<"$scratch/out"
read -r ready <&3
address=${ready#*listen=}

client() {
    timeout 120 "$scratch/venv/bin/python" "$released/v1client.py" \
        --server "${address%% *}" --ca "$scratch/data/cert.pem" --room raid "$@"
}
# The player outstays the spectator, who so has a fight to watch.
client --seconds 12 &
player=$!
client --seconds 6 --watch
wait "$player"
