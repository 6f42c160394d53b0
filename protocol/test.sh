#!/bin/sh
# Plays the Ogre example through a client library, against a server of its own on loopback.
#
# usage: test.sh c|windows|csharp CARGO_TARGET_FOLDER
set -eu
target=$(realpath "${2:?usage: test.sh c|windows|csharp CARGO_TARGET_FOLDER}")
cd "$(dirname "$0")"
catalog=$PWD/csharp/Ogre/ogre.ledger scratch=$(mktemp -d) server=''
# shellcheck disable=SC2317 # The trap calls it.
clean_up() {
    [ -z "$server" ] || { kill -9 "$server" && wait "$server"; } 2>/dev/null || true
    rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

export LEDGER_LOG=error
mkfifo "$scratch/out"
"$target/release/ledger" serve --listen 127.0.0.1:0 --data "$scratch/data" --content "$catalog" --no-overload-control \
    >"$scratch/out" &
server=$!
exec 3<"$scratch/out"
read -r ready <&3
address=${ready#*listen=}
address=${address%% *} certificate=$scratch/data/cert.pem

# says WORDS COMMAND...: the command must succeed, and print a line with those words.
says() {
    words=$1
    shift
    timeout 600 "$@" >"$scratch/said" || { cat "$scratch/said" && return 1; }
    cat "$scratch/said"
    grep -q "$words" "$scratch/said"
}

test_c() {
    set -- -std=gnu11 -g -Wall -Wextra -Wpedantic -Werror -I ffi/include ffi/example.c
    c++ -fsyntax-only -Wall -Wextra -Werror -x c++ ffi/include/ledger.h
    cc "$@" "$target/release/libledger_ffi.a" -lpthread -ldl -lm -o "$scratch/static"
    says "Ada hits" "$scratch/static" "$address" "$certificate"
    cc "$@" -L "$target/release" -Wl,-rpath,"$target/release" -lledger_ffi -o "$scratch/shared"
    says "Ada hits" valgrind --quiet --fair-sched=yes --leak-check=full --error-exitcode=1 \
        --suppressions=ffi/valgrind.supp "$scratch/shared" "$address" "$certificate"
}

test_windows() {
    cp "$target/x86_64-pc-windows-gnu/release/ledger_ffi.dll" "$scratch"
    x86_64-w64-mingw32-gcc -Wall -Wextra -Werror -I ffi/include ffi/example.c "$scratch/ledger_ffi.dll" \
        -o "$scratch/example.exe"
    # Wine 8 lacks this library of Windows, which Rust's own needs.
    x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 -o "$scratch/bcryptprimitives.dll" <<'C'
char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
C
    export WINEPREFIX="$scratch/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml='
    says "Ada hits" wine "$scratch/example.exe" "$address" "$certificate"
    cp "$target/x86_64-pc-windows-gnu/release/ledger.exe" "$scratch"
    test_ledger_exe
    wineserver --wait
}

# Each command must print what it does on Linux, state hashes included. Then a served fight must verify on Linux.
test_ledger_exe() {
    exe=$scratch/ledger.exe linux=$target/release/ledger
    cd "$scratch"
    for game in raid dungeon arena rpg; do
        wine "$exe" new $game --from $game >/dev/null
        for command in "check $game" "fmt --check $game" "play $game" "sim $game/$game.ledger --runs 3 --json"; do
            # shellcheck disable=SC2086 # The command is several words.
            wine "$exe" $command >windows.txt && "$linux" $command >linux.txt || return 1
            sed 's|\\|/|g' windows.txt | diff - linux.txt
        done
        echo "$game: the same as on Linux, with $(grep state_hash linux.txt)"
    done
    { kill -9 "$server" && wait "$server"; } 2>/dev/null || true
    wine "$exe" serve --listen 127.0.0.1:0 --data windows --content 'dungeon\dungeon.ledger' --watch >out &
    server=$!
    exec 3<out
    read -r ready <&3
    address=${ready#*listen=}
    says "" "$target/release/ledger-loadtest" --server "${address%% *}" --ca windows/cert.pem --one-fight --room crypt
    timeout 600 sh -c 'until ls windows/replays/*.replay >/dev/null 2>&1; do sleep 1; done'
    "$linux" replay --verify windows/replays/*.replay
    wineserver --kill
}

# The programs are built outside the checkout, from the package alone. Mono stands in for Unity, and gets its package.
test_csharp() {
    export NUGET_PACKAGES="$scratch/packages" DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1
    sh package.sh "$target" "$scratch/feed"
    cp -R csharp/Directory.Build.props csharp/Tests csharp/Ogre "$scratch"
    cd "$scratch"
    for program in Tests Ogre; do
        dotnet build $program --source "$scratch/feed" --disable-build-servers --verbosity quiet
        cp feed/com.ledger.client/Runtime/*.dll feed/com.ledger.client/Runtime/Plugins/linux-*/* \
            $program/bin/Debug/netstandard2.1
    done
    for run in "dotnet net8.0" "mono netstandard2.1"; do
        echo "On ${run% *}:"
        says " 0 failed" "${run% *}" "Tests/bin/Debug/${run#* }/Tests.dll" "$target/release/ledger" "$catalog"
        says "You win" "${run% *}" "Ogre/bin/Debug/${run#* }/Ogre.dll" "$address" "$certificate" --auto
    done
}

case $1 in
c) test_c ;;
windows) test_windows ;;
csharp) test_csharp ;;
*) echo "error: there is no test of $1" >&2 && exit 2 ;;
esac
