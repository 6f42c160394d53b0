# shellcheck shell=sh
# What the soaks share: a server of their own on free loopback ports, its figures, and checks. They need Linux and curl.
set -eu
bin=${1:?usage: $0 FOLDER_OF_THE_BINARIES}
raids=${SOAK_RAIDS:-1}
scratch=$(mktemp -d)
server='' bots='' misses=0

stop_all() {
    for process in $bots $server; do
        kill "$process" 2>/dev/null || true
        wait "$process" 2>/dev/null || true
    done
    server='' bots=''
}
trap 'stop_all; rm -rf "$scratch"' EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

start_server() {
    stop_all
    rm -rf "$scratch/out" "$scratch/data"
    mkfifo "$scratch/out"
    LEDGER_LOG=${LEDGER_LOG:-error} "$bin/ledger" serve --listen 127.0.0.1:0 --http 127.0.0.1:0 --data "$scratch/data" \
        >"$scratch/out" &
    server=$!
    exec 3<"$scratch/out"
    read -r ready <&3 || exit 2
    address=${ready#*listen=} http=${ready#*http=}
    address=${address%% *} http=${http%% *}
}

metric() { curl -fsS --noproxy '*' --max-time 10 "http://$http/metrics" | awk -v name="$1" '$1 == name { print $2 }'; }
memory_kb() { awk '$1 == "VmRSS:" { print $2 }' "/proc/$server/status"; }
open_files() { find "/proc/$server/fd" -mindepth 1 | wc -l; }

# play SECONDS FLAGS...: runs the bots into $scratch/report, and each second adds the server's memory, tasks and open
# files to $scratch/samples. The load tester's own failures are misses.
play() {
    seconds=$1
    shift
    "$bin/ledger-loadtest" --server "$address" --ca "$scratch/data/cert.pem" --raids "$raids" --duration "${seconds}s" \
        --seed "${SOAK_SEED:-1}" --quiet "$@" >"$scratch/report" &
    bots=$!
    : >"$scratch/samples"
    for _ in $(seq "$seconds"); do
        sleep 1
        echo "$(memory_kb) $(metric ledger_tasks) $(open_files)" >>"$scratch/samples"
    done
    wait "$bots" || misses=$((misses + 1))
    bots=
    cat "$scratch/report"
}

# reported LINE PATTERN: the number that the pattern's \(group\) finds in that line of the report.
reported() { sed -n "/^$1 /s/.*$2.*/\\1/p" "$scratch/report"; }
p99() { reported "$1" 'p99 \([0-9.]*\) ms'; }

# peak COLUMN QUARTER: the greatest sample in that quarter of the run, from 1 to 4.
peak() {
    awk -v column="$1" -v quarter="$2" -v all="$(wc -l <"$scratch/samples")" \
        'NF == 3 && int((NR - 1) * 4 / all) + 1 == quarter && $column > most { most = $column } END { print most }' \
        "$scratch/samples"
}

# expect WHAT FIGURE OPERATOR BOUND, where the bound may be a sum. A figure that is missing is a miss.
expect() {
    bound=$(awk "BEGIN { print $4 }" 2>/dev/null) || bound=
    if [ -n "$2" ] && [ -n "$bound" ] && awk "BEGIN { exit !($2 $3 $bound) }"; then
        mark=✓
    else
        mark=✗ misses=$((misses + 1))
    fi
    echo "$mark $1: ${2:-missing} (must be $3 ${bound:-a figure that is missing})"
}

finish() { exit $((misses > 0)); }
