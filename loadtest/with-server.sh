#!/bin/sh
# Runs the load tester against a server of its own, on free loopback ports, and leaves nothing behind.
# It prints a link to the page on standard error: to the room itself, if the flags name one.
#
# usage: with-server.sh FOLDER_OF_THE_BINARIES [LOAD TESTER'S FLAGS...]
# LEDGER_CONTENT names a catalog to serve in place of the built-in raid.
set -eu
bin=${1:?usage: with-server.sh FOLDER_OF_THE_BINARIES [FLAGS...]}
shift

scratch=$(mktemp -d)
server='' bots=''
# shellcheck disable=SC2317 # The trap calls it.
clean_up() {
    for process in $bots $server; do
        kill "$process" 2>/dev/null || true
        wait "$process" 2>/dev/null || true
    done
    rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

mkfifo "$scratch/out"
LEDGER_LOG=${LEDGER_LOG:-warn} "$bin/ledger" serve --listen 127.0.0.1:0 --web 127.0.0.1:0 --data "$scratch/data" \
    >"$scratch/out" &
server=$!
# The server prints one line when it is ready. If it stops instead, it has said why.
exec 3<"$scratch/out"
read -r ready <&3 || exit 2
address=${ready#*listen=} page=${ready#* web=}

room='' previous=''
for flag in "$@"; do
    [ "$previous" != --room ] || room=$flag
    [ "${flag#--room=}" = "$flag" ] || room=${flag#--room=}
    previous=$flag
done
# A name that a link would have to escape is left to the page's list of rooms.
case $room in *[!A-Za-z0-9._-]*) room='' ;; esac
echo "Watch or play at http://${page%% *}/${room:+#room=$room}" >&2

# In the background, since a shell takes no signal while it waits for a command in the foreground.
"$bin/ledger-loadtest" --server "${address%% *}" --ca "$scratch/data/cert.pem" "$@" &
bots=$!
status=0
wait "$bots" || status=$?
bots=
exit "$status"
