#!/bin/sh
# Seeds and runs fuzz targets, each for FUZZ_SECONDS. It needs cargo-fuzz (`cargo install cargo-fuzz`).
set -eu
cd "$(dirname "$0")"

seed_content() {
    for plays in ../../content/cookbook/*.play; do
        { cat "${plays%.play}.ledger"; printf '\0'; grep -v '^catalog' "$plays" | head -n 60; } >"$1/$(basename "$plays")"
    done
    find ../../content/raid ../../server/lang/tests ../../server/sim/tests -name '*.ledger' -exec cp {} "$1" \;
}

# Each golden vector alone, and the server's messages as one stream.
seed_wire() {
    perl -ne 'BEGIN { $to = shift } $server = /server_messages/ if /^  "/; next unless /"hex": "(\w+)"/;
        open $one, ">", "$to/golden-$."; print $one pack "H*", $1; $stream .= $1 if $server;
        END { open $all, ">", "$to/stream"; print $all pack "H*", $stream }' "$1" ../../protocol/wire/golden/v1.json
}

# The golden files, and a step with one command in each format for the target to seal.
seed_journal() {
    find ../../server/journal -name '*.journal' -exec cp {} "$1" \;
    printf '\0T\14\5\1\2\2\0\1\0\1\1\2\0\0' >"$1/command-1"
    printf '\1T\057\202\244step\5\246inputs\221\222\2\201\247Command\202\246number\2\246intent\244Halt' >"$1/command-2"
}

for target in "$@"; do
    mkdir -p "corpus/$target"
    "seed_$target" "corpus/$target"
    # The project has no unsafe code for a sanitizer to watch, and without one this runs on stable Rust.
    cargo fuzz run --fuzz-dir . --sanitizer none --codegen-units 16 "$target" -- \
        -max_total_time="${FUZZ_SECONDS:-300}" -timeout=30 -max_len=16384 -print_final_stats=1
done
