#!/bin/sh
# Moves one raid between two servers, MOVES times (20), through SOAK_STORE or else a folder.
# shellcheck source=loadtest/soak/common.sh
. "$(dirname "$0")/common.sh"
moves=${MOVES:-20}
mkdir "$scratch/store"
export LEDGER_STORE="${SOAK_STORE:-file://$scratch/store}" LEDGER_LOG="${LEDGER_LOG:-error}"

# serve FOLDER ADDRESS: sets `started`, `address` and `http`.
serve() {
    rm -f "$scratch/out" && mkfifo "$scratch/out"
    "$bin/ledger" serve --listen "$2" --http 127.0.0.1:0 --data "$scratch/$1" >"$scratch/out" &
    started=$! server="$server $!"
    read -r ready <"$scratch/out" || exit 2
    address=${ready#*listen=} http=${ready#*http=}
    address=${address%% *} http=${http%% *}
}
await_bots() {
    for _ in $(seq 600); do
        [ "$(metric ledger_clients)" != 40 ] || return 0
        sleep 0.1
    done
    echo "✗ the bots have not all come" && exit 1
}

serve b 127.0.0.1:0
idle="b $address $started $http"
serve a 127.0.0.1:0
busy="a $address $started $http"
cat "$scratch"/?/cert.pem >"$scratch/trusted.pem"
other=${idle#* }
"$bin/ledger-loadtest" --server "$address" --other-server "${other%% *}" --ca "$scratch/trusted.pem" \
    --duration "$((moves * 4 + 5))s" --allow-reconnects --quiet >"$scratch/report" &
bots=$!
await_bots

taken_up=0
for _ in $(seq "$moves"); do
    sleep 3
    # shellcheck disable=SC2086 # Each is several words.
    set -- $busy $idle
    kill "$3" && wait "$3"
    http=$8 server=$7 busy=$idle
    await_bots
    taken_up=$((taken_up + $(metric ledger_rooms_taken_up_total)))
    serve "$1" "$2"
    idle="$1 $2 $started $http"
done
wait "$bots" || misses=$((misses + 1))
bots=
cat "$scratch/report"
expect "moves" "$taken_up" == "$moves"
expect "pause p99, ms" "$(p99 pause)" '<' 500
finish
